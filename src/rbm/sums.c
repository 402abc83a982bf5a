/* Bringing a layer's sums up to date. There are two ways, which give the same integers.
 *
 * By list, a chain adds or subtracts a weight row for each unit that flipped. By table, the sums of
 * all subsets of four rows are worked out once for the tile, and a chain adds one for every four
 * units, whatever their states. Lists win when under about an eighth of the units flip. */
#include <string.h>

#include "core/sizes.h"
#include "linalg/float_product.h"
#include "rbm/tile.h"

/* Costs against one listed row, as measured: a source by table, and its share of building one. */
static const double table_cost = 0.125, build_cost = 2.5;

/* Tables read the weights in order. Lists jump about, and past the second cache wait for each row.
 */
enum { CACHED_BYTES = 1 << 21, UNCACHED_ROW_COST = 3 };

static bool is_uncached(const rbm_packed_layer *layer) {
    return layer->sources * layer->block_bytes > CACHED_BYTES;
}

/* `right` holds a panel of weights for each group of units, which stays in the cache for the tile.
 */
static void multiply_by_panels(sgbl_float_product product, size_t padded_units) {
    product.cols = RBM_GROUP;
    for (size_t first = 0; first < padded_units; first += RBM_GROUP) {
        sgbl_multiply_floats(&product);
        product.right += product.inner * RBM_GROUP;
        product.out += RBM_GROUP;
    }
}

static void update_from_real_hidden(const rbm_tile *tile) {
    const rbm_packed_layer *layer = &tile->packed->sides[RBM_VISIBLE];
    size_t step = tile->chain_bytes / sizeof(float);
    multiply_by_panels((sgbl_float_product){.left = {tile->chains[0].hidden_values, step, 1},
                                            .right = (const float *)layer->blocks,
                                            .out = (float *)tile->chains[0].sides[RBM_VISIBLE].sums,
                                            .rows = tile->count,
                                            .inner = layer->sources,
                                            .out_step = step},
                       layer->padded);
}

static void update_real_parts(const rbm_tile *tile) {
    const rbm_form *form = tile->packed->form;
    size_t reals = form->visible.reals, padded = tile->packed->sides[RBM_HIDDEN].padded;
    multiply_by_panels((sgbl_float_product){.left = {tile->chains[0].values, reals, 1},
                                            .right = tile->packed->real_weights,
                                            .out = tile->real_sums,
                                            .rows = tile->count,
                                            .inner = reals,
                                            .out_step = padded},
                       padded);
    for (size_t c = 0; c < tile->count; c++)
        sgbl_rbm_replace_part(tile->real_sums + c * padded, form->hidden.units,
                              tile->chains[c].real_part, tile->chains[c].sides[RBM_HIDDEN].sums);
}

/* The sums over bits may start from scratch, so the part of the real inputs is taken out first. */
static void remove_real_parts(const rbm_tile *tile) {
    size_t hidden = tile->packed->form->hidden.units;
    memset(tile->real_sums, 0, hidden * sizeof *tile->real_sums);
    for (size_t c = 0; c < tile->count; c++)
        sgbl_rbm_replace_part(tile->real_sums, hidden, tile->chains[c].real_part,
                              tile->chains[c].sides[RBM_HIDDEN].sums);
}

static void update_by_list(const rbm_tile *tile, rbm_side side) {
    const rbm_packed_layer *layer = &tile->packed->sides[side];
    for (size_t c = 0; c < tile->count; c++) {
        const rbm_chain_layer *source = &tile->chains[c].sides[!side];
        sgbl_rbm_list_changes(source->summed, source->bits, tile->packed->sides[!side].words,
                              &tile->chains[c].changes);
    }
    for (size_t byte = 0; byte < layer->sum_bytes; byte += layer->block_bytes) {
        size_t row_bytes = sgbl_smaller(layer->block_bytes, layer->sum_bytes - byte);
        const char *block = layer->blocks + byte * layer->sources;
        for (size_t c = 0; c < tile->count; c++) {
            const rbm_changes *changes = &tile->chains[c].changes;
            char *sums = tile->chains[c].sides[side].sums + byte;
            if (changes->from_scratch)
                sgbl_rbm_add_rows(sums, layer->start + byte, block, row_bytes, layer->wide,
                                  changes);
            else if (changes->added + changes->removed > 0)
                sgbl_rbm_add_rows(sums, sums, block, row_bytes, layer->wide, changes);
        }
    }
}

