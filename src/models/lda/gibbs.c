#include "models/lda/gibbs.h"

#include <math.h>
#include <string.h>

#include "core/memory.h"
#include "sgbl/threads.h"

typedef struct {
    const lda_batch *batch;
    size_t sweeps;
    sgbl_key key;
    lda_averages out;
    size_t slot_bytes;
    char *scratch;
} sampling;

/* The topics that hold any of a document's tokens are listed in no order. */
typedef struct {
    sgbl_rng rng;
    size_t topics, active;
    float *alpha;
    uint32_t *listed, *position; /* the list, and each listed topic's place in it */
    float *counts;               /* by topic */
    float *cumulative;
    float *row_sums;    /* of each entry's factors, times alpha */
    uint32_t *assigned; /* each token's topic */
} chain;

static void add_token(chain *self, uint32_t topic) {
    if (self->counts[topic] == 0) {
        self->position[topic] = (uint32_t)self->active;
        self->listed[self->active++] = topic;
    }
    self->counts[topic]++;
}

static void remove_token(chain *self, uint32_t topic) {
    if (--self->counts[topic] > 0)
        return;
    uint32_t last = self->listed[--self->active];
    self->listed[self->position[topic]] = last;
    self->position[last] = self->position[topic];
}

/* A topic's chance is (count + alpha) * factor. The counts' part runs over the listed topics only,
 * and the part of alpha, which needs them all, is seldom drawn. */
static uint32_t draw_topic(chain *self, const float *factors, float row_sum) {
    float sum = 0;
    for (size_t i = 0; i < self->active; i++) {
        sum += self->counts[self->listed[i]] * factors[self->listed[i]];
        self->cumulative[i] = sum;
    }
    float point = (float)sgbl_rng_uniform(&self->rng) * (sum + row_sum);
    if (point < sum) {
        size_t passed = 0;
        for (size_t i = 0; i < self->active; i++)
            passed += self->cumulative[i] <= point;
        return self->listed[passed];
    }
    point -= sum;
    uint32_t topic = 0;
    for (; topic + 1 < self->topics && point >= self->alpha[topic] * factors[topic]; topic++)
        point -= self->alpha[topic] * factors[topic];
    return topic;
}

static chain start_chain(const sampling *job, size_t row, size_t slot) {
    const lda_batch *batch = job->batch;
    size_t topics = batch->lda->topics;
    lda_document document = lda_document_at(batch->documents, row);
    /* Equal documents get equal predictions, but a fit needs their noise to be independent. */
    uint64_t stream = job->out.entry_counts ? row : lda_document_hash(document);
    chain self = {.rng = sgbl_rng_at(job->key, stream, 0), .topics = topics};
    self.counts = (float *)(job->scratch + slot * job->slot_bytes);
    self.alpha = self.counts + topics;
    self.cumulative = self.alpha + topics;
    self.row_sums = self.cumulative + topics;
    self.listed = (uint32_t *)(self.row_sums + batch->longest);
    self.position = self.listed + topics;
    self.assigned = self.position + topics;
    memset(self.counts, 0, topics * sizeof *self.counts);
    for (size_t k = 0; k < topics; k++)
        self.alpha[k] = (float)batch->lda->alpha[k];

    /* Each token starts in a topic drawn by its word alone. Adding them one by one, each given
     * those before, would let the first few words choose the topics of all. */
    size_t tokens = 0;
    for (size_t i = 0; i < document.length; i++) {
        const float *factors =
            batch->table + batch->row_of_entry[document.first + i] * batch->width;
        float sum = 0;
        for (size_t k = 0; k < topics; k++)
            sum += self.alpha[k] * factors[k];
        self.row_sums[i] = sum;
        for (size_t copy = 0; copy < (size_t)document.counts[i]; copy++)
            self.assigned[tokens++] = draw_topic(&self, factors, sum);
    }
    for (size_t token = 0; token < tokens; token++)
        add_token(&self, self.assigned[token]);
    return self;
}

static void sweep(chain *self, const lda_batch *batch, lda_document document, float *entry_counts,
                  float weight) {
    uint32_t *assigned = self->assigned;
    for (size_t i = 0; i < document.length; i++) {
        size_t entry = document.first + i;
        const float *factors = batch->table + batch->row_of_entry[entry] * batch->width;
        for (size_t copy = 0; copy < (size_t)document.counts[i]; copy++, assigned++) {
            remove_token(self, *assigned);
            *assigned = draw_topic(self, factors, self->row_sums[i]);
            add_token(self, *assigned);
            if (entry_counts)
                entry_counts[batch->place_of_entry[entry] * self->topics + *assigned] += weight;
        }
    }
}

