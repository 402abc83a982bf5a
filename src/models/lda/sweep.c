/* A sweep of the collapsed chain: as many rounds as there are blocks, each over independent tiles.
 */
#include <math.h>
#include <string.h>

#include "core/memory.h"
#include "models/lda/batch.h"
#include "models/lda/tiles.h"
#include "sgbl/random.h"
#include "sgbl/threads.h"

/* With these, a topic's chance is a normal float under any priors and counts. */
static const double SHARE_SCALE = 0x1p40, LEAST_SHARE = 1e-18;

/* With longer rows, the words of all the walks would push each other out of the cache. */
enum { WIDEST_SHORT_ROW = 48 };

typedef struct {
    sgbl_lda_chain *chain;
    const sgbl_stop *stop;
    lda_walk_rules rules;
    double priors[SGBL_LDA_MAX_BLOCKS]; /* of each block's totals */
    sgbl_key key;
    size_t round, walks; /* in a task; the result is the same for any number */
    float *memory;       /* alpha, then the scratch of each block */
} sweeping;

static sgbl_status walk_tiles(void *context, size_t task, size_t slot) {
    (void)slot;
    const sweeping *job = context;
    const sgbl_lda_chain *chain = job->chain;
    size_t first = task * job->walks, count = sgbl_smaller(job->walks, chain->blocks - first);
    lda_walk walks[LDA_MOST_WALKS];
    for (size_t i = 0; i < count; i++) {
        size_t block = first + i, offset = block * chain->width;
        size_t tile = block * chain->blocks + (block + job->round) % chain->blocks;
        walks[i] = (lda_walk){.tokens = chain->tokens + chain->tile_start[tile],
                              .length = chain->tile_start[tile + 1] - chain->tile_start[tile],
                              .rng = sgbl_rng_at(job->key, tile, 0),
                              .prior = job->priors[block],
                              .totals = chain->totals + offset,
                              .shares = chain->shares + offset,
                              .factors = chain->factors + offset,
                              .sums = job->memory + chain->width + offset};
    }
    sgbl_lda_walk(&job->rules, walks, count);
    return sgbl_poll(job->stop);
}

static sgbl_status walk_all(sweeping *job, sgbl_key key) {
    sgbl_lda_chain *chain = job->chain;
    for (size_t block = 0; block < chain->blocks; block++) {
        for (size_t k = 0; k < chain->width; k++) {
            size_t place = block * chain->width + k;
            double total = chain->totals[place] + job->priors[block];
            chain->factors[place] = k < chain->topics ? (float)(chain->shares[place] / total) : 0;
        }
    }
    job->key = key;
    sgbl_status status = SGBL_OK;
    for (job->round = 0; job->round < chain->blocks && status == SGBL_OK; job->round++)
        status = sgbl_parallel_for(sgbl_divide_up(chain->blocks, job->walks), walk_tiles, job);
    return status;
}

/* Free the job's memory even after a failure. */
static sgbl_status prepare(sweeping *job, sgbl_lda_chain *chain, const sgbl_lda *lda,
                           const sgbl_stop *stop) {
    *job = (sweeping){.chain = chain, .stop = stop};
    sgbl_status status = sgbl_lda_check_model(lda);
    if (status != SGBL_OK)
        return status;
    job->memory = sgbl_allocate_aligned(1 + chain->blocks, chain->width * sizeof(float));
    if (!job->memory)
        return SGBL_ENOMEM;
    for (size_t k = 0; k < chain->width; k++)
        job->memory[k] = k < chain->topics ? (float)lda->alpha[k] : 0;
    size_t most_walks = chain->width <= WIDEST_SHORT_ROW ? LDA_MOST_WALKS : LDA_MOST_WALKS / 2;
    job->walks = sgbl_smaller(sgbl_divide_up(chain->blocks, sgbl_threads()), most_walks);
    job->rules = (lda_walk_rules){.width = chain->width,
                                  .document_counts = chain->documents.counts,
                                  .word_counts = chain->words.counts,
                                  .alpha = job->memory};
    return SGBL_OK;
}

