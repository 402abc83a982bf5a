/* Products with a tall matrix, split over the pool into panels of rows that depend only on its
 * shape. The small matrices are contiguous and column-major. */
#pragma once

#include "sgbl/array.h"
#include "sgbl/stop.h"

/* Contiguous, and not empty. A wide matrix stored by row is a tall one by column. */
typedef struct {
    double *data;
    size_t rows, cols;
    bool by_column;
} sgbl_tall;

size_t sgbl_tall_gram_workspace(size_t rows, size_t cols);

/* Leaves the lower triangle of tall' tall at the start of `workspace`. */
sgbl_status sgbl_tall_gram(sgbl_tall tall, double *workspace, const sgbl_stop *stop);

/* out = alpha tall small + beta out, where `small` is tall.cols x out.cols, or is stored as the
 * transpose of that. */
typedef struct {
    sgbl_tall tall, out;
    const double *small;
    bool small_is_transposed;
    double alpha, beta;
    const sgbl_stop *stop;
} sgbl_tall_product;

sgbl_status sgbl_tall_multiply(sgbl_tall_product product);
