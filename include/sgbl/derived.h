/* A model made from another: some of its rows, powers of its prior and likelihood, and a Gaussian
 * factor in the prior. The log density is
 *
 *     prior_power * (base prior) + (Gaussian) + likelihood_power * (base likelihood of the rows).
 *
 * Deriving from a derived model folds the two into one, so the base is never itself derived, and a
 * model's own sampler can read all the parts with sgbl_parts_of. */
#pragma once
#include "sgbl/model.h"

SGBL_BEGIN_DECLS

/* exp(constant + shift . x - x' precision x / 2) on the unconstrained scale. It may be improper. */
typedef struct {
    const double *precision; /* NULL for no factor; else the diagonal, or all rows if `is_dense` */
    const double *shift;
    bool is_dense;
    double constant;
} sgbl_gaussian;

typedef struct {
    const sgbl_model *base;
    sgbl_rows rows;     /* rows of the base; `indices` is NULL if they are all there, in order */
    double prior_power; /* of prior and Jacobian; 0 if they have been replaced */
    double likelihood_power;
    sgbl_gaussian gaussian;
} sgbl_model_parts;

/* For any model: one that is not derived is its own base. Valid while the model lives. */
sgbl_model_parts sgbl_parts_of(const sgbl_model *model);

/* Each of these retains the base and copies what it is given. The caller releases *out, which is
 * NULL on failure. */

/* Only these rows of the model, at least one, under the whole prior. */
sgbl_status sgbl_model_with_rows(const sgbl_model *model, sgbl_rows rows, sgbl_model **out);

/* Powers are finite and at least 0. The prior's includes the Jacobian and any Gaussian factor. */
sgbl_status sgbl_model_with_powers(const sgbl_model *model, double prior_power,
                                   double likelihood_power, sgbl_model **out);

/* The Gaussian replaces the prior and the Jacobian, or with `keeps_prior` multiplies them. A dense
 * precision must be symmetric. `constant` is ignored: a proper Gaussian is normalized. */
sgbl_status sgbl_model_with_gaussian(const sgbl_model *model, sgbl_gaussian gaussian,
                                     bool keeps_prior, sgbl_model **out);

/* For priors that are not Gaussian. `factor` is a model of doubles with the same parameters and no
 * rows, whose likelihood is a density over the constrained parameters and whose prior is only the
 * Jacobian. The density replaces the model's prior, or with `keeps_prior` multiplies it. The result
 * retains both, and is its own base. */
sgbl_status sgbl_model_with_factor(const sgbl_model *model, const sgbl_model *factor,
                                   bool keeps_prior, sgbl_model **out);

SGBL_END_DECLS
