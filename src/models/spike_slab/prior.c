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

double sgbl_spike_correction(const sgbl_glm *glm, const double *beta) {
    size_t count = glm->blocks[0].rows, included = 0;
    double slabs_at_zero = 0;
    for (size_t j = 0; j < count; j++) {
        included += beta[j] != 0;
        slabs_at_zero += beta[j] != 0 ? 0 : glm->log_heights[j];
    }
    return log_probability(&glm->options, included, count) - slabs_at_zero;
}
