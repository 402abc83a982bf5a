#include "bind/array/object.h"

#include <string.h>

#include "core/huge_pages.h"
#include "core/memory.h"
#include "linalg/arrange.h"

/* malloc maps a larger block afresh each time, and a virtual machine can be slow to give fresh huge
 * pages. */
enum { MOST_REUSED_BYTES = 32 << 20 };

static _Atomic uint64_t last_serial;

/* The Lua states that are recording. Mostly none is, and arrays need not ask their own. */
static _Atomic int recording_states;

/* Their addresses are keys of the registry, which are quicker to look up than names. */
static const char OPEN_KEY, METATABLE_KEY;

uint64_t bind_new_serial(void) {
    return ++last_serial;
}

uint64_t bind_open_serial(lua_State *L) {
    if (recording_states == 0)
        return 0;
    lua_rawgetp(L, LUA_REGISTRYINDEX, &OPEN_KEY);
    uint64_t serial = (uint64_t)lua_tointeger(L, -1);
    lua_pop(L, 1);
    return serial;
}

void bind_set_open_serial(lua_State *L, uint64_t serial) {
    bool was_recording = bind_open_serial(L) != 0;
    lua_pushinteger(L, (lua_Integer)serial);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &OPEN_KEY);
    recording_states += (serial != 0) - was_recording;
}

void bind_new_array_metatable(lua_State *L) {
    luaL_newmetatable(L, BIND_ARRAY_TYPE);
    lua_pushvalue(L, -1);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &METATABLE_KEY);
}

/* `data` points to `bytes` that follow the header and are not cleared. */
static sgbl_array *push_array(lua_State *L, const sgbl_array *header, size_t bytes) {
    bind_array_object *object =
        bind_new_memory(L, sizeof *object + bytes, 1, BIND_ARRAY_USER_VALUES);
    if (bytes < MOST_REUSED_BYTES)
        sgbl_ask_for_huge_pages(object + 1, bytes);
    /* Field by field, since clearing the whole takes a slow instruction. */
    object->array = *header;
    object->traits = (bind_array_traits){0};
    object->axes = (sgbl_shape){0};
    object->own_history = (bind_history){.birth = last_serial};
    object->history = &object->own_history;
    object->array.data = object + 1;
    lua_rawgetp(L, LUA_REGISTRYINDEX, &METATABLE_KEY);
    lua_setmetatable(L, -2);
    return &object->array;
}

static void check_dimensions(lua_State *L, size_t rows, size_t cols) {
    if (rows > SGBL_MAX_DIMENSION || cols > SGBL_MAX_DIMENSION)
        bind_error(L, "%zu x %zu is too large: an array has at most %zu rows or columns", rows,
                   cols, SGBL_MAX_DIMENSION);
}

sgbl_array *bind_new_unfilled(lua_State *L, sgbl_storage storage, const sgbl_array *shape) {
    check_dimensions(L, shape->rows, shape->cols);
    sgbl_array header = {.storage = storage, .rows = shape->rows, .cols = shape->cols};
    header.is_vector = shape->is_vector;
    header.stride = sgbl_row_units(storage, shape->cols);
    size_t units = header.rows * header.stride;
    bind_check_status(L, sgbl_check_memory(units, sgbl_unit_bytes(storage)));
    return push_array(L, &header, units * sgbl_unit_bytes(storage));
}

sgbl_array *bind_new_shaped(lua_State *L, sgbl_storage storage, const sgbl_shape *shape) {
    if (shape->rank > 2)
        bind_check_status(L, sgbl_check_axes(shape));
    sgbl_array matrix = sgbl_array_in(shape, NULL);
    return bind_give_shape(bind_new_unfilled(L, storage, &matrix), shape);
}

sgbl_array *bind_new_matrix(lua_State *L, sgbl_storage storage, size_t rows, size_t cols) {
    if (storage == SGBL_SPARSE)
        return bind_new_sparse(L, rows, cols, 0);
    sgbl_array *array = bind_new_unfilled(L, storage, &(sgbl_array){.rows = rows, .cols = cols});
    memset(array->data, 0, rows * array->stride * sgbl_unit_bytes(storage));
    return array;
}

sgbl_array *bind_new_vector(lua_State *L, sgbl_storage storage, size_t count) {
    sgbl_array *array = bind_new_matrix(L, storage == SGBL_FLOAT ? storage : SGBL_DOUBLE, count, 1);
    array->is_vector = true;
    return array;
}

sgbl_array *bind_new_like(lua_State *L, sgbl_storage storage, const sgbl_array *shape) {
    if (shape->is_vector)
        return bind_new_vector(L, storage, shape->rows);
    return bind_new_matrix(L, storage, shape->rows, shape->cols);
}

