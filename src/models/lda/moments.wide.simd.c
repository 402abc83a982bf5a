/* Averages a chain's states. Given the counts, topics and proportions are Dirichlet, so a variance
 * is the mean of that law's variance plus the variance of its mean. */
#include "core/memory.h"
#include "models/lda/batch.h"
#include "models/lda/tiles.h"
#include "sgbl/threads.h"
#include "simd/kernel.h"

typedef struct {
    const sgbl_lda_chain *chain;
    const sgbl_lda *lda;
    sgbl_lda_moments moments; /* with the new totals */
    /* For each topic, 1 over: its earlier mean total; its total in this state; 1 more than that. */
    double *unscale, *inverse, *spread;
    double alpha_total;
} averaging;

SIMD_KERNEL(sgbl_status, lda_average_block, (void *context, size_t block, size_t slot),
            (context, block, slot)) {
    (void)slot;
    const averaging job = *(const averaging *)context;
    const lda_side *words = &job.chain->words, *documents = &job.chain->documents;
    const double *alpha = job.lda->alpha;
    size_t topics = job.chain->topics, width = job.chain->width;
    double share = job.moments.share, kept = 1 - share, eta = job.lda->eta;
    for (size_t row = words->block_start[block]; row < words->block_start[block + 1]; row++) {
        const float *counts = words->counts + row * width;
        double *weights = job.lda->weights + words->item_of_row[row] * topics;
        double *variance = job.moments.variance + words->item_of_row[row] * topics;
        SIMD_FOR(k, topics) {
            double now = (counts[k] + eta) * job.inverse[k], mean = weights[k] * job.unscale[k];
            double within = now * (1 - now) * job.spread[k], gap = now - mean;
            weights[k] = (kept * mean + share * now) * job.moments.totals[k];
            variance[k] = kept * (variance[k] + share * gap * gap) + share * fabs(within);
        }
    }
    for (size_t row = documents->block_start[block]; row < documents->block_start[block + 1];
         row++) {
        const float *counts = documents->counts + row * width;
        double *means = job.moments.proportions + documents->item_of_row[row] * topics;
        double scale = share / (job.chain->lengths[row] + job.alpha_total);
        SIMD_FOR(k, topics)
            means[k] = kept * means[k] + scale * (counts[k] + alpha[k]);
    }
    return SGBL_OK;
}

#if SIMD_ONCE

sgbl_status sgbl_lda_chain_average(const sgbl_lda_chain *chain, const sgbl_lda *lda,
                                   sgbl_lda_moments moments) {
    if (!(moments.share > 0 && moments.share <= 1))
        return sgbl_fail(SGBL_EINVAL, "expected a share above 0 and up to 1, got %g",
                         moments.share);
    double *memory = sgbl_allocate_aligned(3, chain->width * sizeof *memory);
    if (!memory)
        return SGBL_ENOMEM;
    averaging job = {.chain = chain,
                     .lda = lda,
                     .moments = moments,
                     .unscale = memory,
                     .inverse = memory + chain->width,
                     .spread = memory + 2 * chain->width,
                     .alpha_total = sgbl_lda_alpha_total(lda)};
    for (size_t k = 0; k < lda->topics; k++) {
        double total = lda->eta * (double)lda->words;
        for (size_t block = 0; block < chain->blocks; block++)
            total += chain->totals[block * chain->width + k];
        job.unscale[k] = moments.totals[k] > 0 ? 1 / moments.totals[k] : 0;
        job.inverse[k] = 1 / total;
        job.spread[k] = 1 / (total + 1);
        moments.totals[k] = (1 - moments.share) * moments.totals[k] + moments.share * total;
    }
    sgbl_status status = sgbl_parallel_for(chain->blocks, lda_average_block, &job);
    sgbl_free_aligned(memory);
    return status;
}

#endif
