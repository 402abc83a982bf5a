#include "sgbl/glm.h"

#include <string.h>

#include "bind/array/object.h"
#include "bind/model/object.h"
#include "bind/runtime/fields.h"
#include "linalg/array_internal.h"
#include "models/glm_internal.h"

/* A probability, or the two shapes of a beta prior on it. */
static void read_inclusion(lua_State *L, sgbl_glm_options *options) {
    int type = lua_getfield(L, 3, "inclusion");
    if (type == LUA_TNUMBER) {
        options->inclusion[0] = lua_tonumber(L, -1);
        options->inclusion[1] = 1 - options->inclusion[0];
    } else if (type != LUA_TNIL) {
        const sgbl_array *shapes = bind_check_doubles(L, lua_gettop(L));
        if (sgbl_array_count(shapes) != 2)
            bind_error(L, "option \"inclusion\" is neither a probability nor two shapes");
        memcpy(options->inclusion, shapes->data, sizeof options->inclusion);
        options->learns_inclusion = true;
    }
}

/* (X, y, options) -> handle */
static int new_glm(lua_State *L, sgbl_glm_family family) {
    lua_settop(L, 3);
    const sgbl_array *X = bind_check_array(L, 1), *y = bind_check_array(L, 2);
    bind_check_table(L, 3);
    sgbl_glm_options options = {.family = family,
                                .prior_sd = bind_number_field(L, 3, "prior_sd"),
                                .intercept_sd = bind_number_field(L, 3, "intercept_sd"),
                                .noise_sd = bind_number_field(L, 3, "noise_sd"),
                                .sigma_scale = bind_number_field(L, 3, "sigma_scale")};
    sgbl_glm_prior prior = {.intercept_mean = bind_number_field(L, 3, "intercept_mean"),
                            .slope_degrees = bind_number_field(L, 3, "slope_degrees"),
                            .intercept_degrees = bind_number_field(L, 3, "intercept_degrees")};
    if (bind_push_field(L, 3, "prior_sds"))
        prior.sds = bind_values_field(L, 3, "prior_sds", X->cols);
    if (bind_push_field(L, 3, "centers"))
        prior.centers = bind_values_field(L, 3, "centers", X->cols);
    read_inclusion(L, &options);
    lua_getfield(L, 3, "intercept");
    options.intercept = lua_toboolean(L, -1);
    options.classes = bind_size_field(L, 3, "classes");

    bind_check_status(L, sgbl_glm_new_with_prior(X, y, &options, prior, bind_new_model(L)));
    size_t entries = X->storage == SGBL_SPARSE ? X->row_start[X->rows] : sgbl_array_count(X);
    bind_charge_gc(L, entries * sizeof(double));
    return 1;
}

static int new_linear(lua_State *L) {
    return new_glm(L, SGBL_GLM_LINEAR);
}

static int new_logistic(lua_State *L) {
    return new_glm(L, SGBL_GLM_LOGISTIC);
}

static int new_softmax(lua_State *L) {
    return new_glm(L, SGBL_GLM_SOFTMAX);
}

static int new_poisson(lua_State *L) {
    return new_glm(L, SGBL_GLM_POISSON);
}

/* One parameter vector, or a matrix with one in each row. */
static const sgbl_array *check_points(lua_State *L, const sgbl_model *model, size_t *count) {
    const sgbl_array *points = bind_check_doubles(L, 2);
    *count = points->is_vector ? 1 : points->rows;
    if ((points->is_vector ? points->rows : points->cols) != model->dimension || *count == 0)
        bind_error(L, "expected draws or a vector of the model's %zu parameters, got a %s",
                   model->dimension, sgbl_array_shape(points).text);
    return points;
}

/* (model, points, X) -> mean, sd */
static int glm_predict(lua_State *L) {
    const sgbl_model *model = bind_check_model(L, 1);
    size_t count = 0, width = sgbl_glm_prediction_width(model);
    const sgbl_array *points = check_points(L, model, &count), *X = bind_check_array(L, 3);
    sgbl_array *mean = width == 1 ? bind_new_vector(L, SGBL_DOUBLE, X->rows)
                                  : bind_new_matrix(L, SGBL_DOUBLE, X->rows, width);
    sgbl_array *sd = bind_new_like(L, SGBL_DOUBLE, mean);
    bind_check_status(
        L, sgbl_glm_predict(model, X, points->data, count, bind_stop_flag(), mean->data, sd->data));
    return 2;
}

/* (model, points, X, seed) -> responses */
static int glm_simulate(lua_State *L) {
    const sgbl_model *model = bind_check_model(L, 1);
    size_t count = 0;
    const sgbl_array *points = check_points(L, model, &count), *X = bind_check_array(L, 3);
    sgbl_key key = bind_check_seed(L, 4, "glm simulate");
    sgbl_array *out = points->is_vector ? bind_new_vector(L, SGBL_DOUBLE, X->rows)
                                        : bind_new_matrix(L, SGBL_DOUBLE, count, X->rows);
    bind_check_status(
        L, sgbl_glm_simulate(model, X, points->data, count, key, bind_stop_flag(), out->data));
    return 1;
}

BIND_MODULE(glm) {
    BIND_FUNCTIONS(L, "sgbl.models.", {"linear_regression", new_linear},
                   {"spike_and_slab", new_linear}, {"logistic_regression", new_logistic},
                   {"softmax_regression", new_softmax}, {"poisson_regression", new_poisson});
    BIND_FUNCTIONS(L, "Regression:", {"predict", glm_predict}, {"simulate", glm_simulate});
    sgbl_glm_options usual = sgbl_glm_defaults(NULL);
    bind_set_number(L, "PRIOR_SD", usual.prior_sd);
    bind_set_number(L, "INTERCEPT_SD", usual.intercept_sd);
    bind_set_number(L, "SIGMA_SCALE", usual.sigma_scale);
}
