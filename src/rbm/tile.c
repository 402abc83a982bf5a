/* A tile's memory, and moving states in and out of it. */
#include "rbm/tile.h"

#include <string.h>

#include "core/sizes.h"
#include "linalg/array_internal.h"
#include "rbm/dropout.h"
#include "sgbl/threads.h"

enum { MOST_CHAINS = 256, MOST_UNITS = 1 << 23, MOST_FLOAT_CHAINS = 48 };

size_t sgbl_rbm_tile_capacity(const rbm_packed *packed, size_t chains) {
    size_t threads = sgbl_threads();
    size_t units = packed->form->visible.units + packed->form->hidden.units;
    size_t most = sgbl_smaller(MOST_CHAINS, sgbl_divide_up(MOST_UNITS, units));
    /* Floats need no tables, and their sums should stay in the second cache beside the weights. */
    if (packed->sides[RBM_VISIBLE].are_floats)
        most = sgbl_smaller(most, MOST_FLOAT_CHAINS);
    /* As few tiles as keep every thread busy, since each tile builds its own tables. */
    size_t tiles = sgbl_round_up(sgbl_larger(sgbl_divide_up(chains, most), 1), threads);
    return sgbl_larger(sgbl_divide_up(chains, tiles), 1);
}

/* Hands out pieces of a buffer. With no buffer it only adds up their sizes. */
typedef struct {
    char *memory;
    size_t used;
} carver;

static void *carve(carver *from, size_t bytes) {
    size_t place = from->used;
    from->used += sgbl_round_up(bytes, SGBL_CACHE_LINE);
    return from->memory ? from->memory + place : NULL;
}

static rbm_chain carve_chain(const rbm_packed *packed, size_t widest, carver *from) {
    rbm_chain chain = {0};
    for (rbm_side side = RBM_VISIBLE; side <= RBM_HIDDEN; side++) {
        size_t words = packed->sides[side].words;
        uint64_t *bits = carve(from, 3 * words * sizeof *bits);
        char *sums = carve(from, sgbl_round_up(packed->sides[side].sum_bytes, RBM_STRIP_BYTES));
        if (bits && sums) {
            memset(bits, 0, 3 * words * sizeof *bits);
            /* The first sums over bits alone are worked out from scratch. */
            if (packed->real_weights || packed->sides[side].are_floats)
                memcpy(sums, packed->sides[side].start, packed->sides[side].sum_bytes);
            chain.sides[side] = (rbm_chain_layer){bits, bits + words, bits + 2 * words, sums};
        }
    }
    if (packed->real_weights) {
        size_t bytes = packed->form->hidden.units * sizeof *chain.real_part;
        chain.real_part = carve(from, bytes);
        if (chain.real_part)
            memset(chain.real_part, 0, bytes);
    }
    if (packed->sides[RBM_VISIBLE].are_floats)
        chain.hidden_values = carve(from, 2 * packed->sides[RBM_HIDDEN].padded * sizeof(float));
    chain.changes.units = carve(from, (widest + RBM_LIST_SLACK) * sizeof(uint32_t));
    return chain;
}

static rbm_tile carve_tile(const rbm_packed *packed, size_t count, carver *from) {
    size_t inputs = packed->form->visible.units, hidden = packed->form->hidden.units;
    size_t widest = sgbl_round_up(sgbl_larger(inputs, hidden), 64);
    rbm_tile tile = {.packed = packed, .count = count};
    tile.chains = carve(from, count * sizeof *tile.chains);
    tile.fields = carve(from, widest * sizeof *tile.fields);
    tile.mixed_fields = carve(from, hidden * sizeof *tile.mixed_fields);
    tile.coarse = carve(from, widest * sizeof *tile.coarse);
    tile.zeros = carve(from, widest * sizeof *tile.zeros);
    tile.uniforms = carve(from, widest * sizeof *tile.uniforms);
    tile.drawn = carve(from, widest / 8);
    tile.unsure = carve(from, widest / 8);
    tile.strip_bits = carve(from, count * widest / 8);
    tile.aimed = carve(from, count * sizeof *tile.aimed);
    tile.strip_totals = carve(from, count * RBM_STRIP_BYTES);
    if (tile.zeros)
        memset(tile.zeros, 0, widest * sizeof *tile.zeros);

    float *values = NULL;
    if (packed->real_weights) {
        values = carve(from, count * packed->form->visible.reals * sizeof *values);
        tile.real_sums = carve(from, count * packed->sides[RBM_HIDDEN].sum_bytes);
        tile.normals = carve(from, packed->form->visible.reals * sizeof *tile.normals);
    }
    for (size_t c = 0; c < count; c++) {
        size_t start = from->used;
        rbm_chain chain = carve_chain(packed, widest, from);
        tile.chain_bytes = from->used - start;
        chain.values = values ? values + c * packed->form->visible.reals : NULL;
        if (tile.chains)
            tile.chains[c] = chain;
    }
    return tile;
}