static sgbl_status sample_document(void *context, size_t row, size_t slot) {
    const sampling *job = context;
    const lda_batch *batch = job->batch;
    lda_document document = lda_document_at(batch->documents, row);
    size_t topics = batch->lda->topics, dropped = job->sweeps / 2;
    double *counts = memset(job->out.counts + row * topics, 0, topics * sizeof(double));
    double *squares = job->out.squares ? job->out.squares + row * topics : NULL;
    if (squares)
        memset(squares, 0, topics * sizeof *squares);
    for (size_t i = 0; i < document.length && job->out.entry_counts; i++)
        memset(job->out.entry_counts + batch->place_of_entry[document.first + i] * topics, 0,
               topics * sizeof(float));

    chain self = start_chain(job, row, slot);
    double weight = 1 / (double)(job->sweeps - dropped);
    sgbl_status status = SGBL_OK;
    for (size_t done = 0; done < job->sweeps && status == SGBL_OK; done++) {
        bool is_kept = done >= dropped;
        sweep(&self, batch, document, is_kept ? job->out.entry_counts : NULL, (float)weight);
        for (size_t i = 0; i < self.active && is_kept; i++) {
            double count = self.counts[self.listed[i]];
            counts[self.listed[i]] += weight * count;
            if (squares)
                squares[self.listed[i]] += weight * count * count;
        }
        status = sgbl_poll(batch->stop);
    }
    return status;
}

static sgbl_status find_most_tokens(const sgbl_array *documents, size_t *out) {
    double *tokens = sgbl_allocate_aligned(documents->rows, sizeof(double)), most = 0;
    if (!tokens)
        return SGBL_ENOMEM;
    sgbl_status status = sgbl_lda_check_documents(documents, true, tokens);
    for (size_t row = 0; row < documents->rows && status == SGBL_OK; row++)
        most = fmax(most, tokens[row]);
    sgbl_free_aligned(tokens);
    if (most > SGBL_LDA_MAX_SAMPLED)
        return sgbl_fail(SGBL_ETOOBIG, "a document has %.0f tokens, and at most %d can be sampled",
                         most, SGBL_LDA_MAX_SAMPLED);
    *out = (size_t)most;
    return status;
}

sgbl_status sgbl_lda_sample(const lda_batch *batch, size_t sweeps, sgbl_key key, lda_averages out) {
    if (sweeps < 1)
        return sgbl_fail(SGBL_EINVAL, "expected at least one sweep");
    size_t most_tokens = 0;
    sgbl_status status = find_most_tokens(batch->documents, &most_tokens);
    if (status != SGBL_OK)
        return status;
    sampling job = {.batch = batch, .sweeps = sweeps, .key = key, .out = out};
    job.slot_bytes =
        lda_slot_bytes(5 * batch->lda->topics + batch->longest + most_tokens, sizeof(float));
    job.scratch = sgbl_allocate_aligned(sgbl_threads(), job.slot_bytes);
    if (!job.scratch)
        return SGBL_ENOMEM;
    status = sgbl_parallel_for(batch->documents->rows, sample_document, &job);
    sgbl_free_aligned(job.scratch);
    return status;
}

/* Given the counts, the proportions are Dirichlet. Their variance is the mean of that law's
 * variance plus the variance of its mean. */
static void moments_from_counts(const sgbl_lda *lda, double *mean, double *sd) {
    double total = sgbl_lda_alpha_total(lda);
    for (size_t k = 0; k < lda->topics; k++)
        total += mean[k];
    for (size_t k = 0; k < lda->topics; k++) {
        double between = fmax(sd[k] - mean[k] * mean[k], 0) / (total * total);
        mean[k] = (lda->alpha[k] + mean[k]) / total;
        sd[k] = sqrt(fmax(mean[k] * (1 - mean[k]) + total * between, 0) / (total + 1));
    }
}

sgbl_status sgbl_lda_predict(const sgbl_lda *lda, const sgbl_array *documents, size_t sweeps,
                             sgbl_key key, const sgbl_stop *stop, double *mean, double *sd) {
    lda_batch batch;
    sgbl_status status = sgbl_lda_batch_prepare(&batch, lda, documents, LDA_MEANS, stop);
    if (status == SGBL_OK)
        status =
            sgbl_lda_sample(&batch, sweeps, key, (lda_averages){.counts = mean, .squares = sd});
    for (size_t row = 0; row < documents->rows && status == SGBL_OK; row++)
        moments_from_counts(lda, mean + row * lda->topics, sd + row * lda->topics);
    sgbl_lda_batch_free(&batch);
    return status;
}
