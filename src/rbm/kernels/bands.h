/* The loops of rbm/bit_moments.c, over a band of hidden units. */
#pragma once
#include "rbm/kernels/kernel.h"

enum { RBM_BAND = 2 * RBM_GROUP, RBM_BAND_PART = 16 };

/* Copies rows of up to RBM_BAND doubles to floats, each padded with zeros to whole parts. */
void sgbl_rbm_round_band(const double *values, size_t stride, size_t rows, size_t units,
                         float *out);

/* Adds the listed rows of such a copy, which starts at row `first_row`, to `sums`. */
void sgbl_rbm_add_band_rows(const float *band, size_t width, size_t first_row,
                            const rbm_combination *list, float *sums);

/* Each row's chances times its factor, as whole multiples of a step for each unit. No sum of a
 * unit's levels overflows if it begins at that unit's start. Each row's rounding is carried to the
 * next, so the errors have no bias. */
typedef struct {
    float *fields;         /* rows x RBM_BAND; spoiled */
    const double *factors; /* at least 0 for the first `samples` rows, and at most 0 after them */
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
