/* Double rectified linear hidden units (Tubiana, Cocco and Monasson, 2019). Under a field x, the
 * state h weighs exp(x h - threshold |h| - precision h^2 / 2), with a precision for each sign. */
#include "core/sizes.h"
#include "rbm/units/reals.h"
#include "simd/half_normal.h"
#include "simd/sums.h"

enum { ABOVE, BELOW, THRESHOLD };

/* Each side is a half normal. The moments are those of |h|, all divided by exp(peak). */
typedef struct {
    double peak;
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

/* The sides' means are in their own widths, and `ratio` is the upper width over the lower. */
SGBL_INLINED bool falls_above(float above, float below, float ratio, uint32_t bits) {
    float up = above > 0 ? above : 0, down = below > 0 ? below : 0, top = up > down ? up : down;
    float at_zero = simd_decayf(top * top / 2);
    float lower = simd_decayf(fabsf((up - down) * (up + down)) / 2);
    float upper_mass = ratio * simd_half_normal_massf(above, at_zero, up > down ? 1 : lower);
    float lower_mass = simd_half_normal_massf(below, at_zero, up > down ? lower : 1);
    /* The rarer side takes the uniform numbers near 0, which are the finest. */
    float uniform = ((float)(int32_t)(bits >> 1) + 0.5F) * 0x1p-31F;
    bool is_upper_rare = upper_mass < lower_mass;
    float rare_mass = is_upper_rare ? upper_mass : lower_mass;
    return is_upper_rare == (uniform * (upper_mass + lower_mass) < rare_mass);
}

SIMD_KERNEL(void, drelu_aim,
            (const rbm_layer *layer, sgbl_rng *stream, const double *fields, float *means,
             float *scales),
            (layer, stream, fields, means, scales)) {
    size_t padded = sgbl_round_up(layer->units, 16);
    /* The random bits wait where the scales will go. */
    sgbl_rng rng = *stream;
    for (size_t j = 0; j < padded; j += 2) {
        uint64_t word = sgbl_rng_next(&rng);
        memcpy(scales + j, &word, sizeof word);
    }
    *stream = rng;
    const double *thresholds = layer->shape.values[THRESHOLD];
    const double *ups = layer->shape.widths[ABOVE], *downs = layer->shape.widths[BELOW];
    SIMD_FOR(j, padded) {
        float above = (float)((fields[j] - thresholds[j]) * ups[j]);
        float below = (float)((-fields[j] - thresholds[j]) * downs[j]);
        float up = (float)ups[j], down = (float)downs[j];
        bool is_above = falls_above(above, below, up / down, simd_bitsf(scales[j]));
        means[j] = is_above ? above : below;
        scales[j] = is_above ? up : -down;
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
    .aim = drelu_aim,
    .draw = sgbl_rbm_reals_draw,
};

#endif
