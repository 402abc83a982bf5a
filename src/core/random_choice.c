/* Choosing among indices: permutations and weighted draws. Weights are divided by the largest, so
 * that their sum can neither overflow nor lose its digits to underflow. */
#include <math.h>
#include <stdlib.h>

#include "core/huge_pages.h"
#include "core/memory.h"
#include "sgbl/random.h"

void sgbl_random_permutation(sgbl_rng *rng, size_t count, size_t *out) {
    for (size_t i = 0; i < count; i++) {
        size_t place = sgbl_rng_below(rng, i + 1);
        out[i] = i;
        out[i] = out[place];
        out[place] = i;
    }
}

static size_t heaviest(const double *weights, size_t count) {
    size_t best = 0;
    for (size_t i = 1; i < count; i++)
        best = weights[i] > weights[best] ? i : best;
    return best;
}

static double relative_total(const double *weights, size_t count, double largest) {
    double total = 0;
    for (size_t i = 0; i < count; i++)
        total += weights[i] / largest;
    return total;
}

sgbl_status sgbl_check_weights(const double *weights, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!(weights[i] >= 0 && isfinite(weights[i])))
            return sgbl_fail(SGBL_EINVAL, "weight %zu is %g, but must be finite and at least 0",
                             i + 1, isnan(weights[i]) ? NAN : weights[i]);
    if (count == 0)
        return sgbl_fail(SGBL_EINVAL, "there are no weights");
    if (weights[heaviest(weights, count)] == 0)
        return sgbl_fail(SGBL_EINVAL, "the weights are all zero");
    return SGBL_OK;
}

size_t sgbl_random_categorical(sgbl_rng *rng, const double *weights, size_t count) {
    size_t best = heaviest(weights, count);
    double left = sgbl_rng_uniform(rng) * relative_total(weights, count, weights[best]);
    for (size_t i = 0; i < count; i++) {
        left -= weights[i] / weights[best];
        if (left < 0)
            return i;
    }
    return best;
}

/* Vose's pairing: each cell whose share is below 1 is topped up from a cell above 1. `pending`
 * holds the first kind from its start and the second from its end. */
static void pair_cells(double *share, uint32_t *pending, size_t count, sgbl_alias *table) {
    size_t light_end = 0, heavy_start = count;
    for (size_t i = 0; i < count; i++)
        pending[share[i] < 1 ? light_end++ : --heavy_start] = (uint32_t)i;
    while (light_end > 0 && heavy_start < count) {
        uint32_t light = pending[--light_end], heavy = pending[heavy_start];
        table[light] = (sgbl_alias){.keep = (uint32_t)(share[light] * 0x1p32), .other = heavy};
        share[heavy] -= 1 - share[light];
        if (share[heavy] < 1) {
            heavy_start++;
            pending[light_end++] = heavy;
        }
    }
}

sgbl_status sgbl_alias_build(const double *weights, size_t count, sgbl_alias *table) {
    if (count > UINT32_MAX)
        return sgbl_fail(SGBL_ETOOBIG, "%zu weights are more than an alias table holds", count);
    sgbl_status status = sgbl_check_weights(weights, count);
    if (status != SGBL_OK)
        return status;
    double *share = sgbl_allocate(count, sizeof(double) + sizeof(uint32_t));
    if (!share)
        return SGBL_ENOMEM;

    sgbl_ask_for_huge_pages(table, count * sizeof *table);
    size_t best = heaviest(weights, count);
    double scale = (double)count / relative_total(weights, count, weights[best]);
    for (size_t i = 0; i < count; i++) {
        share[i] = weights[i] / weights[best] * scale;
        /* What a cell gives if rounding leaves it unpaired: never an index of weight 0. */
        table[i] = (sgbl_alias){.keep = 0, .other = (uint32_t)(weights[i] > 0 ? i : best)};
    }
    pair_cells(share, (uint32_t *)(share + count), count, table);
    free(share);
    return SGBL_OK;
}

void sgbl_alias_draw(sgbl_rng *rng, const sgbl_alias *table, size_t cells, size_t count,
                     size_t *out) {
    /* A large table misses the cache at every draw, so all the cells are asked for first. */
    for (size_t i = 0; i < count; i++) {
        out[i] = sgbl_rng_below(rng, cells);
        __builtin_prefetch(&table[out[i]]);
    }
    sgbl_rng local = *rng;
    for (size_t i = 0; i < count; i++) {
        sgbl_alias cell = table[out[i]];
        /* Masks, because a branch here would wait for the cell and then be mispredicted. */
        size_t keep = -(size_t)((uint32_t)(sgbl_rng_next(&local) >> 32) < cell.keep);
        out[i] = (out[i] & keep) | (cell.other & ~keep);
    }
    *rng = local;
}