sgbl_status sgbl_rbm_take_tiles(const rbm_packed *packed, size_t capacity, rbm_tiles *tiles) {
    carver sizes = {0};
    carve_tile(packed, capacity, &sizes);
    *tiles = (rbm_tiles){packed, capacity, sizes.used, NULL};
    tiles->memory = sgbl_rbm_take(packed->form->work, sgbl_threads(), sizes.used);
    return tiles->memory ? SGBL_OK : SGBL_ENOMEM;
}

rbm_tile sgbl_rbm_open_tile(const rbm_tiles *tiles, size_t slot, size_t count,
                            const rbm_temperature *temperature) {
    carver from = {tiles->memory + slot * tiles->slot_bytes, 0};
    rbm_tile tile = carve_tile(tiles->packed, count, &from);
    for (size_t c = 0; tile.chains && c < count; c++)
        tile.chains[c].temperature = temperature;
    return tile;
}

void sgbl_rbm_seed_chain(rbm_chain *chain, sgbl_rng rng) {
    for (size_t lane = 0; lane < RBM_STREAMS; lane++) {
        chain->noise.a[lane] = sgbl_rng_next(&rng);
        chain->noise.b[lane] = sgbl_rng_next(&rng);
        chain->noise.c[lane] = sgbl_rng_next(&rng);
        chain->noise.counter[lane] = sgbl_rng_next(&rng);
    }
    chain->rng = rng;
}

void sgbl_rbm_load_chain(const rbm_tile *tile, rbm_chain *chain, rbm_combination list) {
    const rbm_layer *layer = &tile->packed->form->visible;
    if (chain->values)
        memset(chain->values, 0, layer->reals * sizeof *chain->values);
    uint64_t *bits = chain->sides[RBM_VISIBLE].bits;
    for (size_t k = 0, real = 0; k < list.count; k++) {
        if (chain->values && rbm_is_real(layer, list.rows[k])) {
            while (tile->packed->real_inputs[real] < list.rows[k])
                real++;
            chain->values[real] = (float)list.factors[k];
        } else if (list.factors[k] == 1 || sgbl_rng_uniform(&chain->rng) < list.factors[k]) {
            bits[list.rows[k] / 64] |= (uint64_t)1 << list.rows[k] % 64;
        }
    }
}

static sgbl_status check_rows(const rbm_form *form, const char *name, const sgbl_array *array,
                              size_t chains) {
    if (!array)
        return SGBL_OK;
    if (array->rows != 1 && array->rows != chains)
        return sgbl_fail(SGBL_EINVAL, "expected 1 row or %zu as %s, got a %s", chains, name,
                         sgbl_array_shape(array).text);
    return sgbl_rbm_check_columns(form, RBM_VISIBLE, array);
}

sgbl_status sgbl_rbm_read_starts(const rbm_form *form, const sgbl_rbm_gibbs_options *options,
                                 size_t chains, rbm_lists *starts) {
    if (options->clamp && !options->init)
        return sgbl_fail(SGBL_EINVAL, "clamp needs init, which gives the values to hold");
    sgbl_status status = check_rows(form, "init", options->init, chains);
    if (status == SGBL_OK)
        status = check_rows(form, "clamp", options->clamp, chains);
    if (status != SGBL_OK || !options->init)
        return status;
    return sgbl_rbm_read_lists(form, RBM_VISIBLE, options->init, 0, options->init->rows, starts);
}

