#include "models/lda/local.h"

#include <math.h>
#include <string.h>

#include "core/memory.h"
#include "core/sizes.h"
#include "sgbl/special.h"
#include "sgbl/threads.h"

/* A topic with fewer expected tokens than this leaves the document. Under a small alpha most do
 * within a few iterations, and none would find its way back. */
static const double NEGLIGIBLE_COUNT = 1e-7;

/* A document with fewer tokens is empty, as far as floats can tell. */
static const double LEAST_TOKENS = 1e-20;

typedef struct {
    const lda_batch *batch;
    sgbl_lda_local local;
    lda_solutions out;
    char *scratch;
    size_t slot_bytes;
} solving;

/* One document in one thread's scratch. The last four arrays list only the active topics. */
typedef struct {
    lda_document document;
    double tokens;
    lda_words words;
    size_t active;
    uint32_t *topics;
    float *counts, *factors, *totals;
} solver;

static size_t scratch_floats(const lda_batch *batch) {
    return sgbl_round_up(batch->longest, LDA_GROUP) * (batch->width + 2) +
           batch->width * (LDA_LANES + 4);
}

static solver load_document(const solving *job, size_t row, size_t slot) {
    const lda_batch *batch = job->batch;
    solver self = {.document = lda_document_at(batch->documents, row)};
    size_t length = self.document.length, width = batch->width;
    size_t padded = sgbl_round_up(length, LDA_GROUP);
    float *block = (float *)(job->scratch + slot * job->slot_bytes);
    float *counts = block + padded * width, *norms = counts + padded, *sums = norms + padded;
    self.words = (lda_words){block, counts, padded / LDA_GROUP, width, norms, sums};
    self.counts = sums + width * LDA_LANES;
    self.factors = self.counts + width;
    self.totals = self.factors + width;
    self.topics = (uint32_t *)(self.totals + width);

    for (size_t i = 0; i < length; i++) {
        counts[i] = (float)self.document.counts[i];
        self.tokens += self.document.counts[i];
    }
    memset(counts + length, 0, (padded - length) * sizeof *counts);
    sgbl_lda_gather(batch->table, width, batch->row_of_entry + self.document.first, length, block);
    return self;
}

/* Starts from the counts in `memory`, or from equal ones. Returns whether any topic is active. */
static bool start(solver *self, size_t topics, const float *memory) {
    self->active = 0;
    for (size_t k = 0; k < topics && self->tokens >= LEAST_TOKENS; k++) {
        float count = memory ? memory[k] : (float)(self->tokens / (double)topics);
        if (count > 0) {
            self->topics[self->active] = (uint32_t)k;
            self->counts[self->active++] = count;
        }
    }
    return self->active > 0;
}

/* Takes over the totals as counts, drops negligible topics, and returns the sum of the changes. */
static float accept_totals(solver *self) {
    float least = (float)(NEGLIGIBLE_COUNT * fmin(self->tokens, 1)), change = 0;
    size_t kept = 0;
    for (size_t k = 0; k < self->active; k++) {
        float total = self->totals[k];
        change += fabsf(total - self->counts[k]);
        self->counts[kept] = total;
        self->topics[kept] = self->topics[k];
        kept += total >= least;
    }
    self->active = kept;
    return change;
}

/* Ends with the factors and norms that belong to the counts. */
static sgbl_status ascend(solver *self, const solving *job) {
    const sgbl_lda *lda = job->batch->lda;
    double enough = job->local.tolerance * (double)lda->topics;
    bool has_settled = false;
    for (size_t iteration = 0; self->active > 0; iteration++) {
        size_t padded = sgbl_round_up(self->active, LDA_LANES);
        for (size_t k = 0; k < self->active; k++)
            self->factors[k] = (float)lda->alpha[self->topics[k]] + self->counts[k];
        for (size_t k = self->active; k < padded; k++)
            self->factors[k] = self->factors[0];
        sgbl_lda_topic_factors(self->factors, padded);
        sgbl_lda_assign(&self->words, self->topics, self->factors, self->active, self->totals);
        sgbl_status status = sgbl_poll(job->batch->stop);
        if (status != SGBL_OK || has_settled || iteration == job->local.iterations)
            return status;
        has_settled = accept_totals(self) < enough;
    }
    return SGBL_OK;
}

