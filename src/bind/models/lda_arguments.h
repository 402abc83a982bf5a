/* The arguments that the bindings of LDA share. */
#pragma once
#include "bind/array/object.h"
#include "linalg/array_internal.h"
#include "models/lda/lda.h"

/* A matrix that is written in place, so no copy will do. */
static inline sgbl_array *check_own(lua_State *L, int index, sgbl_storage storage) {
    sgbl_array *array = bind_test_array(L, index);
    if (!array || array->is_vector || array->storage != storage || !sgbl_array_is_contiguous(array))
        bind_argument_error(L, index,
                            storage == SGBL_FLOAT ? "a matrix of floats" : "a matrix of doubles");
    return array;
}

static inline void *check_shaped(lua_State *L, int index, sgbl_storage storage, size_t rows,
                                 size_t cols) {
    const sgbl_array *array = check_own(L, index, storage);
    if (array->rows != rows || array->cols != cols)
        bind_error(L, "expected a %zu x %zu matrix, got a %s", rows, cols,
                   sgbl_array_shape(array).text);
    return array->data;
}

static inline double *check_like_weights(lua_State *L, int index, const sgbl_lda *lda) {
    return check_shaped(L, index, SGBL_DOUBLE, lda->words, lda->topics);
}

static inline void *check_vector(lua_State *L, int index, sgbl_storage storage, size_t count) {
    const sgbl_array *array = bind_test_array(L, index);
    if (!array || !array->is_vector || array->storage != storage ||
        !sgbl_array_is_contiguous(array) || sgbl_array_count(array) != count)
        bind_error(L, "expected a vector of %zu %s, got %s", count,
                   storage == SGBL_FLOAT ? "floats" : "doubles", bind_describe(L, index));
    return array->data;
}

/* Arguments 1 to 3: the weights, a vector of alpha, and eta. */
static inline sgbl_lda check_lda(lua_State *L) {
    const sgbl_array *weights = check_own(L, 1, SGBL_DOUBLE);
    return (sgbl_lda){weights->rows, weights->cols, weights->data,
                      check_vector(L, 2, SGBL_DOUBLE, weights->cols), bind_check_number(L, 3)};
}

static inline const sgbl_array *check_sparse(lua_State *L, int index) {
    const sgbl_array *documents = bind_test_array(L, index);
    if (!documents || documents->storage != SGBL_SPARSE)
        bind_argument_error(L, index, "a sparse matrix");
    return documents;
}
