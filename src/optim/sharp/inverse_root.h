#pragma once
#include "sgbl/array.h"

size_t sgbl_inverse_root_workspace(size_t size);

/* Takes the lower triangle of a column-major Gram matrix V diag(s^2) V' that is not zero, and fills
 * all of it with V diag(1 / s) V', over the s above `cut` times the largest. *sum is their sum. */
sgbl_status sgbl_inverse_root(double *gram, size_t size, double cut, double *workspace,
                              double *sum);
