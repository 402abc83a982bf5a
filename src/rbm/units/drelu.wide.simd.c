/* Double rectified linear hidden units (Tubiana, Cocco and Monasson, 2019). Under a field x, the
 * state h weighs exp(x h - threshold |h| - precision h^2 / 2), with a precision for each sign. */
#include "core/sizes.h"
#include "rbm/kernels/kernel.h"
#include "rbm/units/reals.h"
#include "simd/half_normal.h"
#include "simd/sums.h"

enum { ABOVE, BELOW, THRESHOLD };

/* Each side is a half normal, of this mean in its own widths. The moments are those of |h|, all
 * divided by exp(peak). */
typedef struct {
    double means[2], peak;
    simd_half_moments sides[2];
} drelu_law;

SGBL_INLINED simd_half_moments widen(simd_half_moments moments, double width) {
    return (simd_half_moments){moments.mass * width, moments.first * (width * width),
                               moments.second * (width * width * width)};
}

SGBL_INLINED drelu_law law_of(const rbm_shape *shape, size_t unit, double field) {
    double threshold = shape->values[THRESHOLD][unit];
    double above_width = shape->widths[ABOVE][unit], below_width = shape->widths[BELOW][unit];
    double above = (field - threshold) * above_width, below = (-field - threshold) * below_width;
    double above_peak = simd_half_normal_peak(above), below_peak = simd_half_normal_peak(below);
    bool leans_up = above_peak > below_peak;
    double peak = leans_up ? above_peak : below_peak;
    double at_zero = simd_fading(peak), lower = simd_fading(fabs(above_peak - below_peak));
    return (drelu_law){
        {above, below},
        peak,
        {widen(simd_half_normal(above, at_zero, leans_up ? 1 : lower), above_width),
         widen(simd_half_normal(below, at_zero, leans_up ? lower : 1), below_width)}};
}

SGBL_INLINED double mass_of(const drelu_law *law) {
    return law->sides[ABOVE].mass + law->sides[BELOW].mass;
}

SIMD_KERNEL(double, drelu_log_normalizer, (const rbm_layer *layer, double *fields),
            (layer, fields)) {
    const rbm_shape shape = layer->shape;
    SIMD_FOR(j, layer->units) {
        drelu_law law = law_of(&shape, j, fields[j]);
        fields[j] = law.peak + simd_ordinary_log(mass_of(&law));
    }
    return simd_sum(fields, layer->units);
}

SIMD_KERNEL(void, drelu_moments, (const rbm_layer *layer, double *fields, double *const *slopes),
            (layer, fields, slopes)) {
    const rbm_shape shape = layer->shape;
    double *by_above = slopes[ABOVE], *by_below = slopes[BELOW], *by_threshold = slopes[THRESHOLD];
    SIMD_FOR(j, layer->units) {
        drelu_law law = law_of(&shape, j, fields[j]);
        simd_half_moments above = law.sides[ABOVE], below = law.sides[BELOW];
        double inverse = 1 / mass_of(&law), mean = (above.first - below.first) * inverse;
        fields[j] = mean;
        by_above[j] = -above.second * inverse / 2;
        by_below[j] = -below.second * inverse / 2;
        by_threshold[j] = -(above.first + below.first) * inverse;
    }
}

SIMD_KERNEL(void, drelu_draw, (const rbm_layer *layer, sgbl_rng *stream, double *fields),
            (layer, stream, fields)) {
    const rbm_shape shape = layer->shape;
    for (size_t first = 0; first < layer->units; first += RBM_REAL_BLOCK) {
        size_t count = sgbl_smaller(RBM_REAL_BLOCK, layer->units - first);
        _Alignas(64) double uniforms[RBM_REAL_BLOCK], scales[RBM_REAL_BLOCK];
        double *values = fields + first;
        sgbl_rng rng = *stream;
        for (size_t k = 0; k < count; k++)
            uniforms[k] = sgbl_rng_uniform(&rng);
        *stream = rng;
        SIMD_FOR(k, count) {
            drelu_law law = law_of(&shape, first + k, values[k]);
            double up = shape.widths[ABOVE][first + k], down = -shape.widths[BELOW][first + k];
            bool is_above = uniforms[k] * mass_of(&law) < law.sides[ABOVE].mass;
            values[k] = is_above ? law.means[ABOVE] : law.means[BELOW];
            scales[k] = is_above ? up : down;
        }
        sgbl_rbm_draw_truncated(stream, values, count);
        SIMD_FOR(k, count)
            values[k] *= scales[k];
    }
}

#if SIMD_ONCE

const rbm_unit sgbl_rbm_drelu = {
    .kind = RBM_REAL,
    .skips_zeros = true,
    .slope = 1,
    .shapes = {"hidden_precision", "hidden_negative_precision", "hidden_threshold"},
    .precisions = 2,
    .list = sgbl_rbm_reals_list,
    .log_normalizer = drelu_log_normalizer,
    .means = sgbl_rbm_reals_means,
    .moments = drelu_moments,
    .draw = drelu_draw,
};

#endif
