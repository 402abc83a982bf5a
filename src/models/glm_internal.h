#pragma once
#include "ops/design.h"
#include "sgbl/glm.h"

/* What the options cannot say of a prior. The vectors have a value for each column of X, or are
 * NULL. */
typedef struct {
    const double *sds;     /* in place of `prior_sd` */
    const double *centers; /* the intercept's prior is on intercept + centers . beta */
    double intercept_mean; /* of that prior */
    /* Unless 0, these give the tails of a t law, with the normal's curvature at the peak. They are
     * not for a linear model, whose Gibbs sampler needs normal priors. */
    double slope_degrees, intercept_degrees;
} sgbl_glm_prior;

/* The options, which may be NULL, with a default in each field that was left at zero. */
sgbl_glm_options sgbl_glm_defaults(const sgbl_glm_options *given);

/* sgbl_glm_new with such a prior, which is copied. */
sgbl_status sgbl_glm_new_with_prior(const sgbl_array *X, const sgbl_array *y,
                                    const sgbl_glm_options *options, sgbl_glm_prior prior,
                                    sgbl_model **out);

/* Rows to pass over. Those that are condensed come in order of their weights. */
typedef struct {
    sgbl_design *design;
    double *y, *weights;
} sgbl_glm_rows;

typedef struct {
    sgbl_model base;
    sgbl_glm_options options;
    sgbl_block blocks[3];
    sgbl_design *design; /* the intercept is its last column */
    size_t width;
    double *y;             /* logistic: -1 or 1 */
    double *count_terms;   /* Poisson only: what the link leaves out of each row */
    double negative_label; /* logistic: 0 or -1, as the data has it */
    bool has_sigma, has_sharp_counts;
    sgbl_glm_rows condensed; /* for full passes; without a design if that would not pay */
    double count_total;      /* of `count_terms` */

    /* For each predictor: its prior's precision, its log density at 0, and its center. The
     * intercept has the center 1. These are one allocation. */
    double *precisions, *log_heights, *centers;
    double log_height; /* of all of `beta`, with what t laws change */
    double intercept_mean, slope_degrees, intercept_degrees;
} sgbl_glm;

/* One chunk of rows on its way through a link function. */
typedef struct {
    size_t count, width;
    const double *y;
    double *eta; /* in: X * beta; out: scale times the derivative of the log likelihood by it */
    double scale;
    double noise_sd;
    bool wants_value, has_sharp_counts;
} sgbl_glm_chunk;

/* Returns the chunk's log likelihood, without terms that are constant or hold only the noise. */
double sgbl_glm_link(sgbl_glm_family family, const sgbl_glm_chunk *chunk);

/* Replaces count x width values of X * beta by E[y], or by class probabilities. */
void sgbl_glm_mean(sgbl_glm_family family, size_t count, size_t width, double *eta);

double sgbl_glm_noise_sd(const sgbl_glm *glm, const double *x);

/* glm_predict.c. One response, given what sgbl_glm_mean made for its row. */
double sgbl_glm_draw(const sgbl_glm *glm, const double *means, double noise_sd, sgbl_rng *rng);

/* glm_condensed.c. Fills in `condensed` from a model's checked X. */
sgbl_status sgbl_glm_condense(sgbl_glm *glm, const sgbl_array *X);

/* glm_prior.simd.c. The first allocates and fills in the prior's vectors. */
sgbl_status sgbl_glm_set_prior(sgbl_glm *glm, sgbl_glm_prior prior);
sgbl_status sgbl_glm_log_prior(const sgbl_model *model, void *scratch, const void *point,
                               const sgbl_gradient *gradient, double *value);

/* Writes minus the prior's Hessian, for a model of one class and without `sigma`. */
void sgbl_glm_prior_curvature(const sgbl_glm *glm, const double *x, double *out);

/* The natural parameters of the normal prior on a linear model's coefficients, the intercept last.
 */
double sgbl_glm_prior_precision(const sgbl_glm *glm, size_t row, size_t col);
double sgbl_glm_prior_shift(const sgbl_glm *glm, size_t row);
