/* Drawing a chain's layers from its sums. */
#include <math.h>

#include "core/sizes.h"
#include "rbm/kernels/coin.h"
#include "rbm/tile.h"
#include "sgbl/random.h"
#include "simd/kernel.h"

static void compute_fields(const rbm_tile *tile, const rbm_chain *chain, rbm_side side) {
    const rbm_packed_layer *layer = &tile->packed->sides[side];
    const void *sums = chain->sides[side].sums;
    const double *offsets = chain->temperature->offsets[side];
    double scale = chain->temperature->scale;
    if (layer->are_floats)
        sgbl_rbm_float_fields(sums, scale, offsets, layer->padded, tile->fields);
    else
        sgbl_rbm_fields(sums, layer->wide, scale, offsets, layer->padded, tile->fields);
}

static double field_of(const rbm_tile *tile, const rbm_chain *chain, rbm_side side, size_t unit) {
    const rbm_packed_layer *layer = &tile->packed->sides[side];
    const void *sums = chain->sides[side].sums;
    double sum = layer->are_floats ? (double)((const float *)sums)[unit]
                 : layer->wide     ? (double)((const int32_t *)sums)[unit]
                                   : (double)((const int16_t *)sums)[unit];
    return chain->temperature->scale * sum + chain->temperature->offsets[side][unit];
}

/* Puts a wide layer's coarse fields in the tile. Returns whether none of them is clipped. */
static bool coarsen_fields(const rbm_tile *tile, const rbm_chain *chain, rbm_side side) {
    const rbm_packed_layer *layer = &tile->packed->sides[side];
    if (layer->are_floats &&
        !sgbl_rbm_coarsen_floats((const float *)chain->sides[side].sums, chain->temperature->scale,
                                 chain->temperature->coarse_offsets[side], layer->padded,
                                 tile->coarse))
        return true;
    compute_fields(tile, chain, side);
    return !sgbl_rbm_coarsen(tile->fields, layer->padded, tile->coarse);
}

/* Finishes the draws that 16 bits could not decide, with the rest of their uniform number. */
static void settle_unsure(const rbm_tile *tile, rbm_chain *chain, rbm_side side,
                          const rbm_draw *draw) {
    const rbm_packed_layer *layer = &tile->packed->sides[side];
    for (size_t word = 0; word < layer->words; word++)
        for (uint64_t unsure = draw->unsure[word]; unsure; unsure &= unsure - 1) {
            size_t unit = word * 64 + (size_t)__builtin_ctzll(unsure);
            double field = field_of(tile, chain, side, unit);
            bool likely_on = coin_field(draw->sums[unit], draw->gain, draw->offsets[unit]) >= 0;
            double uniform = (draw->uniforms[unit] + sgbl_rng_uniform(&chain->rng)) * 0x1p-16;
            bool is_unlikely = uniform * (1 + exp(likely_on ? field : -field)) < 1;
            uint64_t bit = (uint64_t)1 << unit % 64;
            draw->bits[word] = (draw->bits[word] & ~bit) | (likely_on != is_unlikely ? bit : 0);
        }
}

/* A wide layer's coarse fields must be in the tile. */
static void draw_bits(const rbm_tile *tile, rbm_chain *chain, rbm_side side, uint64_t *bits) {
    const rbm_packed_layer *layer = &tile->packed->sides[side];
    rbm_draw draw = {.sums = (const int16_t *)chain->sides[side].sums,
                     .offsets = chain->temperature->coarse_offsets[side],
                     .gain = chain->temperature->gain,
                     .groups = layer->padded / RBM_GROUP,
                     .bits = bits,
                     .unsure = tile->unsure,
                     .uniforms = tile->uniforms};
    if (layer->wide) {
        draw.sums = tile->zeros;
        draw.offsets = tile->coarse;
    }
    if (sgbl_rbm_draw_bits(&draw, &chain->noise))
        settle_unsure(tile, chain, side, &draw);
    bits[layer->words - 1] &= ~(uint64_t)0 >> (layer->words * 64 - layer->layer.units);
}

/* Judges a roll exactly, and rolls again until one stands. The die's inputs start at `first`. */
static void settle_roll(const rbm_tile *tile, rbm_chain *chain, const rbm_die *die, size_t first,
                        rbm_roll *roll) {
    do {
        double field = field_of(tile, chain, RBM_VISIBLE, first + roll->face);
        if (roll->height < DIE_SCALE * exp(field - die->largest_field / COIN_UNITS_PER_NAT))
            return;
    } while (sgbl_rbm_roll_dice(die, 1, &chain->rng, roll));
}

/* A wide layer's coarse fields must be in the tile. */
static void roll_categories(const rbm_tile *tile, const rbm_layer *run, rbm_chain *chain,
                            uint64_t *bits) {
    bool is_wide = tile->packed->sides[RBM_VISIBLE].wide;
    const int16_t *sums = is_wide ? tile->zeros : (const int16_t *)chain->sides[RBM_VISIBLE].sums;
    const int16_t *offsets =
        is_wide ? tile->coarse : chain->temperature->coarse_offsets[RBM_VISIBLE];
    size_t faces = run->categories, end = run->first_input + run->units;
    for (size_t first = run->first_input; first < end; first += DICE_AT_ONCE * faces) {
        rbm_die dice[DICE_AT_ONCE];
        rbm_dice request = {sums + first, offsets + first, chain->temperature->gain, faces,
                            sgbl_smaller(DICE_AT_ONCE, (end - first) / faces)};
        sgbl_rbm_make_dice(&request, dice);
        rbm_roll rolls[DICE_AT_ONCE];
        uint32_t unsure = sgbl_rbm_roll_dice(dice, request.count, &chain->rng, rolls);
        for (; unsure; unsure &= unsure - 1) {
            size_t k = (size_t)__builtin_ctz(unsure);
            settle_roll(tile, chain, &dice[k], first + k * faces, &rolls[k]);
        }
        for (size_t k = 0; k < request.count; k++) {
            size_t unit = first + k * faces + rolls[k].face;
            bits[unit / 64] |= (uint64_t)1 << unit % 64;
        }
    }
}

