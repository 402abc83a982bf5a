#pragma once
#include "models/factorization/gibbs.h"
#include "models/factorization/priors.h"

/* A task draws a batch of rows, or the priors of a band of columns. Both fill the widest vector. */
enum { GIBBS_BATCH = 16, GIBBS_BAND = 16 };

/* The most columns of a row that are drawn jointly. */
enum { GIBBS_BLOCK = 32 };

/* The users, or the items. Rows are in order of falling number of ratings, so those of a batch take
 * about equally long. Empty rows fill the last batch. */
typedef struct {
    size_t count, padded_count;
    uint32_t *row_of;   /* count: by the caller's index */
    size_t *starts;     /* padded_count + 1: of each row's ratings, in the next two */
    uint32_t *partners; /* the other side's rows, in rising order */
    float *values;
    float *shares;     /* count: the weight of each partner's feedback */
    float *popularity; /* count */
    float
        *influence; /* count: the sum of the squared shares of the row's feedback in its partners */

    /* These lie in the chain's state. */
    float *rows;        /* padded_count x stride */
    float *centers;     /* bands x padded_count x GIBBS_BAND: the means of the rows' priors */
    float *feedback;    /* the same shape: what a row adds to the centers of its partners */
    float *sd;          /* stride */
    float *feedback_sd; /* stride: of the partners' feedback; 0 in a column without any */
    float *unseen_mean, *unseen_sd; /* stride: of a new row, whose partners are not known */
} gibbs_side;

struct sgbl_factor_gibbs {
    sgbl_factorizer_options options;
    size_t width, stride; /* 1 + rank, and that in whole bands; the columns between hold 0 */
    gibbs_side sides[SGBL_SIDES];
    uint64_t sweeps;
    sgbl_key row_keys[SGBL_SIDES], prior_keys[SGBL_SIDES];

    float *state;
    size_t state_size;
    float *noise_sd;       /* in the state: that of factor_noise */
    float *inverse_noises; /* in the state: 1 / sd for each user */

    factor_noise noise; /* it owns the arrays */
    float *errors;      /* of each rating, between the blocks of a row that has several */
};

static inline float *gibbs_band(const gibbs_side *side, float *bands, size_t band) {
    return bands + band * side->padded_count * GIBBS_BAND;
}

/* gibbs_ratings.c: fills the parts of both sides that are not state. */
sgbl_status sgbl_gibbs_index(gibbs_side *sides, const sgbl_rating *ratings, size_t count);
void sgbl_gibbs_free_index(gibbs_side *side);

/* gibbs_rows.wide.simd.c. For users, it also leaves their squared errors in the chain's `noise`. */
void sgbl_gibbs_draw_rows(const sgbl_factor_gibbs *chain, int side, size_t batch);

/* gibbs_priors.wide.simd.c. False if the rows are not finite. */
bool sgbl_gibbs_draw_priors(const sgbl_factor_gibbs *chain, int side, size_t band);
