/* Learns the mass during warm-up, in windows that double in length.
 *
 * With gradients, the new inverse mass S solves S Cov(gradient) S = Cov(position). That is exact
 * for a Gaussian from a handful of draws, where their covariance alone needs thousands. Each window
 * works in the coordinates that the last one whitened, so the estimates build on each other. */
#pragma once

#include "core/blas.h"
#include "mcmc/sampler.h"

typedef struct {
    double *mean;
    double *scatter; /* sums of products of deviations, shaped like the metric's factor */
} sgbl_spread;

typedef struct {
    bool uses_gradients;
    double count;
    sgbl_spread positions, gradients;
    double *sample, *scratch;
    /* LAPACK's workspace is reserved at the start, since an update has no way to fail. */
    double *work;
    lapack_int *integer_work, work_size, integer_work_size;
} sgbl_mass_tuner;

void sgbl_mass_tuner_setup(sgbl_mass_tuner *tuner, sgbl_sampler *sampler, bool uses_gradients);

/* Call after each warm-up step, with the whitened gradient there. True if the metric changed. */
bool sgbl_mass_tuner_update(sgbl_mass_tuner *tuner, sgbl_sampler *sampler, const double *gradient);
