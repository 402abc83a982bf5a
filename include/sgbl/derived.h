/* A model made from another: some of its rows, powers of its prior and likelihood, and a Gaussian
 * factor in the prior. The log density is
 *
 *     prior_power * (base prior) + (Gaussian) + likelihood_power * (base likelihood of the rows).
 *
 * Deriving from a derived model folds the two into one, so it costs no more to evaluate. */
#pragma once
#include "sgbl/model.h"

SGBL_BEGIN_DECLS

/* exp(shift . x - x' precision x / 2) on the unconstrained scale. It may be improper. */
typedef struct {
    const double *precision; /* the diagonal, or with `is_full` the symmetric matrix */
    const double *shift;
    bool is_full;
} sgbl_gaussian;

/* Each of these retains the base and copies what it is given. The caller releases *out, which is
 * NULL on failure. */

/* Only these rows of the model, at least one, under the whole prior. */
sgbl_status sgbl_model_with_rows(const sgbl_model *model, const sgbl_rows *rows, sgbl_model **out);

/* Powers are finite and at least 0. The prior's includes the Jacobian and any Gaussian factor. */
sgbl_status sgbl_model_with_powers(const sgbl_model *model, double prior_power,
                                   double likelihood_power, sgbl_model **out);

/* The Gaussian replaces the prior and the Jacobian, or with `keeps_prior` multiplies them. A proper
 * one is normalized. */
sgbl_status sgbl_model_with_gaussian(const sgbl_model *model, const sgbl_gaussian *gaussian,
                                     bool keeps_prior, sgbl_model **out);

SGBL_END_DECLS
