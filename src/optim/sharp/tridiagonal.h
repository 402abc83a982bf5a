#pragma once
#include "sgbl/array.h"

/* Symmetric, positive semidefinite and not zero. */
typedef struct {
    size_t size;
    double *diagonal, *beside; /* `size` numbers each; the last of `beside` is 0 */
} sgbl_tridiagonal;

size_t sgbl_tridiagonal_workspace(size_t size);

/* As sgbl_inverse_root, but writes only the lower triangle of `out`, and spoils `matrix`. */
sgbl_status sgbl_tridiagonal_inverse_root(sgbl_tridiagonal matrix, double cut, double *workspace,
                                          double *out, double *sum);
