#include "mcmc/diagnostics.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "core/memory.h"
#include "linalg/sort.h"
#include "mcmc/halves.h"
#include "sgbl/special.h"
#include "sgbl/threads.h"
#include "simd/sums.h"

/* The columns that share a line of the cache are read together. */
enum { COLUMNS_A_TASK = 8, ROOM_A_DRAW = 6 };

typedef struct {
    const sgbl_array *draws;
    const double *weights;
    sgbl_halves halves;
    double *rank_scores; /* by twice the rank, from 0, since ties may end halfway between two */
    const sgbl_stop *stop;
    sgbl_summary *summaries;
} summary_job;

typedef struct {
    double value;
    size_t index;
} ranked;

/* One quantity, and the memory in which it is summarized. */
typedef struct {
    const summary_job *job;
    double *values; /* of the halves */
    double *scores; /* a function of those, whose mixing is measured */
    ranked *order, *spare;
} quantity;

static void sort(const quantity *of, const double *values, size_t count) {
    memcpy(of->scores, values, count * sizeof *values);
    sgbl_sort_within(of->scores, count, false, true, of->spare);
    for (size_t i = 0; i < count; i++) {
        size_t index = (size_t)((int64_t)of->scores[i] - 1);
        of->order[i] = (ranked){values[index], index};
    }
}

static double weight_of(const double *weights, size_t index) {
    return weights ? weights[index] : 1;
}

static double gap_after(const ranked *place, const double *weights) {
    return (weight_of(weights, place[0].index) + weight_of(weights, place[1].index)) / 2;
}

/* Interpolates between neighbors, which stand apart by the mean of their weights. */
static double quantile(const ranked *order, const double *weights, size_t count, double level) {
    double span = weights ? 0 : (double)(count - 1);
    for (size_t i = 0; weights && i + 1 < count; i++)
        span += gap_after(order + i, weights);
    size_t first = weights ? 0 : (size_t)(level * span);
    double left = level * span - (double)first;
    for (size_t i = first; i + 1 < count; i++) {
        double gap = gap_after(order + i, weights);
        if (left < gap)
            return order[i].value + left / gap * (order[i + 1].value - order[i].value);
        left -= gap;
    }
    return order[count - 1].value;
}

/* Sets the scores to the normal scores of the ranks, centered. Ties share one. */
static sgbl_variances score_by_rank(const quantity *of, const ranked *order) {
    size_t count = of->job->halves.count;
    for (size_t first = 0, end = 1; first < count; first = end++) {
        while (end < count && order[end].value == order[first].value)
            end++;
        for (size_t i = first; i < end; i++)
            of->scores[order[i].index] = of->job->rank_scores[first + end - 1];
    }
    return sgbl_center_halves(&of->job->halves, of->scores);
}

/* The distances from the median in order, by merging the two sides outward. */
static void fold(const ranked *order, size_t count, ranked *out) {
    size_t below = count / 2, above = count / 2;
    double median = (order[below - 1].value + order[above].value) / 2;
    for (size_t i = 0; i < count; i++) {
        double down = below > 0 ? fabs(order[below - 1].value - median) : INFINITY;
        double up = above < count ? fabs(order[above].value - median) : INFINITY;
        bool goes_down = (above == count) | (down < up);
        below -= goes_down;
        out[i] = (ranked){down < up ? down : up, order[goes_down ? below : above].index};
        above += !goes_down;
    }
}

static sgbl_status effective_size_of_scores(const quantity *of, double *out) {
    const sgbl_halves *halves = &of->job->halves;
    return sgbl_effective_size(halves, of->scores, sgbl_center_halves(halves, of->scores), out);
}

static sgbl_status effective_size_below(const quantity *of, double threshold, double *out) {
    SIMD_FOR(i, of->job->halves.count) {
        of->scores[i] = of->values[i] <= threshold ? 1 : 0;
    }
    return effective_size_of_scores(of, out);
}

