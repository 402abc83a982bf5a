/* Gaussian hidden units. Under a field x, the state h weighs exp(x h - precision h^2 / 2). */
#include "core/sizes.h"
#include "rbm/kernels/kernel.h"
#include "rbm/units/reals.h"
#include "sgbl/random.h"
#include "simd/half_normal.h"
#include "simd/sums.h"

SIMD_KERNEL(double, hidden_gaussian_log_normalizer, (const rbm_layer *layer, double *fields),
            (layer, fields)) {
    const double *widths = layer->shape.widths[0];
    SIMD_FOR(j, layer->units) {
        double mean = fields[j] * widths[j];
        fields[j] = mean * mean / 2 + simd_ordinary_log(SIMD_SQRT_TWO_PI * widths[j]);
    }
    return simd_sum(fields, layer->units);
}

#if SIMD_ONCE

static void moments(const rbm_layer *layer, double *fields, double *const *slopes) {
    const double *widths = layer->shape.widths[0];
    for (size_t j = 0; j < layer->units; j++) {
        double variance = widths[j] * widths[j], mean = fields[j] * variance;
        fields[j] = mean;
        slopes[0][j] = -(variance + mean * mean) / 2;
    }
}

static void draw(const rbm_layer *layer, sgbl_rng *rng, double *fields) {
    for (size_t first = 0; first < layer->units; first += RBM_REAL_BLOCK) {
        size_t count = sgbl_smaller(RBM_REAL_BLOCK, layer->units - first);
        const double *widths = layer->shape.widths[0] + first;
        float noise[RBM_REAL_BLOCK];
        sgbl_random_fill_float_normal(rng, count, noise);
        for (size_t k = 0; k < count; k++)
            fields[first + k] = (fields[first + k] * widths[k] + noise[k]) * widths[k];
    }
}

const rbm_unit sgbl_rbm_hidden_gaussian = {
    .kind = RBM_REAL,
    .skips_zeros = true,
    .slope = 1,
    .shapes = {"hidden_precision"},
    .precisions = 1,
    .list = sgbl_rbm_reals_list,
    .log_normalizer = hidden_gaussian_log_normalizer,
    .means = sgbl_rbm_reals_means,
    .moments = moments,
    .draw = draw,
};

#endif
