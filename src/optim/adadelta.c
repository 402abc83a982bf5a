/* AdaDelta: RMSprop whose step size is the root mean square of the element's recent steps. */
#include <math.h>

#include "optim/rule.h"

SGBL_VECTORIZED static void update(const sgbl_chunk *chunk) {
    double *mean_square = chunk->accumulators[0], *mean_square_step = chunk->accumulators[1];
    double rate = chunk->learning_rate;
    double memory = chunk->settings.memory, epsilon = chunk->settings.epsilon;
#pragma omp simd
    for (size_t i = 0; i < chunk->count; i++) {
        double g = chunk->gradient[i];
        mean_square[i] = sgbl_moving_average(mean_square[i], g * g, memory);
        double step = g * sqrt((mean_square_step[i] + epsilon) / (mean_square[i] + epsilon));
        mean_square_step[i] = sgbl_moving_average(mean_square_step[i], step * step, memory);
        chunk->parameter[i] -= rate * step;
    }
}

const sgbl_optim_rule sgbl_optim_adadelta = {.name = "adadelta",
                                             .learning_rate = 1,
                                             .defaults = {.memory = 0.9, .epsilon = 1e-6},
                                             .accumulators = 2,
                                             .update = update};
