/* Adam: the recent mean of the gradient over its recent root mean square, both corrected for having
 * started at zero. */
#include <math.h>

#include "optim/rule.h"

SIMD_KERNEL(void, adam_update, (const sgbl_chunk *chunk), (chunk)) {
    double *mean = chunk->accumulators[0], *mean_square = chunk->accumulators[1];
    double beta1 = chunk->settings.beta1, beta2 = chunk->settings.beta2;
    double epsilon = chunk->settings.epsilon, step = (double)chunk->settings.step;
    double rate = chunk->learning_rate / (1 - pow(beta1, step));
    double correction = 1 / sqrt(1 - pow(beta2, step));
    SIMD_FOR(i, chunk->count) {
        double g = chunk->gradient[i];
        mean[i] = sgbl_moving_average(mean[i], g, beta1);
        mean_square[i] = sgbl_moving_average(mean_square[i], g * g, beta2);
        chunk->parameter[i] -= rate * mean[i] / (correction * sqrt(mean_square[i]) + epsilon);
    }
}

#if SIMD_ONCE

const sgbl_optim_rule sgbl_optim_adam = {
    .name = "adam",
    .learning_rate = 0.001,
    .defaults = {.beta1 = 0.9, .beta2 = 0.999, .epsilon = 1e-8},
    .accumulators = 2,
    .update = adam_update};

#endif
