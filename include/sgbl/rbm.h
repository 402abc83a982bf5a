/* Restricted Boltzmann machines, with -E(v, h) = c.v + b.h + v'Wh.
 *
 * Data has one row per observation and one column per visible unit, in any storage. Binary units
 * take values from 0 to 1, which are used as probabilities; spins take -1 or 1; categorical units
 * take codes from 1; Gaussian units take any finite value and enter as x = v / sd, with -|x|^2 / 2
 * added to -E. Anything else is EINVAL, with its row and column. Results are in nats, and are the
 * same on any number of threads. After a failure, outputs hold nothing of use. */
#pragma once
#include "sgbl/array.h"
#include "sgbl/rng.h"
#include "sgbl/status.h"
#include "sgbl/stop.h"

SGBL_BEGIN_DECLS

typedef enum {
    SGBL_RBM_BINARY,
    SGBL_RBM_SPIN,
    SGBL_RBM_GAUSSIAN,   /* visible only */
    SGBL_RBM_CATEGORICAL /* visible only */
} sgbl_rbm_units;

/* The parameters, or a gradient. weights is inputs x hidden, by row. */
typedef struct {
    double *weights, *visible_bias, *hidden_bias;
} sgbl_rbm_parameters;

/* Owns nothing: each call borrows the parameters and reads them afresh. */
typedef struct {
    size_t visible, hidden;
    size_t categories; /* 1 unless the visible units are categorical */
    sgbl_rbm_units visible_units, hidden_units;
    sgbl_rbm_parameters parameters;
    const double *visible_sd; /* for Gaussian units; NULL means 1 */
} sgbl_rbm;

/* The rows of weights: a categorical unit has one for each category. */
static inline size_t sgbl_rbm_inputs(const sgbl_rbm *rbm) {
    return rbm->visible * rbm->categories;
}

/* Scratch memory that is kept from call to call, for one call at a time. Calls end with ESTOPPED
 * soon after *stop (may be NULL) is set. NULL if there is no memory. */
typedef struct sgbl_rbm_workspace sgbl_rbm_workspace;
sgbl_rbm_workspace *sgbl_rbm_workspace_new(const sgbl_stop *stop);
void sgbl_rbm_workspace_free(sgbl_rbm_workspace *work); /* accepts NULL */
size_t sgbl_rbm_workspace_bytes(const sgbl_rbm_workspace *work);

/* "avx2" or "portable". The default is the fastest that this processor runs. */
const char *sgbl_rbm_kernel(void);
sgbl_status sgbl_rbm_set_kernel(const char *name);

/* One value a row: F(v), with p(v) = exp(-F(v)) / Z, or the sum over i of log p(v_i | the rest). */
sgbl_status sgbl_rbm_free_energy(sgbl_rbm_workspace *work, const sgbl_rbm *rbm,
                                 const sgbl_array *data, double *out);
sgbl_status sgbl_rbm_pseudo_likelihood(sgbl_rbm_workspace *work, const sgbl_rbm *rbm,
                                       const sgbl_array *data, double *out);

/* E[h | v], rows x hidden. */
sgbl_status sgbl_rbm_hidden_means(sgbl_rbm_workspace *work, const sgbl_rbm *rbm,
                                  const sgbl_array *data, double *out);

/* E[v | h], rows x inputs. */
sgbl_status sgbl_rbm_visible_means(sgbl_rbm_workspace *work, const sgbl_rbm *rbm,
                                   const sgbl_array *hidden, double *out);

/* The visible biases that, with no weights, match the data's means once a share `smoothing` of
 * uniform data is mixed in. row_weights may be NULL. */
sgbl_status sgbl_rbm_independent_bias(sgbl_rbm_workspace *work, const sgbl_rbm *rbm,
                                      const sgbl_array *data, const double *row_weights,
                                      double smoothing, double *out);

/* Makes the weights and biases of each categorical unit sum to zero; no probability changes. */
void sgbl_rbm_fix_gauge(const sgbl_rbm *rbm);

/* Sums over the layer with fewer states: ETOOBIG beyond 2^30 of them. */
enum { SGBL_RBM_MAX_EXACT_BITS = 30 };
double sgbl_rbm_exact_bits(const sgbl_rbm *rbm); /* log2 of the states to sum over */
sgbl_status sgbl_rbm_log_z(sgbl_rbm_workspace *work, const sgbl_rbm *rbm, double *out);

