/* The memory of a chain. */
#include "models/factorization/chain.h"

#include <stdlib.h>
#include <string.h>

#include "core/memory.h"

static sgbl_status check_steps(const sgbl_factorizer_options *options) {
    if (options->batch_size == 0 || !factor_is_scale(options->rate, false) ||
        !factor_is_scale(options->decay, true) ||
        !factor_is_scale(options->decay_offset, options->decay == 0))
        return sgbl_fail(SGBL_EINVAL, "the batch size must be positive, and the rate and its "
                                      "decay from 1e-10 to 1e10");
    return SGBL_OK;
}

static double *take(double **next, size_t count) {
    double *taken = *next;
    *next += count;
    return taken;
}

/* Checkpoints store the state as it lies here, so its order is a file format. */
static void lay_out(sgbl_factorizer *chain) {
    size_t width = chain->width;
    double *next = chain->memory;
    chain->noise_sd = take(&next, 1);
    chain->weights = take(&next, chain->sides[SGBL_USERS].count);
    for (factor_side *side = chain->sides; side < chain->sides + SGBL_SIDES; side++) {
        side->rows = take(&next, side->count * width);
        side->moved_to = take(&next, side->count);
        side->exposure = take(&next, side->count);
        side->mean = take(&next, width);
        side->sd = take(&next, width);
        side->leverage = take(&next, width);
    }
    chain->state_size = (size_t)(next - chain->memory);
    chain->squares = take(&next, chain->sides[SGBL_USERS].count);
    for (factor_side *side = chain->sides; side < chain->sides + SGBL_SIDES; side++) {
        side->ratings_of = take(&next, side->count);
        side->precision = take(&next, width);
        side->information = take(&next, width);
        side->base_mass = take(&next, width);
    }
}

static sgbl_status allocate(sgbl_factorizer *chain) {
    enum { PER_USER = 2, PER_ROW = 3, PER_COLUMN = 6 * SGBL_SIDES };
    size_t rows = 0, batch = sgbl_batches_size(&chain->batches);
    for (int index = 0; index < SGBL_SIDES; index++) {
        factor_side *side = &chain->sides[index];
        side->count = chain->options.counts[index];
        side->slot_of = sgbl_allocate_zeros(side->count, sizeof *side->slot_of);
        if (!side->slot_of)
            return SGBL_ENOMEM;
        rows += side->count;
    }
    size_t values = 1 + rows * (chain->width + PER_ROW) + PER_COLUMN * chain->width;
    values += PER_USER * chain->sides[SGBL_USERS].count;
    size_t touched = rows < SGBL_SIDES * batch ? rows : SGBL_SIDES * batch;
    chain->memory = sgbl_allocate_aligned(values, sizeof *chain->memory);
    chain->ratings = sgbl_allocate_aligned(chain->batches.rows, sizeof *chain->ratings);
    chain->indices = sgbl_allocate_aligned(batch, sizeof *chain->indices);
    chain->touched = sgbl_allocate_aligned(touched, sizeof *chain->touched);
    chain->gradients = sgbl_allocate_aligned(touched, chain->width * sizeof *chain->gradients);
    if (!chain->memory || !chain->ratings || !chain->indices || !chain->touched ||
        !chain->gradients)
        return SGBL_ENOMEM;
    memset(chain->memory, 0, values * sizeof *chain->memory);
    lay_out(chain);
    return SGBL_OK;
}

static void copy_ratings(sgbl_factorizer *chain, const sgbl_rating *ratings) {
    for (size_t i = 0; i < chain->batches.rows; i++) {
        for (int side = 0; side < SGBL_SIDES; side++)
            chain->sides[side].ratings_of[ratings[i].index[side]]++;
        chain->ratings[i] = ratings[i];
    }
}

sgbl_status sgbl_factorizer_new(const sgbl_rating *ratings, size_t count,
                                const sgbl_factorizer_options *options, sgbl_factorizer **out) {
    *out = NULL;
    sgbl_status status = sgbl_factor_check(ratings, count, options);
    if (status == SGBL_OK)
        status = check_steps(options);
    if (status != SGBL_OK)
        return status;
    sgbl_factorizer *chain = calloc(1, sizeof *chain);
    if (!chain)
        return sgbl_out_of_memory();
    chain->options = *options;
    chain->width = 1 + options->rank;
    chain->batches = (sgbl_batches){.key = sgbl_key_named(options->key, "batches"),
                                    .rows = count,
                                    .batch_size = options->batch_size,
                                    .shuffle = true};
    status = allocate(chain);
    if (status != SGBL_OK) {
        sgbl_factorizer_free(chain);
        return status;
    }
    copy_ratings(chain, ratings);
    sgbl_factor_start(chain);
    *out = chain;
    return SGBL_OK;
}

void sgbl_factorizer_free(sgbl_factorizer *chain) {
    if (!chain)
        return;
    for (int side = 0; side < SGBL_SIDES; side++)
        free(chain->sides[side].slot_of);
    sgbl_free_aligned(chain->memory);
    sgbl_free_aligned(chain->ratings);
    sgbl_free_aligned(chain->indices);
    sgbl_free_aligned(chain->touched);
    sgbl_free_aligned(chain->gradients);
    free(chain);
}

uint64_t *sgbl_factorizer_steps(sgbl_factorizer *chain) {
    return &chain->steps;
}

double *sgbl_factorizer_state(sgbl_factorizer *chain, size_t *count) {
    *count = chain->state_size;
    return chain->memory;
}
