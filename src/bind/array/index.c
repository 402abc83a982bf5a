/* Reading and writing elements, rows and selections. */
#include "bind/array/index.h"

#include <math.h>
#include <string.h>

#include "bind/array/apply.h"
#include "bind/graph/symbol.h"
#include "bind/graph/writes.h"
#include "core/memory.h"
#include "linalg/arrange.h"
#include "ops/positions.h"

static size_t check_position(lua_State *L, double position, size_t limit) {
    bind_check_status(L, sgbl_check_index(position, limit));
    return sgbl_position(position);
}

static size_t check_index(lua_State *L, int index, size_t limit) {
    return check_position(L, bind_check_number(L, index), limit);
}

/* Replaces a list of booleans with a mask. */
static void read_booleans(lua_State *L, int index) {
    sgbl_array *mask = bind_new_vector(L, SGBL_DOUBLE, lua_rawlen(L, index));
    for (size_t i = 0; i < mask->rows; i++) {
        if (lua_rawgeti(L, index, (lua_Integer)i + 1) != LUA_TBOOLEAN)
            bind_error(L, "expected a boolean at position %zu of the mask, got %s", i + 1,
                       bind_describe(L, -1));
        sgbl_array_set(mask, i, 0, lua_toboolean(L, -1));
        lua_pop(L, 1);
    }
    bind_traits(mask)->is_mask = true;
    lua_replace(L, index);
}

static sgbl_array *check_selector(lua_State *L, int index) {
    if (lua_istable(L, index)) {
        bool holds_booleans = lua_rawgeti(L, index, 1) == LUA_TBOOLEAN;
        lua_pop(L, 1);
        if (holds_booleans)
            read_booleans(L, index);
    }
    if (!bind_test_any_array(L, index) && !bind_is_list(L, index))
        bind_argument_error(L, index, "a list of indices or a mask");
    sgbl_array *selector = bind_check_array(L, index);
    if (!selector->is_vector)
        bind_error(L, "expected a vector of indices or a mask, got %s", bind_describe(L, index));
    return selector;
}

/* Replaces a mask with its indices. A missing entry selects nothing. There is no branch on 0 and 1,
 * which could not be predicted. */
static void read_indices(lua_State *L, int index, size_t limit) {
    if (!bind_traits(check_selector(L, index))->is_mask)
        return;
    const sgbl_array *selector = bind_check_doubles(L, index);
    if (selector->rows != limit)
        bind_error(L, "expected a mask of %zu values, got %zu", limit, selector->rows);
    sgbl_array *found = bind_new_unfilled(L, SGBL_DOUBLE, selector);
    const double *mask = selector->data;
    double *indices = found->data;
    size_t count = 0;
    for (size_t i = 0; i < limit; i++) {
        if (fabs(mask[i] * (mask[i] - 1)) > 0)
            bind_error(L, "a mask holds 0 or 1, but position %zu is %g", i + 1, mask[i]);
        indices[count] = (double)(ptrdiff_t)(i + 1);
        count += mask[i] > 0.5;
    }
    found->rows = count;
    lua_replace(L, index);
}

array_selection array_check_selection(lua_State *L, int index, size_t limit) {
    read_indices(L, index, limit);
    const sgbl_array *indices = bind_check_doubles(L, index);
    size_t *positions = bind_new_memory(L, indices->rows, sizeof *positions, 0);
    bind_check_status(L, sgbl_check_indices(indices->data, indices->rows, limit));
    for (size_t i = 0; i < indices->rows; i++)
        positions[i] = sgbl_position(((const double *)indices->data)[i]);
    return (array_selection){positions, indices->rows};
}

/* A mask with the shape of the matrix at index 1 picks elements: both become vectors. */
static void flatten_for_matrix_mask(lua_State *L, bool for_writing) {
    sgbl_array *array = array_check_self(L), *mask = bind_test_any_array(L, 2);
    if (!mask || mask->is_vector || !bind_traits(mask)->is_mask)
        return;
    sgbl_shape shape = bind_shape_of(array), mask_shape = bind_shape_of(mask);
    if (!sgbl_same_shape(&shape, &mask_shape))
        bind_error(L, "the mask is %s, but the array is %s", sgbl_describe_shape(&mask_shape).text,
                   sgbl_describe_shape(&shape).text);
    if (for_writing && !sgbl_array_is_contiguous(array))
        bind_error(L, "assigning through a matrix mask needs doubles or floats");
    for (int index = 1; index <= 2; index++) {
        if (!sgbl_array_is_contiguous(bind_test_any_array(L, index)))
            array_convert(L, index, SGBL_DOUBLE);
        sgbl_array flat = *bind_test_any_array(L, index);
        flat.rows = sgbl_array_count(&flat);
        flat.cols = flat.stride = 1;
        flat.is_vector = true;
        bind_new_view(L, index, flat);
        lua_replace(L, index);
    }
}

