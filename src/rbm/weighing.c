/* How a chain weighs itself: its free energy, and its odds at other temperatures. */
#include "rbm/hidden.h"
#include "rbm/tile.h"
#include "simd/sums.h"

/* The rounded model's own hidden fields, at beta 1. */
static void compute_full_fields(const rbm_tile *tile, const rbm_chain *chain) {
    const rbm_packed_layer *layer = &tile->packed->sides[RBM_HIDDEN];
    sgbl_rbm_fields(chain->sides[RBM_HIDDEN].sums, layer->wide, tile->packed->step, layer->bias,
                    layer->padded, tile->fields);
}

static double dot_inputs(const rbm_tile *tile, const rbm_chain *chain, const double *vector) {
    const rbm_packed_layer *layer = &tile->packed->sides[RBM_VISIBLE];
    double total = 0;
    for (size_t i = 0; i < layer->layer.reals; i++)
        total += vector[tile->packed->real_inputs[i]] * chain->values[i];
    const uint32_t *on = chain->changes.units;
    size_t count =
        sgbl_rbm_list_bits(chain->sides[RBM_VISIBLE].bits, layer->words, chain->changes.units);
    simd_partials of_bits = {0};
    SIMD_FOR_LANES(k, lane, count, of_bits.lanes[lane] += vector[on[k]]);
    return total + simd_total(&of_bits);
}

/* The log of the sum over the hidden units at beta, once the full fields are in the tile. */
static double sum_out_hidden(const rbm_tile *tile, const rbm_base *base, double beta) {
    const rbm_form *form = tile->packed->form;
    const double *restrict odds = base->bias[RBM_HIDDEN], *restrict full = tile->fields;
    double *restrict mixed = tile->mixed_fields;
    size_t hidden = form->hidden.units;
    for (size_t j = 0; j < hidden; j++)
        mixed[j] = odds[j] + beta * (full[j] - odds[j]);
    return sgbl_rbm_sum_out_hidden(form, mixed);
}

double sgbl_rbm_log_ratio(const rbm_tile *tile, const rbm_chain *chain, const rbm_base *base,
                          double from, double to) {
    compute_full_fields(tile, chain);
    return (to - from) * dot_inputs(tile, chain, base->gap) + sum_out_hidden(tile, base, to) -
           sum_out_hidden(tile, base, from);
}

double sgbl_rbm_chain_energy(const rbm_tile *tile, const rbm_chain *chain) {
    const rbm_form *form = tile->packed->form;
    double squares = 0;
    for (size_t i = 0; i < form->visible.reals; i++)
        squares += (double)chain->values[i] * chain->values[i];
    compute_full_fields(tile, chain);
    return squares / 2 - dot_inputs(tile, chain, form->visible_bias) -
           sgbl_rbm_sum_out_hidden(form, tile->fields);
}

double sgbl_rbm_log_rounding_ratio(const rbm_tile *tile, const rbm_chain *chain) {
    const rbm_form *form = tile->packed->form;
    size_t hidden = form->hidden.units;
    compute_full_fields(tile, chain);
    double rounded = sgbl_rbm_sum_out_hidden(form, tile->fields);

    const uint64_t *bits = chain->sides[RBM_VISIBLE].bits;
    for (size_t j = 0; j < hidden; j++)
        tile->fields[j] = form->hidden_bias[j];
    for (size_t i = 0, real = 0; i < form->visible.units; i++) {
        double value =
            rbm_is_real(&form->visible, i) ? chain->values[real++] : (double)rbm_is_set(bits, i);
        for (size_t j = 0; value != 0 && j < hidden; j++)
            tile->fields[j] += value * form->weights[i * hidden + j];
    }
    return sgbl_rbm_sum_out_hidden(form, tile->fields) - rounded;
}
