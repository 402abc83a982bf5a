#include "bind/fields.h"

const sgbl_array *bind_array_field(lua_State *L, int table, const char *name) {
    bind_push_field(L, table, name);
    const sgbl_array *array = bind_test_array(L, -1);
    if (!array || array->storage != SGBL_DOUBLE || !sgbl_array_is_contiguous(array))
        bind_error(L, "expected an array of doubles as %s, got %s", name, bind_describe(L, -1));
    return array;
}

double *bind_values_field(lua_State *L, int table, const char *name, size_t count) {
    const sgbl_array *array = bind_array_field(L, table, name);
    if (sgbl_array_count(array) != count)
        bind_error(L, "expected %zu values as %s, got a %s", count, name,
                   sgbl_array_shape(array).text);
    return array->data;
}
