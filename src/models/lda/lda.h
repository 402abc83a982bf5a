/* Latent Dirichlet allocation. Documents are the rows of a sparse matrix of word counts, with at
 * most `words` columns. Calls borrow their arguments, run on the thread pool, and give the same
 * result on any number of threads. One that fails or is stopped leaves the weights as they were. */
#pragma once
#include "sgbl/array.h"
#include "sgbl/rng.h"
#include "sgbl/stop.h"

enum {
    SGBL_LDA_MAX_TOPICS = 100000,
    SGBL_LDA_MAX_COUNT = 1000000000, /* of a word in a document */
    SGBL_LDA_MAX_SAMPLED = 1 << 24   /* tokens of a document, or in a chain of a word, to sample */
};
#define SGBL_LDA_LEAST_PRIOR 1e-10
#define SGBL_LDA_LARGEST_PRIOR 1e6

typedef struct {
    size_t words, topics;
    double
        *weights; /* words x topics; a column is a topic's Dirichlet, or a multiple of its mean */
    const double *alpha; /* the Dirichlet prior of a document's topics, one for each */
    double eta;          /* the Dirichlet prior of a topic's words */
} sgbl_lda;

/* A document's local step ends after `iterations`, or once its expected topic counts change by
 * less than `tolerance` on average. */
typedef struct {
    size_t iterations;
    double tolerance;
} sgbl_lda_local;

/* EINVAL, naming the place, unless the matrix is sparse and holds counts. Writes the number of
 * tokens in each document, unless `tokens` is NULL. */
sgbl_status sgbl_lda_check_documents(const sgbl_array *documents, bool must_be_whole,
                                     double *tokens);

/* One step of stochastic variational inference. `scale` is the corpus's size over the batch's. */
sgbl_status sgbl_lda_svi_step(const sgbl_lda *lda, const sgbl_array *documents,
                              sgbl_lda_local local, double scale, double rate,
                              const sgbl_stop *stop);

/* The local step of batch VB. Adds the expected counts to `statistics` (words x topics, or NULL)
 * and writes the documents' part of the ELBO. `memory` (documents x topics, zeros at first, or
 * NULL) keeps each document's solution, which is taken further if a fresh start does worse. */
sgbl_status sgbl_lda_expect(const sgbl_lda *lda, const sgbl_array *documents, sgbl_lda_local local,
                            float *memory, double *statistics, const sgbl_stop *stop,
                            double *bound);

/* The rest of the ELBO is minus this: the KL divergence of the topics from their prior. */
sgbl_status sgbl_lda_divergence(const sgbl_lda *lda, const sgbl_stop *stop, double *out);

/* The variational mean of each document's topic proportions (documents x topics), with the topics
 * fixed at their means. */
sgbl_status sgbl_lda_transform(const sgbl_lda *lda, const sgbl_array *documents,
                               sgbl_lda_local local, const sgbl_stop *stop, double *out);

/* Their posterior mean and sd by Gibbs sampling, from the later half of the sweeps. */
sgbl_status sgbl_lda_predict(const sgbl_lda *lda, const sgbl_array *documents, size_t sweeps,
                             sgbl_key key, const sgbl_stop *stop, double *mean, double *sd);

/* Holds each token out with probability `share`, and writes the counts that remain, one for each
 * entry of `documents`. A document's split depends only on the key and its own words. */
sgbl_status sgbl_lda_split(const sgbl_array *documents, double share, sgbl_key key,
                           double *observed);

/* Document completion: for each document, the log probability of the held-out tokens given the
 * `observed` ones, and their number. */
sgbl_status sgbl_lda_complete(const sgbl_lda *lda, const sgbl_array *documents, double *observed,
                              sgbl_lda_local local, const sgbl_stop *stop, double *log_probability,
                              double *tokens);

typedef struct {
    double step_size; /* the variance of the noise, per unit of weight */
    double scale;     /* the corpus's size over the batch's */
    size_t sweeps;    /* over each document; the first half is dropped */
    sgbl_key key;     /* another one for each step */

    /* Running moments of the topics, words x topics. The draw that the step starts from gets the
     * weight `share`. The mean is kept times `mean_scale`. */
    double *mean, *variance;
    double share, mean_scale;
} sgbl_lda_langevin;

/* One step of stochastic-gradient Riemannian Langevin dynamics. The weights are the position: each
 * has a gamma prior, and a topic is a column over its sum. */
sgbl_status sgbl_lda_sgrld_step(const sgbl_lda *lda, const sgbl_array *documents,
                                const sgbl_lda_langevin *step, const sgbl_stop *stop);
