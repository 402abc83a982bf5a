/* What the kinds of real hidden unit share. */
#pragma once
#include "rbm/units/unit.h"
#include "rbm/workspace.h"

/* Checks the units' own parameters, if they have any, and gives them to the layer at a temperature.
 */
sgbl_status sgbl_rbm_read_shape(sgbl_rbm_workspace *work, double *const *parameters,
                                double temperature, rbm_layer *layer);

/* A `list` that takes any finite value, and `means` by way of `moments`. */
size_t sgbl_rbm_reals_list(const rbm_layer *layer, rbm_row *row);
void sgbl_rbm_reals_means(const rbm_layer *layer, double *fields);

/* `draw` by way of `aim`. */
void sgbl_rbm_reals_draw(const rbm_layer *layer, sgbl_rng *rng, double *fields);

/* As `means`, and adds `factor` times the slopes of `moments` to a run of `totals` each. */
void sgbl_rbm_add_slopes(const rbm_layer *layer, double *fields, double factor, double *totals);

/* As `log_normalizer`, but it leaves the fields as they are. */
double sgbl_rbm_reals_sum_out(const rbm_layer *layer, const double *fields);
