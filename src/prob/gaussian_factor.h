/* The arithmetic of a derived model's Gaussian factor. `size` is the dimension. */
#pragma once
#include "prob/derived_internal.h"
#include "sgbl/derived.h"

/* EINVAL unless all values are finite and a dense precision is symmetric. */
sgbl_status sgbl_gaussian_check(sgbl_gaussian_term gaussian, size_t size);

/* Sets `constant` so that the Gaussian integrates to 1, or to 0 if it is improper. */
sgbl_status sgbl_gaussian_normalize(sgbl_gaussian_term *gaussian, size_t size);

/* Adds `power` times the natural parameters to `precision` and `shift`. The sum is dense if the
 * term is. */
void sgbl_gaussian_add(sgbl_gaussian_term term, double power, size_t size, bool is_full,
                       double *precision, double *shift);

/* The log of the factor at x, in the model's storage. Adds to `gradient`, which may be NULL. */
double sgbl_gaussian_evaluate(sgbl_gaussian_term gaussian, size_t size, sgbl_storage storage,
                              const void *x, const sgbl_gradient *gradient);
