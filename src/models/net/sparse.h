/* Products whose left factor is mostly zeros, as are images of digits, the results of ReLU and the
 * slopes behind max pooling. Its other values are listed, and each adds a row of the right factor.
 */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The rows or the columns of the left factor. Each stands for a row of the result or of the right
 * factor, which starts at places[i], or without those at i * stride. */
typedef struct {
    size_t count;
    size_t step; /* between its values in the left factor */
    const uint32_t *places;
    size_t stride;
} sparse_axis;

typedef struct {
    uint32_t place; /* in the right factor */
    float value;
} sparse_entry;

typedef struct {
    sparse_axis rows;
    uint32_t *starts; /* of each row among the entries, and the end of the last */
    sparse_entry *entries;
} sparse_factor;

enum { SPARSE_NARROWEST = 8, SPARSE_WIDEST = 80 };

/* Whether the kernel would beat BLAS on rows of `width`. */
bool sgbl_sparse_pays(const float *values, size_t count, size_t width);

/* Floats of memory for the lists of a factor that pays, taken either way round. */
size_t sgbl_sparse_memory(size_t rows, size_t cols);

/* One of the two axes must have a step of 1. */
sparse_factor sgbl_sparse_list(const float *values, sparse_axis rows, sparse_axis cols,
                               void *memory);

/* out += factor * right, over `width` columns, on this thread or on the pool. Only the first allows
 * rows of `out` to overlap. */
void sgbl_sparse_add(const sparse_factor *factor, const float *right, size_t width, float *out);
void sgbl_sparse_add_on_threads(const sparse_factor *factor, const float *right, size_t width,
                                float *out);

static inline size_t sparse_place(sparse_axis axis, size_t index) {
    return axis.places ? axis.places[index] : index * axis.stride;
}

/* sparse_rows.simd.c. The kernel takes rows from `first` up to `end`, and a width from
 * SPARSE_NARROWEST to SPARSE_WIDEST. */
void sgbl_sparse_add_rows(const sparse_factor *factor, size_t first, size_t end, const float *right,
                          size_t width, float *out);
size_t sgbl_sparse_count(const float *values, size_t count); /* of those that are not 0 */
