/* The hidden layer given its fields, whatever its kind. */
#pragma once
#include "rbm/lists.h"

/* The log of the sum or integral over the hidden units, for one row of fields. */
double sgbl_rbm_sum_out_hidden(const rbm_form *form, const double *fields);

/* E[h | v], rows x hidden, times each row's factor if there are any. Unless `slopes` is NULL, the
 * means of the slopes of -E in the units' own parameters are added to it, with the same factors. */
sgbl_status sgbl_rbm_hidden_means(const rbm_form *form, const rbm_lists *lists,
                                  const double *row_factors, double *const *slopes, double *out);
