#include "models/factorization/priors.h"

#include <math.h>

#include "sgbl/array.h"
#include "sgbl/random.h"

sgbl_status sgbl_factor_check(const sgbl_rating *ratings, size_t count,
                              const sgbl_factorizer_options *options) {
    if (count == 0)
        return sgbl_fail(SGBL_EINVAL, "there are no ratings");
    if (count > SGBL_MAX_DIMENSION || options->counts[SGBL_USERS] > SGBL_MAX_DIMENSION ||
        options->counts[SGBL_ITEMS] > SGBL_MAX_DIMENSION || options->rank > SGBL_MAX_RANK)
        return sgbl_fail(SGBL_ETOOBIG, "the limits are 2^31 - 1 ratings and a rank of %d",
                         SGBL_MAX_RANK);
    bool learns = options->is_sampling;
    if (!factor_is_scale(options->noise_sd, learns) || !factor_is_scale(options->bias_sd, learns) ||
        !factor_is_scale(options->factor_sd, learns))
        return sgbl_fail(SGBL_EINVAL, "noise_sd, bias_sd and factor_sd must be from 1e-10 to 1e10 "
                                      "on the scale of the ratings");
    for (size_t i = 0; i < count; i++) {
        if (!isfinite(ratings[i].value))
            return sgbl_fail(SGBL_EINVAL, "rating %zu is not finite", i + 1);
        for (int side = 0; side < SGBL_SIDES; side++)
            if (ratings[i].index[side] >= options->counts[side])
                return sgbl_fail(SGBL_EINVAL, "rating %zu has an unknown user or item", i + 1);
    }
    return SGBL_OK;
}

double sgbl_factor_draw_sd(double scale, double count, double squares, sgbl_rng *rng) {
    return sqrt((scale + squares / 2) / sgbl_random_gamma(rng, 1 + count / 2));
}

static double draw_shared_noise(const factor_noise *noise, sgbl_rng *rng) {
    double count = 0, squares = 0;
    for (size_t user = 0; user < noise->users; user++) {
        count += noise->ratings_of[user];
        squares += noise->squares[user];
    }
    return sgbl_factor_draw_sd(FACTOR_VARIANCE_SCALE, count, squares, rng);
}

/* The users' precisions are drawn, then their common scale given them alone. Given the weights
 * instead, the ratings would pin that scale down, and it would hardly move. */
static double draw_user_noises(const factor_noise *noise, double sd, sgbl_rng *rng) {
    double variance = sd * sd, total = 0;
    double *precisions = noise->weights;
    for (size_t user = 0; user < noise->users; user++) {
        precisions[user] =
            sgbl_random_gamma(rng, FACTOR_WEIGHT_SHAPE + noise->ratings_of[user] / 2) /
            (FACTOR_WEIGHT_SHAPE * variance + noise->squares[user] / 2);
        total += precisions[user];
    }
    /* This variance has an exponential prior of mean 1. */
    variance = sgbl_random_gamma(rng, 1 + FACTOR_WEIGHT_SHAPE * (double)noise->users) /
               (1 + FACTOR_WEIGHT_SHAPE * total);
    for (size_t user = 0; user < noise->users; user++)
        noise->weights[user] = precisions[user] * variance;
    return sqrt(variance);
}

double sgbl_factor_draw_noise(const factor_noise *noise, bool is_by_user, double sd,
                              sgbl_rng *rng) {
    return is_by_user ? draw_user_noises(noise, sd, rng) : draw_shared_noise(noise, rng);
}

double sgbl_factor_unseen_noise(const sgbl_factorizer_options *options, double sd) {
    bool varies = options->has_noise_by_user && options->noise_sd == 0;
    double mean_inverse_weight = varies ? FACTOR_WEIGHT_SHAPE / (FACTOR_WEIGHT_SHAPE - 1) : 1;
    return sd * sqrt(mean_inverse_weight);
}
