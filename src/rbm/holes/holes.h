/* Rows with missing values, which are NaN. Given the rest of its row, a row's holes and the hidden
 * units make a smaller RBM, whose hidden biases are shifted. */
#pragma once
#include "sgbl/rbm.h"

typedef struct {
    sgbl_key key; /* row r draws from the stream (key, r, step) */
    uint64_t step;
    double most_states;   /* up to which a row is summed exactly, over either layer */
    const double *probes; /* means of the hidden units, from all the modes, the most varied first */
    size_t probe_count;
} sgbl_rbm_hole_options;

/* What is wanted of each row; each may be NULL. */
typedef struct {
    double *free_energies; /* with the holes summed or integrated out */
    double *hidden_means;  /* rows x hidden */
    double *means, *sds;   /* rows x inputs, in the user's scale; only holes are written */
    const double *counts;  /* of completions. A row with just so many states gets them all */
    const sgbl_array *completions; /* dense, with those of each row in turn */
    double *shares;                /* their weights, which sum to 1 for each row */
    double *errors; /* the worst standard error, over what the tolerance allows; 0 if exact */
    /* The standard error that is wanted of a probability or a hidden mean. A real's mean may have
     * twice that in its sds, and a free energy five times that in nats. */
    double tolerance;
} sgbl_rbm_hole_results;

/* For each row, the states of its holes, with reals on a grid, and those of the cheaper layer. A
 * count is infinite if the states cannot be listed. */
sgbl_status sgbl_rbm_count_hole_states(sgbl_rbm_workspace *work, const sgbl_rbm *rbm,
                                       const sgbl_array *data, const sgbl_stop *stop,
                                       double *visible, double *fewest);

/* Rows past `most_states` are annealed, which needs probes. */
sgbl_status sgbl_rbm_sum_out_holes(sgbl_rbm_workspace *work, const sgbl_rbm *rbm,
                                   const sgbl_array *data, const sgbl_rbm_hole_options *options,
                                   const sgbl_stop *stop, const sgbl_rbm_hole_results *results);

/* Moves the values that `fills`, a complete copy of the data, has in the holes, by steps that keep
 * their distribution given the rest: sweeps, and in the first `jumping_rows` a jump between modes.
 */
sgbl_status sgbl_rbm_refill_holes(sgbl_rbm_workspace *work, const sgbl_rbm *rbm,
                                  const sgbl_array *data, const sgbl_rbm_hole_options *options,
                                  size_t sweeps, size_t jumping_rows, const sgbl_stop *stop,
                                  const sgbl_array *fills);