static int array_take(lua_State *L) {
    lua_settop(L, 2);
    flatten_for_matrix_mask(L, false);
    read_indices(L, 2, array_check_self(L)->rows);
    return array_apply(L, SGBL_OP(take));
}

/* A named column of numbers may stand for text too, so the rule for text sees it first. */
static int take_by_meaning(lua_State *L) {
    bool is_named = bind_test_any_array(L, 2) && array_has_label(L, 2, "names");
    return is_named ? array_hand_over(L, ARRAY_TEXT_RULES, "take", array_take) : array_take(L);
}

static bool row_has_nan(const sgbl_array *array, size_t row) {
    for (size_t col = 0; col < array->cols; col++)
        if (isnan(sgbl_array_get(array, row, col)))
            return true;
    return false;
}

/* A row that is skipped for a missing entry would pass for one whose test failed. */
static void check_missing_stays_missing(lua_State *L, const sgbl_array *array) {
    const sgbl_array *mask = bind_test_any_array(L, 2);
    for (size_t i = 0; mask && i < mask->rows; i++)
        if (isnan(sgbl_array_get(mask, i, 0)) && !row_has_nan(array, i))
            bind_error(L,
                       "the mask is missing at position %zu, where the array has a value: "
                       "sgbl.where(mask, new, old) makes it missing, and mask & ~mask:isnan() "
                       "leaves it",
                       i + 1);
}

/* The values are stretched into a copy first, so they may overlap the array. */
static void put_rows(lua_State *L) {
    flatten_for_matrix_mask(L, true);
    sgbl_array *array = array_check_self(L);
    sgbl_shape shape = bind_shape_of(array);
    lua_pushvalue(L, 2);
    array_selection rows = array_check_selection(L, lua_gettop(L), array->rows);
    check_missing_stays_missing(L, array);
    sgbl_value values;
    array_read_operand(L, 3, &values);
    shape.sizes[0] = sgbl_axis_size(rows.count);
    sgbl_array like = sgbl_array_in(&shape, NULL);
    const sgbl_array *stretched = bind_give_shape(bind_new_like(L, array->storage, &like), &shape);
    array_store(L, &values, array_value_of(stretched));
    for (size_t i = 0; i < rows.count; i++)
        sgbl_array_paste_row(stretched, i, array, rows.positions[i], 0);
}

static void push_field(lua_State *L, const sgbl_array *array, const char *name) {
    sgbl_shape shape = bind_shape_of(array);
    if (strcmp(name, "rows") == 0) {
        lua_pushinteger(L, (lua_Integer)array->rows);
    } else if (strcmp(name, "cols") == 0) {
        /* Whatever knows only matrices asks for this. */
        if (shape.rank > 2)
            bind_check_status(L, sgbl_refuse_axes(&shape));
        lua_pushinteger(L, (lua_Integer)array->cols);
    } else if (strcmp(name, "shape") == 0) {
        bind_push_shape(L, &shape);
    } else if (strcmp(name, "rank") == 0) {
        lua_pushinteger(L, shape.rank);
    } else if (strcmp(name, "is_vector") == 0) {
        lua_pushboolean(L, array->is_vector);
    } else if (strcmp(name, "storage") == 0) {
        lua_pushstring(L, array_storage_names[array->storage]);
    } else if (strcmp(name, "names") == 0 || strcmp(name, "row_names") == 0 ||
               strcmp(name, "reading") == 0) {
        array_call_module(L, "sgbl.array.labels", "field", 2);
    } else {
        array_call_module(L, "sgbl.base.strict", "missed", 2);
    }
}

