#pragma once
#include <stddef.h>

enum { SGBL_MAX_TERMS = 64 };

/* 1 / sqrt(x) is nearly the sum of weights[j] / (x + shifts[j]). All are positive. */
typedef struct {
    size_t count; /* a multiple of 4 */
    double shifts[SGBL_MAX_TERMS], weights[SGBL_MAX_TERMS];
} sgbl_quadrature;

/* Good to 1e-12, relative, from `low` to `high`, whose ratio is between 100 and 1e16. */
sgbl_quadrature sgbl_inverse_root_quadrature(double low, double high);
