/* Units that are -1 or 1. They are held as bits. */
#include <math.h>

#include "rbm/units/unit.h"

/* Hidden spins may be means. Visible ones may not, or 0 and 1 would pass for them. */
static bool convert(const rbm_layer *layer, size_t *input, double *value) {
    (void)input;
    double size = fabs(*value);
    *value = (*value + 1) / 2;
    return layer->is_visible ? size == 1 : size <= 1;
}

static size_t list(const rbm_layer *layer, rbm_row *row) {
    return rbm_list_row(layer, row, convert);
}

static sgbl_status refuse(const rbm_layer *layer, const char *place, double value) {
    (void)layer, (void)value;
    return sgbl_fail(SGBL_EINVAL, "%s: spins are -1 or 1; for 0 and 1 use binary units", place);
}

const rbm_unit sgbl_rbm_spin = {
    .kind = RBM_BITS,
    .slope = 2,
    .intercept = -1,
    .list = list,
    .refuse = refuse,
    .log_normalizer = sgbl_rbm_bits_log_normalizer,
    .means = sgbl_rbm_bits_means,
    .draw = sgbl_rbm_bits_draw,
    .bias_for_mean = sgbl_rbm_bits_bias,
};