static double sum_of_counts(const solver *self) {
    double sum = 0;
    for (size_t k = 0; k < self->active; k++)
        sum += self->counts[k];
    return sum;
}

/* The expected log probability of the words, less the divergence of the proportions from their
 * prior. Topics that are not active equal the prior and add nothing. */
static double bound_of(const solver *self, const lda_batch *batch) {
    if (self->active == 0)
        return 0;
    double prior_total = batch->alpha_total;
    double sum = sum_of_counts(self), digamma_total = sgbl_digamma(prior_total + sum);
    double bound = -sgbl_log_rising(prior_total, sum), shift = -INFINITY;
    for (size_t k = 0; k < self->active; k++) {
        double alpha = batch->lda->alpha[self->topics[k]];
        double count = self->counts[k], expected_log = sgbl_digamma(alpha + count) - digamma_total;
        bound += sgbl_log_rising(alpha, count) - count * expected_log;
        shift = fmax(shift, expected_log);
    }
    const uint32_t *rows = batch->row_of_entry + self->document.first;
    for (size_t i = 0; i < self->document.length; i++)
        bound += self->document.counts[i] *
                 (log((double)self->words.norms[i]) + batch->shifts[rows[i]] + shift);
    return bound;
}

static void scatter(const solver *self, const float *values, size_t count, float *out) {
    memset(out, 0, count * sizeof *out);
    for (size_t k = 0; k < self->active; k++)
        out[self->topics[k]] = values[k];
}

static void write_solution(const solver *self, const solving *job, size_t row) {
    const lda_batch *batch = job->batch;
    size_t topics = batch->lda->topics;
    if (job->out.factors) {
        scatter(self, self->factors, batch->width, job->out.factors + row * batch->width);
        const uint32_t *places = batch->place_of_entry + self->document.first;
        for (size_t i = 0; i < self->document.length; i++)
            job->out.ratios[places[i]] =
                self->active > 0 ? self->words.counts[i] / self->words.norms[i] : 0;
    }
    if (job->out.memory)
        scatter(self, self->counts, topics, job->out.memory + row * topics);
    if (job->out.proportions) {
        double *out = job->out.proportions + row * topics;
        const double *alpha = batch->lda->alpha;
        double total = batch->alpha_total + sum_of_counts(self);
        for (size_t k = 0; k < topics; k++)
            out[k] = alpha[k] / total;
        for (size_t k = 0; k < self->active; k++)
            out[self->topics[k]] = (alpha[self->topics[k]] + self->counts[k]) / total;
    }
}

/* Going on from the last solution cannot lower the bound, but keeps a document in the topics that
 * it chose when they were poor. A fresh start usually does better, so the better one is kept. */
static sgbl_status solve_document(void *context, size_t row, size_t slot) {
    const solving *job = context;
    size_t topics = job->batch->lda->topics;
    solver self = load_document(job, row, slot);
    double earlier = -INFINITY;
    sgbl_status status = SGBL_OK;
    bool remembers = job->out.memory && start(&self, topics, job->out.memory + row * topics);
    if (remembers) {
        status = ascend(&self, job);
        earlier = job->out.bounds[row] = bound_of(&self, job->batch);
        write_solution(&self, job, row);
    }
    if (start(&self, topics, NULL) && status == SGBL_OK)
        status = ascend(&self, job);
    if (status != SGBL_OK)
        return status;
    if (job->out.bounds) {
        double bound = bound_of(&self, job->batch);
        if (earlier >= bound)
            return SGBL_OK;
        job->out.bounds[row] = bound;
    }
    write_solution(&self, job, row);
    return SGBL_OK;
}

sgbl_status sgbl_lda_solve(const lda_batch *batch, sgbl_lda_local local, lda_solutions out) {
    solving job = {batch, local, out, NULL, lda_slot_bytes(scratch_floats(batch), sizeof(float))};
    job.scratch = sgbl_allocate_aligned(sgbl_threads(), job.slot_bytes);
    if (!job.scratch)
        return SGBL_ENOMEM;
    sgbl_status status = sgbl_parallel_for(batch->documents->rows, solve_document, &job);
    sgbl_free_aligned(job.scratch);
    return status;
}
