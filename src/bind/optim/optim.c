/* sgbl.native.optim: the step of an optimizer, and sharp. Lua owns all of an optimizer's state, so
 * each call checks it anew. */
#include <math.h>

#include "optim/step.h"

#include "bind/array/object.h"
#include "bind/optim/arguments.h"
#include "linalg/finite.h"

#include "linalg/arrange.h"
#include "linalg/array_internal.h"
#include "optim/rule.h"
#include "optim/sharp/sharp.h"
#include "optim/sharp/tracked.h"
#include "sgbl/optim.h"

#define WORKSPACE_TYPE "sgbl.OptimizerWorkspace"

/* Pushes a copy, as floats if the array holds them and as doubles otherwise. */
static sgbl_array push_dense_copy(lua_State *L, const sgbl_array *array) {
    sgbl_array *copy =
        bind_new_like(L, array->storage == SGBL_FLOAT ? SGBL_FLOAT : SGBL_DOUBLE, array);
    sgbl_array_copy(array, copy);
    return *copy;
}

/* Pushes it. A gradient that shares memory with a parameter would change during the step. */
static sgbl_array read_gradient(lua_State *L, int gradients, const char *name,
                                const sgbl_optim_block *blocks, size_t count) {
    lua_getfield(L, gradients, name);
    const sgbl_array *gradient = bind_check_array(L, -1);
    bool needs_copy = !sgbl_array_is_dense(gradient);
    for (size_t i = 0; i < count && !needs_copy; i++)
        needs_copy = sgbl_arrays_overlap(gradient, &blocks[i].parameter);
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
    const sgbl_array *gradient = bind_check_array(L, 1);
    const sgbl_array *result = bind_new_like(L, SGBL_DOUBLE, gradient);
    bind_check_status(L, sgbl_optim_sharp(gradient, bind_stop_flag(), result->data));
    if (gradient->storage == SGBL_FLOAT) {
        const sgbl_array *floats = bind_new_like(L, SGBL_FLOAT, result);
        sgbl_array_copy(result, floats);
        bind_check_status(L, sgbl_sharp_check_result(floats));
    }
    return 1;
}

static int optim_is_finite(lua_State *L) {
    const sgbl_array *array = bind_check_array(L, 1);
    array = sgbl_array_is_dense(array) ? array : bind_check_doubles(L, 1);
    lua_pushboolean(L, sgbl_array_is_finite(array));
    return 1;
}

static int optim_tracked_rank(lua_State *L) {
    size_t rank = sgbl_tracked_rank(bind_check_array(L, 1), (size_t)bind_check_integer(L, 2));
    lua_pushinteger(L, (lua_Integer)rank);
    return 1;
}

/* Whole numbers become integers, so that they print as they would if written in Lua. */
static void set_default(lua_State *L, const char *key, double value) {
    if (value == floor(value))
        lua_pushinteger(L, (lua_Integer)value);
    else
        lua_pushnumber(L, value);
    lua_setfield(L, -2, key);
}

static int optim_defaults(lua_State *L) {
    const sgbl_optim_rule *rule = bind_check_rule(L, 1);
    lua_newtable(L);
    set_default(L, "learning_rate", rule->learning_rate);
    set_default(L, "momentum", rule->defaults.momentum);
    set_default(L, "memory", rule->defaults.memory);
    set_default(L, "beta1", rule->defaults.beta1);
    set_default(L, "beta2", rule->defaults.beta2);
    set_default(L, "epsilon", rule->defaults.epsilon);
    return 1;
}

BIND_MODULE(optim) {
    BIND_FUNCTIONS(L, "Optimizer:", {"step", optim_step});
    BIND_FUNCTIONS(L, "sgbl.optim.", {"sharp", optim_sharp}, {"defaults", optim_defaults},
                   {"is_finite", optim_is_finite}, {"tracked_rank", optim_tracked_rank});
    luaL_newmetatable(L, WORKSPACE_TYPE);
}
