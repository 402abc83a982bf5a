#pragma once
#include "mcmc/sampler.h"
#include "models/glm_internal.h"
#include "models/spike_slab/active_set.h"
#include "prob/derived_internal.h"
#include "sgbl/derived.h"

/* The coefficients are `beta` and the intercept. The log of the noise's sd may follow them. */
typedef struct {
    sgbl_sampler base;
    sgbl_model_parts parts;
    const sgbl_glm *glm;
    size_t size; /* coefficients */

    /* Rows of X'X, its diagonal, X'y and y'y, of the model's rows. */
    bool has_sums;
    double *gram, *squares, *correlations, total_squares;
    size_t *slots, next_slot; /* each coefficient's row of `gram`, or SIZE_MAX; the next free one */
    double *unit;             /* zeros between calls */

    double weight;     /* of those sums, given the noise */
    double *precision; /* of one coefficient with those in the set */
    active_set set;
    double *next; /* the position being made */
} gibbs_sampler;

static inline sgbl_batch sgbl_gibbs_rows(const gibbs_sampler *sampler) {
    const sgbl_rows *rows = &sampler->parts.rows;
    return sgbl_batch_of(rows->indices ? rows : NULL, sampler->glm->base.rows);
}

/* An element of the precision of the model's Gaussian factor, which is 0 if there is none. */
static inline double sgbl_gibbs_coupling(const gibbs_sampler *sampler, size_t row, size_t col) {
    const sgbl_gaussian_term *gaussian = &sampler->parts.gaussian;
    if (gaussian->precision && gaussian->is_full)
        return gaussian->precision[row * sampler->base.dimension + col];
    return gaussian->precision && row == col ? gaussian->precision[row] : 0;
}

static inline double sgbl_gibbs_shift(const gibbs_sampler *sampler, size_t row) {
    return sampler->parts.gaussian.precision ? sampler->parts.gaussian.shift[row] : 0;
}

/* sums.c. The first gives the rows of X'X that are held, for a model of `size` parameters. */
size_t sgbl_gibbs_capacity(const sgbl_design *design, size_t size);
sgbl_status sgbl_gibbs_sum_rows(gibbs_sampler *sampler, const sgbl_stop *stop);
const double *sgbl_gibbs_gram_row(gibbs_sampler *sampler, size_t index); /* good till the next */

static inline bool sgbl_gibbs_has_whole_gram(const gibbs_sampler *sampler) {
    return sampler->set.capacity >= sampler->size;
}

/* noise.c. Moves the last value of `next`, given the others. */
sgbl_status sgbl_gibbs_draw_noise(gibbs_sampler *sampler, sgbl_rng *rng);
