#include "guest/arrays.h"

#include "bind/array/object.h"

int guest_borrow(lua_State *L) {
    enum { OWNER = 1, ADDRESS, SHAPE, IS_FLOAT, IS_WRITABLE };
    sgbl_shape shape = bind_check_sizes(L, &(int){SHAPE});
    if (shape.rank > 2)
        bind_check_status(L, sgbl_check_axes(&shape));
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    sgbl_array view = sgbl_array_in(&shape, (void *)(uintptr_t)lua_tointeger(L, ADDRESS));
    view.storage = lua_toboolean(L, IS_FLOAT) ? SGBL_FLOAT : SGBL_DOUBLE;
    bool is_writable = lua_toboolean(L, IS_WRITABLE);
    sgbl_array *array = bind_give_shape(bind_new_view(L, OWNER, view), &shape);
    bind_traits(array)->is_lent_to_read = !is_writable;
    return 1;
}

int guest_locate(lua_State *L) {
    sgbl_array *array = bind_test_any_array(L, 1);
    if (!array || !sgbl_array_is_dense(array) || bind_history_of(array)->recording)
        return 0;
    const bind_array_traits *traits = bind_traits(array);
    lua_pushinteger(L, (lua_Integer)(uintptr_t)array->data);
    lua_pushinteger(L, (lua_Integer)array->stride);
    lua_pushboolean(L, !traits->is_detached && !traits->is_lent_to_read);
    return 3;
}
