/* Statistics of contiguous doubles. */
#pragma once
#include "linalg/reduce.h"

/* Summed pairwise, so the rounding error grows with the logarithm of the count. */
double sgbl_sum_of(const double *values, size_t count);

double sgbl_logsumexp_of(const double *values, size_t count);

/* Only a quantile writes to `values`, which it reorders. */
double sgbl_statistic_of(const sgbl_reduce_options *reduction, double *values, size_t count);
