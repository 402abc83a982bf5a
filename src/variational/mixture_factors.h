/* The posterior of each component of a mixture, worked out from its statistics. */
#pragma once
#include "variational/mixture.h"

typedef struct {
    double concentration, mean_weight, degrees;
    double log_det;   /* of the Wishart's inverse scale matrix, L L' */
    double *mean;     /* less the center */
    double *whitener; /* the inverse of L: lower triangular, or its diagonal */
    /* The terms of a row's log weight that do not depend on the row: under the expected log
     * density, and under the predictive density. */
    double expected_offset, predictive_offset;
} mixture_factor;

/* One allocation, to release with free. *out is NULL on failure. */
sgbl_status sgbl_mixture_factors(const sgbl_mixture *mixture, mixture_factor **out,
                                 const sgbl_stop *stop);