sgbl_array *bind_new_sparse(lua_State *L, size_t rows, size_t cols, size_t nonzeros) {
    check_dimensions(L, rows, cols);
    size_t entry_bytes = sizeof(double) + sizeof(uint32_t);
    bind_check_status(L, sgbl_check_memory(nonzeros, entry_bytes));

    sgbl_array header = {.storage = SGBL_SPARSE, .rows = rows, .cols = cols};
    size_t bytes = (rows + 1) * sizeof(size_t) + nonzeros * entry_bytes;
    sgbl_array *array = push_array(L, &header, bytes);
    memset(array->data, 0, bytes);
    array->row_start = array->data;
    array->data = array->row_start + rows + 1;
    array->columns = (uint32_t *)((double *)array->data + nonzeros);
    return array;
}

sgbl_array *bind_new_view(lua_State *L, int owner, sgbl_array view) {
    owner = lua_absindex(L, owner);
    sgbl_array *array = push_array(L, &view, 0);
    array->data = view.data;
    sgbl_array *parent = bind_test_any_array(L, owner);
    if (parent) {
        *bind_traits(array) = *bind_traits(parent);
        ((bind_array_object *)array)->history = bind_history_of(parent);
    }
    lua_pushvalue(L, owner);
    lua_setiuservalue(L, -2, BIND_ARRAY_PARENT);
    return array;
}

void bind_refuse_lent(lua_State *L, sgbl_array *array) {
    if (bind_traits(array)->is_lent_to_read)
        bind_error(L, "cannot change this NumPy array in place: it must be writable, C-contiguous, "
                      "and of float64 or float32");
}

static void add_axis(lua_State *L, sgbl_shape *shape, size_t size) {
    if (shape->rank == SGBL_MOST_AXES)
        bind_fail(L, SGBL_ETOOBIG, "an array has at most %d axes", SGBL_MOST_AXES);
    shape->sizes[shape->rank++] = sgbl_axis_size(size);
}

static void add_listed_axes(lua_State *L, int list, sgbl_shape *shape) {
    for (lua_Integer i = 1; lua_rawgeti(L, list, i) != LUA_TNIL; i++, lua_pop(L, 1)) {
        int is_whole = 0;
        lua_Integer size = lua_type(L, -1) == LUA_TNUMBER ? lua_tointegerx(L, -1, &is_whole) : 0;
        if (!is_whole || size < 0)
            bind_error(L, "expected a size at position %d, got %s", (int)i, bind_describe(L, -1));
        add_axis(L, shape, (size_t)size);
    }
    lua_pop(L, 1);
}

sgbl_shape bind_check_sizes(lua_State *L, int *index) {
    sgbl_shape shape = {0};
    if (lua_istable(L, *index) && lua_rawlen(L, *index) > 0) {
        add_listed_axes(L, (*index)++, &shape);
        return shape;
    }
    do
        add_axis(L, &shape, bind_check_size(L, (*index)++));
    while (!lua_isnoneornil(L, *index) && !lua_istable(L, *index));
    return shape;
}

void bind_push_shape(lua_State *L, const sgbl_shape *shape) {
    lua_createtable(L, shape->rank, 0);
    for (int axis = 0; axis < shape->rank; axis++) {
        lua_pushinteger(L, shape->sizes[axis]);
        lua_rawseti(L, -2, axis + 1);
    }
}

sgbl_array *bind_test_any_array(lua_State *L, int index) {
    sgbl_array *array = lua_touserdata(L, index);
    if (!array || !lua_getmetatable(L, index))
        return NULL;
    lua_rawgetp(L, LUA_REGISTRYINDEX, &METATABLE_KEY);
    bool is_array = lua_rawequal(L, -1, -2);
    lua_pop(L, 2);
    return is_array ? array : NULL;
}

static void refuse_symbols(lua_State *L, const sgbl_array *array) {
    if (bind_history_of(array)->recording)
        bind_error(L,
                   "expected plain numbers, got an array to which a model wrote symbolic values");
}

static sgbl_array *only_plain_matrix(lua_State *L, sgbl_array *array) {
    const sgbl_shape *axes = &((bind_array_object *)array)->axes;
    if (axes->rank > 0)
        bind_check_status(L, sgbl_refuse_axes(axes));
    refuse_symbols(L, array);
    return array;
}

sgbl_array *bind_test_array(lua_State *L, int index) {
    sgbl_array *array = bind_test_any_array(L, index);
    return array ? only_plain_matrix(L, array) : NULL;
}

/* Nested lists on their way into an array. */
typedef struct {
    sgbl_shape shape;
    size_t place[SGBL_MOST_AXES]; /* of the entry that is being read, counted from 1 */
    double *next;
} list_reader;

/* Pushes "position 3", "row 2", "row 2, column 3" or "entry [1][2][3]". */
static const char *describe_place(lua_State *L, const list_reader *in, size_t depth) {
    lua_Integer first = (lua_Integer)in->place[0], second = (lua_Integer)in->place[1];
    if (in->shape.rank == 1)
        return lua_pushfstring(L, "position %I", first);
    if (in->shape.rank == 2)
        return lua_pushfstring(L, depth == 1 ? "row %I" : "row %I, column %I", first, second);
    lua_pushliteral(L, "entry ");
    for (size_t axis = 0; axis < depth; axis++)
        lua_pushfstring(L, "[%I]", (lua_Integer)in->place[axis]);
    lua_concat(L, (int)depth + 1);
    return lua_tostring(L, -1);
}

