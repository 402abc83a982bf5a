/* Fits q = N(mean, scale scale') to a model's posterior by reparameterized gradients of the ELBO.
 *
 * A step draws z, takes the model's gradient at mean + scale z and at mean - scale z, and moves
 * along the natural gradient, so the units of the parameters do not matter. The gradient of log q
 * is subtracted, which leaves no noise where q is the posterior. The caller owns all memory. */
#pragma once
#include "sgbl/batches.h"
#include "sgbl/model.h"
#include "sgbl/stop.h"

/* The rows of `memory`, each of `dimension` values, all zero before the first step. */
enum { SGBL_GAUSSIAN_FIT_MEMORY_ROWS = 10 };

typedef struct {
    const sgbl_model *model;
    bool is_full;
    double *mean;
    double *scale;                /* lower triangular, or only its diagonal, which is positive */
    double *mean_sum, *scale_sum; /* each step adds to these, for averaging */
    double *memory;
    /* Both NULL, or for a diagonal fit an estimate of the posterior's precision scaled to a unit
     * diagonal, and the lower Cholesky factor of its inverse. They speed the fit up where
     * parameters are correlated, and do not move its optimum. */
    const double *coupling, *steering;
    /* NULL, or the scales that `steering` was made for, by which the mean then moves. */
    const double *steering_scale;
    sgbl_key key;
    /* Step t, from 0, has the rate learning_rate / sqrt(1 + t / decay_offset). */
    double learning_rate, decay_offset;
    size_t batch_size;     /* 0 for all rows */
    bool control_variates; /* corrects batches by a full gradient, renewed at least once an epoch */
} sgbl_gaussian_fit;

/* Does steps `first` to `first + count - 1`, and writes each one's estimate of the ELBO. Where a
 * draw has no finite density and gradient, that is -infinity, and q only shrinks. */
sgbl_status sgbl_gaussian_fit_run(const sgbl_gaussian_fit *fit, uint64_t first, size_t count,
                                  double *elbo, const sgbl_stop *stop);

/* log p - log q over all rows at `count` independent draws. Reads only the model, `is_full`,
 * `mean`, `scale` and `key`. */
sgbl_status sgbl_gaussian_fit_log_ratios(const sgbl_gaussian_fit *fit, size_t count, double *ratios,
                                         const sgbl_stop *stop);
