/* The float loops of LDA. Rows of topics are padded with spare values to a multiple of LDA_LANES,
 * and aligned to as many floats. */
#pragma once
#include <stddef.h>
#include <stdint.h>

enum { LDA_LANES = 8, LDA_GROUP = 32 /* words that are handled together */ };

/* Factors are scaled so that the largest is 1, and kept above this. The product of two is then
 * never subnormal, and no word has probability 0 under every topic. */
#define LDA_FLOOR 1e-18F

/* Writes exp(digamma(x)) as factor * exp(exponent), which holds it for the smallest x too. */
void sgbl_lda_split_exp_digamma(const float *x, size_t width, float *factor, float *exponent);

/* Replaces a word's Dirichlet weights by exp(E log beta) over its largest value, and returns the
 * log of that value. The topics' totals come split as above, with the factor inverted; spare
 * topics have an inverse of 0. `scratch` holds `width` floats. */
double sgbl_lda_word_factors(float *row, const float *total_inverse, const float *total_exponent,
                             size_t width, float *scratch);

/* Replaces each x, which is above 0, by exp(digamma(x)) over the largest such value. */
void sgbl_lda_topic_factors(float *row, size_t width);

/* Copies `count` rows of a table to groups of LDA_GROUP words, each stored topic by topic, so that
 * leaving a topic out skips its memory. The last row fills up the last group. */
void sgbl_lda_gather(const float *table, size_t width, const uint32_t *rows, size_t count,
                     float *block);

typedef struct {
    const float *block, *counts; /* of the words; spare counts are 0 */
    size_t groups, width;
    float *norms;   /* written: for each word, the sum over topics of the two factors' product */
    float *scratch; /* width * LDA_LANES */
} lda_words;

/* Shares each word's count among the `active` topics in proportion to the two factors, and writes
 * each topic's total. */
void sgbl_lda_assign(const lda_words *words, const uint32_t *topics, const float *factors,
                     size_t active, float *totals);

/* out = factors times the sum over i of scales[i] * table[rows[i]]. */
void sgbl_lda_combine(const float *table, size_t width, const uint32_t *rows, const float *scales,
                      size_t count, const float *factors, double *out);
