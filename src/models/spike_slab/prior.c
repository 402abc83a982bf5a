#include "models/spike_slab/prior.h"

#include <math.h>

#include "sgbl/special.h"

/* Of one choice of `included` out of `count`. */
static double log_probability(const sgbl_glm_options *options, size_t included, size_t count) {
    double a = options->inclusion[0], b = options->inclusion[1];
    double in = (double)included, out = (double)(count - included);
    if (!options->learns_inclusion)
        return in * log(a / (a + b)) + out * log(b / (a + b));
    return sgbl_log_rising(a, in) + sgbl_log_rising(b, out) - sgbl_log_rising(a + b, in + out);
}

double sgbl_spike_log_odds(const sgbl_glm_options *options, size_t others, size_t count) {
    double a = options->inclusion[0], b = options->inclusion[1];
    if (!options->learns_inclusion)
        return log(a / b);
    return log((a + (double)others) / (b + (double)(count - 1 - others)));
}

double sgbl_spike_correction(const sgbl_glm_options *options, const double *beta, size_t count) {
    size_t included = 0;
    for (size_t j = 0; j < count; j++)
        included += beta[j] != 0;
    double slab_at_zero = -log(options->prior_sd) - SGBL_LOG_SQRT_TWO_PI;
    return log_probability(options, included, count) - (double)(count - included) * slab_at_zero;
}
