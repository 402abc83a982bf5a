/* Block Gibbs for the model of factorization.h. With implicit feedback, who rated what moves the
 * means of the priors that are learned. In each column, for a user or an item with n ratings,
 *
 *     value ~ N(mean + slope x popularity + share x the sum of its partners' feedback, sd^2),
 *
 * where the popularity is log n, standardized, the share is sqrt(n) / (n + 4), and each partner's
 * feedback is N(0, feedback_sd^2). A row so holds all that a prediction needs, and the feedback is
 * no part of a draw. */
#pragma once
#include "models/factorization/factorization.h"

/* A sweep costs ratings x rank x min(rank, 32), and runs on all threads. */
typedef struct sgbl_factor_gibbs sgbl_factor_gibbs;

/* Copies the ratings, and ignores the options of steps. The caller owns *out, which is NULL on
 * failure. */
sgbl_status sgbl_factor_gibbs_new(const sgbl_rating *ratings, size_t count,
                                  const sgbl_factorizer_options *options, sgbl_factor_gibbs **out);
void sgbl_factor_gibbs_free(sgbl_factor_gibbs *chain); /* accepts NULL */

/* It stops only between sweeps. ENUMERIC if floats overflow, after which the chain is of no use. */
sgbl_status sgbl_factor_gibbs_run(sgbl_factor_gibbs *chain, size_t sweeps, const sgbl_stop *stop);

/* Like those of an sgbl_factorizer. */
uint64_t *sgbl_factor_gibbs_sweeps(sgbl_factor_gibbs *chain);
float *sgbl_factor_gibbs_state(sgbl_factor_gibbs *chain, size_t *count);
void sgbl_factor_gibbs_read(const sgbl_factor_gibbs *chain, const sgbl_factor_draw *draw);
