/* Points on the path from a base model of independent units to the RBM. */
#include <math.h>
#include <stdlib.h>

#include "rbm/kernels/coin.h"
#include "rbm/packed.h"

rbm_temperature *sgbl_rbm_take_temperatures(const rbm_packed *packed, size_t count) {
    sgbl_rbm_workspace *work = packed->form->work;
    size_t visible = packed->sides[RBM_VISIBLE].padded;
    size_t units = visible + packed->sides[RBM_HIDDEN].padded;
    rbm_temperature *temperatures = sgbl_rbm_take(work, count, sizeof *temperatures);
    double *offsets = sgbl_rbm_take(work, count, units * sizeof *offsets);
    int16_t *coarse = sgbl_rbm_take(work, count, units * sizeof *coarse);
    if (!temperatures || !offsets || !coarse)
        return NULL;
    for (size_t k = 0; k < count; k++, offsets += units, coarse += units)
        temperatures[k] = (rbm_temperature){.offsets = {offsets, offsets + visible},
                                            .coarse_offsets = {coarse, coarse + visible}};
    return temperatures;
}

static bool suits_dice(const rbm_packed_layer *layer, const rbm_temperature *temperature) {
    if (layer->layer.kind == RBM_BITS || layer->wide)
        return false;
    for (size_t unit = 0; unit < layer->layer.units; unit++)
        if (abs(temperature->coarse_offsets[RBM_VISIBLE][unit]) + temperature->gain >= INT16_MAX)
            return false;
    return true;
}

void sgbl_rbm_set_temperature(const rbm_packed *packed, const rbm_base *base, double beta,
                              rbm_temperature *temperature) {
    temperature->beta = beta;
    temperature->scale = beta * packed->step;
    temperature->gain = (int16_t)lround(temperature->scale * COIN_UNITS_PER_NAT * 32768);
    for (rbm_side side = RBM_VISIBLE; side <= RBM_HIDDEN; side++) {
        const rbm_packed_layer *layer = &packed->sides[side];
        double *offsets = temperature->offsets[side];
        for (size_t unit = 0; unit < layer->padded; unit++)
            offsets[unit] = beta * layer->bias[unit];
        const double *base_bias = base->bias[side];
        for (size_t unit = 0; unit < layer->layer.units; unit++)
            offsets[unit] += (1 - beta) * base_bias[unit];
        /* An offset that this clips is so far beyond any 16-bit sum that the unit is decided. */
        sgbl_rbm_coarsen(offsets, layer->padded, temperature->coarse_offsets[side]);
    }
    temperature->suits_dice = suits_dice(&packed->sides[RBM_VISIBLE], temperature);
}

sgbl_status sgbl_rbm_read_base(const rbm_form *form, const sgbl_rbm_path *path, rbm_base *base) {
    if (!path->base_bias || !path->betas)
        return sgbl_fail(SGBL_EINVAL, "expected base_bias and betas");
    if (path->count < 2)
        return sgbl_fail(SGBL_EINVAL, "expected at least 2 temperatures, got %zu", path->count);
    for (size_t k = 0; k < path->count; k++)
        if (!(path->betas[k] >= 0 && path->betas[k] <= 1))
            return sgbl_fail(SGBL_EINVAL, "betas[%zu] is %g, outside 0 to 1", k + 1,
                             path->betas[k]);

    size_t inputs = form->visible.units, hidden = form->hidden.units;
    double *bias = sgbl_rbm_take(form->work, 2 * inputs + hidden, sizeof *bias);
    if (!bias)
        return SGBL_ENOMEM;
    double *gap = bias + inputs, *odds = gap + inputs;
    double slope = form->visible.unit->slope;
    for (size_t i = 0; i < inputs; i++) {
        bias[i] = slope * path->base_bias[i];
        gap[i] = form->visible_bias[i] - bias[i];
        if (!isfinite(gap[i]))
            return sgbl_fail(SGBL_EINVAL, "the base model's bias %zu is %g", i + 1, bias[i]);
    }
    for (size_t j = 0; j < hidden; j++) {
        odds[j] = path->base_hidden_odds ? path->base_hidden_odds[j] : 0;
        if (!isfinite(odds[j]))
            return sgbl_fail(SGBL_EINVAL, "base_hidden_odds[%zu] is %g", j + 1, odds[j]);
    }
    *base = (rbm_base){{bias, odds}, gap};
    return SGBL_OK;
}