int array_index(lua_State *L) {
    lua_settop(L, 2);
    int type = lua_type(L, 2);
    if (type == LUA_TSTRING) {
        lua_pushvalue(L, 2);
        if (lua_rawget(L, lua_upvalueindex(2)) != LUA_TNIL)
            return 1;
        lua_pop(L, 1);
    }
    sgbl_array *array = array_check_self(L);
    double position = type == LUA_TNUMBER ? lua_tonumber(L, 2) : 0;
    bool is_written = bind_history_of(array)->recording && type != LUA_TSTRING;
    bool selects = is_written && bind_start_selecting(L);
    if (type == LUA_TSTRING) {
        push_field(L, array, lua_tostring(L, 2));
    } else if (type == LUA_TTABLE || type == LUA_TUSERDATA) {
        if (selects) {
            array_take(L);
            return bind_end_selecting(L);
        }
        if (bind_holds_symbol(L, 1) || bind_holds_symbol(L, 2))
            return array_hand_over(L, ARRAY_SYMBOL_RULES, "take", array_take);
        bool meets_text = array_has_text(L, 1) || array_has_text(L, 2);
        return meets_text ? array_hand_over(L, ARRAY_TEXT_RULES, "take", array_take)
                          : take_by_meaning(L);
    } else if (type != LUA_TNUMBER) {
        bind_error(
            L, "expected a number, a list of indices or a mask, got %s%s", bind_describe(L, 2),
            type == LUA_TBOOLEAN ? "; x:eq(y) and x:ne(y) give masks, where == and ~= do not" : "");
    } else if (position == (double)array->rows + 1) {
        lua_pushnil(L); /* ipairs stops here */
    } else if (array->is_vector) {
        if (array_has_text(L, 1))
            array_check_own_code(L);
        lua_pushnumber(L, sgbl_array_get(array, check_position(L, position, array->rows), 0));
        return selects ? bind_end_selecting(L) : 1;
    } else if (sgbl_array_is_dense(array) && !bind_has_more_axes(array) &&
               !array_has_labels(L, 1)) {
        /* Loops over elements are spared the general way. */
        sgbl_array row = sgbl_vector_of(NULL, array->cols);
        row.storage = array->storage;
        row.data = sgbl_array_row_range(array, check_position(L, position, array->rows), 1).data;
        bind_new_view(L, 1, row);
    } else {
        return array_apply(L, SGBL_OP(at));
    }
    return 1;
}

static void set_element(lua_State *L, const sgbl_array *array, size_t row, size_t col, int index) {
    /* A symbolic test is 1 or 0, and its plain evaluation a boolean. */
    bool is_test = lua_isboolean(L, index) && bind_open_serial(L);
    if (lua_type(L, index) != LUA_TNUMBER && !is_test)
        bind_error(L, "an element must be a number, got %s", bind_describe(L, index));
    double value = is_test ? lua_toboolean(L, index) : lua_tonumber(L, index);
    if (array->storage == SGBL_BITS && value != 0 && value != 1)
        bind_error(L, "bits hold 0 or 1, got %g", value);
    sgbl_array_set(array, row, col, value);
}

static int write_at_index(lua_State *L) {
    sgbl_array *array = array_check_self(L);
    int type = lua_type(L, 2);
    if (type != LUA_TNUMBER && type != LUA_TTABLE && type != LUA_TUSERDATA)
        bind_error(L, "cannot set the field %s of an array; A:set_labels{ ... } sets names",
                   bind_describe(L, 2));
    array_check_writable(L, array);
    if (type != LUA_TNUMBER) {
        put_rows(L);
    } else if (array->is_vector) {
        set_element(L, array, check_index(L, 2, array->rows), 0, 3);
    } else {
        sgbl_value row = array_value_of(array), values;
        row.array = sgbl_array_row_range(array, check_index(L, 2, array->rows), 1);
        row.shape.sizes[0] = 1;
        array_read_operand(L, 3, &values);
        array_store(L, &values, row);
    }
    return 0;
}

/* The commonest write, spared the looks for symbols and text. */
static bool writes_plain_element(lua_State *L) {
    sgbl_array *array = bind_test_any_array(L, 1);
    if (!array || !array->is_vector || bind_history_of(array)->recording ||
        lua_type(L, 2) != LUA_TNUMBER || lua_type(L, 3) != LUA_TNUMBER || array_has_labels(L, 1))
        return false;
    array_check_writable(L, array);
    sgbl_array_set(array, check_index(L, 2, array->rows), 0, lua_tonumber(L, 3));
    return true;
}

