/* The sum over every state of a row's holes, or of the hidden units. */
#include <string.h>

#include "rbm/holes/row.h"
#include "simd/sums.h"

/* Given the hidden units, a real is normal with variance 1. A grid of this spacing, which reaches
 * so far past its furthest means, integrates any mixture of those to 1e-10. */
static const double grid_step = 0.8, grid_margin = 7;

typedef struct {
    double first, points;
} grid;

/* Real hidden units put no bound on the means. A lone hole's grid then reaches at least so far from
 * a mode, which is more than the spread of a column, and on until the density has fallen so much.
 */
static const double least_reach = 64, negligible = 30, farthest = 0x1p20;

/* The log density of a lone real hole, and its slope. */
static double log_density(const hole_row *row, double value, double *slope) {
    const rbm_layer *hidden = &row->form->hidden;
    row->states[0] = value;
    sgbl_rbm_hole_up(row, 1);
    sgbl_rbm_hole_means(hidden, row->up, row->features);
    *slope = row->visible_bias[0] - value + simd_dot(row->weights, row->features, row->hidden);
    return sgbl_rbm_hole_own_terms(row, row->states) +
           sgbl_rbm_hole_log_normalizer(row, hidden, row->up);
}

static grid lone_grid(const hole_row *row) {
    double mode = 0, reach = least_reach, slope = 0, peak = 0;
    for (int halvings = 0; ldexp(farthest, -halvings) > grid_step; halvings++) {
        mode += halvings > 0 ? copysign(ldexp(farthest, -halvings), slope) : 0;
        peak = log_density(row, mode, &slope);
    }
    while (reach < farthest && fmax(log_density(row, mode - reach, &slope),
                                    log_density(row, mode + reach, &slope)) > peak - negligible)
        reach *= 2;
    return (grid){mode - reach, reach < farthest ? ceil(2 * reach / grid_step) + 1 : INFINITY};
}

static grid grid_of(const hole_row *row, size_t input) {
    if (row->form->hidden.kind != RBM_BITS)
        return lone_grid(row);
    double low = row->visible_bias[input], high = low;
    for (size_t j = 0; j < row->hidden; j++) {
        double weight = row->weights[input * row->hidden + j];
        low += fmin(weight, 0);
        high += fmax(weight, 0);
    }
    return (grid){low - grid_margin, ceil((high - low + 2 * grid_margin) / grid_step) + 1};
}

double sgbl_rbm_hole_visible_states(const hole_row *row) {
    double states = 1;
    RBM_FOR_RUNS(run, &row->layer) {
        if (run->kind != RBM_REAL)
            states *=
                pow(run->kind == RBM_BITS ? 2 : (double)run->categories, (double)rbm_columns(run));
        else if (row->form->hidden.kind != RBM_BITS && row->holes > 1)
            return INFINITY;
        for (size_t i = 0; i < run->reals && states < INFINITY; i++)
            states *= grid_of(row, run->first_input + i).points;
    }
    return states;
}

double sgbl_rbm_hole_hidden_states(const hole_row *row) {
    return row->form->hidden.kind == RBM_BITS ? exp2((double)row->hidden) : INFINITY;
}

/* `grids` has the first point and the number of points for each real input. */
static void enter_visible(const hole_row *row, const double *grids, size_t index, double *state) {
    memset(state, 0, row->inputs * sizeof *state);
    RBM_FOR_RUNS(run, &row->layer)
        for (size_t i = run->first_input; i < run->first_input + run->units; i += run->categories) {
            size_t radix = run->kind == RBM_REAL   ? (size_t)grids[2 * i + 1]
                           : run->kind == RBM_BITS ? 2
                                                   : run->categories;
            size_t digit = index % radix;
            index /= radix;
            if (run->kind == RBM_ONE_HOT)
                state[i + digit] = 1;
            else
                state[i] = run->kind == RBM_BITS ? (double)digit
                                                 : grids[2 * i] + grid_step * (double)digit;
        }
}

static void add_visible_block(hole_row *row, hole_tally *tally, size_t count, double *moments) {
    const rbm_layer *hidden = &row->form->hidden;
    double log_cell = (double)row->layer.reals * log(grid_step);
    sgbl_rbm_hole_up(row, count);
    for (size_t k = 0; k < count; k++) {
        const double *state = row->states + k * row->inputs, *fields = row->up + k * row->hidden;
        double log_weight = log_cell + sgbl_rbm_hole_own_terms(row, state) +
                            sgbl_rbm_hole_log_normalizer(row, hidden, fields);
        if (tally->wants_means)
            sgbl_rbm_hole_means(hidden, fields, moments + row->inputs);
        for (size_t i = 0; tally->wants_means && i < row->inputs; i++) {
            moments[i] = state[i];
            moments[row->inputs + row->hidden + i] = state[i] * state[i];
        }
        sgbl_rbm_hole_tally(row, tally, log_weight, moments, state);
    }
}

static void add_hidden_block(hole_row *row, hole_tally *tally, size_t count, double *moments) {
    sgbl_rbm_hole_down(row, count);
    for (size_t k = 0; k < count; k++) {
        const double *bits = row->features + k * row->hidden, *fields = row->down + k * row->inputs;
        double log_weight = simd_dot(row->hidden_bias, bits, row->hidden) +
                            sgbl_rbm_hole_log_normalizer(row, &row->layer, fields);
        if (tally->wants_means || tally->wanted > 0)
            sgbl_rbm_hole_means(&row->layer, fields, moments);
        memcpy(moments + row->inputs, bits, row->hidden * sizeof *bits);
        for (size_t i = 0; tally->wants_means && i < row->inputs; i++)
            moments[row->inputs + row->hidden + i] = moments[i] * moments[i] + 1;
        sgbl_rbm_hole_tally(row, tally, log_weight, moments, NULL);
    }
}

sgbl_status sgbl_rbm_hole_enumerate(hole_row *row, hole_tally *tally) {
    double visible = sgbl_rbm_hole_visible_states(row), hidden = sgbl_rbm_hole_hidden_states(row);
    bool by_visible = tally->lists || visible <= hidden;
    size_t states = (size_t)(by_visible ? visible : hidden);
    double *moments = sgbl_rbm_hole_take(row, 2 * row->inputs + row->hidden);
    double *grids = sgbl_rbm_hole_take(row, 2 * row->inputs);
    RBM_FOR_RUNS(run, &row->layer)
        for (size_t i = run->first_input; by_visible && i < run->first_input + run->reals; i++) {
            grid own = grid_of(row, i);
            grids[2 * i] = own.first;
            grids[2 * i + 1] = own.points;
        }

    sgbl_status status = SGBL_OK;
    for (size_t first = 0; first < states && status == SGBL_OK; first += HOLE_BLOCK) {
        size_t count = sgbl_smaller(HOLE_BLOCK, states - first);
        for (size_t k = 0; k < count; k++) {
            if (by_visible)
                enter_visible(row, grids, first + k, row->states + k * row->inputs);
            for (size_t j = 0; !by_visible && j < row->hidden; j++)
                row->features[k * row->hidden + j] = (double)((first + k) >> j & 1);
        }
        (by_visible ? add_visible_block : add_hidden_block)(row, tally, count, moments);
        status = sgbl_poll(row->form->stop);
    }
    return status;
}