/* The error of a weighted mean is that of the plain mean of the weighted deviations. */
static sgbl_status standard_error(const quantity *of, sgbl_summary *out) {
    const summary_job *job = of->job;
    size_t count = job->halves.count, total = job->draws->rows;
    double *scores = of->scores, *weights = (double *)of->spare, inflation = 1, size = NAN;
    SIMD_FOR(i, count) {
        scores[i] = (of->values[i] - out->mean) / out->sd;
    }
    if (job->weights) {
        double mean_weight = simd_sum(job->weights, total) / (double)total, plain_squares = 0;
        sgbl_copy_halves(&job->halves, job->weights, weights);
        for (size_t i = 0; i < count; i++) {
            plain_squares += weights[i] / mean_weight * scores[i] * scores[i];
            scores[i] *= weights[i] / mean_weight;
        }
        inflation = simd_dot(scores, scores, count) / plain_squares;
    }
    sgbl_status status = effective_size_of_scores(of, &size);
    out->mcse = out->sd * sqrt(inflation / size);
    return status;
}

static sgbl_status measure_mixing(const quantity *of, sgbl_summary *out) {
    double low = NAN, high = NAN;
    sgbl_status status = effective_size_below(of, out->q05, &low);
    if (status == SGBL_OK)
        status = effective_size_below(of, out->q95, &high);
    out->ess_tail = fmin(low, high);

    sgbl_variances bulk = score_by_rank(of, of->order);
    if (status == SGBL_OK)
        status = sgbl_effective_size(&of->job->halves, of->scores, bulk, &out->ess_bulk);

    /* Distances from the median show chains that agree in location but not in spread. */
    fold(of->order, of->job->halves.count, of->spare);
    sgbl_variances spread = score_by_rank(of, of->spare);
    out->rhat = sqrt(fmax(bulk.pooled / bulk.within, spread.pooled / spread.within));
    return status;
}

static void find_moments(const double *values, const double *weights, size_t count,
                         sgbl_summary *out) {
    double total = weights ? simd_sum(weights, count) : (double)count;
    double squared_weights = weights ? simd_dot(weights, weights, count) : (double)count;
    simd_partials shift = {0}, squares = {0};
    SIMD_FOR_LANES(i, lane, count,
                   shift.lanes[lane] += weight_of(weights, i) * (values[i] - values[0]));
    double mean = values[0] + simd_total(&shift) / total;
    SIMD_FOR_LANES(i, lane, count, {
        squares.lanes[lane] += weight_of(weights, i) * (values[i] - mean) * (values[i] - mean);
    });
    out->mean = mean;
    out->sd = sqrt(simd_total(&squares) / (total - squared_weights / total));
}

static bool is_constant(const double *values, size_t count) {
    for (size_t i = 1; i < count; i++)
        if (values[i] != values[0])
            return false;
    return true;
}

static size_t sum_of(const size_t *lengths, size_t chains) {
    size_t total = 0;
    for (size_t chain = 0; chain < chains; chain++)
        total += lengths[chain];
    return total;
}

static sgbl_chain_defect find_defect(const double *values, size_t chains, const size_t *lengths,
                                     size_t *chain) {
    const double *next = values;
    for (*chain = 0; *chain < chains; ++*chain)
        for (size_t i = 0; i < lengths[*chain]; i++)
            if (!isfinite(*next++))
                return SGBL_CHAINS_NOT_FINITE;
    for (*chain = 0; *chain < chains; ++*chain)
        if (lengths[*chain] < SGBL_FEWEST_DRAWS)
            return SGBL_CHAINS_TOO_SHORT;
    if (is_constant(values, sum_of(lengths, chains)))
        return SGBL_CHAINS_CONSTANT;
    for (*chain = 0; *chain < chains; values += lengths[(*chain)++])
        if (is_constant(values, lengths[*chain]))
            return SGBL_CHAINS_STUCK;
    return SGBL_CHAINS_USABLE;
}

static sgbl_status summarize(const quantity *of, const double *values, sgbl_summary *out) {
    const summary_job *job = of->job;
    size_t count = job->draws->rows;
    *out = (sgbl_summary){NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, SGBL_CHAINS_USABLE, 0};
    out->defect =
        find_defect(values, job->halves.chains, job->halves.lengths, &out->defective_chain);
    if (count == 0 || out->defect == SGBL_CHAINS_NOT_FINITE)
        return SGBL_OK;

    find_moments(values, job->weights, count, out);
    sort(of, values, count);
    out->q05 = quantile(of->order, job->weights, count, 0.05);
    out->q50 = quantile(of->order, job->weights, count, 0.5);
    out->q95 = quantile(of->order, job->weights, count, 0.95);
    if (out->defect != SGBL_CHAINS_USABLE)
        return SGBL_OK;

    sgbl_copy_halves(&job->halves, values, of->values);
    if (job->halves.count < count)
        sort(of, of->values, job->halves.count);
    sgbl_status status = standard_error(of, out);
    return status == SGBL_OK ? measure_mixing(of, out) : status;
}

