/* L-BFGS on the loss, which is minus the log density. Its first guess at the inverse Hessian is a
 * diagonal that is learned too (Gilbert and Lemarechal, 1989), for predictors of unlike scales. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/blas.h"
#include "core/defaults.h"
#include "core/memory.h"
#include "mcmc/lbfgs.h"
#include "prob/target.h"
#include "sgbl/stop.h"

enum { HISTORY = 20, OTHER_VECTORS = 5, MOST_TRIALS = 60, DEFAULT_ITERATIONS = 5000 };

static const double ENOUGH_DECREASE = 1e-4, ENOUGH_FLATTENING = 0.9;

typedef struct {
    sgbl_target target;
    int size;
    double *x, *gradient, loss;
    double *trial, *trial_gradient, trial_loss;
    double *direction, *diagonal;
    double *moves[HISTORY], *changes[HISTORY], curvatures[HISTORY];
    size_t pairs;    /* ever stored; the newest is at (pairs - 1) % HISTORY */
    double rounding; /* relative error of the loss */
    const sgbl_stop *stop;
    sgbl_mode_report *report;
} search;

static double dot(const search *state, const double *a, const double *b) {
    return cblas_ddot(state->size, a, 1, b, 1);
}

static sgbl_status evaluate_trial(search *state) {
    double value = NAN;
    sgbl_status status = sgbl_poll(state->stop);
    if (status == SGBL_OK)
        status = sgbl_target_log_density(&state->target, state->trial, NULL, state->trial_gradient,
                                         &value);
    for (int i = 0; i < state->size; i++)
        state->trial_gradient[i] = -state->trial_gradient[i];
    state->trial_loss = -value;
    state->report->evaluations++;
    return status;
}

static void accept_trial(search *state) {
    cblas_dcopy(state->size, state->trial, 1, state->x, 1);
    cblas_dcopy(state->size, state->trial_gradient, 1, state->gradient, 1);
    state->loss = state->trial_loss;
    state->report->log_density = -state->loss;
}

static void forget(search *state) {
    double length = cblas_dnrm2(state->size, state->gradient, 1);
    state->pairs = 0;
    for (int i = 0; i < state->size; i++)
        state->diagonal[i] = 1 / length;
}

static void choose_direction(search *state) {
    double *direction = state->direction, shares[HISTORY];
    size_t oldest = state->pairs > HISTORY ? state->pairs - HISTORY : 0;
    for (int i = 0; i < state->size; i++)
        direction[i] = -state->gradient[i];
    for (size_t pair = state->pairs; pair-- > oldest;) {
        size_t at = pair % HISTORY;
        shares[at] = dot(state, state->moves[at], direction) / state->curvatures[at];
        cblas_daxpy(state->size, -shares[at], state->changes[at], 1, direction, 1);
    }
    for (int i = 0; i < state->size; i++)
        direction[i] *= state->diagonal[i];
    for (size_t pair = oldest; pair < state->pairs; pair++) {
        size_t at = pair % HISTORY;
        double excess = dot(state, state->changes[at], direction) / state->curvatures[at];
        cblas_daxpy(state->size, shares[at] - excess, state->moves[at], 1, direction, 1);
    }
}

/* Brackets a step that meets Wolfe's conditions. Near the mode the loss changes by less than its
 * rounding error, and there the slope alone decides (Hager and Zhang, 2005). */
static sgbl_status search_line(search *state, bool *is_found) {
    double first_slope = dot(state, state->gradient, state->direction);
    double step = 1, too_short = 0, too_long = INFINITY;
    *is_found = false;
    for (int trial = 0; trial < MOST_TRIALS && first_slope < 0; trial++) {
        cblas_dcopy(state->size, state->x, 1, state->trial, 1);
        cblas_daxpy(state->size, step, state->direction, 1, state->trial, 1);
        sgbl_status status = evaluate_trial(state);
        if (status != SGBL_OK)
            return status;
        double slope = dot(state, state->trial_gradient, state->direction);
        double rise = state->trial_loss - state->loss;
        bool is_level =
            rise <= state->rounding * fabs(state->loss) && slope < -ENOUGH_FLATTENING * first_slope;
        if (!isfinite(rise + slope) ||
            !(rise <= ENOUGH_DECREASE * step * first_slope || is_level)) {
            too_long = step;
        } else if (slope < ENOUGH_FLATTENING * first_slope) {
            too_short = step;
        } else {
            *is_found = true;
            break;
        }
        step = isinf(too_long) ? 4 * step : too_short + (too_long - too_short) / 3;
    }
    return SGBL_OK;
}

