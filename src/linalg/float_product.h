/* Products of floats whose right side is small enough to stay in the cache. Nothing is packed, and
 * each sum is taken in order, so every target with a fused multiply-add gives the same bits. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

enum { SGBL_FLOAT_PRODUCT_COLS = 16 };

/* Element (i, j) is at data[i * row_step + j * col_step]. */
typedef struct {
    const float *data;
    size_t row_step, col_step;
} sgbl_float_view;

/* out = left right, or out += that. `right` is inner x cols and `out` rows x cols, both by row. */
typedef struct {
    sgbl_float_view left;
    const float *right;
    float *out;
    size_t rows, inner;
    size_t cols; /* a multiple of SGBL_FLOAT_PRODUCT_COLS */
    bool accumulates;
} sgbl_float_product;

/* On the calling thread. */
void sgbl_multiply_floats(const sgbl_float_product *product);
