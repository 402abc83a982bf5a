/* The start of a chain, the Gibbs steps for the priors and the noise, and the masses. */
#include <math.h>
#include <string.h>

#include "models/factorization/chain.h"
#include "sgbl/random.h"

/* Shares of the ratings' variance that a bias, and all factors together, are given at first. */
static const double FIRST_SHARE = 0.1;

static double first_sd(const sgbl_factorizer *chain, size_t col) {
    return col == 0 ? sqrt(FIRST_SHARE) : pow(FIRST_SHARE / (double)chain->options.rank, 0.25);
}

/* A learned prior starts with a draw from itself, since its first Gibbs step would otherwise shrink
 * it to nothing. */
void sgbl_factor_start(sgbl_factorizer *chain) {
    sgbl_rng rng = sgbl_rng_at(sgbl_key_named(chain->options.key, "start"), 0, 0);
    double spread[1 + SGBL_MAX_RANK];
    for (factor_side *side = chain->sides; side < chain->sides + SGBL_SIDES; side++) {
        for (size_t col = 0; col < chain->width; col++) {
            double fixed = factor_fixed_sd(&chain->options, col);
            double first = first_sd(chain, col);
            side->sd[col] = fixed == 0 ? first : fixed;
            side->leverage[col] = col == 0 ? 1 : side->sd[col] * side->sd[col];
            spread[col] = fmin(side->sd[col], first) * (fixed == 0 ? 1 : 0.5);
        }
        for (size_t i = 0; i < side->count * chain->width; i++)
            side->rows[i] = spread[i % chain->width] * sgbl_random_normal(&rng);
        memcpy(side->exposure, side->ratings_of, side->count * sizeof *side->exposure);
    }
    for (size_t user = 0; user < chain->sides[SGBL_USERS].count; user++)
        chain->weights[user] = 1;
    *chain->noise_sd = chain->options.noise_sd > 0 ? chain->options.noise_sd : 1;
}

/* A column's mean is N(0, its variance). */
static void draw_priors(const sgbl_factorizer *chain, factor_side *side, sgbl_rng *rng) {
    double sums[1 + SGBL_MAX_RANK] = {0}, squares[1 + SGBL_MAX_RANK] = {0};
    size_t width = chain->width;
    for (const double *row = side->rows; row < side->rows + side->count * width; row += width)
        for (size_t col = 0; col < width; col++) {
            sums[col] += row[col];
            squares[col] += row[col] * row[col];
        }
    double count = (double)side->count;
    for (size_t col = 0; col < width; col++) {
        if (factor_fixed_sd(&chain->options, col) > 0)
            continue;
        double center = sums[col] / (count + 1);
        side->sd[col] = sgbl_factor_draw_sd(FACTOR_VARIANCE_SCALE, count,
                                            squares[col] - center * sums[col], rng);
        side->mean[col] = center + side->sd[col] / sqrt(count + 1) * sgbl_random_normal(rng);
    }
}

static void sum_squared_errors(sgbl_factorizer *chain) {
    memset(chain->squares, 0, chain->sides[SGBL_USERS].count * sizeof *chain->squares);
    for (size_t i = 0; i < chain->batches.rows; i++) {
        const sgbl_rating *rating = &chain->ratings[i];
        const double *user = factor_row(chain, SGBL_USERS, rating->index[SGBL_USERS]);
        const double *item = factor_row(chain, SGBL_ITEMS, rating->index[SGBL_ITEMS]);
        double error = rating->value - factor_rating(user, item, chain->width);
        chain->squares[rating->index[SGBL_USERS]] += error * error;
    }
}

static void update_exposures(sgbl_factorizer *chain) {
    factor_side *users = &chain->sides[SGBL_USERS], *items = &chain->sides[SGBL_ITEMS];
    for (size_t user = 0; user < users->count; user++)
        users->exposure[user] = chain->weights[user] * users->ratings_of[user];
    memset(items->exposure, 0, items->count * sizeof *items->exposure);
    for (size_t i = 0; i < chain->batches.rows; i++) {
        const uint32_t *index = chain->ratings[i].index;
        items->exposure[index[SGBL_ITEMS]] += chain->weights[index[SGBL_USERS]];
    }
}

static void draw_noise(sgbl_factorizer *chain, sgbl_rng *rng) {
    sum_squared_errors(chain);
    const factor_side *users = &chain->sides[SGBL_USERS];
    factor_noise noise = {users->count, users->ratings_of, chain->squares, chain->weights};
    bool is_by_user = chain->options.has_noise_by_user;
    *chain->noise_sd = sgbl_factor_draw_noise(&noise, is_by_user, *chain->noise_sd, rng);
    if (is_by_user)
        update_exposures(chain);
}

static void measure_leverage(const sgbl_factorizer *chain, factor_side *side,
                             const factor_side *other) {
    size_t width = chain->width;
    memset(side->leverage + 1, 0, (width - 1) * sizeof *side->leverage);
    for (size_t row = 0; row < other->count; row++) {
        double share = other->ratings_of[row] / (double)chain->batches.rows;
        const double *values = other->rows + row * width;
        for (size_t col = 1; col < width; col++)
            side->leverage[col] += share * values[col] * values[col];
    }
}

/* A mass that follows the position biases a sampler, so it does that only in warm-up. One that
 * follows a learned prior does not, since the prior is held while the position moves. */
static void update_leverage(const sgbl_factorizer *chain, factor_side *side,
                            const factor_side *other) {
    const sgbl_factorizer_options *options = &chain->options;
    if (options->factor_sd == 0) {
        for (size_t col = 1; col < chain->width; col++)
            side->leverage[col] = pow(other->mean[col], 2) + pow(other->sd[col], 2);
    } else if (!options->is_sampling || chain->steps < options->warmup) {
        measure_leverage(chain, side, other);
    }
}

void sgbl_factor_update_priors(sgbl_factorizer *chain, sgbl_rng *rng) {
    factor_side *users = &chain->sides[SGBL_USERS], *items = &chain->sides[SGBL_ITEMS];
    draw_priors(chain, users, rng);
    draw_priors(chain, items, rng);
    if (chain->options.noise_sd == 0)
        draw_noise(chain, rng);
    update_leverage(chain, users, items);
    update_leverage(chain, items, users);
}

/* The mass is a column's expected curvature. One rating pushes all of a row's factors the same way,
 * which would overshoot in a row with few ratings, so factors count `rank` ratings more. */
void sgbl_factor_set_masses(sgbl_factorizer *chain) {
    double noise_variance = *chain->noise_sd * *chain->noise_sd;
    for (factor_side *side = chain->sides; side < chain->sides + SGBL_SIDES; side++)
        for (size_t col = 0; col < chain->width; col++) {
            double extra_ratings = col == 0 ? 0 : (double)chain->options.rank;
            side->precision[col] = 1 / (side->sd[col] * side->sd[col]);
            side->information[col] = side->leverage[col] / noise_variance;
            side->base_mass[col] = side->precision[col] + extra_ratings * side->information[col];
        }
}