static void remember_trial(search *state) {
    size_t at = state->pairs++ % HISTORY;
    double *move = state->moves[at], *change = state->changes[at], *diagonal = state->diagonal;
    double change_norm = 0, move_norm = 0;
    for (int i = 0; i < state->size; i++) {
        move[i] = state->trial[i] - state->x[i];
        change[i] = state->trial_gradient[i] - state->gradient[i];
        change_norm += change[i] * change[i] * diagonal[i];
        move_norm += move[i] * move[i] / diagonal[i];
    }
    double curvature = state->curvatures[at] = dot(state, move, change);
    for (int i = 0; i < state->size; i++) {
        double unseen = 1 - move[i] * move[i] / (diagonal[i] * move_norm);
        double updated = curvature / (change_norm / diagonal[i] * unseen + change[i] * change[i]);
        if (updated > 0 && isfinite(updated))
            diagonal[i] = updated;
    }
}

static double relative_gradient(search *state) {
    double largest = 0;
    for (int i = 0; i < state->size; i++) {
        double size = fabs(state->gradient[i]) * fmax(fabs(state->x[i]), 1);
        if (size > largest) {
            largest = size;
            state->report->steepest = (size_t)i;
        }
    }
    return largest / fmax(fabs(state->loss), 1);
}

static sgbl_status climb(search *state, size_t max_iterations, double tolerance) {
    sgbl_mode_report *report = state->report;
    cblas_dcopy(state->size, state->x, 1, state->trial, 1);
    sgbl_status status =
        sgbl_check_point(state->target.workspace, sgbl_target_point(&state->target, state->x));
    if (status == SGBL_OK)
        status = evaluate_trial(state);
    if (status != SGBL_OK)
        return status;
    accept_trial(state);
    forget(state);

    while (relative_gradient(state) > tolerance && report->iterations < max_iterations) {
        bool is_found = false;
        choose_direction(state);
        status = search_line(state, &is_found);
        if (status != SGBL_OK)
            return status;
        if (!is_found && state->pairs == 0)
            break;
        report->iterations++;
        if (is_found) {
            remember_trial(state);
            accept_trial(state);
        } else {
            forget(state);
        }
    }
    report->converged = relative_gradient(state) <= tolerance;
    return SGBL_OK;
}

sgbl_status sgbl_lbfgs(const sgbl_model *model, double *x, size_t max_iterations, double tolerance,
                       const sgbl_stop *stop, sgbl_mode_report *report) {
    *report = (sgbl_mode_report){.log_density = NAN};
    tolerance = sgbl_or_default(tolerance, model->storage == SGBL_FLOAT ? 1e-5 : 1e-9);
    if (!(tolerance >= 0))
        return sgbl_fail(SGBL_EINVAL, "the tolerance must be at least 0");
    size_t size = model->dimension;
    if (size == 0 || size > SGBL_MAX_DIMENSION)
        return sgbl_fail(SGBL_EINVAL, "expected from 1 to 2^31 parameters, got %zu", size);
    double *memory = sgbl_allocate(size, (2 * HISTORY + OTHER_VECTORS) * sizeof(double));
    if (!memory)
        return SGBL_ENOMEM;
    search state = {.size = (int)size,
                    .x = x,
                    .gradient = memory,
                    .trial = memory + size,
                    .trial_gradient = memory + 2 * size,
                    .direction = memory + 3 * size,
                    .diagonal = memory + 4 * size,
                    .rounding = model->storage == SGBL_FLOAT ? 1e-6 : 1e-12,
                    .stop = stop,
                    .report = report};
    for (size_t pair = 0; pair < HISTORY; pair++) {
        state.moves[pair] = memory + (OTHER_VECTORS + 2 * pair) * size;
        state.changes[pair] = state.moves[pair] + size;
    }
    sgbl_status status = sgbl_target_open(&state.target, model);
    if (status == SGBL_OK)
        status = climb(&state, max_iterations, tolerance);
    sgbl_target_close(&state.target);
    free(memory);
    return status;
}

sgbl_status sgbl_find_mode(const sgbl_model *model, double *x, const sgbl_mode_options *options,
                           const sgbl_stop *stop, sgbl_mode_report *report) {
    sgbl_mode_options chosen = options ? *options : (sgbl_mode_options){0};
    size_t iterations = chosen.iterations > 0 ? chosen.iterations : DEFAULT_ITERATIONS;
    return sgbl_lbfgs(model, x, iterations, chosen.tolerance, stop, report);
}
