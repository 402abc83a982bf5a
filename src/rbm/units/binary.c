/* Units that are 0 or 1. Data may also give the chance of a 1. */
#include <math.h>

#include "rbm/kernels/kernel.h"
#include "rbm/units/unit.h"

static bool convert(const rbm_layer *layer, size_t *input, double *value) {
    (void)layer, (void)input;
    return *value >= 0 && *value <= 1;
}

static size_t list(const rbm_layer *layer, rbm_row *row) {
    return rbm_list_row(layer, row, convert);
}

static sgbl_status refuse(const rbm_layer *layer, const char *place, double value) {
    (void)layer;
    const char *advice = value == -1 ? "for -1 and 1 use visible_units = \"spin\""
                                     : "scale the data (pixels by 1/255), or use "
                                       "visible_units = \"gaussian\" or \"categorical\"";
    return sgbl_fail(SGBL_EINVAL, "%s: binary units take values from 0 to 1; %s", place, advice);
}

double sgbl_rbm_bits_log_normalizer(const rbm_layer *layer, double *fields) {
    return sgbl_rbm_softplus_sum(fields, layer->units);
}

void sgbl_rbm_bits_means(const rbm_layer *layer, double *fields) {
    sgbl_rbm_sigmoid(fields, layer->units);
}

void sgbl_rbm_bits_draw(const rbm_layer *layer, sgbl_rng *rng, double *fields) {
    sgbl_rbm_bits_means(layer, fields);
    for (size_t i = 0; i < layer->units; i++)
        fields[i] = sgbl_rng_uniform(rng) < fields[i];
}

double sgbl_rbm_bits_bias(const rbm_layer *layer, double mean, double smoothing) {
    double on = (1 - smoothing) * mean + smoothing / 2;
    double off = (1 - smoothing) * fmax(1 - mean, 0) + smoothing / 2;
    return log(on / off) / layer->unit->slope;
}

const rbm_unit sgbl_rbm_binary = {
    .kind = RBM_BITS,
    .skips_zeros = true,
    .slope = 1,
    .list = list,
    .refuse = refuse,
    .log_normalizer = sgbl_rbm_bits_log_normalizer,
    .means = sgbl_rbm_bits_means,
    .draw = sgbl_rbm_bits_draw,
    .bias_for_mean = sgbl_rbm_bits_bias,
};
