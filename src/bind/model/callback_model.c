/* A model whose densities are Lua functions. It runs on the main thread only. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "bind/array/object.h"
#include "bind/model/layout.h"
#include "bind/model/object.h"
#include "sgbl/stop.h"

/* A weak table from each model to its functions, which its handle keeps alive. */
static const char CALLBACKS[] = "sgbl.ModelCallbacks";

typedef struct {
    sgbl_model base;
    lua_State *main_thread;
    sgbl_block *parameters, *outputs;
} callback_model;

typedef struct {
    const sgbl_model *model;
    const char *function;
    const double *x;
    const sgbl_rows *rows;
    const sgbl_gradient *gradient;
    double *value, *outputs;
    sgbl_rng *rng;
} callback_request;

static const double *check_returned_vector(lua_State *L, int index, size_t size, const char *what) {
    bool is_array = bind_test_array(L, index) || lua_istable(L, index);
    const sgbl_array *array = is_array ? bind_check_doubles(L, index) : NULL;
    if (!array || !array->is_vector || array->rows != size) {
        bind_error(L, "expected a vector of %zu values as the %s, got %s", size, what,
                   bind_describe(L, index));
    }
    return array->data;
}

static void push_arguments(lua_State *L, const callback_request *request) {
    size_t dimension = request->model->dimension;
    memcpy(bind_new_vector(L, SGBL_DOUBLE, dimension)->data, request->x,
           dimension * sizeof(double));
    if (request->rng) {
        lua_pushinteger(L, (lua_Integer)sgbl_rng_next(request->rng));
        return;
    }
    if (!request->rows) {
        lua_pushnil(L);
        return;
    }
    double *numbers = bind_new_vector(L, SGBL_DOUBLE, request->rows->count)->data;
    for (size_t i = 0; i < request->rows->count; i++)
        numbers[i] = (double)request->rows->indices[i] + 1;
}

static void read_density(lua_State *L, const callback_request *request) {
    if (lua_type(L, 1) != LUA_TNUMBER)
        bind_error(L, "expected a number as the log density, got %s", bind_describe(L, 1));
    if (request->value)
        *request->value = lua_tonumber(L, 1);
    /* An impossible point needs no gradient. */
    if (!request->gradient || (lua_isnil(L, 2) && !isfinite(lua_tonumber(L, 1))))
        return;
    size_t dimension = request->model->dimension;
    const double *slopes = check_returned_vector(L, 2, dimension, "gradient (the second result)");
    double *total = request->gradient->values;
    for (size_t i = 0; i < dimension; i++)
        total[i] += request->gradient->scale * slopes[i];
}

static int serve_request(lua_State *L) {
    const callback_request *request = lua_touserdata(L, 1);
    lua_settop(L, 0);
    lua_getfield(L, LUA_REGISTRYINDEX, CALLBACKS);
    if (lua_rawgetp(L, -1, request->model) != LUA_TTABLE)
        bind_error(L, "the model has been collected");
    lua_getfield(L, -1, request->function);
    lua_replace(L, 1);
    lua_settop(L, 1);
    push_arguments(L, request);
    lua_call(L, 2, 2);

    if (request->outputs) {
        size_t size = request->model->outputs.size;
        memcpy(request->outputs, check_returned_vector(L, 1, size, "outputs"),
               size * sizeof(double));
    } else {
        read_density(L, request);
    }
    return 0;
}

static int call_protected(lua_State *L) {
    lua_pushliteral(L, "sgbl.model");
    lua_pushcclosure(L, serve_request, 1);
    lua_insert(L, 1);
    lua_call(L, 1, 0);
    return 0;
}

/* A Lua error must not jump over the sampler, so it becomes a status. */
static sgbl_status call_back(callback_request request) {
    lua_State *L = ((const callback_model *)request.model)->main_thread;
    if (!lua_checkstack(L, 2))
        return sgbl_out_of_memory();
    lua_pushcfunction(L, call_protected);
    lua_pushlightuserdata(L, &request);
    if (lua_pcall(L, 1, 0, 0) == LUA_OK)
        return SGBL_OK;
    /* A caller may take an invalid point as an answer, but not a lack of memory. */
    sgbl_status status = bind_status_of_error(L, -1) == SGBL_ENOMEM ? SGBL_ENOMEM : SGBL_EINVAL;
    sgbl_set_error("%s", lua_type(L, -1) == LUA_TSTRING ? lua_tostring(L, -1)
                                                        : "the model's function raised an error");
    lua_pop(L, 1);
    return sgbl_poll(bind_stop_flag()) == SGBL_OK ? status : SGBL_ESTOPPED;
}

