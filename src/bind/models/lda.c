/* sgbl.native.lda. Most functions start with (weights, alpha, eta, documents). */
#include "bind/models/lda_arguments.h"
#include "linalg/arrange.h"
#include "linalg/array_internal.h"
#include "variational/natural_step.h"

/* Arguments 5 and 6. */
static sgbl_lda_local check_local(lua_State *L) {
    return (sgbl_lda_local){bind_check_size(L, 5), bind_check_number(L, 6)};
}

/* (documents, must_be_whole) checks the counts and gives each document's sum. */
static int lda_tokens(lua_State *L) {
    const sgbl_array *documents = check_sparse(L, 1);
    bool must_be_whole = lua_toboolean(L, 2);
    double *tokens = bind_new_vector(L, SGBL_DOUBLE, documents->rows)->data;
    bind_check_status(L, sgbl_lda_check_documents(documents, must_be_whole, tokens));
    return 1;
}

/* (documents) gives the rows, columns and values of the entries, as sgbl.sparse takes them. */
static int lda_entries(lua_State *L) {
    const sgbl_array *documents = check_sparse(L, 1);
    size_t count = sgbl_array_nonzeros(documents), first = documents->row_start[0];
    double *rows = bind_new_vector(L, SGBL_DOUBLE, count)->data;
    double *cols = bind_new_vector(L, SGBL_DOUBLE, count)->data;
    double *values = bind_new_vector(L, SGBL_DOUBLE, count)->data;
    for (size_t row = 0; row < documents->rows; row++) {
        for (size_t k = documents->row_start[row]; k < documents->row_start[row + 1]; k++) {
            rows[k - first] = (double)row + 1;
            cols[k - first] = (double)documents->columns[k] + 1;
            values[k - first] = ((const double *)documents->data)[k];
        }
    }
    return 3;
}

/* (..., iterations, tolerance, scale, rate) */
static int lda_svi_step(lua_State *L) {
    sgbl_lda lda = check_lda(L);
    bind_check_status(L, sgbl_lda_svi_step(&lda, check_sparse(L, 4), check_local(L),
                                           bind_check_number(L, 7), bind_check_number(L, 8),
                                           bind_stop_flag()));
    return 0;
}

/* (..., iterations, tolerance, statistics or nil, memory or nil) gives the bound. */
static int lda_expect(lua_State *L) {
    sgbl_lda lda = check_lda(L);
    const sgbl_array *documents = check_sparse(L, 4);
    double *statistics = lua_isnoneornil(L, 7) ? NULL : check_like_weights(L, 7, &lda), bound;
    float *memory =
        lua_isnoneornil(L, 8) ? NULL : check_shaped(L, 8, SGBL_FLOAT, documents->rows, lda.topics);
    bind_check_status(L, sgbl_lda_expect(&lda, documents, check_local(L), memory, statistics,
                                         bind_stop_flag(), &bound));
    lua_pushnumber(L, bound);
    return 1;
}

/* (weights, alpha, eta, statistics): the update of batch VB is a whole natural-gradient step. */
static int lda_maximize(lua_State *L) {
    sgbl_lda lda = check_lda(L);
    sgbl_natural_step(lda.weights, check_like_weights(L, 4, &lda), lda.words * lda.topics, lda.eta,
                      1, 1);
    return 0;
}

/* (weights, alpha, eta) */
static int lda_divergence(lua_State *L) {
    sgbl_lda lda = check_lda(L);
    double divergence;
    bind_check_status(L, sgbl_lda_divergence(&lda, bind_stop_flag(), &divergence));
    lua_pushnumber(L, divergence);
    return 1;
}

/* (..., iterations, tolerance) */
static int lda_transform(lua_State *L) {
    sgbl_lda lda = check_lda(L);
    const sgbl_array *documents = check_sparse(L, 4);
    sgbl_lda_local local = check_local(L);
    double *out = bind_new_matrix(L, SGBL_DOUBLE, documents->rows, lda.topics)->data;
    bind_check_status(L, sgbl_lda_transform(&lda, documents, local, bind_stop_flag(), out));
    return 1;
}

/* (..., sweeps, seed) gives the means and the sds. */
static int lda_predict(lua_State *L) {
    sgbl_lda lda = check_lda(L);
    const sgbl_array *documents = check_sparse(L, 4);
    size_t sweeps = bind_check_size(L, 5);
    sgbl_key key = bind_check_seed(L, 6, "lda predict");
    double *mean = bind_new_matrix(L, SGBL_DOUBLE, documents->rows, lda.topics)->data;
    double *sd = bind_new_matrix(L, SGBL_DOUBLE, documents->rows, lda.topics)->data;
    bind_check_status(L,
                      sgbl_lda_predict(&lda, documents, sweeps, key, bind_stop_flag(), mean, sd));
    return 2;
}

/* (documents, share, seed) gives the observed count of each entry. */
static int lda_split(lua_State *L) {
    const sgbl_array *documents = check_sparse(L, 1);
    double share = bind_check_number(L, 2);
    sgbl_key key = bind_check_seed(L, 3, "lda split");
    double *observed = bind_new_vector(L, SGBL_DOUBLE, sgbl_array_nonzeros(documents))->data;
    bind_check_status(L, sgbl_lda_split(documents, share, key, observed));
    return 1;
}

/* (..., iterations, tolerance, observed) gives each document's log probability and tokens. */
static int lda_complete(lua_State *L) {
    sgbl_lda lda = check_lda(L);
    const sgbl_array *documents = check_sparse(L, 4), *observed = bind_check_doubles(L, 7);
    sgbl_lda_local local = check_local(L);
    if (sgbl_array_count(observed) != sgbl_array_nonzeros(documents))
        bind_argument_error(L, 7, "a count for each entry");
    double *log_probability = bind_new_vector(L, SGBL_DOUBLE, documents->rows)->data;
    double *tokens = bind_new_vector(L, SGBL_DOUBLE, documents->rows)->data;
    bind_check_status(L, sgbl_lda_complete(&lda, documents, observed->data, local, bind_stop_flag(),
                                           log_probability, tokens));
    return 2;
}

/* (..., sweeps, seed, step_size, scale, mean, variance, share, mean_scale) */
static int lda_sgrld_step(lua_State *L) {
    sgbl_lda lda = check_lda(L);
    sgbl_lda_langevin step = {.sweeps = bind_check_size(L, 5),
                              .key = bind_check_seed(L, 6, "lda sgrld"),
                              .step_size = bind_check_number(L, 7),
                              .scale = bind_check_number(L, 8),
                              .mean = check_like_weights(L, 9, &lda),
                              .variance = check_like_weights(L, 10, &lda),
                              .share = bind_check_number(L, 11),
                              .mean_scale = bind_check_number(L, 12)};
    bind_check_status(L, sgbl_lda_sgrld_step(&lda, check_sparse(L, 4), &step, bind_stop_flag()));
    return 0;
}

BIND_MODULE(lda) {
    BIND_FUNCTIONS(L, "sgbl.native.lda.", {"tokens", lda_tokens}, {"entries", lda_entries},
                   {"svi_step", lda_svi_step}, {"expect", lda_expect}, {"maximize", lda_maximize},
                   {"divergence", lda_divergence}, {"transform", lda_transform},
                   {"predict", lda_predict}, {"split", lda_split}, {"complete", lda_complete},
                   {"sgrld_step", lda_sgrld_step});
}