static sgbl_status summarize_task(void *context, size_t task, size_t slot) {
    (void)slot;
    const summary_job *job = context;
    size_t rows = job->draws->rows, first = task * COLUMNS_A_TASK, left = job->draws->cols - first;
    size_t width = left < COLUMNS_A_TASK ? left : COLUMNS_A_TASK;
    double *room = sgbl_allocate(rows, (ROOM_A_DRAW + width) * sizeof *room);
    if (!room)
        return SGBL_ENOMEM;
    quantity of = {job, room, room + rows, (ranked *)(room + 2 * rows),
                   (ranked *)(room + 4 * rows)};
    double *columns = room + ROOM_A_DRAW * rows;
    for (size_t row = 0; row < rows; row++)
        for (size_t k = 0; k < width; k++)
            columns[k * rows + row] = sgbl_array_get(job->draws, row, first + k);

    sgbl_status status = SGBL_OK;
    for (size_t k = 0; k < width && status == SGBL_OK; k++) {
        status = sgbl_poll(job->stop);
        if (status == SGBL_OK)
            status = summarize(&of, columns + k * rows, &job->summaries[first + k]);
    }
    free(room);
    return status;
}

sgbl_status sgbl_summarize_columns(const sgbl_array *draws, const double *weights, size_t chains,
                                   const size_t *lengths, const sgbl_stop *stop,
                                   sgbl_summary *out) {
    if (draws->rows > SGBL_MAX_DIMENSION)
        return sgbl_fail(SGBL_ETOOBIG, "cannot summarize %zu draws at once", draws->rows);
    for (size_t i = 0; weights && i < draws->rows; i++)
        if (!(weights[i] > 0 && isfinite(weights[i])))
            return sgbl_fail(SGBL_EINVAL, "weight %zu is not a positive number", i + 1);
    summary_job job = {draws, weights, sgbl_halves_of(chains, lengths), NULL, stop, out};
    size_t count = job.halves.count;
    job.rank_scores = sgbl_allocate(count, 2 * sizeof(double));
    if (!job.rank_scores)
        return SGBL_ENOMEM;
    for (size_t k = 0; k < count; k++) {
        double score = sgbl_normal_quantile(((double)k / 2 + 0.625) / ((double)count + 0.25));
        job.rank_scores[2 * count - 2 - k] = -score;
        job.rank_scores[k] = score;
    }
    size_t tasks = (draws->cols + COLUMNS_A_TASK - 1) / COLUMNS_A_TASK;
    sgbl_status status = sgbl_parallel_for(tasks, summarize_task, &job);
    free(job.rank_scores);
    return status;
}

sgbl_status sgbl_weighted_quantiles(const sgbl_array *draws, const double *weights,
                                    const sgbl_array *levels, double *out) {
    size_t count = draws->rows, level_count = sgbl_array_count(levels);
    double *room = sgbl_allocate(count, ROOM_A_DRAW * sizeof *room);
    if (!room)
        return SGBL_ENOMEM;
    quantity of = {NULL, room, room + count, (ranked *)(room + 2 * count),
                   (ranked *)(room + 4 * count)};
    for (size_t col = 0; col < draws->cols; col++) {
        bool is_finite = count > 0;
        for (size_t row = 0; row < count; row++) {
            of.values[row] = sgbl_array_get(draws, row, col);
            is_finite &= isfinite(of.values[row]) != 0;
        }
        sort(&of, of.values, count);
        for (size_t k = 0; k < level_count; k++) {
            double level = ((const double *)levels->data)[k];
            *out++ = is_finite ? quantile(of.order, weights, count, level) : NAN;
        }
    }
    free(room);
    return SGBL_OK;
}

sgbl_status sgbl_summarize(const double *values, const double *weights, size_t chains, size_t draws,
                           sgbl_summary *out) {
    size_t *lengths = sgbl_allocate(chains, sizeof *lengths);
    if (!lengths)
        return SGBL_ENOMEM;
    for (size_t chain = 0; chain < chains; chain++)
        lengths[chain] = draws;
    sgbl_array column = sgbl_matrix_of((double *)values, chains * draws, 1);
    sgbl_status status = sgbl_summarize_columns(&column, weights, chains, lengths, NULL, out);
    free(lengths);
    return status;
}
