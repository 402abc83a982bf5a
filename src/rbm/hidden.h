/* The hidden layer given its fields, whatever its kind. */
#pragma once
#include "rbm/lists.h"

/* Checks the own parameters of the hidden units, and puts them in the form at this temperature. */
sgbl_status sgbl_rbm_read_shape(rbm_form *form, double temperature);

/* The log of the sum or integral over the hidden units, for one row of fields. */
double sgbl_rbm_sum_out_hidden(const rbm_form *form, const double *fields);

/* E[h | v], rows x hidden, times each row's factor if there are any. Unless `slopes` is NULL, the
 * means of the slopes of -E in the units' own parameters are added to it, with the same factors. */
sgbl_status sgbl_rbm_hidden_means(const rbm_form *form, const rbm_lists *lists,
                                  const double *row_factors, double *const *slopes, double *out);

/* The same for one row of fields, in place. `totals` is a run of hidden values for each slope. */
void sgbl_rbm_add_slopes(const rbm_layer *layer, double *fields, double factor, double *totals);

/* ENUMERIC if real units on both sides are coupled so strongly that Z may be infinite. */
sgbl_status sgbl_rbm_check_proper(const rbm_form *form);
