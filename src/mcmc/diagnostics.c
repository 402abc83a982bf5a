#include "sgbl/diagnostics.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "core/memory.h"
#include "linalg/sort.h"
#include "sgbl/special.h"

typedef struct {
    double value;
    size_t index;
} ranked;

/* Every chain cut in two, so that a drift within a chain shows as a gap between chains. */
typedef struct {
    size_t chains, draws;
    double *values;
    double *scores;      /* a function of the values, whose mixing is measured */
    double *covariances; /* one a lag */
    double *rank_scores; /* the normal score of each rank that no other value shares */
    ranked *order;
} halves;

static sgbl_status sort(const double *values, size_t count, ranked *order) {
    double *positions = sgbl_allocate(count, sizeof *positions);
    if (!positions)
        return SGBL_ENOMEM;
    memcpy(positions, values, count * sizeof *positions);
    sgbl_status status = sgbl_sort_values(positions, count, false, true);
    for (size_t i = 0; status == SGBL_OK && i < count; i++) {
        size_t index = (size_t)positions[i] - 1;
        order[i] = (ranked){values[index], index};
    }
    free(positions);
    return status;
}

static double weight_of(const double *weights, size_t index) {
    return weights ? weights[index] : 1;
}

/* Interpolates between neighbors, which stand apart by the mean of their weights. */
static double quantile(const ranked *order, const double *weights, size_t count, double level) {
    double span = 0;
    for (size_t i = 0; i + 1 < count; i++)
        span += (weight_of(weights, order[i].index) + weight_of(weights, order[i + 1].index)) / 2;
    double left = level * span;
    for (size_t i = 0; i + 1 < count; i++) {
        double gap =
            (weight_of(weights, order[i].index) + weight_of(weights, order[i + 1].index)) / 2;
        if (left < gap)
            return order[i].value + left / gap * (order[i + 1].value - order[i].value);
        left -= gap;
    }
    return order[count - 1].value;
}

static double score_of_rank(double rank, size_t count) {
    return sgbl_normal_quantile((rank - 0.375) / ((double)count + 0.25));
}

/* Normal scores of the ranks of `values`, which may be the scores themselves. Ties share one. */
static sgbl_status score_by_rank(halves *split, const double *values) {
    size_t count = split->chains * split->draws;
    sgbl_status status = sort(values, count, split->order);
    for (size_t first = 0, end = 0; status == SGBL_OK && first < count; first = end) {
        while (end < count && split->order[end].value == split->order[first].value)
            end++;
        double score = end == first + 1 ? split->rank_scores[first]
                                        : score_of_rank((double)(first + end + 1) / 2, count);
        for (size_t i = first; i < end; i++)
            split->scores[split->order[i].index] = score;
    }
    return status;
}

static double mean_of(const double *values, size_t count) {
    double total = 0;
    for (size_t i = 0; i < count; i++)
        total += values[i];
    return total / (double)count;
}

/* The mean variance of the scores within a half, and an estimate that adds the gaps between. */
static void variances(const halves *split, double *within, double *pooled) {
    double draws = (double)split->draws, chains = (double)split->chains;
    double grand_mean = mean_of(split->scores, split->chains * split->draws);
    double squares = 0, gaps = 0;
    for (size_t chain = 0; chain < split->chains; chain++) {
        const double *scores = split->scores + chain * split->draws;
        double mean = mean_of(scores, split->draws);
        for (size_t i = 0; i < split->draws; i++)
            squares += (scores[i] - mean) * (scores[i] - mean);
        gaps += (mean - grand_mean) * (mean - grand_mean);
    }
    *within = squares / (chains * (draws - 1));
    *pooled = squares / (chains * draws) + gaps / (chains - 1);
}

static double scale_reduction(const halves *split) {
    double within, pooled;
    variances(split, &within, &pooled);
    return sqrt(pooled / within);
}

/* Geyer's rule: sum pairs of autocorrelations while they are positive, keeping them falling. */
static double autocorrelation_time(const double *correlations, size_t draws) {
    double total = 0, ceiling = INFINITY;
    size_t lag = 0;
    for (; lag + 4 < draws && correlations[lag] + correlations[lag + 1] > 0; lag += 2) {
        ceiling = fmin(ceiling, correlations[lag] + correlations[lag + 1]);
        total += ceiling;
    }
    bool is_cut_short = correlations[lag] + correlations[lag + 1] >= 0;
    return 2 * total - 1 + (is_cut_short ? correlations[lag] : fmax(correlations[lag], 0));
}

static sgbl_status effective_size(halves *split, double *out) {
    double count = (double)(split->chains * split->draws);
    double within, pooled;
    variances(split, &within, &pooled);
    if (pooled == 0) {
        *out = count;
        return SGBL_OK;
    }
    double *lags = split->covariances;
    sgbl_status status = sgbl_autocovariance(split->scores, split->chains, split->draws, lags);
    if (status != SGBL_OK)
        return status;
    lags[0] = 1;
    for (size_t lag = 1; lag < split->draws; lag++)
        lags[lag] = 1 - (within - lags[lag]) / pooled;
    *out = count / fmax(autocorrelation_time(lags, split->draws), 1 / log10(count));
    return SGBL_OK;
}

static sgbl_status effective_size_below(halves *split, double threshold, double *out) {
    for (size_t i = 0; i < split->chains * split->draws; i++)
        split->scores[i] = split->values[i] <= threshold;
    return effective_size(split, out);
}

/* Where the i-th value of the halves stands in the whole chains. An odd middle draw is left out. */
static size_t unsplit_index(size_t i, size_t draws) {
    size_t length = draws / 2, half = i / length;
    return half / 2 * draws + half % 2 * (draws - length) + i % length;
}

