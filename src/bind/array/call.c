#include "bind/array/call.h"

#include <string.h>

#include "linalg/arrange.h"
#include "ops/map.h"

const char *const array_storage_names[] = {"double", "float", "bits", "sparse", NULL};

static void push_module_function(lua_State *L, const char *module, const char *function) {
    lua_getglobal(L, "require");
    lua_pushstring(L, module);
    lua_call(L, 1, 1);
    lua_getfield(L, -1, function);
    lua_remove(L, -2);
}

int array_hand_over(lua_State *L, const char *module, const char *name, lua_CFunction run) {
    push_module_function(L, module, "apply");
    lua_pushstring(L, name);
    lua_pushvalue(L, lua_upvalueindex(1));
    int upvalues = 0;
    while (!lua_isnone(L, lua_upvalueindex(upvalues + 1)))
        lua_pushvalue(L, lua_upvalueindex(++upvalues));
    lua_pushcclosure(L, run, upvalues);
    lua_rotate(L, 1, 4);
    lua_call(L, lua_gettop(L) - 1, LUA_MULTRET);
    return lua_gettop(L);
}

void array_refuse_text(lua_State *L, int index) {
    if (!array_has_text(L, index))
        return;
    push_module_function(L, "sgbl.array.levels", "not_numbers");
    lua_pushvalue(L, index);
    lua_call(L, 1, 1);
    bind_error(L, "%s", lua_tostring(L, -1));
}

void array_check_own_code(lua_State *L) {
    push_module_function(L, "sgbl.array.fitted", "check_own_codes");
    lua_pushvalue(L, 1);
    lua_pushvalue(L, 2);
    lua_call(L, 2, 0);
}

void array_call_module(lua_State *L, const char *module, const char *function, int arguments) {
    push_module_function(L, module, function);
    lua_insert(L, -arguments - 1);
    lua_call(L, arguments, 1);
}

/* Counted from 1, or 0. */
static int place_among(lua_State *L, int index, const char *const words[]) {
    for (int i = 0; words[i] && lua_type(L, index) == LUA_TSTRING; i++)
        if (strcmp(words[i], lua_tostring(L, index)) == 0)
            return i + 1;
    return 0;
}

static _Noreturn void unknown_option_error(lua_State *L, int key, const char *const keys[]) {
    push_module_function(L, "sgbl.base.spelling", "hint");
    lua_pushvalue(L, key);
    lua_newtable(L);
    for (; *keys; keys++) {
        lua_pushboolean(L, true);
        lua_setfield(L, -2, *keys);
    }
    lua_call(L, 2, 1);
    const char *hint = luaL_tolstring(L, -1, NULL);
    bind_error(L, "unknown option %s%s", bind_describe(L, key), hint);
}

void array_check_options(lua_State *L, int index, const char *const keys[]) {
    lua_settop(L, index);
    if (lua_isnil(L, index))
        return;
    if (!lua_istable(L, index))
        bind_argument_error(L, index, lua_pushfstring(L, "options such as { %s = ... }", keys[0]));
    for (lua_pushnil(L); lua_next(L, index) != 0; lua_pop(L, 1))
        if (place_among(L, -2, keys) == 0)
            unknown_option_error(L, lua_absindex(L, -2), keys);
}

bool array_push_option(lua_State *L, int options, const char *key) {
    if (lua_istable(L, options))
        return lua_getfield(L, options, key) != LUA_TNIL;
    lua_pushnil(L);
    return false;
}

void array_option_error(lua_State *L, const char *key, const char *expected) {
    bind_error(L, "expected %s as option \"%s\", got %s", expected, key, bind_describe(L, -1));
}

bool array_boolean_option(lua_State *L, int options, const char *key) {
    if (array_push_option(L, options, key) && !lua_isboolean(L, -1))
        array_option_error(L, key, "a boolean");
    bool value = lua_toboolean(L, -1);
    lua_pop(L, 1);
    return value;
}

double array_number_option(lua_State *L, int options, const char *key, double otherwise) {
    bool is_given = array_push_option(L, options, key);
    if (is_given && lua_type(L, -1) != LUA_TNUMBER)
        array_option_error(L, key, "a number");
    double value = is_given ? lua_tonumber(L, -1) : otherwise;
    lua_pop(L, 1);
    return value;
}

int array_choice_option(lua_State *L, int options, const char *key, const char *const choices[],
                        int otherwise) {
    bool is_given = array_push_option(L, options, key);
    int choice = is_given ? place_among(L, -1, choices) : otherwise;
    if (is_given && choice == 0) {
        for (int i = 0; choices[i]; i++) {
            lua_pushfstring(L, "%s\"%s\"",
                            i == 0           ? ""
                            : choices[i + 1] ? ", "
                                             : " or ",
                            choices[i]);
            lua_concat(L, i == 0 ? 1 : 2);
        }
        lua_insert(L, -2);
        array_option_error(L, key, lua_tostring(L, -2));
    }
    lua_pop(L, 1);
    return choice;
}

