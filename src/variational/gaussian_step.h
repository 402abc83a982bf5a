/* The arithmetic of a Gaussian fit, apart from the model. */
#pragma once
#include "variational/gaussian_fit.h"

/* The rows of sgbl_gaussian_fit.memory. */
enum {
    FIT_VELOCITY,
    FIT_TREND,      /* a running mean of the sign of the mean's gradient */
    FIT_REACH,      /* how much further than usual a step of the mean may go */
    FIT_MEAN_NOISE, /* the variance of the mean's gradient, and in the next row its last value */
    FIT_SCALE_NOISE = FIT_MEAN_NOISE + 2, /* likewise */
    FIT_ANCHOR = FIT_SCALE_NOISE + 2,
    FIT_ANCHOR_GRADIENT,
    FIT_ANCHOR_VALUE /* only its first value is used */
};

static inline double *sgbl_gaussian_memory(const sgbl_gaussian_fit *fit, size_t row) {
    return fit->memory + row * fit->model->dimension;
}

/* out = scale z */
void sgbl_gaussian_spread(const sgbl_gaussian_fit *fit, const double *z, double *out);

/* log q at mean + scale z. */
double sgbl_gaussian_log_density(const sgbl_gaussian_fit *fit, const double *z);

/* One step, from the model's gradients at mean + scale z and at mean - scale z, which it spoils. */
void sgbl_gaussian_step(const sgbl_gaussian_fit *fit, uint64_t step, const double *z, double *ahead,
                        double *behind);

/* The step to take when those gradients are not finite. */
void sgbl_gaussian_retreat(const sgbl_gaussian_fit *fit);

void sgbl_gaussian_add_to_sums(const sgbl_gaussian_fit *fit);
