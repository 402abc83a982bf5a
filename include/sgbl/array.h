/* A description of a vector or matrix, which may be copied freely. Whoever made the memory keeps it
 * alive: the caller for sgbl_matrix_of, and sgbl_array_free ends what the library made. A const
 * description may still have its values written. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "sgbl/status.h"

SGBL_BEGIN_DECLS

typedef enum {
    SGBL_DOUBLE, /* element (i, j) is data[i * stride + j] */
    SGBL_FLOAT,  /* likewise */
    SGBL_BITS,   /* bit j % 64 of the uint64_t data[i * stride + j / 64]; spare bits are 0 */
    SGBL_SPARSE  /* CSR: the doubles data[k] at columns[k], for k from row_start[i] up to
                    row_start[i + 1], with the columns of a row ascending */
} sgbl_storage;

/* A vector of n values has n rows and one column, and is double or float. */
typedef struct {
    sgbl_storage storage;
    bool is_vector;
    size_t rows, cols, stride;
    void *data;
    size_t *row_start;
    uint32_t *columns;
} sgbl_array;

/* BLAS takes sizes as int. */
#define SGBL_MAX_DIMENSION ((size_t)INT32_MAX)

typedef struct {
    const char *name;
    sgbl_array array;
} sgbl_named_array;

/* These describe the caller's contiguous doubles. */
sgbl_array sgbl_vector_of(double *values, size_t count);
sgbl_array sgbl_matrix_of(double *values, size_t rows, size_t cols);

/* These make a contiguous array, which the caller frees. After a failure *out holds no memory.
 * A new array is a matrix of zeros. `nonzeros` is the room for entries in a sparse one. */
sgbl_status sgbl_array_new(sgbl_storage storage, size_t rows, size_t cols, size_t nonzeros,
                           sgbl_array *out);

/* A copy in any storage. EINVAL if bits would have to hold anything but 0 and 1. */
sgbl_status sgbl_array_to(const sgbl_array *array, sgbl_storage storage, sgbl_array *out);

/* A copy of these rows, which may repeat, in the same storage. */
sgbl_status sgbl_array_take(const sgbl_array *array, const size_t *rows, size_t count,
                            sgbl_array *out);

/* Only for an array that the library made, or one that is all zero. Leaves it all zero. */
void sgbl_array_free(sgbl_array *array); /* accepts NULL */

/* EINVAL, with `name` in the message, unless the fields agree with each other. It takes constant
 * time, so the columns of a sparse matrix are not read. */
sgbl_status sgbl_array_check(const sgbl_array *array, const char *name);

static inline size_t sgbl_array_count(const sgbl_array *array) {
    return array->rows * array->cols;
}

static inline bool sgbl_array_is_dense(const sgbl_array *array) {
    return array->storage == SGBL_DOUBLE || array->storage == SGBL_FLOAT;
}

static inline bool sgbl_array_is_contiguous(const sgbl_array *array) {
    return sgbl_array_is_dense(array) && (array->stride == array->cols || array->rows <= 1);
}

/* Indices start at 0 and are not checked. Reading works on any storage. Writing does not work on
 * sparse storage, and stores `value != 0` in bits. */
double sgbl_array_get(const sgbl_array *array, size_t row, size_t col);
void sgbl_array_set(const sgbl_array *array, size_t row, size_t col, double value);
void sgbl_array_read_row(const sgbl_array *array, size_t row, double *out);
void sgbl_array_write_row(const sgbl_array *array, size_t row, const double *values);

/* A view of `count` rows, which the array must have. */
sgbl_array sgbl_array_row_range(const sgbl_array *array, size_t first, size_t count);

SGBL_END_DECLS
