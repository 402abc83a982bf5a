/* A batch of documents, indexed by word, with the topics' factors for just the words that it uses.
 * Work on documents and work on words then each write to places of their own, so threads need no
 * locks and sums have a fixed order. */
#pragma once
#include "core/sizes.h"
#include "models/lda/kernels.h"
#include "models/lda/lda.h"

enum { LDA_TILE = 128 /* words in a task */ };

/* The float kernels square their arguments. A smaller weight counts as the least. */
#define LDA_LEAST_WEIGHT 1e-18
#define LDA_LARGEST_TOTAL 1e18

typedef enum {
    LDA_EXPECTED_LOGS, /* exp(E log beta) */
    LDA_MEANS          /* E beta */
} lda_factors;

typedef struct {
    const sgbl_lda *lda;
    const sgbl_array *documents;
    const sgbl_stop *stop;
    size_t width;   /* the topics, padded */
    size_t entries; /* nonzero counts */
    size_t longest; /* the most entries in a document */
    double *totals; /* each topic's sum of weights */
    double alpha_total;

    /* Sorted by word, the entries of word w have the places from word_start[w] up to
     * word_start[w + 1]. */
    uint32_t *word_start;
    uint32_t *place_of_entry, *document_of_place;

    /* One row for each word in use, over its largest value, whose log is its shift. */
    uint32_t *row_of_word, *row_of_entry;
    float *table;
    double *shifts;
} lda_batch;

/* A document's entries, the first of them counted from the batch's first. */
typedef struct {
    size_t first, length;
    const double *counts;
    const uint32_t *words;
} lda_document;

/* Checks the model and the documents. Free the batch even after a failure. */
sgbl_status sgbl_lda_batch_prepare(lda_batch *batch, const sgbl_lda *lda,
                                   const sgbl_array *documents, lda_factors factors,
                                   const sgbl_stop *stop);
void sgbl_lda_batch_free(lda_batch *batch);

/* Checks the sizes and the priors. */
sgbl_status sgbl_lda_check_model(const sgbl_lda *lda);

double sgbl_lda_alpha_total(const sgbl_lda *lda);

/* Checks the model and writes each topic's sum of weights. */
sgbl_status sgbl_lda_totals(const sgbl_lda *lda, double *totals);

static inline lda_document lda_document_at(const sgbl_array *documents, size_t row) {
    size_t start = documents->row_start[row];
    return (lda_document){start - documents->row_start[0], documents->row_start[row + 1] - start,
                          (const double *)documents->data + start, documents->columns + start};
}

/* Keys a stream by what a document holds, wherever it stands. The constant is FNV's prime. */
static inline uint64_t lda_document_hash(lda_document document) {
    const uint64_t prime = 0x100000001B3;
    uint64_t hash = document.length;
    for (size_t i = 0; i < document.length; i++)
        hash = ((hash ^ document.words[i]) * prime ^ (uint64_t)document.counts[i]) * prime;
    return hash;
}

static inline size_t lda_tiles(const sgbl_lda *lda) {
    return (lda->words + LDA_TILE - 1) / LDA_TILE;
}

static inline size_t lda_tile_end(const sgbl_lda *lda, size_t tile) {
    return (tile + 1) * LDA_TILE < lda->words ? (tile + 1) * LDA_TILE : lda->words;
}

/* Bytes of scratch for one thread: whole cache lines, so that no two threads share one. */
static inline size_t lda_slot_bytes(size_t count, size_t size) {
    return sgbl_round_up(count * size, 64);
}
