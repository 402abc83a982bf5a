/* Rectified linear hidden units. Under a field x, a state h of at least 0 weighs
 * exp(x h - precision h^2 / 2). */
#include "rbm/units/reals.h"
#include "simd/half_normal.h"
#include "simd/sums.h"

/* On a scale where the highest weight is 1. */
SGBL_INLINED simd_half_moments law_of(double mean) {
    return simd_half_normal(mean, simd_fading(simd_half_normal_peak(mean)), 1);
}

SIMD_KERNEL(double, relu_log_normalizer, (const rbm_layer *layer, double *fields),
            (layer, fields)) {
    const double *widths = layer->shape.widths[0];
    SIMD_FOR(j, layer->units) {
        double mean = fields[j] * widths[j];
        fields[j] = simd_half_normal_peak(mean) + simd_ordinary_log(law_of(mean).mass * widths[j]);
    }
    return simd_sum(fields, layer->units);
}

SIMD_KERNEL(void, relu_moments, (const rbm_layer *layer, double *fields, double *const *slopes),
            (layer, fields, slopes)) {
    const double *widths = layer->shape.widths[0];
    double *by_precision = slopes[0];
    SIMD_FOR(j, layer->units) {
        simd_half_moments law = law_of(fields[j] * widths[j]);
        double scale = widths[j] / law.mass;
        double mean = law.first * scale, square = law.second * scale * widths[j];
        fields[j] = mean;
        by_precision[j] = -square / 2;
    }
}

#if SIMD_ONCE

static bool convert(const rbm_layer *layer, size_t *input, double *value) {
    (void)layer, (void)input;
    return *value >= 0 && isfinite(*value);
}

static size_t list(const rbm_layer *layer, rbm_row *row) {
    return rbm_list_row(layer, row, convert);
}

static sgbl_status refuse(const rbm_layer *layer, const char *place, double value) {
    (void)layer, (void)value;
    return sgbl_fail(SGBL_EINVAL, "%s: ReLU units are never below 0", place);
}

static void aim(const rbm_layer *layer, sgbl_rng *rng, const double *fields, float *means,
                float *scales) {
    (void)rng;
    const double *widths = layer->shape.widths[0];
    SIMD_FOR(j, layer->units) {
        means[j] = (float)(fields[j] * widths[j]);
        scales[j] = (float)widths[j];
    }
}

const rbm_unit sgbl_rbm_relu = {
    .kind = RBM_REAL,
    .skips_zeros = true,
    .slope = 1,
    .shapes = {"hidden_precision"},
    .precisions = 1,
    .list = list,
    .refuse = refuse,
    .log_normalizer = relu_log_normalizer,
    .means = sgbl_rbm_reals_means,
    .moments = relu_moments,
    .aim = aim,
    .draw = sgbl_rbm_reals_draw,
};

#endif