sgbl_array *array_check_out(lua_State *L) {
    sgbl_array *out = bind_test_any_array(L, -1);
    if (!out || !sgbl_array_is_dense(out) || array_has_text(L, -1))
        array_option_error(L, "out", "an array of doubles or floats");
    array_check_writable(L, out);
    return out;
}

sgbl_array *array_check_self(lua_State *L) {
    sgbl_array *array = bind_test_any_array(L, 1);
    if (!array)
        bind_argument_error(L, 1, "an array");
    return array;
}

void array_check_writable(lua_State *L, sgbl_array *array) {
    if (array->storage == SGBL_SPARSE)
        bind_error(L, "a sparse matrix cannot be changed; A:to(\"double\") gives a dense copy");
    if (bind_traits(array)->is_detached)
        bind_error(L, "a row of a bit-packed or sparse matrix is a copy, so the change would be "
                      "lost; use A:set(i, j, value) on bits, or A[i]:copy()");
    bind_refuse_lent(L, array);
    bind_history *history = bind_history_of(array);
    if (history->birth < bind_open_serial(L))
        bind_error(L, ARRAY_IS_NOT_OWN);
    history->writes++;
}

void array_operand_error(lua_State *L, int index) {
    if (lua_isnil(L, index) && !strchr(bind_function_name(L), ':'))
        bind_error(L,
                   "expected a number or an array as argument %d, got nil; an index one past the "
                   "end of an array gives nil",
                   index);
    bind_argument_error(L, index, "a number or an array");
}

static void describe_array(sgbl_value *value, const sgbl_array *array) {
    sgbl_set_array(value, array);
    if (bind_has_more_axes(array))
        value->shape = bind_shape_of(array);
}

sgbl_value array_value_of(const sgbl_array *array) {
    sgbl_value value;
    describe_array(&value, array);
    return value;
}

void array_read_operand(lua_State *L, int index, sgbl_value *out) {
    int type = lua_type(L, index);
    if (type == LUA_TNUMBER || type == LUA_TBOOLEAN) {
        sgbl_set_number(out,
                        type == LUA_TNUMBER ? lua_tonumber(L, index) : lua_toboolean(L, index));
        return;
    }
    sgbl_array *array = bind_test_any_array(L, index);
    if (!array && !bind_is_list(L, index))
        array_operand_error(L, index);
    array = array ? array : bind_check_any_array(L, index);
    describe_array(out, array);
    out->facts |= bind_traits(array)->is_mask ? SGBL_MASK : 0;
}

void array_map_into(lua_State *L, const sgbl_op *op, sgbl_value *const *inputs, sgbl_value target) {
    for (size_t k = 0; k < op->arity; k++)
        bind_check_status(L, sgbl_check_fit(&inputs[k]->shape, &target.shape));
    bind_check_status(L, sgbl_map_arrays(op, inputs, &target, NULL));
}

void array_store(lua_State *L, sgbl_value *value, sgbl_value target) {
    if (target.array.storage == SGBL_BITS && value->shape.rank > 0)
        bind_check_status(L, sgbl_array_check_binary(&value->array));
    else if (target.array.storage == SGBL_BITS && value->number != 0 && value->number != 1)
        bind_error(L, "bits hold 0 or 1, got %g", value->number);
    array_map_into(L, SGBL_OP(identity), &value, target);
}

static sgbl_array *push_sparse(lua_State *L, const sgbl_array *array) {
    size_t nonzeros = sgbl_array_nonzeros(array);
    sgbl_array *copy = bind_new_sparse(L, array->rows, array->cols, nonzeros);
    /* Allocating may have run a finalizer, which may have written to the array. */
    if (sgbl_array_nonzeros(array) > nonzeros)
        bind_error(L, "the array changed while it was being copied");
    sgbl_array_copy(array, copy);
    return copy;
}

sgbl_array *array_convert(lua_State *L, int index, sgbl_storage storage) {
    index = lua_absindex(L, index);
    sgbl_array *array = bind_check_any_array(L, index);
    bool is_dense = storage == SGBL_DOUBLE || storage == SGBL_FLOAT;
    sgbl_shape shape = bind_shape_of(array);
    if (shape.rank != 2 && !is_dense)
        bind_error(L, "%s holds doubles or floats; only a matrix can be %s",
                   array->is_vector ? "a vector" : "an array of more axes",
                   array_storage_names[storage]);
    if (storage == SGBL_BITS)
        bind_check_status(L, sgbl_array_check_binary(array));
    sgbl_array *copy = NULL;
    if (storage == SGBL_SPARSE) {
        copy = push_sparse(L, array);
    } else {
        copy = bind_new_shaped(L, storage, &shape);
        sgbl_array_copy(array, copy);
    }
    bind_traits(copy)->is_mask = bind_traits(array)->is_mask;
    array_share_labels(L, index);
    lua_replace(L, index);
    return copy;
}
