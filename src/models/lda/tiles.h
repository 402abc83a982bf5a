/* The inside of the chain that collapsed.h describes. */
#pragma once
#include "models/lda/collapsed.h"

enum {
    LDA_CHAIN_LANES = 16, /* rows of topics are padded with zeros to a multiple of this */
    LDA_MOST_WALKS = 8
};

/* The documents, or the words. Each has a row, and the rows of a block stand together. */
typedef struct {
    size_t rows, block_start[SGBL_LDA_MAX_BLOCKS + 1];
    uint32_t *item_of_row;
    float *counts; /* rows x width: tokens in each topic */
} lda_side;

typedef struct {
    uint32_t document, word; /* as rows */
    uint32_t topic;
} lda_token;

struct sgbl_lda_chain {
    size_t topics, width, blocks, token_count;
    lda_side documents, words;
    uint32_t *lengths; /* of the documents' rows */

    /* The tile of word block w and document block d is number w * blocks + d. */
    lda_token *tokens;
    uint32_t *tile_start;
    uint32_t *place_of_token; /* by the corpus's order */

    /* Each is word blocks x width. A factor is the block's share of a topic over its total. */
    double *totals, *shares;
    float *factors;
};

/* Counts the tokens of each word, or of each document, from their topics. */
void sgbl_lda_count_words(sgbl_lda_chain *chain);
void sgbl_lda_count_documents(sgbl_lda_chain *chain);

/* One pass over a tile. */
typedef struct {
    lda_token *tokens;
    size_t length;
    sgbl_rng rng;
    double prior; /* of a total: eta times the block's words */
    double *totals;
    const double *shares;
    float *factors;

    /* Scratch: room for `width` sums, and the present token's counts and half-made draw. */
    float *sums, *document, *word, share;
    size_t lane;
} lda_walk;

typedef struct {
    size_t width;
    float *document_counts, *word_counts;
    const float *alpha; /* padded */
    float eta;
    float document_step, word_step; /* what a token adds to a count: 1, or 0 to hold those fixed */
} lda_walk_rules;

/* Draws the topics of up to LDA_MOST_WALKS independent tiles, a token of each in turn, since one
 * draw alone leaves the processor waiting for most of its time. */
void sgbl_lda_walk(const lda_walk_rules *given, lda_walk *walks, size_t count);
