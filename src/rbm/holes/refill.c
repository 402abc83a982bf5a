/* One step of the chain that a fit keeps for each row's holes. */
#include <string.h>

#include "linalg/array_internal.h"
#include "rbm/holes/row.h"
#include "rbm/pick.h"
#include "simd/sums.h"

enum { PROPOSALS = 8, SETTLING_ROUNDS = 3 };

typedef struct {
    const sgbl_rbm_hole_options *options;
    size_t sweeps, jumping_rows;
    const sgbl_array *fills;
} refill_job;

static void sweep(hole_row *row) {
    sgbl_rbm_hole_up(row, 1);
    sgbl_rbm_hole_draw_features(row, row->up, row->features);
    sgbl_rbm_hole_down(row, 1);
    sgbl_rbm_hole_means(&row->layer, row->down, row->states);
    sgbl_rbm_hole_draw(row, row->states);
}

/* Writes the running sums of the chances that the proposals give a state, and returns the log of
 * the last. Their fields are in `down`. */
static double weigh_proposals(const hole_row *row, const double *log_normalizers,
                              const double *state, double *running) {
    double largest = -INFINITY;
    for (size_t k = 0; k < PROPOSALS; k++) {
        running[k] = simd_dot(row->down + k * row->inputs, state, row->inputs) - log_normalizers[k];
        largest = fmax(largest, running[k]);
    }
    rbm_accumulate(running, PROPOSALS);
    return largest + log(running[PROPOSALS - 1]);
}

/* Conditional importance sampling. Each proposal is a set of independent units in some mode, and
 * offers one state. The present state stands in for that of a proposal which might have drawn it,
 * and one of them all is kept by its weight. */
static void jump(hole_row *row, const sgbl_rbm_hole_options *options) {
    size_t inputs = row->inputs, probes[PROPOSALS];
    double *present =
        memcpy(sgbl_rbm_hole_take(row, inputs), row->states, inputs * sizeof *present);
    for (size_t k = 0; k < PROPOSALS; k++)
        probes[k] = sgbl_rng_below(&row->rng, options->probe_count);
    sgbl_rbm_hole_settle(row, options, probes, PROPOSALS, SETTLING_ROUNDS);
    double log_normalizers[PROPOSALS], running[PROPOSALS], weights[PROPOSALS];
    for (size_t k = 0; k < PROPOSALS; k++) {
        log_normalizers[k] = sgbl_rbm_hole_log_normalizer(row, &row->layer, row->down + k * inputs);
        sgbl_rbm_hole_draw(row, row->states + k * inputs);
    }
    weigh_proposals(row, log_normalizers, present, running);
    memcpy(row->states + rbm_pick(running, PROPOSALS, &row->rng) * inputs, present,
           inputs * sizeof *present);

    sgbl_rbm_hole_up(row, PROPOSALS);
    for (size_t k = 0; k < PROPOSALS; k++) {
        const double *state = row->states + k * inputs;
        weights[k] =
            simd_dot(row->visible_bias, state, inputs) +
            sgbl_rbm_hole_log_normalizer(row, &row->form->hidden, row->up + k * row->hidden) -
            weigh_proposals(row, log_normalizers, state, running);
    }
    rbm_accumulate(weights, PROPOSALS);
    memmove(row->states, row->states + rbm_pick(weights, PROPOSALS, &row->rng) * inputs,
            inputs * sizeof *present);
}

static sgbl_status refill_row(hole_row *row, void *context) {
    const refill_job *job = context;
    if (row->holes == 0)
        return SGBL_OK;
    /* No grid for a real is small enough to be worth it. */
    double visible = row->layer.reals > 0 ? INFINITY : sgbl_rbm_hole_visible_states(row);
    if (fmin(visible, sgbl_rbm_hole_hidden_states(row)) <= job->options->most_states) {
        hole_tally tally = {.completions = job->fills, .first = row->index, .wanted = 1};
        sgbl_rbm_hole_begin_tally(row, &tally);
        return sgbl_rbm_hole_enumerate(row, &tally);
    }
    sgbl_array_read_row(job->fills, row->index, row->spare);
    sgbl_rbm_hole_read(row, row->spare, row->states);
    sgbl_status status = SGBL_OK;
    for (size_t done = 0; done < job->sweeps && status == SGBL_OK; done++) {
        if (done == job->sweeps / 2 && row->index < job->jumping_rows)
            jump(row, job->options);
        sweep(row);
        status = sgbl_poll(row->form->stop);
    }
    sgbl_rbm_hole_write(row, row->states);
    sgbl_array_write_row(job->fills, row->index, row->values);
    return status;
}

sgbl_status sgbl_rbm_refill_holes(sgbl_rbm_workspace *work, const sgbl_rbm *rbm,
                                  const sgbl_array *data, const sgbl_rbm_hole_options *options,
                                  size_t sweeps, size_t jumping_rows, const sgbl_stop *stop,
                                  const sgbl_array *fills) {
    if (fills->storage == SGBL_SPARSE || fills->rows != data->rows || fills->cols != data->cols)
        return sgbl_fail(SGBL_EINVAL, "the fills must be dense or bits, and shaped like the data");
    if (!(options->most_states <= exp2(SGBL_RBM_MAX_EXACT_BITS)) ||
        (jumping_rows > 0 && options->probe_count == 0))
        return sgbl_fail(SGBL_EINVAL, "expected at most 2^30 states, and probes to jump to");
    refill_job job = {options, sweeps, jumping_rows, fills};
    return sgbl_rbm_visit_holes(work, rbm, data, options, stop, refill_row, &job);
}