static void hold(uint64_t *held, size_t first, size_t count) {
    for (size_t unit = first; unit < first + count; unit++)
        held[unit / 64] |= (uint64_t)1 << unit % 64;
}

void sgbl_rbm_start_chain(rbm_tile *tile, rbm_chain *chain, const sgbl_rbm_gibbs_options *options,
                          const rbm_lists *starts, size_t index) {
    const rbm_form *form = tile->packed->form;
    tile->holds[RBM_VISIBLE] = options->clamp != NULL;
    tile->holds[RBM_HIDDEN] = options->dropout > 0;
    sgbl_rbm_seed_chain(chain, sgbl_rng_at(options->key, index, options->step));
    if (options->init)
        sgbl_rbm_load_chain(tile, chain, rbm_list(starts, starts->count == 1 ? 0 : index));
    if (options->clamp) {
        sgbl_array_read_row(options->clamp, options->clamp->rows == 1 ? 0 : index, tile->fields);
        RBM_FOR_RUNS(run, &form->visible)
            for (size_t i = 0; i < rbm_columns(run); i++)
                if (tile->fields[run->first_column + i] != 0)
                    hold(chain->sides[RBM_VISIBLE].held, run->first_input + i * run->categories,
                         run->categories);
    }
    if (options->dropout > 0) {
        sgbl_rng stream = rbm_dropout_stream(options->key, index, options->step);
        for (size_t j = 0; j < form->hidden.units; j++)
            if (rbm_is_dropped(&stream, options->dropout))
                hold(chain->sides[RBM_HIDDEN].held, j, 1);
    }
}

sgbl_status sgbl_rbm_check_output(const rbm_form *form, const sgbl_array *out) {
    bool fits_bits = out->storage == SGBL_BITS && form->rbm->visible_units == SGBL_RBM_BINARY;
    if (!sgbl_array_is_dense(out) && !fits_bits)
        return sgbl_fail(SGBL_EINVAL, "the states of these chains need dense storage");
    return sgbl_rbm_check_columns(form, RBM_VISIBLE, out);
}

void sgbl_rbm_write_codes(const rbm_form *form, const uint32_t *on, size_t count, double *values) {
    memset(values, 0, form->rbm->visible * sizeof *values);
    size_t k = 0;
    RBM_FOR_RUNS(run, &form->visible) {
        double *codes = values + run->first_column;
        if (run->kind == RBM_ONE_HOT)
            for (size_t first = run->first_input; first < run->first_input + run->units;
                 first += run->categories)
                *codes++ = (double)(on[k++] - first + 1);
        else
            for (; k < count && on[k] < run->first_input + run->units; k++)
                codes[on[k] - run->first_input] = 1;
    }
}

void sgbl_rbm_store_chain(const rbm_tile *tile, const rbm_chain *chain, const sgbl_array *out,
                          size_t row) {
    const rbm_form *form = tile->packed->form;
    const uint64_t *bits = chain->sides[RBM_VISIBLE].bits;
    size_t words = tile->packed->sides[RBM_VISIBLE].words;
    if (out->storage == SGBL_BITS) {
        memcpy((uint64_t *)out->data + row * out->stride, bits, words * sizeof *bits);
        return;
    }

    double *values = tile->fields;
    size_t count = sgbl_rbm_list_bits(bits, words, chain->changes.units);
    sgbl_rbm_write_codes(form, chain->changes.units, count, values);
    const float *real = chain->values;
    RBM_FOR_RUNS(run, &form->visible)
        for (size_t i = 0; i < run->reals; i++)
            values[run->first_column + i] = *real++ * rbm_layer_sd(run, i);
    sgbl_rbm_to_user_means(&form->visible, values, out->cols);
    sgbl_array_write_row(out, row, values);
}
