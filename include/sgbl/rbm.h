/* Restricted Boltzmann machines, with -E(v, h) = c.v + b.h + v'Wh.
 *
 * Data has one row per observation and one column per visible unit, in any storage. Binary units
 * take values from 0 to 1, which are used as probabilities; spins take -1 or 1; categorical units
 * take codes from 1; Gaussian units take any finite value and enter as x = v / sd, with -|x|^2 / 2
 * added to -E. Mixed units are runs of these. Anything else, NaN included, is EINVAL, with its row
 * and column. A real hidden unit adds -threshold |h| - precision h^2 / 2 to -E. Results are in
 * nats, and are the same on any number of threads. After a failure, outputs hold nothing of use.
 * examples/train_rbm.c shows a whole training loop. */
#pragma once
#include "sgbl/array.h"
#include "sgbl/rng.h"
#include "sgbl/status.h"
#include "sgbl/stop.h"

SGBL_BEGIN_DECLS

typedef enum {
    SGBL_RBM_BINARY,
    SGBL_RBM_SPIN,
    SGBL_RBM_GAUSSIAN,
    SGBL_RBM_CATEGORICAL, /* visible only */
    SGBL_RBM_MIXED,       /* visible only: see `runs` */
    SGBL_RBM_RELU,        /* hidden only: real, and at least 0 */
    SGBL_RBM_DRELU        /* hidden only: real, with a precision for each sign */
} sgbl_rbm_units;

/* Adjacent columns of a mixed layer that are alike: binary, Gaussian or categorical. */
typedef struct {
    sgbl_rbm_units units;
    size_t columns;
    size_t categories; /* at least 1 for categorical units, otherwise 1 or 0 */
} sgbl_rbm_run;

enum { SGBL_RBM_MAX_SHAPES = 3 };

/* The parameters, or a gradient. weights is inputs x hidden, by row. */
typedef struct {
    double *weights, *visible_bias, *hidden_bias;
    /* A value for each real hidden unit: first its precision, and for dReLU units then the
     * precision below 0 and the threshold. The rest are not read. */
    double *hidden_shape[SGBL_RBM_MAX_SHAPES];
} sgbl_rbm_parameters;

/* Owns nothing: each call borrows the parameters and reads them afresh. */
typedef struct {
    size_t visible, hidden;
    size_t categories; /* at least 2 for categorical units, otherwise 1 or 0 */
    sgbl_rbm_units visible_units, hidden_units;
    sgbl_rbm_parameters parameters;
    const double *visible_sd; /* for each input, though only Gaussian ones use it; NULL means 1 */
    const sgbl_rbm_run *runs; /* of mixed units, in order; otherwise NULL */
    size_t run_count;
} sgbl_rbm;

/* The rows of weights: a categorical unit has one for each category. */
static inline size_t sgbl_rbm_inputs(const sgbl_rbm *rbm) {
    size_t inputs = rbm->categories > 1 ? rbm->visible * rbm->categories : rbm->visible;
    for (size_t k = 0; rbm->runs && k < rbm->run_count; k++)
        if (rbm->runs[k].categories > 1)
            inputs += rbm->runs[k].columns * (rbm->runs[k].categories - 1);
    return inputs;
}

/* Scratch memory that is kept from call to call, for any RBM and one call at a time. */
typedef struct sgbl_rbm_workspace sgbl_rbm_workspace;
sgbl_status sgbl_rbm_workspace_new(sgbl_rbm_workspace **out);
void sgbl_rbm_workspace_free(sgbl_rbm_workspace *work); /* accepts NULL */

/* "avx512", "avx2" or "portable", for every kernel of the process, and not only the RBM's. The
 * default is the widest that this processor runs. */
const char *sgbl_rbm_kernel(void);
sgbl_status sgbl_rbm_set_kernel(const char *name);

/* One value a row: F(v), with p(v) = exp(-F(v)) / Z, or the sum over i of log p(v_i | the rest). */
sgbl_status sgbl_rbm_free_energy(sgbl_rbm_workspace *work, const sgbl_rbm *rbm,
                                 const sgbl_array *data, const sgbl_stop *stop, double *out);
sgbl_status sgbl_rbm_log_pseudo_likelihood(sgbl_rbm_workspace *work, const sgbl_rbm *rbm,
                                           const sgbl_array *data, const sgbl_stop *stop,
                                           double *out);

/* E[h | v], rows x hidden. */
sgbl_status sgbl_rbm_transform(sgbl_rbm_workspace *work, const sgbl_rbm *rbm,
                               const sgbl_array *data, const sgbl_stop *stop, double *out);

/* E[v | h], rows x inputs. */
sgbl_status sgbl_rbm_inverse_transform(sgbl_rbm_workspace *work, const sgbl_rbm *rbm,
                                       const sgbl_array *hidden, const sgbl_stop *stop,
                                       double *out);

