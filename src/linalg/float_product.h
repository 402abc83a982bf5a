/* Products of floats, on the calling thread. Each sum is taken in order, so every target with a
 * fused multiply-add gives the same bits. They are not left to OpenBLAS, which runs processors
 * newer than itself at half their speed. */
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
    size_t out_step; /* between the rows of `out`; 0 stands for `cols` */
} sgbl_float_product;

/* For a right side that is small enough to stay in the cache. Nothing is copied. */
void sgbl_multiply_floats(const sgbl_float_product *request);

/* out = alpha left right + beta out, which is not read if beta is 0. `inner` is at least 1. */
typedef struct {
    sgbl_float_view left, right;
    float *out;
    size_t out_step, rows, inner, cols;
    float alpha, beta;
} sgbl_float_terms;

void sgbl_multiply_float_views(const sgbl_float_terms *terms);
