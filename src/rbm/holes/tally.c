/* Weighted sums over the states of a row's holes, and draws among them. */
#include <string.h>

#include "rbm/holes/row.h"

static size_t moment_count(const hole_row *row) {
    return 2 * row->inputs + row->hidden;
}

void sgbl_rbm_hole_begin_tally(hole_row *row, hole_tally *tally) {
    size_t moments = moment_count(row);
    tally->sums = sgbl_rbm_hole_take(row, 3 * moments);
    tally->heavy_sums = tally->sums + moments;
    tally->heavy_squares = tally->heavy_sums + moments;
    sgbl_rbm_hole_clear_tally(row, tally);
}

void sgbl_rbm_hole_clear_tally(const hole_row *row, hole_tally *tally) {
    memset(tally->sums, 0, 3 * moment_count(row) * sizeof *tally->sums);
    tally->shift = -INFINITY;
    tally->total = tally->squares = 0;
    tally->count = 0;
}

static void raise_shift(const hole_row *row, hole_tally *tally, double shift) {
    double factor = exp(tally->shift - shift);
    tally->shift = shift;
    tally->total *= factor;
    tally->squares *= factor * factor;
    for (size_t k = 0; tally->wants_means && k < moment_count(row); k++) {
        tally->sums[k] *= factor;
        tally->heavy_sums[k] *= factor * factor;
        tally->heavy_squares[k] *= factor * factor;
    }
}

static void complete(hole_row *row, const hole_tally *tally, size_t place, const double *moments,
                     const double *state) {
    if (!state) {
        state = memcpy(row->spare, moments, row->inputs * sizeof *moments);
        sgbl_rbm_hole_draw(row, row->spare);
    }
    sgbl_rbm_hole_write(row, state);
    sgbl_array_write_row(tally->completions, tally->first + place, row->values);
}

void sgbl_rbm_hole_tally(hole_row *row, hole_tally *tally, double log_weight, const double *moments,
                         const double *state) {
    if (log_weight > tally->shift)
        raise_shift(row, tally, log_weight);
    double weight = exp(log_weight - tally->shift);
    tally->total += weight;
    tally->squares += weight * weight;
    for (size_t k = 0, end = tally->wants_means ? moment_count(row) : 0; k < end; k++) {
        double term = weight * moments[k];
        tally->sums[k] += term;
        tally->heavy_sums[k] += weight * term;
        tally->heavy_squares[k] += term * term;
    }
    if (tally->lists) {
        tally->shares[tally->first + tally->count] = log_weight;
        complete(row, tally, tally->count, moments, state);
    }
    /* Each draw is replaced with the state's share of the weight so far, and so ends up right. */
    for (size_t place = 0; !tally->lists && place < tally->wanted; place++)
        if (sgbl_rng_uniform(&row->rng) * tally->total <= weight)
            complete(row, tally, place, moments, state);
    tally->count++;
}

double sgbl_rbm_hole_mean_error(const hole_row *row, const hole_tally *tally, size_t first,
                                size_t end) {
    double largest = 0;
    for (size_t k = first; k < end; k++) {
        double mean = tally->sums[k] / tally->total;
        double spread =
            tally->heavy_squares[k] - mean * (2 * tally->heavy_sums[k] - mean * tally->squares);
        if (k < row->inputs && rbm_is_real(&row->form->visible, row->places[k])) {
            double square = tally->sums[row->inputs + row->hidden + k] / tally->total;
            spread /= 4 * fmax(square - mean * mean, 1);
        } else if (k >= row->inputs && row->form->hidden.kind == RBM_REAL) {
            spread /= 4;
        }
        largest = fmax(largest, spread);
    }
    return sqrt(largest) / tally->total;
}
