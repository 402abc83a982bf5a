#include "rbm/units/reals.h"

#include <math.h>
#include <string.h>

#include "core/sizes.h"
#include "rbm/kernels/kernel.h"
#include "simd/kernel.h"

/* Beyond it, or its inverse, the states of chains could overflow a float. */
static const double largest_precision = 1e12;

static sgbl_status check_shape_value(const rbm_unit *unit, size_t k, size_t j, double value) {
    if (k < unit->precisions && !(value >= 1 / largest_precision && value <= largest_precision))
        return sgbl_fail(SGBL_ENUMERIC, "%s[%zu] is %g, but must be positive, from %g to %g",
                         unit->shapes[k], j + 1, value, 1 / largest_precision, largest_precision);
    if (!isfinite(value))
        return sgbl_fail(SGBL_ENUMERIC, "%s[%zu] is %g", unit->shapes[k], j + 1, value);
    return SGBL_OK;
}

sgbl_status sgbl_rbm_read_shape(sgbl_rbm_workspace *work, double *const *parameters,
                                double temperature, rbm_layer *layer) {
    const rbm_unit *unit = layer->unit;
    size_t hidden = layer->units, count = rbm_count_shapes(unit);
    if (count == 0)
        return SGBL_OK;
    size_t padded = sgbl_round_up(hidden, RBM_GROUP);
    double *memory = sgbl_rbm_take(work, 2 * count * padded, sizeof *memory);
    if (!memory)
        return SGBL_ENOMEM;
    for (size_t k = 0; k < count; k++) {
        const double *given = parameters[k];
        if (!given)
            return sgbl_fail(SGBL_EINVAL, "these hidden units need hidden_shape[%zu], their %s", k,
                             unit->shapes[k]);
        double *values = memory + 2 * k * padded, *widths = values + padded;
        for (size_t j = 0; j < padded; j++) {
            values[j] = j < hidden ? given[j] / temperature : 1;
            sgbl_status status = check_shape_value(unit, k, j, values[j]);
            if (status != SGBL_OK)
                return status;
            widths[j] = k < unit->precisions ? 1 / sqrt(values[j]) : 0;
        }
        layer->shape.values[k] = values;
        layer->shape.widths[k] = widths;
    }
    return SGBL_OK;
}

static bool convert(const rbm_layer *layer, size_t *input, double *value) {
    (void)layer, (void)input;
    return isfinite(*value);
}

size_t sgbl_rbm_reals_list(const rbm_layer *layer, rbm_row *row) {
    return rbm_list_row(layer, row, convert);
}

/* The block of units that starts at `first`, as a layer of its own. */
static rbm_layer block_at(const rbm_layer *layer, size_t first) {
    rbm_layer block = *layer;
    block.units = sgbl_smaller(RBM_REAL_BLOCK, layer->units - first);
    for (size_t k = 0; k < rbm_count_shapes(layer->unit); k++) {
        block.shape.values[k] += first;
        block.shape.widths[k] += first;
    }
    return block;
}

double sgbl_rbm_reals_sum_out(const rbm_layer *layer, const double *fields) {
    double total = 0;
    for (size_t first = 0; first < layer->units; first += RBM_REAL_BLOCK) {
        rbm_layer block = block_at(layer, first);
        _Alignas(64) double copy[RBM_REAL_BLOCK];
        memcpy(copy, fields + first, block.units * sizeof *copy);
        total += block.unit->log_normalizer(&block, copy);
    }
    return total;
}

void sgbl_rbm_add_slopes(const rbm_layer *layer, double *fields, double factor, double *totals) {
    _Alignas(64) double memory[SGBL_RBM_MAX_SHAPES][RBM_REAL_BLOCK];
    double *slopes[SGBL_RBM_MAX_SHAPES];
    for (size_t k = 0; k < SGBL_RBM_MAX_SHAPES; k++)
        slopes[k] = memory[k];
    for (size_t first = 0; first < layer->units; first += RBM_REAL_BLOCK) {
        rbm_layer block = block_at(layer, first);
        layer->unit->moments(&block, fields + first, slopes);
        for (size_t k = 0; totals && k < rbm_count_shapes(layer->unit); k++) {
            double *restrict own = totals + k * layer->units + first;
            SIMD_ACROSS(j, block.units)
                own[j] += factor * memory[k][j];
        }
    }
}

void sgbl_rbm_reals_means(const rbm_layer *layer, double *fields) {
    sgbl_rbm_add_slopes(layer, fields, 0, NULL);
}

void sgbl_rbm_reals_draw(const rbm_layer *layer, sgbl_rng *rng, double *fields) {
    for (size_t first = 0; first < layer->units; first += RBM_REAL_BLOCK) {
        rbm_layer block = block_at(layer, first);
        _Alignas(64) double padded[RBM_REAL_BLOCK] = {0};
        _Alignas(64) float means[RBM_REAL_BLOCK], states[RBM_REAL_BLOCK];
        memcpy(padded, fields + first, block.units * sizeof *padded);
        layer->unit->aim(&block, rng, padded, means, states);
        sgbl_rbm_draw_truncated(&(rbm_truncated){rng, means, states}, 1, block.units);
        for (size_t j = 0; j < block.units; j++)
            fields[first + j] = states[j];
    }
}
