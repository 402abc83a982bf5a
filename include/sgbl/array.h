/* A description of a vector or matrix. It owns nothing: whoever made it keeps the memory alive. */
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

/* Contiguous doubles. */
sgbl_array sgbl_vector_of(double *values, size_t count);
sgbl_array sgbl_matrix_of(double *values, size_t rows, size_t cols);

static inline size_t sgbl_array_count(const sgbl_array *array) {
    return array->rows * array->cols;
}

static inline bool sgbl_array_is_dense(const sgbl_array *array) {
    return array->storage == SGBL_DOUBLE || array->storage == SGBL_FLOAT;
}

static inline bool sgbl_array_is_contiguous(const sgbl_array *array) {
    return sgbl_array_is_dense(array) && (array->stride == array->cols || array->rows <= 1);
}

static inline size_t sgbl_words_for_bits(size_t bits) {
    return (bits + 63) / 64;
}

/* A row that is not sparse is made of units: doubles, floats or words of bits. */
static inline size_t sgbl_row_units(sgbl_storage storage, size_t cols) {
    return storage == SGBL_BITS ? sgbl_words_for_bits(cols) : cols;
}

static inline size_t sgbl_unit_bytes(sgbl_storage storage) {
    return storage == SGBL_FLOAT ? sizeof(float) : sizeof(double);
}

/* Indices start at 0 and are not checked. Reading works on any storage. Writing does not work on
 * sparse storage, and stores `value != 0` in bits. */
double sgbl_array_get(const sgbl_array *array, size_t row, size_t col);
void sgbl_array_set(const sgbl_array *array, size_t row, size_t col, double value);
void sgbl_array_read_row(const sgbl_array *array, size_t row, double *out);
void sgbl_array_write_row(const sgbl_array *array, size_t row, const double *values);

/* The same for `count` values of a row, from column `first`. */
void sgbl_array_read_span(const sgbl_array *array, size_t row, size_t first, size_t count,
                          double *out);
void sgbl_array_write_span(const sgbl_array *array, size_t row, size_t first, size_t count,
                           const double *values);

/* Whether two dense or bit-packed arrays may share memory. */
bool sgbl_arrays_overlap(const sgbl_array *a, const sgbl_array *b);

/* A view of `count` rows. */
sgbl_array sgbl_array_row_range(const sgbl_array *array, size_t first, size_t count);

/* "vector of 3" or "3 x 4 matrix", for messages. */
typedef struct {
    char text[64];
} sgbl_shape;
sgbl_shape sgbl_array_shape(const sgbl_array *array);

SGBL_END_DECLS