/* The function raises its explanation, if it has one. */
static bool explain(const sgbl_model *model, void *scratch, const void *x) {
    (void)scratch;
    callback_request request = {.model = model, .function = "explain", .x = x};
    return call_back(request) == SGBL_EINVAL;
}

static sgbl_status log_prior(const sgbl_model *model, void *scratch, const void *x,
                             const sgbl_gradient *gradient, double *value) {
    (void)scratch;
    return call_back((callback_request){model, "log_prior", x, NULL, gradient, .value = value});
}

static sgbl_status log_jacobian(const sgbl_model *model, void *scratch, const void *x,
                                const sgbl_gradient *gradient, double *value) {
    (void)scratch;
    return call_back((callback_request){model, "log_jacobian", x, NULL, gradient, .value = value});
}

static sgbl_status log_likelihood(const sgbl_model *model, void *scratch, const void *x,
                                  const sgbl_rows *rows, const sgbl_gradient *gradient,
                                  double *value) {
    (void)scratch;
    return call_back(
        (callback_request){model, "log_likelihood", x, rows, gradient, .value = value});
}

static sgbl_status generate(const sgbl_model *model, void *scratch, const void *x, sgbl_rng *rng,
                            double *outputs) {
    (void)scratch;
    return call_back((callback_request){model, "outputs", x, .outputs = outputs, .rng = rng});
}

static void free_model(sgbl_model *base) {
    callback_model *model = (callback_model *)base;
    free(model->parameters);
    free(model->outputs);
    free(model);
}

static const sgbl_model_methods WHOLE_DENSITY = {.free = free_model,
                                                 .log_likelihood = log_likelihood};
static const sgbl_model_methods IN_PARTS = {.free = free_model,
                                            .explain = explain,
                                            .log_prior = log_prior,
                                            .log_jacobian = log_jacobian,
                                            .log_likelihood = log_likelihood,
                                            .generate = generate};

static void anchor_functions(lua_State *L, int functions, const sgbl_model *model) {
    lua_pushvalue(L, functions);
    lua_setiuservalue(L, -2, BIND_MODEL_ANCHOR);
    if (!luaL_getsubtable(L, LUA_REGISTRYINDEX, CALLBACKS)) {
        lua_createtable(L, 0, 1);
        lua_pushliteral(L, "v");
        lua_setfield(L, -2, "__mode");
        lua_setmetatable(L, -2);
    }
    lua_pushvalue(L, functions);
    lua_rawsetp(L, -2, model);
    lua_pop(L, 1);
}

/* (functions, blocks, output_blocks, rows) -> handle. Without output blocks, only log_likelihood is
 * called, and stands for the whole density. */
static int callback_model_new(lua_State *L) {
    lua_settop(L, 4);
    bind_check_table(L, 1);
    bool is_in_parts = !lua_isnil(L, 3);
    size_t rows = lua_isnil(L, 4) ? 0 : bind_check_size(L, 4);

    sgbl_model **box = bind_new_model(L);
    callback_model *model = calloc(1, sizeof *model);
    if (!model)
        bind_fail(L, SGBL_ENOMEM, "out of memory");
    const sgbl_model_methods *methods = is_in_parts ? &IN_PARTS : &WHOLE_DENSITY;
    sgbl_model_init(&model->base, methods, (sgbl_layout){0});
    *box = &model->base;

    sgbl_model_init(&model->base, methods, bind_check_layout(L, 2, &model->parameters));
    if (is_in_parts)
        model->base.outputs = bind_check_layout(L, 3, &model->outputs);
    model->base.rows = rows;
    model->base.needs_main_thread = true;
    lua_rawgeti(L, LUA_REGISTRYINDEX, LUA_RIDX_MAINTHREAD);
    model->main_thread = lua_tothread(L, -1);
    lua_pop(L, 1);
    anchor_functions(L, 1, *box);
    return 1;
}

BIND_MODULE(callback_model) {
    BIND_FUNCTIONS(L, "sgbl.", {"model", callback_model_new});
}
