/* sgbl.native.optim: the step of an optimizer, and sharp. Lua owns all of an optimizer's state, so
 * each call checks it anew. */
#include "optim/step.h"

#include "bind/array_object.h"
#include "bind/optim_arguments.h"
#include "linalg/finite.h"
#include "optim/sharp/sharp.h"

#define WORKSPACE_TYPE "sgbl.OptimizerWorkspace"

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
    bind_optimizer optimizer = bind_check_optimizer(L, RULE, bind_check_number(L, MULTIPLIER));
    bind_check_table(L, GRADIENTS);
    optimizer.settings.step = (uint64_t)bind_check_integer(L, STEP);
    sgbl_optim_block *blocks = optimizer.blocks;
    for (size_t i = 0; i < optimizer.count; i++)
        blocks[i].gradient = read_gradient(L, GRADIENTS, blocks[i].name, blocks, optimizer.count);

    double *workspace = reserve_workspace(L, WORKSPACE, optimizer.workspace);
    bind_check_status(L, sgbl_optim_step(optimizer.rule, &optimizer.settings, blocks,
                                         optimizer.count, workspace));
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
    if (!sgbl_array_is_finite(&result))
        bind_error(L, "the result overflows: scale the gradient down");
    return 1;
}

static int optim_is_finite(lua_State *L) {
    const sgbl_array *array = bind_check_array(L, 1);
    array = sgbl_array_is_dense(array) ? array : bind_check_doubles(L, 1);
    lua_pushboolean(L, sgbl_array_is_finite(array));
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
