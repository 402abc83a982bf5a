/* Matrix factorization of ratings. Each user and each item has a row of 1 + rank values, its bias
 * and then its factors, and
 *
 *     rating ~ N(user[0] + item[0] + user[1..] . item[1..], the user's noise^2).
 *
 * Each column of each side has a normal prior. Ratings should have mean 0 and sd 1, which the
 * priors of learned sds assume. Users and items count from 0. */
#pragma once
#include <stdbool.h>

#include "sgbl/rng.h"
#include "sgbl/status.h"
#include "sgbl/stop.h"

enum { SGBL_USERS, SGBL_ITEMS, SGBL_SIDES };
enum { SGBL_MAX_RANK = 1000 };

/* Stands for a user or an item that training did not see. */
#define SGBL_UNSEEN UINT32_MAX

typedef struct {
    uint32_t index[SGBL_SIDES];
    double value;
} sgbl_rating;

typedef struct {
    sgbl_key key;
    size_t counts[SGBL_SIDES];
    size_t rank;
    size_t batch_size;
    /* Without noise the steps are SGD toward the mode. */
    bool is_sampling;
    /* The time that an epoch lasts. In a time of 2, a parameter goes about 1 - 1/e of the way to
     * its best value. Epoch e, from 0, has rate (1 + e / decay_offset)^-decay. */
    double rate, decay, decay_offset;
    /* A sampler learns each that is 0, by a Gibbs step before every epoch. */
    double noise_sd, bias_sd, factor_sd;
    bool has_noise_by_user; /* if it is learned; else all users share one */
    bool has_feedback;      /* only for gibbs.h */
    /* Steps during which the mass may follow factors whose prior is fixed. */
    uint64_t warmup;
} sgbl_factorizer_options;

/* One chain of SGD or SGLD. A step costs batch_size x rank. Starting an epoch costs about as much
 * as its steps together, whatever the numbers of users and items. */
typedef struct sgbl_factorizer sgbl_factorizer;

/* Copies the ratings. The caller owns *out, which is NULL on failure. */
sgbl_status sgbl_factorizer_new(const sgbl_rating *ratings, size_t count,
                                const sgbl_factorizer_options *options, sgbl_factorizer **out);
void sgbl_factorizer_free(sgbl_factorizer *chain); /* accepts NULL */

/* ENUMERIC if the chain diverges, after which it is of no use. */
sgbl_status sgbl_factorizer_run(sgbl_factorizer *chain, size_t steps, const sgbl_stop *stop);

/* Copying the steps and the values into a chain with the same ratings and options continues the
 * run exactly. Both are the chain's own memory. */
uint64_t *sgbl_factorizer_steps(sgbl_factorizer *chain);
double *sgbl_factorizer_state(sgbl_factorizer *chain, size_t *count);

typedef struct {
    float *rows[SGBL_SIDES];   /* counts[side] x (1 + rank) */
    float *priors[SGBL_SIDES]; /* 2 x (1 + rank): the columns' means, then their sds */
    float *noise_sds;          /* one for a user who was not seen, then one for each user */
} sgbl_factor_draw;

/* Fills `draw` with the current position. The run is not affected. */
void sgbl_factorizer_read(sgbl_factorizer *chain, const sgbl_factor_draw *draw);

/* The expected rating of each pair under one draw. Who is SGBL_UNSEEN is integrated over the prior,
 * which alone makes a variance other than 0. Indices are not checked. */
void sgbl_factor_predict(const sgbl_factor_draw *draw, size_t rank, const sgbl_rating *pairs,
                         size_t count, double *means, double *variances);
