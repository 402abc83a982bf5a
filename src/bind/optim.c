/* sgbl.native.optim: the step of an optimizer, and sharp. Lua owns all of an optimizer's state, so
 * each call checks it anew. */
#include "sgbl/optim.h"

#include "bind/array_object.h"
#include "optim/finite.h"
#include "sgbl/sharp.h"

#define WORKSPACE_TYPE "sgbl.OptimizerWorkspace"

/* Stack slots that one block keeps, so that nothing it points to can be collected. */
enum { SLOTS_PER_BLOCK = 5 + SGBL_OPTIM_MAX_ACCUMULATORS };

static const sgbl_optim_rule *check_rule(lua_State *L, int index) {
    const sgbl_optim_rule *rule = sgbl_optim_find(bind_check_string(L, index));
    if (!rule)
        bind_argument_error(L, index, "the name of an update rule");
    return rule;
}

/* 0 if it is absent. */
static double number_field(lua_State *L, int table, const char *key) {
    lua_getfield(L, table, key);
    double value = lua_tonumber(L, -1);
    lua_pop(L, 1);
    return value;
}

static bool overlaps(const sgbl_array *a, const sgbl_array *b) {
    const sgbl_array *arrays[] = {a, b};
    uintptr_t start[2], end[2];
    for (size_t i = 0; i < 2; i++) {
        size_t width = arrays[i]->storage == SGBL_FLOAT ? sizeof(float) : sizeof(double);
        start[i] = (uintptr_t)arrays[i]->data;
        end[i] = start[i] + arrays[i]->rows * arrays[i]->stride * width;
    }
    return start[0] < end[1] && start[1] < end[0];
}

/* Pushes a copy, as floats if the array holds them and as doubles otherwise. */
static sgbl_array push_dense_copy(lua_State *L, const sgbl_array *array) {
    sgbl_array *copy =
        bind_new_like(L, array->storage == SGBL_FLOAT ? SGBL_FLOAT : SGBL_DOUBLE, array);
    for (size_t row = 0; row < array->rows; row++)
        for (size_t col = 0; col < array->cols; col++)
            sgbl_array_set(copy, row, col, sgbl_array_get(array, row, col));
    return *copy;
}

/* Reads all but the gradient from the table on top, and leaves what it borrows on the stack. */
static sgbl_optim_block read_block(lua_State *L, size_t accumulators) {
    int table = lua_gettop(L);
    bind_check_table(L, table);
    sgbl_optim_block block = {.learning_rate = number_field(L, table, "learning_rate"),
                              .weight_decay = number_field(L, table, "weight_decay"),
                              .l1 = number_field(L, table, "l1")};
    lua_getfield(L, table, "name");
    block.name = bind_check_string(L, -1);
    lua_getfield(L, table, "parameter");
    block.parameter = *bind_check_array(L, -1);

    lua_getfield(L, table, "accumulators");
    int list = lua_gettop(L);
    bind_check_table(L, list);
    for (size_t k = 0; k < accumulators; k++) {
        lua_rawgeti(L, list, (lua_Integer)k + 1);
        const sgbl_array *accumulator = bind_check_doubles(L, -1);
        if (sgbl_array_count(accumulator) != sgbl_array_count(&block.parameter))
            bind_error(L, "an accumulator of \"%s\" has the wrong size", block.name);
        block.accumulators[k] = accumulator->data;
    }
    return block;
}

/* Pushes it. A gradient that shares memory with a parameter would change during the step. */
static sgbl_array read_gradient(lua_State *L, int gradients, const char *name,
                                const sgbl_optim_block *blocks, size_t count) {
    lua_getfield(L, gradients, name);
    const sgbl_array *gradient = bind_check_array(L, -1);
    bool needs_copy = !sgbl_array_is_dense(gradient);
    for (size_t i = 0; i < count && !needs_copy; i++)
        needs_copy = overlaps(gradient, &blocks[i].parameter);
    if (!needs_copy)
        return *gradient;
    sgbl_array copy = push_dense_copy(L, gradient);
    lua_remove(L, -2);
    return copy;
}

/* Replaces the value at `index` unless it is a workspace that is large enough. */
static double *reserve_workspace(lua_State *L, int index, size_t doubles) {
    if (!luaL_testudata(L, index, WORKSPACE_TYPE) ||
        lua_rawlen(L, index) / sizeof(double) < doubles) {
        bind_new_memory(L, doubles, sizeof(double), 0);
        luaL_setmetatable(L, WORKSPACE_TYPE);
        lua_replace(L, index);
    }
    return lua_touserdata(L, index);
}

