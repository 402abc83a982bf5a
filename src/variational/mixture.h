/* Variational Bayes for a mixture of Gaussians. The weights have a Dirichlet prior. Each component
 * has a normal-Wishart prior, or one of order 1 for each column if it is diagonal. The approximate
 * posterior has the same form, and is given by the expected statistics that were added to the
 * prior.
 *
 * Nothing is owned or kept. Results do not depend on the number of threads. */
#pragma once
#include "sgbl/array.h"
#include "sgbl/stop.h"

typedef struct {
    size_t components, dimension; /* at least 1 each */
    bool is_diagonal;
    double concentration; /* of the Dirichlet, for each component */
    double mean_weight;   /* a mean's prior precision over its component's precision */
    double degrees;       /* of the Wishart: above its order less 1 */
    const double *center; /* the prior mean */
    const double *scale;  /* the diagonal of the Wishart's inverse scale matrix */
    /* A row of sgbl_mixture_width values for each component: the count, then the sums of u and of
     * u u' (or of u^2) for u = x - center. */
    const double *statistics;
} sgbl_mixture;

size_t sgbl_mixture_width(const sgbl_mixture *mixture);

/* These give ENUMERIC if the statistics make no proper posterior, and EINVAL unless `data`, in any
 * storage, has `dimension` columns. */

/* Gives each row its best responsibilities. Writes their statistics, laid out as above, and the
 * rows' part of the ELBO. */
sgbl_status sgbl_mixture_local_step(const sgbl_mixture *mixture, const sgbl_array *data,
                                    double *statistics, double *bound, const sgbl_stop *stop);

/* KL(approximation, prior), which the ELBO subtracts. */
sgbl_status sgbl_mixture_divergence(const sgbl_mixture *mixture, double *divergence,
                                    const sgbl_stop *stop);

/* Under the predictive law, a mixture of Student t's: the log density of each row and, unless
 * `probabilities` is NULL, a row of the probabilities of its component. */
sgbl_status sgbl_mixture_predict(const sgbl_mixture *mixture, const sgbl_array *data,
                                 double *log_densities, double *probabilities,
                                 const sgbl_stop *stop);