/* The error of a weighted mean is that of the plain mean of the weighted deviations. */
static sgbl_status standard_error(halves *split, const double *weights, size_t draws,
                                  sgbl_summary *out) {
    size_t count = split->chains * split->draws;
    double mean_weight = weights ? mean_of(weights, split->chains / 2 * draws) : 1;
    double squares = 0, plain_squares = 0;
    for (size_t i = 0; i < count; i++) {
        double weight = weight_of(weights, unsplit_index(i, draws)) / mean_weight;
        double deviation = (split->values[i] - out->mean) / out->sd;
        split->scores[i] = weight * deviation;
        squares += split->scores[i] * split->scores[i];
        plain_squares += weight * deviation * deviation;
    }
    double size = NAN;
    sgbl_status status = effective_size(split, &size);
    out->mcse = out->sd * sqrt(squares / plain_squares / size);
    return status;
}

static sgbl_status measure_mixing(halves *split, sgbl_summary *out) {
    size_t count = split->chains * split->draws;
    double low = NAN, high = NAN;
    sgbl_status status = effective_size_below(split, out->q05, &low);
    if (status == SGBL_OK)
        status = effective_size_below(split, out->q95, &high);
    out->ess_tail = fmin(low, high);

    for (size_t i = 0; i < count / 2; i++) {
        split->rank_scores[i] = score_of_rank((double)(i + 1), count);
        split->rank_scores[count - 1 - i] = -split->rank_scores[i];
    }
    if (status == SGBL_OK)
        status = score_by_rank(split, split->values);
    if (status == SGBL_OK)
        status = effective_size(split, &out->ess_bulk);
    if (status != SGBL_OK)
        return status;
    double bulk = scale_reduction(split);

    /* Distances from the median show chains that agree in location but not in spread. */
    double median = (split->order[count / 2 - 1].value + split->order[count / 2].value) / 2;
    for (size_t i = 0; i < count; i++)
        split->scores[i] = fabs(split->values[i] - median);
    status = score_by_rank(split, split->scores);
    out->rhat = fmax(bulk, scale_reduction(split));
    return status;
}

static void find_moments(const double *values, const double *weights, size_t count,
                         sgbl_summary *out) {
    double total = 0, squared_weights = 0, shift = 0, squares = 0;
    for (size_t i = 0; i < count; i++) {
        double weight = weight_of(weights, i);
        total += weight;
        squared_weights += weight * weight;
        shift += weight * (values[i] - values[0]);
    }
    out->mean = values[0] + shift / total;
    for (size_t i = 0; i < count; i++)
        squares += weight_of(weights, i) * (values[i] - out->mean) * (values[i] - out->mean);
    out->sd = sqrt(squares / (total - squared_weights / total));
}

static bool is_constant(const double *values, size_t count) {
    for (size_t i = 1; i < count; i++)
        if (values[i] != values[0])
            return false;
    return true;
}

static sgbl_chain_defect find_defect(const double *values, size_t chains, size_t draws,
                                     size_t *chain) {
    for (size_t i = 0; i < chains * draws; i++) {
        *chain = i / draws;
        if (!isfinite(values[i]))
            return SGBL_CHAINS_NOT_FINITE;
    }
    if (draws < SGBL_FEWEST_DRAWS)
        return SGBL_CHAINS_TOO_SHORT;
    if (is_constant(values, chains * draws))
        return SGBL_CHAINS_CONSTANT;
    for (*chain = 0; *chain < chains; ++*chain)
        if (is_constant(values + *chain * draws, draws))
            return SGBL_CHAINS_STUCK;
    return SGBL_CHAINS_USABLE;
}

static sgbl_status diagnose(const double *values, const double *weights, size_t chains,
                            size_t draws, ranked *order, sgbl_summary *out) {
    halves split = {.chains = 2 * chains, .draws = draws / 2, .order = order};
    size_t count = split.chains * split.draws;
    split.values = sgbl_allocate(count, 4 * sizeof(double));
    if (!split.values)
        return SGBL_ENOMEM;
    split.scores = split.values + count;
    split.covariances = split.scores + count;
    split.rank_scores = split.covariances + count;
    for (size_t i = 0; i < count; i++)
        split.values[i] = values[unsplit_index(i, draws)];

    sgbl_status status = standard_error(&split, weights, draws, out);
    if (status == SGBL_OK)
        status = measure_mixing(&split, out);
    free(split.values);
    return status;
}

sgbl_status sgbl_summarize(const double *values, const double *weights, size_t chains, size_t draws,
                           sgbl_summary *out) {
    *out = (sgbl_summary){NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, SGBL_CHAINS_USABLE, 0};
    for (size_t i = 0; weights && i < chains * draws; i++)
        if (!(weights[i] > 0 && isfinite(weights[i])))
            return sgbl_fail(SGBL_EINVAL, "weight %zu is not a positive number", i + 1);
    out->defect = find_defect(values, chains, draws, &out->defective_chain);
    size_t count = chains * draws;
    if (count == 0 || out->defect == SGBL_CHAINS_NOT_FINITE)
        return SGBL_OK;

    ranked *order = sgbl_allocate(count, sizeof *order);
    if (!order)
        return SGBL_ENOMEM;
    find_moments(values, weights, count, out);
    sgbl_status status = sort(values, count, order);
    if (status == SGBL_OK) {
        out->q05 = quantile(order, weights, count, 0.05);
        out->q50 = quantile(order, weights, count, 0.5);
        out->q95 = quantile(order, weights, count, 0.95);
    }
    if (status == SGBL_OK && out->defect == SGBL_CHAINS_USABLE)
        status = diagnose(values, weights, chains, draws, order, out);
    free(order);
    return status;
}