/* Works out the strip of every chain's sums that starts at `byte`. The last strip may run past the
 * end of the sums and of the rows; both have room for that. */
static void sum_strip(const rbm_tile *tile, rbm_side side, size_t byte) {
    const rbm_packed_layer *layer = &tile->packed->sides[side];
    rbm_strip strip = {.wide = layer->wide, .chains = tile->count, .before = layer->start + byte};
    strip.is_half = byte + RBM_STRIP_BYTES > layer->sum_bytes;
    const char *rows = sgbl_rbm_weights_at(layer, byte, &strip.row_bytes);
    for (size_t first = 0; first < layer->sources; first += RBM_GROUP) {
        strip.rows = rows + first * strip.row_bytes;
        strip.row_count = sgbl_smaller(RBM_GROUP, layer->sources - first);
        strip.bits = tile->strip_bits + first / RBM_GROUP * tile->count;
        /* Until the last group the totals stay side by side, where the first cache holds them. */
        bool is_last = first + RBM_GROUP >= layer->sources;
        strip.after = is_last ? tile->chains[0].sides[side].sums + byte : tile->strip_totals;
        strip.after_stride = is_last ? tile->chain_bytes : RBM_STRIP_BYTES;
        sgbl_rbm_add_strip(&strip);
        strip.before = strip.after;
        strip.before_stride = strip.after_stride;
    }
}

static void update_by_table(const rbm_tile *tile, rbm_side side) {
    const rbm_packed_layer *layer = &tile->packed->sides[side];
    uint32_t *group_bits = tile->strip_bits;
    for (size_t first = 0; first < layer->sources; first += RBM_GROUP)
        for (size_t c = 0; c < tile->count; c++)
            *group_bits++ = (uint32_t)(tile->chains[c].sides[!side].bits[first / 64] >> first % 64);
    for (size_t byte = 0; byte < layer->sum_bytes; byte += RBM_STRIP_BYTES)
        sum_strip(tile, side, byte);
}

static size_t update_from_bits(rbm_tile *tile, rbm_side side) {
    size_t flips = 0, listed = 0, words = tile->packed->sides[!side].words;
    for (size_t c = 0; c < tile->count; c++) {
        const rbm_chain_layer *source = &tile->chains[c].sides[!side];
        flips +=
            sgbl_rbm_plan_changes(source->summed, source->bits, words, &tile->chains[c].changes);
        listed += tile->chains[c].changes.added + tile->chains[c].changes.removed;
    }

    const rbm_packed_layer *layer = &tile->packed->sides[side];
    listed *= is_uncached(layer) ? UNCACHED_ROW_COST : 1;
    if ((double)listed > (double)layer->sources * (table_cost * (double)tile->count + build_cost))
        update_by_table(tile, side);
    else
        update_by_list(tile, side);
    for (size_t c = 0; c < tile->count; c++) {
        const rbm_chain_layer *source = &tile->chains[c].sides[!side];
        memcpy(source->summed, source->bits, words * sizeof *source->bits);
    }
    return flips;
}

size_t sgbl_rbm_update_sums(rbm_tile *tile, rbm_side side) {
    if (tile->packed->sides[side].are_floats) {
        update_from_real_hidden(tile);
        return 0;
    }
    if (side == RBM_VISIBLE || !tile->packed->real_weights)
        return update_from_bits(tile, side);
    size_t flips = 0;
    if (tile->packed->form->visible.runs) {
        remove_real_parts(tile);
        flips = update_from_bits(tile, side);
    }
    update_real_parts(tile);
    return flips;
}
