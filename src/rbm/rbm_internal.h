/* What the drivers in Lua need of RBMs, beyond sgbl/rbm.h. The model must be a valid one. */
#pragma once
#include "sgbl/rbm.h"

size_t sgbl_rbm_workspace_bytes(const sgbl_rbm_workspace *work);

/* Makes the weights and biases of each categorical unit sum to zero; no probability changes. */
void sgbl_rbm_fix_gauge(const sgbl_rbm *rbm);

/* Chains run on weights rounded to a multiple of this step, which is at most 1/256. */
sgbl_status sgbl_rbm_rounding_step(sgbl_rbm_workspace *work, const sgbl_rbm *rbm,
                                   const sgbl_stop *stop, double *out);

/* A draw of the hidden units given each row, rows x hidden. */
sgbl_status sgbl_rbm_draw_hidden(sgbl_rbm_workspace *work, const sgbl_rbm *rbm,
                                 const sgbl_array *data, sgbl_key key, uint64_t step,
                                 const sgbl_stop *stop, double *out);

/* The field under which each real hidden unit has the wanted mean. */
sgbl_status sgbl_rbm_fields_for_means(sgbl_rbm_workspace *work, const sgbl_rbm *rbm,
                                      const double *wanted, double *out);

/* Whether the singular values that decide if Z is finite (see proper.c) are all below the limit. */
sgbl_status sgbl_rbm_is_coupling_below(sgbl_rbm_workspace *work, const sgbl_rbm *rbm, double limit,
                                       bool *answer);

/* Centering writes -E as (v - m)'W(h - n) plus biases, for offsets m and n. The first call gives
 * the gradient of W in that form. The second gives Wn and W'm, by which the biases differ. */
void sgbl_rbm_center_gradient(const sgbl_rbm *rbm, sgbl_rbm_means offsets,
                              sgbl_rbm_parameters gradient, double *centered_weights);
sgbl_status sgbl_rbm_centering_shift(sgbl_rbm_workspace *work, const sgbl_rbm *rbm,
                                     sgbl_rbm_means offsets, sgbl_rbm_means shift);

/* Independent draws from the model, one a row, by the sum that sgbl_rbm_log_z makes. */
sgbl_status sgbl_rbm_draw_exactly(sgbl_rbm_workspace *work, const sgbl_rbm *rbm, sgbl_key key,
                                  const sgbl_stop *stop, const sgbl_array *out);

/* As sgbl_rbm_gibbs, and adds to `heat` how much each chain's free energy rose in its sweeps. */
sgbl_status sgbl_rbm_gibbs_with_heat(sgbl_rbm_workspace *work, const sgbl_rbm *rbm,
                                     const sgbl_rbm_gibbs_options *options, const sgbl_stop *stop,
                                     const sgbl_array *chains, double *flips, double *heat);

typedef struct {
    sgbl_rbm_gibbs_options options; /* at a temperature of 1 */
    double flips;                   /* out */
} sgbl_rbm_sweeps;

/* As sgbl_rbm_gibbs on the samples, unless `sweeps` is NULL, and then sgbl_rbm_gradient. The two
 * share one rounding of the weights. */
sgbl_status sgbl_rbm_gradient_after_sweeps(sgbl_rbm_workspace *work, const sgbl_rbm *rbm,
                                           const sgbl_array *batch,
                                           const sgbl_rbm_gradient_options *options,
                                           sgbl_rbm_sweeps *sweeps, const sgbl_stop *stop,
                                           const sgbl_rbm_parameters *gradient,
                                           const sgbl_rbm_means *batch_means);

/* A stretch of sgbl_rbm_anneal, whose betas rise between any two values. */
typedef struct {
    sgbl_rbm_gibbs_options chains; /* key, step and init; init is needed except from 0 */
    size_t particles;
    bool is_reverse;
} sgbl_rbm_stretch;

/* Each estimate is of log Z at the last beta less log Z at the first, which counts as 0 at beta 0.
 * So those of stretches that join up add to an estimate of log Z. */
sgbl_status sgbl_rbm_anneal_stretch(sgbl_rbm_workspace *work, const sgbl_rbm *rbm,
                                    const sgbl_rbm_path *path, const sgbl_rbm_stretch *stretch,
                                    const sgbl_stop *stop, double *estimates,
                                    const sgbl_array *end);

/* Writes the model whose energy is (1 - share) times that of `from` plus share times that of `to`.
 * The three are of one shape, and the output may be either input. With `keeps_zeros`, a weight that
 * is 0 in `to` is 0 in the output. */
void sgbl_rbm_blend(const sgbl_rbm *from, const sgbl_rbm *to, double share, bool keeps_zeros,
                    sgbl_rbm_parameters out, double *out_sd);

/* Chains of the live model, and samples of an earlier one that they trade places with. */
typedef struct {
    const sgbl_rbm *frozen;
    const sgbl_array *chains, *reservoir;
    const sgbl_array *partners; /* scratch, like the chains */
    double *chain_energies;     /* under the model that last moved the chains */
    double *reservoir_energies; /* under the frozen model */
} sgbl_rbm_trajectory;

/* Both allow for the chains' lag of one update. */
typedef struct {
    double swap_rate;
    double effective_share; /* of the weights that would bring the chains up to date */
} sgbl_rbm_overlap;

/* Offers each chain a swap with a sample of its own from the reservoir, then runs the sweeps. */
sgbl_status sgbl_rbm_follow_trajectory(sgbl_rbm_workspace *work, const sgbl_rbm *rbm,
                                       const sgbl_rbm_trajectory *trajectory,
                                       const sgbl_rbm_gibbs_options *options, const sgbl_stop *stop,
                                       sgbl_rbm_overlap *overlap);

/* An L1 penalty with exact zeros, around any optimizer's step. `trend` is a running mean of the
 * gradient, and `signs` says which side of 0 each weight must keep to, or holds it there. Each
 * column of the weights has its own penalty. */
typedef struct {
    double *weights, *trend, *signs;
    const double *penalties;
    size_t rows, columns;
} sgbl_rbm_lasso;

/* Moves the trend, chooses the signs and adds the penalty to the gradient. */
void sgbl_rbm_lasso_before(const sgbl_rbm_lasso *lasso, double trend_rate, double *gradient);
void sgbl_rbm_lasso_after(const sgbl_rbm_lasso *lasso);

/* For each hidden unit, the sums of the magnitudes and of the squares of its weights. */
void sgbl_rbm_unit_norms(const sgbl_rbm *rbm, double *magnitudes, double *squares);

/* Multiplies each hidden unit's weights by its factor. */
void sgbl_rbm_scale_units(const sgbl_rbm *rbm, const double *factors);
