/* Leave-one-out cross-validation by Pareto smoothed importance sampling (Vehtari, Gelman and Gabry,
 * 2017). */
#pragma once
#include "mcmc/halves.h"
#include "sgbl/array.h"
#include "sgbl/stop.h"

typedef struct {
    const sgbl_array *log_likelihoods; /* plain doubles: a row for each draw, chain after chain */
    const double *log_weights;         /* of the draws, or NULL */
    sgbl_halves halves;
    const sgbl_stop *stop;
} sgbl_loo_draws;

/* Of one column. If a log likelihood is not finite, k is infinity and the rest is NaN. */
typedef struct {
    double elpd;     /* the log predictive density, given the other rows */
    double lpd;      /* and given all rows */
    double pareto_k; /* -infinity if the weights are level */
    double variance; /* of `elpd`, from the finite number of draws */
} sgbl_left_out;

/* `raw` may be NULL. It gets a row for each column: the weights before smoothing, with a sum of 1.
 * It runs on the thread pool. */
sgbl_status sgbl_leave_one_out(const sgbl_loo_draws *draws, sgbl_left_out *out, double *raw);
