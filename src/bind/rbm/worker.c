/* Persistent chains as a worker for sgbl.parallel. A run works on copies, so the user may go on
 * training the RBM, or reading the chains, while it lasts. */
#include <string.h>

#include "bind/parallel/worker.h"
#include "bind/rbm/arguments.h"
#include "linalg/arrange.h"

#define WORKER_TYPE "sgbl.RbmWorker"

typedef struct {
    sgbl_rbm rbm;
    sgbl_rbm_gibbs_options options;
    const sgbl_array *chains, *copy;
    bool has_run;
} worker;

static void *push_copy(lua_State *L, const double *values, size_t count) {
    return values ? memcpy(bind_new_memory(L, count, sizeof *values, 0), values,
                           count * sizeof *values)
                  : NULL;
}

/* The user value is a function that returns the model, the chains and the options of a run. */
static void *prepare(lua_State *L, int index, size_t steps) {
    worker *job = lua_touserdata(L, index);
    lua_getiuservalue(L, index, 1);
    lua_pushinteger(L, (lua_Integer)steps);
    lua_call(L, 1, 3);
    int options = lua_gettop(L);
    sgbl_rbm rbm = bind_check_rbm(L, options - 2);
    *job = (worker){.rbm = rbm, .options = bind_check_gibbs_options(L, options, &rbm)};
    job->chains = bind_check_array(L, options - 1);
    if (job->chains->storage == SGBL_SPARSE)
        bind_error(L, "the states of chains cannot be sparse");
    job->options.init = job->copy = bind_new_like(L, job->chains->storage, job->chains);
    job->options.clamp = NULL;
    sgbl_array_copy(job->chains, job->copy);

    size_t inputs = sgbl_rbm_inputs(&rbm);
    job->rbm.parameters.weights = push_copy(L, rbm.parameters.weights, inputs * rbm.hidden);
    job->rbm.parameters.visible_bias = push_copy(L, rbm.parameters.visible_bias, inputs);
    job->rbm.parameters.hidden_bias = push_copy(L, rbm.parameters.hidden_bias, rbm.hidden);
    for (size_t k = 0; k < SGBL_RBM_MAX_SHAPES; k++)
        job->rbm.parameters.hidden_shape[k] =
            push_copy(L, rbm.parameters.hidden_shape[k], rbm.hidden);
    job->rbm.visible_sd = push_copy(L, rbm.visible_sd, inputs);
    return job;
}

static sgbl_status run(void *context, size_t steps, const sgbl_stop *stop) {
    (void)steps;
    worker *job = context;
    sgbl_rbm_workspace *work;
    sgbl_status status = sgbl_rbm_workspace_new(&work);
    if (status == SGBL_OK)
        status = sgbl_rbm_gibbs(work, &job->rbm, &job->options, stop, job->copy, NULL);
    sgbl_rbm_workspace_free(work);
    job->has_run = status == SGBL_OK;
    return status;
}

static void finish(lua_State *L, int index, void *context) {
    (void)L;
    (void)index;
    const worker *job = context;
    if (job->has_run)
        sgbl_array_copy(job->copy, job->chains);
}

static int worker_new(lua_State *L) {
    if (!lua_isfunction(L, 1))
        bind_argument_error(L, 1, "a function");
    lua_newuserdatauv(L, sizeof(worker), 1);
    luaL_setmetatable(L, WORKER_TYPE);
    lua_pushvalue(L, 1);
    lua_setiuservalue(L, -2, 1);
    return 1;
}

BIND_MODULE(rbm_worker) {
    static const bind_worker protocol = {.prepare = prepare, .run = run, .finish = finish};
    luaL_newmetatable(L, WORKER_TYPE);
    bind_register_worker(L, WORKER_TYPE, &protocol);
    lua_pushcfunction(L, worker_new);
    lua_replace(L, 1);
}
