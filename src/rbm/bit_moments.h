/* The moments of rows of bits under hidden bits, for a gradient whose noise is far above the
 * rounding of floats and of 16-bit integers. They are those of the rounded model, which the chains
 * sample. */
#pragma once
#include "rbm/packed.h"

typedef struct {
    const uint64_t *bits; /* the inputs of each row, in whole words */
    size_t rows;
    size_t samples;          /* so many rows are the model's, and the rest the data's */
    const double *factors;   /* each row's share: positive for the model, negative for the data */
    sgbl_rbm_means means[2]; /* of the model and of the data, which are added to */
    double *pairs;           /* gets the sum of factor * v h' */
    bool accumulates;        /* adds to `pairs`, in place of overwriting it */
} rbm_bit_moments;

/* Whether rows with so many bits on, in all, repay rounding the weights. */
bool sgbl_rbm_suits_bit_moments(const rbm_form *form, size_t entries);

sgbl_status sgbl_rbm_add_bit_moments(const rbm_packed *packed, const rbm_bit_moments *request);
