/* What SGLD and Gibbs share: the checks of a problem, and the laws of the priors and the noise. */
#pragma once
#include "models/factorization/factorization.h"

/* The weights of users have a gamma prior with this shape and rate. */
#define FACTOR_WEIGHT_SHAPE 4.0

static inline bool factor_is_scale(double value, bool may_be_zero) {
    return (value >= 1e-10 && value <= 1e10) || (may_be_zero && value == 0);
}

/* Checks all but the options of steps. */
sgbl_status sgbl_factor_check(const sgbl_rating *ratings, size_t count,
                              const sgbl_factorizer_options *options);

/* 0 if it is learned. */
static inline double factor_fixed_sd(const sgbl_factorizer_options *options, size_t col) {
    return col == 0 ? options->bias_sd : options->factor_sd;
}

/* A learned variance is inverse gamma, of shape 1. This is its usual scale. */
#define FACTOR_VARIANCE_SCALE 0.05

/* Draws the root of such a variance, given `count` values with this sum of squares. */
double sgbl_factor_draw_sd(double scale, double count, double squares, sgbl_rng *rng);

/* A user's noise is the common sd over the root of their weight. */
typedef struct {
    size_t users;
    double *ratings_of, *squares, *weights; /* of each user; the squares are of the errors */
} factor_noise;

/* Draws the weights, unless the noise is shared, and returns the next common sd. */
double sgbl_factor_draw_noise(const factor_noise *noise, bool is_by_user, double sd, sgbl_rng *rng);

/* The noise of a user who was not seen. */
double sgbl_factor_unseen_noise(const sgbl_factorizer_options *options, double sd);
