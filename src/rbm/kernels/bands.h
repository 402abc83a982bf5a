/* The loops of rbm/bit_moments.c, over a band of hidden units. */
#pragma once
#include "rbm/kernels/kernel.h"

enum { RBM_BAND = 2 * RBM_GROUP, RBM_COLUMN_WORDS = 16 };

/* Writes factor * sigmoid(field) for whole groups of units, with `band_step` from one band's place
 * in `out` to the next one's. */
void sgbl_rbm_weigh_row(const double *fields, size_t count, float factor, float *out,
                        size_t band_step);

/* Bit r of out[i] becomes bit i of words[r * stride], for up to 64 * RBM_COLUMN_WORDS rows. */
void sgbl_rbm_transpose_bits(const uint64_t *words, size_t stride, size_t rows,
                             uint64_t out[64][RBM_COLUMN_WORDS]);

/* Each row's chances times its factor, as whole multiples of a step for each unit. No sum of a
 * unit's levels overflows if it begins at that unit's start. Each row's rounding is carried to the
 * next, so the errors have no bias. */
typedef struct {
    const float *terms; /* rows x RBM_BAND: at least 0 in the first `samples`, then at most 0 */
    size_t rows, samples, groups;
    int16_t *levels;
    size_t stride; /* of the levels */
    int16_t *starts;
    float *steps;
    float means[2][RBM_BAND]; /* the sums of chance * |factor|, over the samples and the rest */
} rbm_band;

void sgbl_rbm_level_band(rbm_band *band);

/* out = (sums - starts) * steps, or out += that. */
void sgbl_rbm_read_levels(const int16_t *sums, const int16_t *starts, const float *steps,
                          size_t count, bool accumulates, double *out);