/* step(rule, settings, blocks, gradients, step, multiplier, workspace) returns the workspace to
 * pass the next time. */
static int optim_step(lua_State *L) {
    enum { RULE = 1, SETTINGS, BLOCKS, GRADIENTS, STEP, MULTIPLIER, WORKSPACE };
    lua_settop(L, WORKSPACE);
    const sgbl_optim_rule *rule = check_rule(L, RULE);
    for (int index = SETTINGS; index <= GRADIENTS; index++)
        bind_check_table(L, index);
    sgbl_optim_settings settings = {.momentum = number_field(L, SETTINGS, "momentum"),
                                    .decay = number_field(L, SETTINGS, "decay"),
                                    .beta1 = number_field(L, SETTINGS, "beta1"),
                                    .beta2 = number_field(L, SETTINGS, "beta2"),
                                    .epsilon = number_field(L, SETTINGS, "epsilon"),
                                    .step = (uint64_t)bind_check_integer(L, STEP)};
    double multiplier = bind_check_number(L, MULTIPLIER);

    size_t count = lua_rawlen(L, BLOCKS), doubles = 0;
    if (count > LUAI_MAXSTACK || !lua_checkstack(L, (int)count * SLOTS_PER_BLOCK + LUA_MINSTACK))
        bind_error(L, "%zu arrays are too many for one optimizer", count);
    sgbl_optim_block *blocks = bind_new_memory(L, count, sizeof *blocks, 0);
    for (size_t i = 0; i < count; i++) {
        lua_rawgeti(L, BLOCKS, (lua_Integer)i + 1);
        blocks[i] = read_block(L, sgbl_optim_accumulators(rule, &settings));
        blocks[i].learning_rate *= multiplier;
        size_t needed = sgbl_optim_workspace(rule, &blocks[i].parameter);
        doubles = needed > doubles ? needed : doubles;
    }
    for (size_t i = 0; i < count; i++)
        blocks[i].gradient = read_gradient(L, GRADIENTS, blocks[i].name, blocks, count);

    double *workspace = reserve_workspace(L, WORKSPACE, doubles);
    bind_check_status(L, sgbl_optim_step(rule, &settings, blocks, count, workspace));
    lua_settop(L, WORKSPACE);
    return 1;
}

static int optim_sharp(lua_State *L) {
    sgbl_storage storage = bind_check_array(L, 1)->storage;
    const sgbl_array *gradient = bind_check_doubles(L, 1);
    double *workspace = bind_new_memory(L, sgbl_sharp_workspace(gradient), sizeof(double), 0);
    sgbl_array result = *bind_new_like(L, SGBL_DOUBLE, gradient);
    sgbl_sharp_options options = {
        .cut = sgbl_sharp_cut(storage), .scale = 1, .accumulate = true, .stop = bind_stop_flag()};
    bind_check_status(L, sgbl_sharp(gradient, &options, workspace, result.data));
    if (storage == SGBL_FLOAT) {
        const sgbl_array *floats = bind_new_like(L, SGBL_FLOAT, &result);
        for (size_t row = 0; row < result.rows; row++)
            sgbl_array_write_row(floats, row, (const double *)result.data + row * result.cols);
        result = *floats;
    }
    if (!sgbl_optim_array_is_finite(&result))
        bind_error(L, "the result overflows: scale the gradient down");
    return 1;
}

static int optim_is_finite(lua_State *L) {
    lua_pushboolean(L, sgbl_optim_array_is_finite(bind_check_doubles(L, 1)));
    return 1;
}

int luaopen_sgbl_native_optim(lua_State *L);
int luaopen_sgbl_native_optim(lua_State *L) {
    static const luaL_Reg methods[] = {{"step", optim_step}, {NULL, NULL}};
    static const luaL_Reg functions[] = {
        {"sharp", optim_sharp}, {"is_finite", optim_is_finite}, {NULL, NULL}};
    luaL_newmetatable(L, WORKSPACE_TYPE);
    lua_newtable(L);
    bind_set_functions(L, "Optimizer:", methods);
    bind_set_functions(L, "sgbl.optim.", functions);
    return 1;
}
