/* Weights on their way to the chains, a group of units by a group of sources at a time. */
#pragma once
#include "rbm/kernels/kernel.h"

typedef struct {
    _Alignas(64) int32_t values[RBM_GROUP][RBM_GROUP];
} rbm_square;

typedef enum { RBM_NARROW, RBM_WIDE, RBM_FLOATS } rbm_format;

/* Rounds weights times inverse_step, and fills the rest of the square with zeros. */
void sgbl_rbm_round_square(const double *weights, size_t stride, size_t rows, size_t columns,
                           double inverse_step, rbm_square *out);

void sgbl_rbm_transpose_square(const rbm_square *square, rbm_square *out);

/* Writes the first rows, `row_bytes` apart. */
void sgbl_rbm_store_square(const rbm_square *square, size_t rows, rbm_format format, char *out,
                           size_t row_bytes);
