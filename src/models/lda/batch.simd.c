#include "models/lda/batch.h"

#include <math.h>
#include <string.h>

#include "core/memory.h"
#include "core/sizes.h"
#include "linalg/array_internal.h"
#include "sgbl/threads.h"
#include "simd/kernel.h"

typedef struct {
    const sgbl_lda *lda;
    double *sums; /* tiles x stride */
    size_t stride;
} summing;

/* A negative weight makes the sum NaN. */
SIMD_KERNEL(sgbl_status, lda_sum_tile, (void *context, size_t tile, size_t slot),
            (context, tile, slot)) {
    (void)slot;
    const summing *job = context;
    size_t topics = job->lda->topics;
    double *sums = job->sums + tile * job->stride;
    memset(sums, 0, topics * sizeof *sums);
    for (size_t word = tile * LDA_TILE; word < lda_tile_end(job->lda, tile); word++) {
        const double *weights = job->lda->weights + word * topics;
        SIMD_FOR(k, topics)
            sums[k] += weights[k] >= 0 ? weights[k] : NAN;
    }
    return SGBL_OK;
}

typedef struct {
    const lda_batch *batch;
    lda_factors factors;
    float *total_inverse, *total_exponent;
    float *scratch;
    size_t stride; /* of each thread's scratch */
} tabulating;

static void write_means(const lda_batch *batch, const double *weights, float *row) {
    double top = 0;
    for (size_t k = 0; k < batch->lda->topics; k++) {
        double mean = weights[k] / batch->totals[k];
        top = mean > top ? mean : top;
    }
    for (size_t k = 0; k < batch->lda->topics; k++) {
        double scaled = top > 0 ? weights[k] / batch->totals[k] / top : 1;
        row[k] = scaled > LDA_FLOOR ? (float)scaled : LDA_FLOOR;
    }
}

SIMD_KERNEL(sgbl_status, lda_tabulate_tile, (void *context, size_t tile, size_t slot),
            (context, tile, slot)) {
    const tabulating *job = context;
    const lda_batch *batch = job->batch;
    size_t topics = batch->lda->topics;
    for (size_t word = tile * LDA_TILE; word < lda_tile_end(batch->lda, tile); word++) {
        if (batch->word_start[word] == batch->word_start[word + 1])
            continue;
        const double *weights = batch->lda->weights + word * topics;
        float *row = batch->table + batch->row_of_word[word] * batch->width;
        for (size_t k = topics; k < batch->width; k++)
            row[k] = 1;
        if (job->factors == LDA_MEANS) {
            write_means(batch, weights, row);
            continue;
        }
        SIMD_FOR(k, topics)
            row[k] = (float)(weights[k] > LDA_LEAST_WEIGHT ? weights[k] : LDA_LEAST_WEIGHT);
        batch->shifts[batch->row_of_word[word]] =
            sgbl_lda_word_factors(row, job->total_inverse, job->total_exponent, batch->width,
                                  job->scratch + slot * job->stride);
    }
    return sgbl_poll(batch->stop);
}

#if SIMD_ONCE

sgbl_status sgbl_lda_check_documents(const sgbl_array *documents, bool must_be_whole,
                                     double *tokens) {
    if (documents->storage != SGBL_SPARSE)
        return sgbl_fail(SGBL_EINVAL, "expected a sparse matrix of word counts, got a %s",
                         sgbl_array_shape(documents).text);
    for (size_t row = 0; row < documents->rows; row++) {
        lda_document document = lda_document_at(documents, row);
        double sum = 0;
        for (size_t i = 0; i < document.length; i++) {
            double count = document.counts[i];
            if (!(count >= 0 && count <= SGBL_LDA_MAX_COUNT) ||
                (must_be_whole && count != floor(count)))
                return sgbl_fail(SGBL_EINVAL,
                                 "expected a %scount from 0 to %d for word %u of document %zu, "
                                 "got %g",
                                 must_be_whole ? "whole " : "", SGBL_LDA_MAX_COUNT,
                                 document.words[i] + 1, row + 1, count);
            sum += count;
        }
        if (tokens)
            tokens[row] = sum;
    }
    return SGBL_OK;
}

static bool is_prior(double value) {
    return value >= SGBL_LDA_LEAST_PRIOR && value <= SGBL_LDA_LARGEST_PRIOR;
}

sgbl_status sgbl_lda_check_model(const sgbl_lda *lda) {
    if (lda->words < 1 || lda->topics < 1 || lda->topics > SGBL_LDA_MAX_TOPICS)
        return sgbl_fail(SGBL_EINVAL, "expected some words and 1 to %d topics, got %zu and %zu",
                         SGBL_LDA_MAX_TOPICS, lda->words, lda->topics);
    for (size_t k = 0; k < lda->topics; k++)
        if (!is_prior(lda->alpha[k]) || !is_prior(lda->eta))
            return sgbl_fail(SGBL_EINVAL, "expected alpha and eta from %g to %g, got %g and %g",
                             SGBL_LDA_LEAST_PRIOR, SGBL_LDA_LARGEST_PRIOR, lda->alpha[k], lda->eta);
    return SGBL_OK;
}

double sgbl_lda_alpha_total(const sgbl_lda *lda) {
    double total = 0;
    for (size_t k = 0; k < lda->topics; k++)
        total += lda->alpha[k];
    return total;
}

