/* The state of a Gibbs chain, and the order of a sweep. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/memory.h"
#include "models/factorization/gibbs_chain.h"
#include "sgbl/random.h"
#include "sgbl/threads.h"

/* At first a bias, and all factors together, have these shares of the ratings' variance. From small
 * factors, a chain on sparse ratings can go on taking everything for noise. */
static const double BIAS_SHARE = 0.1, FACTOR_SHARE = 0.5;

/* The first sd of the feedback, over that of its column. */
static const double FIRST_FEEDBACK = 0.4;

static size_t rounded_up(size_t count, size_t unit) {
    return (count + unit - 1) / unit * unit;
}

static float *take(float **next, size_t count) {
    float *taken = *next;
    *next += count;
    return taken;
}

/* Checkpoints store the state as it lies here, so its order is a file format. */
static sgbl_status allocate_state(sgbl_factor_gibbs *chain) {
    enum { MATRICES = 3, VECTORS = 4 };
    size_t users = chain->sides[SGBL_USERS].padded_count;
    size_t rows = users + chain->sides[SGBL_ITEMS].padded_count;
    chain->state_size =
        (MATRICES * rows + (size_t)VECTORS * SGBL_SIDES) * chain->stride + users + 1;
    float *next = chain->state = sgbl_allocate_aligned(chain->state_size, sizeof *next);
    if (!next)
        return SGBL_ENOMEM;
    memset(next, 0, chain->state_size * sizeof *next);
    for (gibbs_side *side = chain->sides; side < chain->sides + SGBL_SIDES; side++) {
        side->rows = take(&next, side->padded_count * chain->stride);
        side->centers = take(&next, side->padded_count * chain->stride);
        side->feedback = take(&next, side->padded_count * chain->stride);
        side->sd = take(&next, chain->stride);
        side->feedback_sd = take(&next, chain->stride);
        side->unseen_mean = take(&next, chain->stride);
        side->unseen_sd = take(&next, chain->stride);
    }
    chain->inverse_noises = take(&next, users);
    chain->noise_sd = take(&next, 1);
    return SGBL_OK;
}

static sgbl_status allocate_scratch(sgbl_factor_gibbs *chain, size_t ratings) {
    const gibbs_side *users = &chain->sides[SGBL_USERS];
    factor_noise *noise = &chain->noise;
    noise->users = users->count;
    noise->ratings_of = sgbl_allocate(users->count, sizeof *noise->ratings_of);
    noise->weights = sgbl_allocate(users->count, sizeof *noise->weights);
    noise->squares = sgbl_allocate(users->count, sizeof *noise->squares);
    chain->errors = sgbl_allocate(chain->width > GIBBS_BLOCK ? ratings : 1, sizeof *chain->errors);
    if (!noise->ratings_of || !noise->weights || !noise->squares || !chain->errors)
        return SGBL_ENOMEM;
    for (size_t user = 0; user < users->count; user++) {
        noise->ratings_of[user] = (double)(users->starts[user + 1] - users->starts[user]);
        noise->weights[user] = 1;
    }
    return SGBL_OK;
}

static void set_noise(sgbl_factor_gibbs *chain, double sd) {
    *chain->noise_sd = (float)sd;
    for (size_t user = 0; user < chain->noise.users; user++)
        chain->inverse_noises[user] = (float)(sqrt(chain->noise.weights[user]) / sd);
}

static void start(sgbl_factor_gibbs *chain) {
    const sgbl_factorizer_options *options = &chain->options;
    sgbl_rng rng = sgbl_rng_at(sgbl_key_named(options->key, "start"), 0, 0);
    for (gibbs_side *side = chain->sides; side < chain->sides + SGBL_SIDES; side++) {
        float spread[1 + SGBL_MAX_RANK];
        for (size_t col = 0; col < chain->width; col++) {
            double fixed = factor_fixed_sd(options, col);
            double first =
                col == 0 ? sqrt(BIAS_SHARE) : pow(FACTOR_SHARE / (double)options->rank, 0.25);
            side->sd[col] = side->unseen_sd[col] = (float)(fixed > 0 ? fixed : first);
            if (options->has_feedback && fixed == 0)
                side->feedback_sd[col] = (float)(FIRST_FEEDBACK * first);
            spread[col] = fminf(side->sd[col], (float)first);
        }
        for (size_t row = 0; row < side->count; row++) {
            float *values = side->rows + row * chain->stride;
            sgbl_random_fill_float_normal(&rng, chain->width, values);
            for (size_t col = 0; col < chain->width; col++)
                values[col] *= spread[col];
        }
    }
    set_noise(chain, options->noise_sd > 0 ? options->noise_sd : 1);
}