/* The fields must be in the tile. */
static void draw_categories(const rbm_tile *tile, const rbm_layer *run, rbm_chain *chain,
                            uint64_t *bits) {
    size_t categories = run->categories, end = run->first_input + run->units;
    sgbl_rbm_relative_odds(run, tile->fields + run->first_input);
    for (size_t first = run->first_input; first < end; first += categories) {
        double *odds = tile->fields + first, total = 0;
        for (size_t a = 0; a < categories; a++)
            odds[a] = total += odds[a];
        double point = total * sgbl_rng_uniform(&chain->rng);
        size_t unit = first;
        for (size_t a = 0; a + 1 < categories; a++)
            unit += odds[a] <= point;
        bits[unit / 64] |= (uint64_t)1 << unit % 64;
    }
}

/* The run starts at real input number `first`. The fields and the normals must be in the tile. */
static void draw_reals(const rbm_tile *tile, const rbm_layer *run, rbm_chain *chain, size_t first) {
    const double *fields = tile->fields + run->first_input;
    float *restrict values = chain->values + first, *restrict drawn = tile->normals + first;
    for (size_t i = 0; tile->holds[RBM_VISIBLE] && i < run->units; i++)
        if (!rbm_is_set(chain->sides[RBM_VISIBLE].held, run->first_input + i))
            values[i] = (float)(fields[i] + drawn[i]);
    if (!tile->holds[RBM_VISIBLE])
        SIMD_ACROSS(i, run->units)
            values[i] = (float)(fields[i] + drawn[i]);
}

/* Draws a visible layer that is not all bits. Reals go straight to the chain, unless held. */
static void draw_runs(const rbm_tile *tile, rbm_chain *chain, bool suits_dice, uint64_t *bits) {
    const rbm_packed_layer *packed = &tile->packed->sides[RBM_VISIBLE];
    const rbm_layer *layer = &tile->packed->form->visible;
    if (layer->runs)
        draw_bits(tile, chain, RBM_VISIBLE, bits);
    for (size_t word = 0; word < packed->words; word++)
        bits[word] = layer->runs ? bits[word] & layer->bit_marks[word] : 0;
    bool has_fields = false;
    if (layer->reals > 0)
        sgbl_random_fill_float_normal(&chain->rng, layer->reals, tile->normals);
    size_t reals_done = 0;
    RBM_FOR_RUNS(run, layer) {
        if (run->kind == RBM_BITS)
            continue;
        if (suits_dice && run->kind == RBM_ONE_HOT && run->categories <= DIE_FACES) {
            roll_categories(tile, run, chain, bits);
            continue;
        }
        if (!has_fields)
            compute_fields(tile, chain, RBM_VISIBLE);
        has_fields = true;
        if (run->kind == RBM_ONE_HOT)
            draw_categories(tile, run, chain, bits);
        if (run->kind == RBM_REAL)
            draw_reals(tile, run, chain, reals_done);
        reals_done += run->reals;
    }
}

static void draw_real_hidden(const rbm_tile *tile) {
    const rbm_layer *layer = &tile->packed->form->hidden;
    for (size_t c = 0; c < tile->count; c++) {
        rbm_chain *chain = &tile->chains[c];
        compute_fields(tile, chain, RBM_HIDDEN);
        if (layer->unit->aim) {
            float *means = chain->hidden_values + tile->packed->sides[RBM_HIDDEN].padded;
            layer->unit->aim(layer, &chain->rng, tile->fields, means, chain->hidden_values);
            tile->aimed[c] = (rbm_truncated){&chain->rng, means, chain->hidden_values};
        } else {
            layer->unit->draw(layer, &chain->rng, tile->fields);
            for (size_t j = 0; j < layer->units; j++)
                chain->hidden_values[j] = (float)tile->fields[j];
        }
    }
    if (layer->unit->aim)
        sgbl_rbm_draw_truncated(tile->aimed, tile->count, layer->units);
}

void sgbl_rbm_draw_side(rbm_tile *tile, rbm_side side) {
    const rbm_packed_layer *layer = &tile->packed->sides[side];
    if (side == RBM_HIDDEN && layer->layer.kind == RBM_REAL) {
        draw_real_hidden(tile);
        return;
    }
    for (size_t c = 0; c < tile->count; c++) {
        rbm_chain *chain = &tile->chains[c];
        const rbm_chain_layer *own = &chain->sides[side];
        bool needs_coarse = layer->wide && layer->layer.kind != RBM_REAL;
        bool suits_dice =
            needs_coarse ? coarsen_fields(tile, chain, side) : chain->temperature->suits_dice;
        uint64_t *drawn = tile->holds[side] ? tile->drawn : own->bits;
        if (layer->layer.kind == RBM_BITS)
            draw_bits(tile, chain, side, drawn);
        else
            draw_runs(tile, chain, suits_dice, drawn);
        for (size_t word = 0; tile->holds[side] && word < layer->words; word++)
            own->bits[word] ^= (own->bits[word] ^ drawn[word]) & ~own->held[word];
    }
}

size_t sgbl_rbm_sweep(rbm_tile *tile) {
    sgbl_rbm_draw_side(tile, RBM_HIDDEN);
    size_t flips = sgbl_rbm_update_sums(tile, RBM_VISIBLE);
    sgbl_rbm_draw_side(tile, RBM_VISIBLE);
    return flips;
}