int array_newindex(lua_State *L) {
    lua_settop(L, 3);
    if (writes_plain_element(L))
        return 0;
    if (bind_holds_symbol(L, 1) || bind_holds_symbol(L, 2) || bind_holds_symbol(L, 3)) {
        bind_start_writing(L);
        return write_at_index(L);
    }
    array_check_self(L);
    bool meets_text = array_has_text(L, 1) || array_has_text(L, 2) || array_has_text(L, 3);
    return meets_text ? array_hand_over(L, ARRAY_TEXT_RULES, "newindex", write_at_index)
                      : write_at_index(L);
}

int array_length(lua_State *L) {
    lua_pushinteger(L, (lua_Integer)array_check_self(L)->rows);
    return 1;
}

static int array_set(lua_State *L) {
    sgbl_array *array = array_check_self(L);
    array_check_writable(L, array);
    sgbl_shape shape = bind_shape_of(array);
    int axes = array->is_vector ? 2 : shape.rank;
    if (lua_gettop(L) > axes + 2 || (axes > 2 && lua_gettop(L) < axes + 2))
        bind_error(L, "expected %d indices and a value for %s", axes, bind_describe(L, 1));
    size_t row = check_index(L, 2, array->rows), col = 0;
    for (int axis = 1; axis < axes; axis++) {
        size_t size = array->is_vector ? 1 : shape.sizes[axis];
        col = col * size + check_index(L, axis + 2, size);
    }
    set_element(L, array, row, col, axes + 2);
    lua_settop(L, 1);
    return 1;
}

/* Of a mask, only what is known to be true counts. */
static int array_find(lua_State *L) {
    sgbl_array *array = array_check_self(L);
    if (!array->is_vector)
        bind_argument_error(L, 1, "a vector");
    bool is_mask = bind_traits(array)->is_mask;
    size_t *positions = bind_new_memory(L, array->rows, sizeof *positions, 0), count = 0;
    for (size_t i = 0; i < array->rows; i++) {
        double value = sgbl_array_get(array, i, 0);
        positions[count] = i;
        count += is_mask ? fabs(value) > 0 : value != 0;
    }
    double *found = bind_new_vector(L, SGBL_DOUBLE, count)->data;
    for (size_t i = 0; i < count; i++)
        found[i] = (double)positions[i] + 1;
    return 1;
}

/* Pushes the list for `axis` within one row, and moves *col past its values. */
static void push_list(lua_State *L, const sgbl_value *whole, size_t axis, size_t row, size_t *col) {
    lua_createtable(L, (int)whole->shape.sizes[axis], 0);
    for (size_t i = 0; i < whole->shape.sizes[axis]; i++) {
        if (axis == 0) {
            row = i;
            *col = 0;
        }
        if (axis + 1 < whole->shape.rank)
            push_list(L, whole, axis + 1, row, col);
        else
            lua_pushnumber(L, sgbl_array_get(&whole->array, row, (*col)++));
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
    bind_check_status(L, sgbl_poll(bind_stop_flag()));
}

static int array_totable(lua_State *L) {
    enum { BYTES_PER_VALUE = 16, VALUES_PER_TABLE = 5 };
    sgbl_value whole = array_value_of(array_check_self(L));
    for (size_t axis = 0, entries = 1; axis < whole.shape.rank; axis++) {
        entries *= whole.shape.sizes[axis];
        size_t values = axis + 1 < whole.shape.rank ? VALUES_PER_TABLE : 1;
        bind_check_status(L, sgbl_check_memory(entries, values * BYTES_PER_VALUE));
    }
    push_list(L, &whole, 0, 0, &(size_t){0});
    return 1;
}

const array_entry array_index_entries[] = {{"take", take_by_meaning, SGBL_METHOD | ARRAY_SELECTS},
                                           {"set", array_set, SGBL_METHOD | ARRAY_WRITES},
                                           {"find", array_find, SGBL_METHOD},
                                           {"totable", array_totable, SGBL_METHOD},
                                           {NULL, NULL, 0}};
