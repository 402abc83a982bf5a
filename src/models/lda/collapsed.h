/* Collapsed Gibbs sampling of LDA: a chain over the topic of every token in a corpus.
 *
 * Documents and words are each dealt into blocks, and a tile holds the tokens that a block of each
 * share. Tiles with no block in common have no count in common either, but for each topic's total.
 * So a sweep first draws the share that each block of words has of each topic, which is Dirichlet.
 * Given those shares, a topic falls apart into a Dirichlet for each block, with a total of its own.
 * Such tiles are then independent, and sampling them side by side is exact. */
#pragma once
#include "models/lda/lda.h"

enum { SGBL_LDA_MAX_BLOCKS = 64, SGBL_LDA_MAX_CHAIN = 2147483647 /* tokens */ };

typedef struct sgbl_lda_chain sgbl_lda_chain;

/* Copies the documents, whose counts must be whole. With 0 blocks, the corpus's size chooses them.
 * All tokens start in the first topic. */
sgbl_status sgbl_lda_chain_new(const sgbl_lda *lda, const sgbl_array *documents, size_t blocks,
                               sgbl_lda_chain **out);
void sgbl_lda_chain_free(sgbl_lda_chain *chain); /* accepts NULL */

typedef struct {
    size_t documents, words, topics, tokens, bytes;
} sgbl_lda_chain_sizes;

sgbl_lda_chain_sizes sgbl_lda_chain_measure(const sgbl_lda_chain *chain);

/* The whole state: each token's topic, from 1, in the order of the documents' entries. */
void sgbl_lda_chain_get(const sgbl_lda_chain *chain, float *topics);
sgbl_status sgbl_lda_chain_set(sgbl_lda_chain *chain, const float *topics);

/* In the calls below, the model has the chain's numbers of words and topics. */

/* Draws all tokens afresh, by so many sweeps in which the model's topics are held fixed. */
sgbl_status sgbl_lda_chain_start(sgbl_lda_chain *chain, const sgbl_lda *lda, size_t sweeps,
                                 sgbl_key key, const sgbl_stop *stop);

/* Draws each token's topic once. Of the model it reads only the priors. */
sgbl_status sgbl_lda_chain_sweep(sgbl_lda_chain *chain, const sgbl_lda *lda, sgbl_key key,
                                 const sgbl_stop *stop);

/* One step from the model's priors towards those under which the counts are likeliest. Each is
 * drawn a little to its `usual` value. `alpha` has one for each topic. */
sgbl_status sgbl_lda_chain_next_alpha(const sgbl_lda_chain *chain, const sgbl_lda *lda,
                                      double usual, double *alpha);
sgbl_status sgbl_lda_chain_next_eta(const sgbl_lda_chain *chain, const sgbl_lda *lda, double usual,
                                    double *eta);

/* Running posterior moments, in which the present state gets the weight `share`. The model's
 * weights hold the topics' means, each times its total. */
typedef struct {
    double share;
    double *totals;      /* of each topic: the mean of its tokens and its prior */
    double *variance;    /* words x topics */
    double *proportions; /* documents x topics: the mean */
} sgbl_lda_moments;

sgbl_status sgbl_lda_chain_average(const sgbl_lda_chain *chain, const sgbl_lda *lda,
                                   sgbl_lda_moments moments);
