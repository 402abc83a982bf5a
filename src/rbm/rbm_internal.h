/* What the drivers in Lua need of RBMs, beyond sgbl/rbm.h. The model must be a valid one. */
#pragma once
#include "sgbl/rbm.h"

size_t sgbl_rbm_workspace_bytes(const sgbl_rbm_workspace *work);

/* Makes the weights and biases of each categorical unit sum to zero; no probability changes. */
void sgbl_rbm_fix_gauge(const sgbl_rbm *rbm);

/* log2 of the states that sgbl_rbm_log_z would sum over. */
double sgbl_rbm_exact_bits(const sgbl_rbm *rbm);

/* Chains run on weights rounded to a multiple of this step, which is at most 1/256. */
sgbl_status sgbl_rbm_rounding_step(sgbl_rbm_workspace *work, const sgbl_rbm *rbm,
                                   const sgbl_stop *stop, double *out);

/* Centering writes -E as (v - m)'W(h - n) plus biases, for offsets m and n. The first call gives
 * the gradient of W in that form. The second gives Wn and W'm, by which the biases differ. */
void sgbl_rbm_center_gradient(const sgbl_rbm *rbm, sgbl_rbm_means offsets,
                              sgbl_rbm_parameters gradient, double *centered_weights);
void sgbl_rbm_centering_shift(const sgbl_rbm *rbm, sgbl_rbm_means offsets, sgbl_rbm_means shift);
