/* Learns the Dirichlet priors from a chain's counts, by Minka's fixed point:
 *
 *     prior *= sum over counts of rise(prior, count) / sum over totals of rise(priors' sum, total)
 *
 * where rise(a, n) = digamma(a + n) - digamma(a). One step for each state makes a stochastic EM. */
#include <math.h>
#include <string.h>

#include "core/memory.h"
#include "models/lda/batch.h"
#include "models/lda/tiles.h"
#include "sgbl/special.h"
#include "sgbl/threads.h"

/* Most counts are small, and are tallied so that each rise is worked out once. */
enum { TALLIED = 16 };

typedef struct {
    const sgbl_lda_chain *chain;
    const lda_side *side;
    const double *priors; /* of each topic */
    double *rises;        /* blocks x width: the sums over the counts */
} summing;

static double rise(double prior, double count) {
    return sgbl_digamma(prior + count) - sgbl_digamma(prior);
}

static double rise_of_tallies(double prior, const uint32_t *tallies) {
    double sum = 0, at_least = 0;
    for (size_t count = TALLIED - 1; count > 0; count--) {
        at_least += tallies[count];
        sum += at_least / (prior + (double)(count - 1));
    }
    return sum;
}

/* It takes a cache line of topics at a time, so that the tallies fit the stack. */
static sgbl_status sum_block(void *context, size_t block, size_t slot) {
    (void)slot;
    const summing *job = context;
    size_t width = job->chain->width, topics = job->chain->topics;
    const size_t *start = job->side->block_start + block;
    double *rises = memset(job->rises + block * width, 0, width * sizeof *rises);
    for (size_t first = 0; first < width; first += LDA_CHAIN_LANES) {
        uint32_t tallies[LDA_CHAIN_LANES][TALLIED] = {{0}};
        for (size_t row = start[0]; row < start[1]; row++) {
            const float *counts = job->side->counts + row * width + first;
            for (size_t lane = 0; lane < LDA_CHAIN_LANES; lane++) {
                uint32_t count = (uint32_t)counts[lane];
                if (count < TALLIED)
                    tallies[lane][count]++;
                else
                    rises[first + lane] += rise(job->priors[first + lane], count);
            }
        }
        for (size_t k = first; k < sgbl_smaller(first + LDA_CHAIN_LANES, topics); k++)
            rises[k] += rise_of_tallies(job->priors[k], tallies[k - first]);
    }
    return SGBL_OK;
}

static double sum_over_blocks(const sgbl_lda_chain *chain, const double *values, size_t topic) {
    double sum = 0;
    for (size_t block = 0; block < chain->blocks; block++)
        sum += values[block * chain->width + topic];
    return sum;
}

/* The usual value counts about as much as one document or topic does. It keeps the prior of an
 * empty topic above 0, from which the topic would never come back. */
static double next_prior(double prior, double of_counts, double of_totals, double usual) {
    double next = (prior * of_counts + usual) / (of_totals + 1);
    return fmin(fmax(next, SGBL_LDA_LEAST_PRIOR), SGBL_LDA_LARGEST_PRIOR);
}

/* Writes each topic's sum of the rises of a side's counts. */
static sgbl_status sum_rises(const sgbl_lda_chain *chain, const lda_side *side,
                             const double *priors, double *sums) {
    summing job = {chain, side, priors, NULL};
    job.rises = sgbl_allocate_aligned(chain->blocks, chain->width * sizeof(double));
    if (!job.rises)
        return SGBL_ENOMEM;
    sgbl_status status = sgbl_parallel_for(chain->blocks, sum_block, &job);
    for (size_t k = 0; k < chain->topics; k++)
        sums[k] = sum_over_blocks(chain, job.rises, k);
    sgbl_free_aligned(job.rises);
    return status;
}

sgbl_status sgbl_lda_chain_next_alpha(const sgbl_lda_chain *chain, const sgbl_lda *lda,
                                      double usual, double *alpha) {
    sgbl_status status = sgbl_lda_check_model(lda);
    if (status == SGBL_OK)
        status = sum_rises(chain, &chain->documents, lda->alpha, alpha);
    if (status != SGBL_OK)
        return status;
    double prior_total = sgbl_lda_alpha_total(lda), of_totals = 0;
    for (size_t row = 0; row < chain->documents.rows; row++)
        of_totals += rise(prior_total, chain->lengths[row]);
    for (size_t k = 0; k < lda->topics; k++)
        alpha[k] = next_prior(lda->alpha[k], alpha[k], of_totals, usual);
    return SGBL_OK;
}

sgbl_status sgbl_lda_chain_next_eta(const sgbl_lda_chain *chain, const sgbl_lda *lda, double usual,
                                    double *eta) {
    sgbl_status status = sgbl_lda_check_model(lda);
    if (status != SGBL_OK)
        return status;
    double *priors = sgbl_allocate_aligned(2 * lda->topics, sizeof *priors);
    if (!priors)
        return SGBL_ENOMEM;
    double *sums = priors + lda->topics, words = (double)lda->words, of_counts = 0, of_totals = 0;
    for (size_t k = 0; k < lda->topics; k++)
        priors[k] = lda->eta;
    status = sum_rises(chain, &chain->words, priors, sums);
    for (size_t k = 0; k < lda->topics && status == SGBL_OK; k++) {
        of_counts += sums[k];
        of_totals += words * rise(words * lda->eta, sum_over_blocks(chain, chain->totals, k));
    }
    *eta = next_prior(lda->eta, of_counts, of_totals, usual);
    sgbl_free_aligned(priors);
    return status;
}