sgbl_status sgbl_factor_gibbs_new(const sgbl_rating *ratings, size_t count,
                                  const sgbl_factorizer_options *options, sgbl_factor_gibbs **out) {
    *out = NULL;
    sgbl_status status = sgbl_factor_check(ratings, count, options);
    if (status != SGBL_OK)
        return status;
    sgbl_factor_gibbs *chain = calloc(1, sizeof *chain);
    if (!chain)
        return sgbl_out_of_memory();
    chain->options = *options;
    chain->width = 1 + options->rank;
    chain->stride = rounded_up(chain->width, GIBBS_BAND);
    for (size_t side = 0; side < SGBL_SIDES; side++) {
        chain->sides[side].count = options->counts[side];
        chain->sides[side].padded_count = rounded_up(options->counts[side], GIBBS_BATCH);
        chain->row_keys[side] = sgbl_key_child(sgbl_key_named(options->key, "rows"), side);
        chain->prior_keys[side] = sgbl_key_child(sgbl_key_named(options->key, "priors"), side);
    }
    status = allocate_state(chain);
    if (status == SGBL_OK)
        status = sgbl_gibbs_index(chain->sides, ratings, count);
    if (status == SGBL_OK)
        status = allocate_scratch(chain, count);
    if (status != SGBL_OK) {
        sgbl_factor_gibbs_free(chain);
        return status;
    }
    start(chain);
    *out = chain;
    return SGBL_OK;
}

void sgbl_factor_gibbs_free(sgbl_factor_gibbs *chain) {
    if (!chain)
        return;
    for (int side = 0; side < SGBL_SIDES; side++)
        sgbl_gibbs_free_index(&chain->sides[side]);
    sgbl_free_aligned(chain->state);
    free(chain->noise.ratings_of);
    free(chain->noise.weights);
    free(chain->noise.squares);
    free(chain->errors);
    free(chain);
}

static sgbl_status draw_items(void *chain, size_t batch, size_t slot) {
    (void)slot;
    sgbl_gibbs_draw_rows(chain, SGBL_ITEMS, batch);
    return SGBL_OK;
}

static sgbl_status draw_users(void *chain, size_t batch, size_t slot) {
    (void)slot;
    sgbl_gibbs_draw_rows(chain, SGBL_USERS, batch);
    return SGBL_OK;
}

static void draw_noise(sgbl_factor_gibbs *chain) {
    const sgbl_factorizer_options *options = &chain->options;
    if (options->noise_sd > 0)
        return;
    sgbl_rng rng = sgbl_rng_at(options->key, 0, chain->sweeps);
    set_noise(chain, sgbl_factor_draw_noise(&chain->noise, options->has_noise_by_user,
                                            *chain->noise_sd, &rng));
}

/* Given the rows, each band of each side is independent of the rest, and so is the noise. */
static sgbl_status draw_priors_or_noise(void *context, size_t index, size_t slot) {
    (void)slot;
    sgbl_factor_gibbs *chain = context;
    size_t band = index / SGBL_SIDES;
    if (band == chain->stride / GIBBS_BAND)
        draw_noise(chain);
    else if (!sgbl_gibbs_draw_priors(chain, (int)(index % SGBL_SIDES), band))
        return sgbl_fail(SGBL_ENUMERIC,
                         "the fit overflowed in sweep %" PRIu64 ": bring noise_sd, bias_sd and "
                         "factor_sd nearer to the scale of the ratings, or leave them out",
                         chain->sweeps + 1);
    return SGBL_OK;
}

/* Users come last, since the noise needs their errors. */
static sgbl_status sweep(sgbl_factor_gibbs *chain) {
    sgbl_parallel_for(chain->sides[SGBL_ITEMS].padded_count / GIBBS_BATCH, draw_items, chain);
    sgbl_parallel_for(chain->sides[SGBL_USERS].padded_count / GIBBS_BATCH, draw_users, chain);
    size_t bands = SGBL_SIDES * chain->stride / GIBBS_BAND;
    sgbl_status status = sgbl_parallel_for(bands + 1, draw_priors_or_noise, chain);
    chain->sweeps++;
    return status;
}

sgbl_status sgbl_factor_gibbs_run(sgbl_factor_gibbs *chain, size_t sweeps, const sgbl_stop *stop) {
    sgbl_status status = SGBL_OK;
    for (size_t done = 0; done < sweeps && status == SGBL_OK; done++) {
        status = sgbl_poll(stop);
        if (status == SGBL_OK)
            status = sweep(chain);
    }
    return status;
}

uint64_t *sgbl_factor_gibbs_sweeps(sgbl_factor_gibbs *chain) {
    return &chain->sweeps;
}

float *sgbl_factor_gibbs_state(sgbl_factor_gibbs *chain, size_t *count) {
    *count = chain->state_size;
    return chain->state;
}

void sgbl_factor_gibbs_read(const sgbl_factor_gibbs *chain, const sgbl_factor_draw *draw) {
    size_t width = chain->width, bytes = width * sizeof(float);
    for (int role = 0; role < SGBL_SIDES; role++) {
        const gibbs_side *side = &chain->sides[role];
        for (size_t index = 0; index < side->count; index++)
            memcpy(draw->rows[role] + index * width,
                   side->rows + side->row_of[index] * chain->stride, bytes);
        memcpy(draw->priors[role], side->unseen_mean, bytes);
        memcpy(draw->priors[role] + width, side->unseen_sd, bytes);
    }
    const gibbs_side *users = &chain->sides[SGBL_USERS];
    draw->noise_sds[0] = (float)sgbl_factor_unseen_noise(&chain->options, *chain->noise_sd);
    for (size_t user = 0; user < users->count; user++)
        draw->noise_sds[1 + user] = 1 / chain->inverse_noises[users->row_of[user]];
}