static void draw_shares(const sweeping *job, sgbl_key key) {
    sgbl_lda_chain *chain = job->chain;
    sgbl_rng rng = sgbl_rng_at(key, 0, 0);
    for (size_t k = 0; k < chain->topics; k++) {
        double weights[SGBL_LDA_MAX_BLOCKS], shares[SGBL_LDA_MAX_BLOCKS];
        for (size_t block = 0; block < chain->blocks; block++)
            weights[block] = chain->totals[block * chain->width + k] + job->priors[block];
        sgbl_random_dirichlet(&rng, weights, chain->blocks, shares);
        for (size_t block = 0; block < chain->blocks; block++)
            chain->shares[block * chain->width + k] =
                SHARE_SCALE * fmax(shares[block], LEAST_SHARE);
    }
}

sgbl_status sgbl_lda_chain_sweep(sgbl_lda_chain *chain, const sgbl_lda *lda, sgbl_key key,
                                 const sgbl_stop *stop) {
    sweeping job;
    sgbl_status status = prepare(&job, chain, lda, stop);
    if (status == SGBL_OK) {
        const size_t *start = chain->words.block_start;
        for (size_t block = 0; block < chain->blocks; block++)
            job.priors[block] = lda->eta * (double)(start[block + 1] - start[block]);
        job.rules.eta = (float)lda->eta;
        job.rules.document_step = job.rules.word_step = 1;
        draw_shares(&job, sgbl_key_named(key, "shares"));
        status = walk_all(&job, sgbl_key_named(key, "tokens"));
    }
    sgbl_free_aligned(job.memory);
    return status;
}

/* Puts the topics' probabilities in the place of the words' counts, and makes all factors equal. */
static sgbl_status fix_topics(sweeping *job, const sgbl_lda *lda) {
    sgbl_lda_chain *chain = job->chain;
    double *totals = sgbl_allocate_aligned(lda->topics, sizeof *totals);
    sgbl_status status = totals ? sgbl_lda_totals(lda, totals) : SGBL_ENOMEM;
    for (size_t row = 0; row < lda->words && status == SGBL_OK; row++) {
        const double *weights = lda->weights + chain->words.item_of_row[row] * lda->topics;
        for (size_t k = 0; k < lda->topics; k++)
            chain->words.counts[row * chain->width + k] = (float)(weights[k] / totals[k]);
    }
    sgbl_free_aligned(totals);
    job->rules.eta = LDA_FLOOR;
    for (size_t block = 0; block < chain->blocks; block++)
        job->priors[block] = 1;
    for (size_t place = 0; place < chain->blocks * chain->width; place++) {
        chain->totals[place] = 0;
        chain->shares[place] = SHARE_SCALE;
    }
    return status;
}

/* Each token first gets a topic by its word alone. Adding them one by one, each given those before,
 * would let the first few words choose the topics of all. */
static sgbl_status draw_under_fixed_topics(sweeping *job, size_t sweeps, sgbl_key key) {
    sgbl_lda_chain *chain = job->chain;
    memset(chain->documents.counts, 0, chain->documents.rows * chain->width * sizeof(float));
    sgbl_status status = walk_all(job, sgbl_key_child(key, 0));
    sgbl_lda_count_documents(chain);
    job->rules.document_step = 1;
    for (size_t sweep = 1; sweep <= sweeps && status == SGBL_OK; sweep++)
        status = walk_all(job, sgbl_key_child(key, sweep));
    return status;
}

sgbl_status sgbl_lda_chain_start(sgbl_lda_chain *chain, const sgbl_lda *lda, size_t sweeps,
                                 sgbl_key key, const sgbl_stop *stop) {
    sweeping job;
    sgbl_status status = prepare(&job, chain, lda, stop);
    if (status == SGBL_OK)
        status = fix_topics(&job, lda);
    if (status == SGBL_OK)
        status = draw_under_fixed_topics(&job, sweeps, key);
    sgbl_lda_count_words(chain);
    sgbl_free_aligned(job.memory);
    return status;
}
