/* sgbl.native.pointwise: a value for each row of a model, at many points. */
#include "bind/array/object.h"
#include "bind/model/object.h"
#include "mcmc/grouped/group_integrals.h"
#include "mcmc/grouped/recentered.h"
#include "models/glm_rows.h"
#include "prob/derived_internal.h"
#include "prob/row_terms.h"

#define POINTWISE_TYPE "sgbl.Pointwise"

static int pointwise_free(lua_State *L) {
    sgbl_pointwise **box = bind_check_object(L, 1, POINTWISE_TYPE);
    sgbl_pointwise_free(*box);
    *box = NULL;
    return 0;
}

/* It keeps alive the handle at index 1. */
static sgbl_pointwise **new_box(lua_State *L) {
    sgbl_pointwise **box = (sgbl_pointwise **)lua_newuserdatauv(L, sizeof(void *), 1);
    *box = NULL;
    bind_push_hidden_class(L, POINTWISE_TYPE, pointwise_free);
    lua_setmetatable(L, -2);
    lua_pushvalue(L, 1);
    lua_setiuservalue(L, -2, 1);
    return box;
}

/* (model) -> the likelihood's power, and the rows of its base that it has unless those are all */
static int pointwise_origin(lua_State *L) {
    sgbl_model_parts parts = sgbl_parts_of(bind_check_model(L, 1));
    lua_pushnumber(L, parts.likelihood_power);
    if (!parts.rows.indices)
        return 1;
    double *rows = bind_new_vector(L, SGBL_DOUBLE, parts.rows.count)->data;
    for (size_t i = 0; i < parts.rows.count; i++)
        rows[i] = (double)parts.rows.indices[i] + 1;
    return 2;
}

/* (model) -> the log likelihoods of the rows of its base */
static int pointwise_terms(lua_State *L) {
    const sgbl_model *base = sgbl_parts_of(bind_check_model(L, 1)).base;
    sgbl_pointwise **box = new_box(L);
    bind_check_status(L, sgbl_row_terms(base, box));
    if (!*box)
        bind_check_status(L, sgbl_glm_pointwise(base, SGBL_GLM_TERMS, box));
    if (!*box)
        bind_check_status(L, sgbl_row_by_row(base, box));
    return 1;
}

/* (model) -> the responses and the replicates of its base, if that is a built-in regression */
static int pointwise_of_regression(lua_State *L) {
    const sgbl_model *base = sgbl_parts_of(bind_check_model(L, 1)).base;
    sgbl_pointwise **responses = new_box(L), **replicates = new_box(L);
    bind_check_status(L, sgbl_glm_pointwise(base, SGBL_GLM_RESPONSES, responses));
    bind_check_status(L, sgbl_glm_pointwise(base, SGBL_GLM_REPLICATES, replicates));
    return *responses ? 2 : 0;
}

/* (model, it recentered in one factor, nodes, weights) -> the integrals of that factor's groups */
static int pointwise_integrals(lua_State *L) {
    sgbl_integration parts = {bind_check_model(L, 1), .recentered = bind_check_model(L, 2)};
    const sgbl_array *nodes = bind_check_doubles(L, 3), *weights = bind_check_doubles(L, 4);
    const sgbl_stand_in *stand_in = sgbl_stand_in_of(parts.recentered);
    if (!stand_in || stand_in->count != 1)
        bind_argument_error(L, 2, "a model that is recentered in one factor");
    parts.node_count = sgbl_array_count(weights);
    if (sgbl_array_count(nodes) != parts.node_count * stand_in->factors->size)
        bind_argument_error(L, 3, "a node for each weight");
    parts.nodes = nodes->data;
    parts.weights = weights->data;
    bind_check_status(L, sgbl_group_integrals(&parts, new_box(L)));
    return 1;
}

/* (one of those, one point a row, row numbers, seed or nil) -> points x rows values */
static int pointwise_at(lua_State *L) {
    lua_settop(L, 4);
    const sgbl_pointwise *self = *(sgbl_pointwise **)bind_check_object(L, 1, POINTWISE_TYPE);
    if (!self)
        bind_argument_error(L, 1, "an open object");
    const sgbl_array *points = bind_check_doubles(L, 2);
    if (points->is_vector || points->cols != self->model->dimension)
        bind_argument_error(L, 2, "a matrix with a column for each parameter");
    sgbl_pointwise_job job = {points->data, points->rows, .stop = bind_stop_flag()};
    bind_check_rows(L, 3, &(sgbl_model){.rows = self->rows}, &job.rows);
    if (!lua_isnil(L, 4))
        job.key = bind_check_seed(L, 4, "replicates");
    double *out = bind_new_matrix(L, SGBL_DOUBLE, job.count, job.rows.count)->data;
    bind_check_status(L, sgbl_pointwise_fill(self, &job, out));
    return 1;
}

/* (model, row numbers) -> the handle of a traced model without those, or nothing */
static int pointwise_without(lua_State *L) {
    lua_settop(L, 2);
    const sgbl_model *model = bind_check_model(L, 1);
    sgbl_rows rows = {0};
    bind_check_rows(L, 2, model, &rows);
    sgbl_model **made = bind_new_model(L);
    bind_check_status(L, sgbl_model_without_rows(model, rows, made));
    bind_charge_gc(L, model->rows * sizeof(double));
    return *made != NULL;
}

BIND_MODULE(pointwise) {
    BIND_FUNCTIONS_AS(L, "Draws:log_likelihood", {"origin", pointwise_origin},
                      {"terms", pointwise_terms}, {"of_regression", pointwise_of_regression},
                      {"integrals", pointwise_integrals}, {"at", pointwise_at},
                      {"without", pointwise_without});
}
