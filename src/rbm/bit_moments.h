/* The moments of rows of bits under hidden bits, for a gradient whose noise is far above the
 * rounding of floats and of 16-bit integers. */
#pragma once
#include "rbm/lists.h"

typedef struct {
    const rbm_lists *lists;
    size_t samples;          /* so many lists are the model's, and the rest the data's */
    const double *factors;   /* each row's share: positive for the model, negative for the data */
    sgbl_rbm_means means[2]; /* of the model and of the data, which are added to */
    double *pairs;           /* gets the sum of factor * v h' */
    bool accumulates;        /* adds to `pairs`, in place of overwriting it */
} rbm_bit_moments;

/* Whether the lists and the hidden units are bits, and the work repays converting the weights. */
bool sgbl_rbm_suits_bit_moments(const rbm_form *form, const rbm_lists *lists);

sgbl_status sgbl_rbm_add_bit_moments(const rbm_form *form, const rbm_bit_moments *request);
