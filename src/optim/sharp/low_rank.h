/* Two ways to find that a tall matrix G has a low rank. Each writes a column-major `factor` L, as
 * tall as G is wide, such that G'G - L L' is positive semidefinite with a trace of at most
 * `allowance`, and returns its number of columns. Each gives up early, and returns 0, if L would
 * not be narrow enough to save time. */
#pragma once
#include "optim/sharp/tall.h"

/* The most columns that a factor can have: 0 if the matrix is too narrow to gain from one. */
size_t sgbl_most_factor_columns(size_t cols);

size_t sgbl_low_rank_workspace(size_t rows, size_t cols);

/* For very low ranks, without the Gram matrix. `energy` is the sum of squares of G. */
size_t sgbl_factor_by_sketch(sgbl_tall tall, double energy, double allowance, double *workspace,
                             double *factor);

/* From the lower triangle of G'G. */
size_t sgbl_factor_from_gram(const double *gram, size_t size, double allowance, double *workspace,
                             double *factor);
