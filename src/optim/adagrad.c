/* AdaGrad: each element's step shrinks with the sum of its squared gradients. */
#include <math.h>

#include "optim/rule.h"

SGBL_VECTORIZED static void update(const sgbl_chunk *chunk) {
    double *sum_square = chunk->accumulators[0];
    double rate = chunk->learning_rate, epsilon = chunk->settings.epsilon;
#pragma omp simd
    for (size_t i = 0; i < chunk->count; i++) {
        double g = chunk->gradient[i];
        sum_square[i] += g * g;
        chunk->parameter[i] -= rate * g / (sqrt(sum_square[i]) + epsilon);
    }
}

const sgbl_optim_rule sgbl_optim_adagrad = {.name = "adagrad",
                                            .learning_rate = 0.01,
                                            .defaults = {.epsilon = 1e-10},
                                            .accumulators = 1,
                                            .update = update};
