/* Gibbs sampling for linear regression, above all with the spike-and-slab prior of sgbl/glm.h. */
#pragma once
#include "sgbl/mcmc.h"

SGBL_BEGIN_DECLS

/* Whether the prior, of a model that may be derived, has point masses. Gradients do not see them,
 * so only sgbl_gibbs_new samples such a model. */
bool sgbl_has_spikes(const sgbl_model *model);

/* Takes a linear model from sgbl_glm_new, or one derived from it. A step draws the noise, then
 * whether each coefficient is 0 with all their values integrated out, then those values. With k of
 * p coefficients not 0 it costs about p k^2, whatever the rows. The sampler holds 2 p^2 doubles.
 * The step size and the mass are ignored. */
sgbl_sampler_constructor sgbl_gibbs_new;

SGBL_END_DECLS