static void read_inner_array(lua_State *L, list_reader *in, size_t depth, const sgbl_array *array) {
    refuse_symbols(L, array);
    sgbl_array copy = sgbl_matrix_of(in->next, array->rows, array->cols);
    sgbl_shape shape = bind_shape_of(array), wanted = in->shape;
    for (size_t axis = 0; axis < depth; axis++)
        wanted = sgbl_without_axis(&wanted, 0);
    if (!sgbl_same_shape(&shape, &wanted))
        bind_error(L, "expected %s as %s, got %s", sgbl_describe_shape(&wanted).text,
                   describe_place(L, in, depth), sgbl_describe_shape(&shape).text);
    sgbl_array_copy(array, &copy);
    in->next += sgbl_array_count(array);
}

static void check_length(lua_State *L, const list_reader *in, size_t depth, size_t length) {
    if (length != in->shape.sizes[depth])
        bind_error(L, "%s has %zu values, but %s has %u", describe_place(L, in, depth), length,
                   in->shape.rank == 2 ? "row 1" : "the first of its kind", in->shape.sizes[depth]);
}

/* Copies the value on top, which lies within `depth` lists. */
static void read_entry(lua_State *L, list_reader *in, size_t depth) {
    bool is_table = lua_istable(L, -1), is_last = depth + 1 == in->shape.rank;
    const sgbl_array *array = is_table ? NULL : bind_test_any_array(L, -1);
    if (!is_table && (!array || (is_last && !array->is_vector))) {
        const char *actual = bind_describe(L, -1);
        bind_error(L, "expected a list of numbers as %s, got %s", describe_place(L, in, depth),
                   actual);
    }
    check_length(L, in, depth, array ? array->rows : lua_rawlen(L, -1));
    if (array)
        read_inner_array(L, in, depth, array);
    for (size_t i = 1; i <= in->shape.sizes[depth] && !array; i++, lua_pop(L, 1)) {
        in->place[depth] = i;
        int type = lua_rawgeti(L, -1, (lua_Integer)i);
        if (is_last && type != LUA_TNUMBER) {
            const char *actual = bind_describe(L, -1);
            bind_error(L, "expected a number at %s, got %s", describe_place(L, in, depth + 1),
                       actual);
        }
        if (is_last)
            *in->next++ = lua_tonumber(L, -1);
        else
            read_entry(L, in, depth + 1);
    }
}

/* The first entry of each list tells the shape. */
static sgbl_shape shape_of_lists(lua_State *L, int table) {
    sgbl_shape shape = {0};
    int top = lua_gettop(L);
    add_axis(L, &shape, lua_rawlen(L, table));
    for (int list = table; lua_rawgeti(L, list, 1) == LUA_TTABLE; list = -1)
        add_axis(L, &shape, lua_rawlen(L, -1));
    const sgbl_array *innermost = bind_test_any_array(L, -1);
    sgbl_shape rest = innermost ? bind_shape_of(innermost) : (sgbl_shape){0};
    for (size_t axis = 0; axis < rest.rank; axis++)
        add_axis(L, &shape, rest.sizes[axis]);
    lua_settop(L, top);
    return shape;
}

static sgbl_array *push_from_table(lua_State *L, int table) {
    luaL_checkstack(L, 2 * LUA_MINSTACK, NULL);
    list_reader in = {.shape = shape_of_lists(L, table)};
    sgbl_array *array = bind_new_shaped(L, SGBL_DOUBLE, &in.shape);
    in.next = array->data;
    lua_pushvalue(L, table);
    read_entry(L, &in, 0);
    lua_pop(L, 1);
    return array;
}

bool bind_is_list(lua_State *L, int index) {
    index = lua_absindex(L, index);
    if (!lua_istable(L, index))
        return false;
    if (lua_rawlen(L, index) > 0)
        return true;
    lua_pushnil(L);
    if (lua_next(L, index) == 0)
        return true;
    lua_pop(L, 2);
    return false;
}

sgbl_array *bind_check_any_array(lua_State *L, int index) {
    index = lua_absindex(L, index);
    sgbl_array *array = bind_test_any_array(L, index);
    if (array)
        return array;
    if (!bind_is_list(L, index))
        bind_argument_error(L, index, "an array or a list of numbers");
    array = push_from_table(L, index);
    lua_replace(L, index);
    return array;
}

sgbl_array *bind_check_array(lua_State *L, int index) {
    return only_plain_matrix(L, bind_check_any_array(L, index));
}

const sgbl_array *bind_check_doubles(lua_State *L, int index) {
    index = lua_absindex(L, index);
    const sgbl_array *array = bind_check_array(L, index);
    if (array->storage == SGBL_DOUBLE && sgbl_array_is_contiguous(array))
        return array;
    sgbl_array *copy = bind_new_unfilled(L, SGBL_DOUBLE, array);
    sgbl_array_copy(array, copy);
    lua_replace(L, index);
    return copy;
}