sgbl_status sgbl_lda_totals(const sgbl_lda *lda, double *totals) {
    sgbl_status status = sgbl_lda_check_model(lda);
    if (status != SGBL_OK)
        return status;
    summing job = {.lda = lda, .stride = sgbl_round_up(lda->topics, LDA_LANES)};
    job.sums = sgbl_allocate_aligned(lda_tiles(lda), job.stride * sizeof(double));
    if (!job.sums)
        return SGBL_ENOMEM;
    status = sgbl_parallel_for(lda_tiles(lda), lda_sum_tile, &job);
    for (size_t k = 0; k < lda->topics && status == SGBL_OK; k++) {
        totals[k] = 0;
        for (size_t tile = 0; tile < lda_tiles(lda); tile++)
            totals[k] += job.sums[tile * job.stride + k];
        if (!(totals[k] >= LDA_LEAST_WEIGHT && totals[k] <= LDA_LARGEST_TOTAL))
            status = sgbl_fail(SGBL_EINVAL,
                               "the weights of topic %zu must be at least 0 and add up to between "
                               "%g and %g",
                               k + 1, LDA_LEAST_WEIGHT, LDA_LARGEST_TOTAL);
    }
    sgbl_free_aligned(job.sums);
    return status;
}

/* A counting sort of the entries by word. Returns the number of words in use. */
static size_t index_words(lda_batch *batch) {
    const sgbl_array *documents = batch->documents;
    const uint32_t *words = documents->columns + documents->row_start[0];
    uint32_t *start = batch->word_start, used = 0, end = 0;
    memset(start, 0, batch->lda->words * sizeof *start);
    for (size_t entry = 0; entry < batch->entries; entry++)
        start[words[entry]]++;
    for (size_t word = 0; word < batch->lda->words; word++) {
        batch->row_of_word[word] = used;
        used += start[word] > 0;
        end += start[word];
        start[word] = end;
    }
    start[batch->lda->words] = end;
    for (size_t row = documents->rows; row-- > 0;) {
        lda_document document = lda_document_at(documents, row);
        if (document.length > batch->longest)
            batch->longest = document.length;
        for (size_t entry = document.first; entry < document.first + document.length; entry++) {
            uint32_t place = --start[words[entry]];
            batch->place_of_entry[entry] = place;
            batch->document_of_place[place] = (uint32_t)row;
            batch->row_of_entry[entry] = batch->row_of_word[words[entry]];
        }
    }
    return used;
}

static sgbl_status tabulate(const lda_batch *batch, lda_factors factors) {
    size_t topics = batch->lda->topics, bytes = lda_slot_bytes(batch->width, sizeof(float));
    float *memory = sgbl_allocate_aligned(2 + sgbl_threads(), bytes);
    if (!memory)
        return SGBL_ENOMEM;
    size_t stride = bytes / sizeof(float);
    tabulating job = {batch, factors, memory, memory + stride, memory + 2 * stride, stride};
    for (size_t k = 0; k < batch->width; k++)
        job.scratch[k] = k < topics ? (float)batch->totals[k] : 1;
    sgbl_lda_split_exp_digamma(job.scratch, batch->width, job.total_inverse, job.total_exponent);
    for (size_t k = 0; k < batch->width; k++)
        job.total_inverse[k] = k < topics ? 1 / job.total_inverse[k] : 0;
    sgbl_status status = sgbl_parallel_for(lda_tiles(batch->lda), lda_tabulate_tile, &job);
    sgbl_free_aligned(memory);
    return status;
}

sgbl_status sgbl_lda_batch_prepare(lda_batch *batch, const sgbl_lda *lda,
                                   const sgbl_array *documents, lda_factors factors,
                                   const sgbl_stop *stop) {
    *batch = (lda_batch){.lda = lda, .documents = documents, .stop = stop};
    sgbl_status status = sgbl_lda_check_documents(documents, false, NULL);
    if (status != SGBL_OK)
        return status;
    if (documents->cols > lda->words)
        return sgbl_fail(SGBL_EINVAL, "the documents have %zu words, but the model only %zu",
                         documents->cols, lda->words);
    batch->width = sgbl_round_up(lda->topics, LDA_LANES);
    batch->entries = documents->row_start[documents->rows] - documents->row_start[0];
    if (batch->entries > SGBL_MAX_DIMENSION)
        return sgbl_fail(SGBL_ETOOBIG, "a batch has at most %zu counts", SGBL_MAX_DIMENSION);

    batch->totals = sgbl_allocate_aligned(lda->topics, sizeof(double));
    batch->word_start =
        sgbl_allocate_aligned(2 * lda->words + 1 + 3 * batch->entries, sizeof(uint32_t));
    if (!batch->totals || !batch->word_start)
        return SGBL_ENOMEM;
    batch->row_of_word = batch->word_start + lda->words + 1;
    batch->row_of_entry = batch->row_of_word + lda->words;
    batch->place_of_entry = batch->row_of_entry + batch->entries;
    batch->document_of_place = batch->place_of_entry + batch->entries;
    status = sgbl_lda_totals(lda, batch->totals);
    if (status != SGBL_OK)
        return status;

    batch->alpha_total = sgbl_lda_alpha_total(lda);
    size_t used = index_words(batch);
    batch->table = sgbl_allocate_aligned(used, batch->width * sizeof(float));
    batch->shifts = sgbl_allocate_aligned(used, sizeof(double));
    return batch->table && batch->shifts ? tabulate(batch, factors) : SGBL_ENOMEM;
}

void sgbl_lda_batch_free(lda_batch *batch) {
    sgbl_free_aligned(batch->totals);
    sgbl_free_aligned(batch->word_start);
    sgbl_free_aligned(batch->table);
    sgbl_free_aligned(batch->shifts);
}

#endif
