#pragma once
#include "models/factorization/priors.h"
#include "sgbl/batches.h"
#include "simd/sums.h"

/* The users, or the items. Arrays without a shape have one value a column. */
typedef struct {
    size_t count;
    double *ratings_of; /* count */
    size_t *slot_of;    /* count: the row's place in the batch's gradient, from 1, or 0 */

    /* These lie in the chain's state. */
    double *rows;     /* count x width */
    double *moved_to; /* count: the time in this epoch up to which the prior has moved the row */
    double *exposure; /* count: the sum of the weights of the row's ratings */
    double *mean, *sd;
    double *leverage; /* the mean square of what multiplies this column in a rating */

    /* A row has the mass base_mass + exposure x information. */
    double *precision, *information, *base_mass;
} factor_side;

typedef struct {
    factor_side *side;
    size_t row;
} touched_row;

struct sgbl_factorizer {
    sgbl_factorizer_options options;
    size_t width; /* 1 + rank */
    sgbl_rating *ratings;
    sgbl_batches batches;
    factor_side sides[SGBL_SIDES];
    uint64_t steps;
    double *noise_sd; /* of a rating of weight 1 */
    double *weights;  /* of each user's ratings */
    double *squares;  /* of each user's errors */

    double *memory; /* the state, then what follows from the ratings and the state */
    size_t state_size;
    size_t *indices;      /* of a batch */
    touched_row *touched; /* by a batch */
    double *gradients;    /* one row for each of those */
};

SGBL_INLINED double factor_rating(const double *user, const double *item, size_t width) {
    return user[0] + item[0] + simd_dot(user + 1, item + 1, width - 1);
}

static inline double *factor_row(const sgbl_factorizer *chain, int side, size_t row) {
    return chain->sides[side].rows + row * chain->width;
}

/* epochs.c */
void sgbl_factor_start(sgbl_factorizer *chain);
void sgbl_factor_update_priors(sgbl_factorizer *chain, sgbl_rng *rng);
void sgbl_factor_set_masses(sgbl_factorizer *chain);
