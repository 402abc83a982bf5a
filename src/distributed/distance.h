#pragma once
#include <stddef.h>

#include "sgbl/array.h"

static inline const double *draw_at(const sgbl_array *draws, size_t row) {
    return (const double *)draws->data + row * draws->cols;
}

static inline double squared_distance(const double *x, const double *y, size_t dimension) {
    double total = 0;
#pragma omp simd reduction(+ : total)
    for (size_t k = 0; k < dimension; k++)
        total += (x[k] - y[k]) * (x[k] - y[k]);
    return total;
}
