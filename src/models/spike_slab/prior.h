/* The prior on which coefficients are 0. */
#pragma once
#include "models/glm_internal.h"

static inline bool sgbl_glm_has_spikes(const sgbl_glm_options *options) {
    return options->inclusion[0] > 0;
}

/* The log odds that one of `count` is included, when `others` are. */
double sgbl_spike_log_odds(const sgbl_glm_options *options, size_t others, size_t count);

/* What the spikes add to the log density of `beta` under the slab alone. */
double sgbl_spike_correction(const sgbl_glm *glm, const double *beta);
