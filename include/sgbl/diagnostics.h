/* What a set of Markov chains says about one quantity, and whether to believe it. R-hat and the
 * effective sample sizes are those of Vehtari, Gelman, Simpson, Carpenter and Buerkner (2021). */
#pragma once
#include <stddef.h>

#include "sgbl/status.h"
#include "sgbl/stop.h"

SGBL_BEGIN_DECLS

enum { SGBL_FEWEST_DRAWS = 4 };

/* Why the diagnostics of a quantity are NaN. */
typedef enum {
    SGBL_CHAINS_USABLE,
    SGBL_CHAINS_NOT_FINITE, /* the moments and quantiles are NaN too */
    SGBL_CHAINS_TOO_SHORT,  /* under SGBL_FEWEST_DRAWS each */
    SGBL_CHAINS_CONSTANT,   /* every draw is the same */
    SGBL_CHAINS_STUCK       /* the draws of one chain are all the same */
} sgbl_chain_defect;

typedef struct {
    double mean, sd, q05, q50, q95;
    double mcse; /* Monte Carlo standard error of the mean */
    double ess_bulk, ess_tail, rhat;
    sgbl_chain_defect defect;
    size_t defective_chain; /* from 0; set for NOT_FINITE and STUCK */
} sgbl_summary;

/* `values` holds `chains` runs of `draws` values, one after another. `weights` is NULL or positive
 * numbers in the same order; they weigh the moments, the quantiles and the standard error. */
sgbl_status sgbl_summarize(const double *values, const double *weights, size_t chains, size_t draws,
                           sgbl_summary *out);

/* The autocovariances at lags 0 .. draws - 1, averaged over the chains. Each chain is centered on
 * its own mean, and every lag is divided by `draws`. */
sgbl_status sgbl_autocovariance(const double *values, size_t chains, size_t draws, double *out);

typedef struct {
    double discrepancy;
    double baseline; /* its root mean square, were the points independent and from the target */
} sgbl_stein;

/* Kernel Stein discrepancy with the kernel (1 + |x - y|^2)^(-1/2). `points` is count x dimension,
 * and `scores` holds the gradient of the target's log density at each. */
sgbl_status sgbl_stein_discrepancy(const double *points, const double *scores, size_t count,
                                   size_t dimension, const sgbl_stop *stop, sgbl_stein *out);

SGBL_END_DECLS
