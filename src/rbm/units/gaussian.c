/* Real units with normal noise. They are held divided by their sd. */
#include <math.h>

#include "rbm/units/unit.h"
#include "sgbl/random.h"
#include "simd/sums.h"

static bool convert(const rbm_layer *layer, size_t *input, double *value) {
    *value /= rbm_layer_sd(layer, *input);
    return isfinite(*value);
}

static size_t list(const rbm_layer *layer, rbm_row *row) {
    return rbm_list_row(layer, row, convert);
}

static sgbl_status refuse(const rbm_layer *layer, const char *place, double value) {
    (void)layer, (void)value;
    return sgbl_fail(SGBL_EINVAL, "%s: that overflows when it is divided by visible_sd", place);
}

static double log_normalizer(const rbm_layer *layer, double *fields) {
    double squares = simd_dot(fields, fields, layer->units);
    return (squares + (double)layer->units * log(2 * M_PI)) / 2;
}

/* The fields are the means. */
static void means(const rbm_layer *layer, double *fields) {
    (void)layer, (void)fields;
}

static void draw(const rbm_layer *layer, sgbl_rng *rng, double *fields) {
    for (size_t i = 0; i < layer->units; i++)
        fields[i] = (fields[i] + sgbl_random_normal(rng)) * rbm_layer_sd(layer, i);
}

static double bias_for_mean(const rbm_layer *layer, double mean, double smoothing) {
    (void)layer, (void)smoothing;
    return mean;
}

const rbm_unit sgbl_rbm_gaussian = {
    .kind = RBM_REAL,
    .skips_zeros = true,
    .slope = 1,
    .list = list,
    .refuse = refuse,
    .log_normalizer = log_normalizer,
    .means = means,
    .draw = draw,
    .bias_for_mean = bias_for_mean,
};