/* The visible biases that, with no weights, match the data's means once a share `smoothing`, from 0
 * to 1, of uniform data is mixed in. row_weights may be NULL. */
sgbl_status sgbl_rbm_independent_bias(sgbl_rbm_workspace *work, const sgbl_rbm *rbm,
                                      const sgbl_array *data, const double *row_weights,
                                      double smoothing, const sgbl_stop *stop, double *out);

/* Exact, by a sum over the layer with fewer states: ETOOBIG beyond 2^30 of them. */
enum { SGBL_RBM_MAX_EXACT_BITS = 30 };
sgbl_status sgbl_rbm_log_z(sgbl_rbm_workspace *work, const sgbl_rbm *rbm, const sgbl_stop *stop,
                           double *out);

/* Chain i draws from the stream (key, i, step), so give each call another step. Chains run on the
 * weights rounded to a multiple of at most 1/256. */
typedef struct {
    sgbl_key key;
    uint64_t step;
    size_t gibbs_steps;      /* sweeps of both layers; with 0 the chains stay at their start */
    double temperature;      /* default 1 */
    double dropout;          /* the chance that a chain leaves a hidden unit out for this call */
    const sgbl_array *init;  /* one row, or one a chain; NULL draws from the visible biases */
    const sgbl_array *clamp; /* one row, or one a chain: non-zero holds a unit at its start */
} sgbl_rbm_gibbs_options;

/* Writes a chain's last visible state to each row of `chains`, which is dense, or bits for binary
 * units, and may be `init` itself. *flips (may be NULL) is the mean number of hidden units that
 * changed in a sweep, or NaN if they are real or there are fewer than two sweeps. */
sgbl_status sgbl_rbm_gibbs(sgbl_rbm_workspace *work, const sgbl_rbm *rbm,
                           const sgbl_rbm_gibbs_options *options, const sgbl_stop *stop,
                           const sgbl_array *chains, double *flips);

/* The models on the way from independent units with base_bias (beta 0) to the RBM (beta 1). */
typedef struct {
    const double *base_bias; /* one for each input, such as sgbl_rbm_independent_bias gives */
    const double *betas;
    size_t count;                   /* of betas; at least 2 */
    const double *base_hidden_odds; /* each hidden unit's field there, as log odds; NULL means 0 */
} sgbl_rbm_path;

/* Parallel tempering, in place. Row k * n + i of `replicas` is chain i of n at betas[k]. After each
 * sweep, even or odd neighbors in turn try to swap; swap_rates (may be NULL) gets count - 1 shares
 * of success, NaN for a pair that was not tried. Of the options, only key, step and gibbs_steps
 * apply. */
sgbl_status sgbl_rbm_temper(sgbl_rbm_workspace *work, const sgbl_rbm *rbm,
                            const sgbl_rbm_path *path, const sgbl_rbm_gibbs_options *options,
                            const sgbl_stop *stop, const sgbl_array *replicas, double *swap_rates);

typedef struct {
    sgbl_key key;
    size_t particles;       /* required */
    const sgbl_array *init; /* NULL, or a row for each particle to run backward from */
} sgbl_rbm_anneal_options;

/* Annealed importance sampling along betas that rise from 0 to 1; one estimate of log Z for each
 * particle. Without `init`, exp(estimate) is unbiased for Z. With it, exp(-estimate) is unbiased
 * for 1 / Z if the RBM drew those rows. `end` (may be NULL) gets the last states. */
sgbl_status sgbl_rbm_anneal(sgbl_rbm_workspace *work, const sgbl_rbm *rbm,
                            const sgbl_rbm_path *path, const sgbl_rbm_anneal_options *options,
                            const sgbl_stop *stop, double *estimates, const sgbl_array *end);

typedef struct {
    const sgbl_array *samples;    /* from the model; NULL sums over its states exactly */
    const double *row_weights;    /* one for each row of the batch; default equal */
    const double *sample_weights; /* likewise for the samples */
    double sparsity_target;       /* the wanted chance that a hidden unit is on */
    double sparsity_cost;
    double dropout; /* with key and step as given to sgbl_rbm_gibbs, so that the masks match */
    sgbl_key key;
    uint64_t step;
    bool rounded; /* with samples, many rows of bits may be summed in integers, as chains are */
} sgbl_rbm_gradient_options;

/* Means of the inputs and of the hidden units. */
typedef struct {
    double *visible, *hidden;
} sgbl_rbm_means;

/* Writes the gradient of the batch's mean negative log-likelihood, apart from the parameters, and
 * the batch's means unless `batch_means` is NULL. */
sgbl_status sgbl_rbm_gradient(sgbl_rbm_workspace *work, const sgbl_rbm *rbm,
                              const sgbl_array *batch, const sgbl_rbm_gradient_options *options,
                              const sgbl_stop *stop, const sgbl_rbm_parameters *gradient,
                              const sgbl_rbm_means *batch_means);

SGBL_END_DECLS