/* Chains run on weights rounded to a multiple of this step, which is at most 1/256. */
sgbl_status sgbl_rbm_rounding_step(sgbl_rbm_workspace *work, const sgbl_rbm *rbm, double *out);

/* Chain i draws from the stream (key, i, step). */
typedef struct {
    size_t sweeps;
    sgbl_key key;
    uint64_t step;
    double temperature;      /* 0 means 1 */
    double dropout;          /* the chance that a chain leaves a hidden unit out for this call */
    const sgbl_array *start; /* one row, or one a chain; NULL draws from the visible biases */
    const sgbl_array *clamp; /* one row, or one a chain: non-zero holds a unit at its start */
} sgbl_rbm_gibbs_options;

/* Writes a chain's last visible state to each row of `chains`, which may be `start` itself. *flips
 * is the mean number of hidden units that changed in a sweep, or NaN with fewer than two sweeps. */
sgbl_status sgbl_rbm_gibbs(sgbl_rbm_workspace *work, const sgbl_rbm *rbm,
                           const sgbl_rbm_gibbs_options *options, const sgbl_array *chains,
                           double *flips);

/* The models on the way from independent units with base_bias (beta 0) to the RBM (beta 1). */
typedef struct {
    const double *base_bias;
    const double *betas;
    size_t count;
} sgbl_rbm_path;

/* Parallel tempering. Row k * n + i of `replicas` is chain i of n at betas[k]. After each sweep,
 * even or odd neighbors in turn try to swap; swap_rates gets count - 1 shares of success, NaN for
 * a pair that was not tried. Of the options, only sweeps, key and step apply. */
sgbl_status sgbl_rbm_temper(sgbl_rbm_workspace *work, const sgbl_rbm *rbm,
                            const sgbl_rbm_path *path, const sgbl_rbm_gibbs_options *options,
                            const sgbl_array *replicas, double *swap_rates);

/* Annealed importance sampling along betas that rise from 0 to 1; one estimate of log Z for each
 * particle. With start NULL, exp(estimate) is unbiased for Z. Otherwise the particles run backward
 * from the rows of start, and exp(-estimate) is unbiased for 1 / Z if the RBM drew those rows.
 * `end` (may be NULL) gets the last states. */
sgbl_status sgbl_rbm_anneal(sgbl_rbm_workspace *work, const sgbl_rbm *rbm,
                            const sgbl_rbm_path *path, sgbl_key key, const sgbl_array *start,
                            const sgbl_array *end, size_t particles, double *estimates);

typedef struct {
    const sgbl_array *samples;    /* from the model; NULL sums over its states exactly */
    const double *row_weights;    /* may be NULL */
    const double *sample_weights; /* may be NULL */
    double sparsity_target;       /* the wanted chance that a hidden unit is on */
    double sparsity_cost;
    double dropout; /* with key and step as given to sgbl_rbm_gibbs, so that the masks match */
    sgbl_key key;
    uint64_t step;
} sgbl_rbm_gradient_options;

/* Means of the inputs and of the hidden units. */
typedef struct {
    double *visible, *hidden;
} sgbl_rbm_means;

/* The gradient of the batch's mean negative log-likelihood, and the batch's means. */
sgbl_status sgbl_rbm_gradient(sgbl_rbm_workspace *work, const sgbl_rbm *rbm,
                              const sgbl_array *batch, const sgbl_rbm_gradient_options *options,
                              sgbl_rbm_parameters gradient, sgbl_rbm_means batch_means);

/* Centering writes -E as (v - m)'W(h - n) plus biases, for offsets m and n. The first call gives
 * the gradient of W in that form. The second gives Wn and W'm, by which the biases differ. */
void sgbl_rbm_center_gradient(const sgbl_rbm *rbm, sgbl_rbm_means offsets,
                              sgbl_rbm_parameters gradient, double *centered_weights);
void sgbl_rbm_centering_shift(const sgbl_rbm *rbm, sgbl_rbm_means offsets, sgbl_rbm_means shift);

SGBL_END_DECLS
