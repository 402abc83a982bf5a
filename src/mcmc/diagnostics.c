#include "mcmc/diagnostics.h"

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
    size_t chains;         /* whole ones, each of which has two halves */
    const size_t *lengths; /* of the whole chains */
    size_t count, longest; /* the draws in all halves, and in the longest */
    double *values;
    double *scores;      /* a function of the values, whose mixing is measured */
    double *covariances; /* one a lag, and after those as many to work in */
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
    size_t count = split->count;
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
    double count = (double)split->count, parts = 2 * (double)split->chains;
    double grand_mean = mean_of(split->scores, split->count);
    double squares = 0, gaps = 0;
    const double *scores = split->scores;
    for (size_t half = 0; half < 2 * split->chains; half++) {
        size_t draws = split->lengths[half / 2] / 2;
        double mean = mean_of(scores, draws);
        for (size_t i = 0; i < draws; i++)
            squares += (scores[i] - mean) * (scores[i] - mean);
        gaps += (double)draws * (mean - grand_mean) * (mean - grand_mean);
        scores += draws;
    }
    *within = squares / (count - parts);
    *pooled = (squares + gaps * parts / (parts - 1)) / count;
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

/* Each half counts by its draws. Chains of one length are taken together, which is faster. */
static sgbl_status pool_covariances(halves *split) {
    double *pooled = split->covariances, *own = pooled + split->longest;
    const double *scores = split->scores;
    memset(pooled, 0, split->longest * sizeof *pooled);
    for (size_t first = 0, end = 0; first < split->chains; first = end) {
        while (end < split->chains && split->lengths[end] == split->lengths[first])
            end++;
        size_t draws = split->lengths[first] / 2, count = 2 * (end - first) * draws;
        sgbl_status status = sgbl_autocovariance(scores, 2 * (end - first), draws, own);
        if (status != SGBL_OK)
            return status;
        for (size_t lag = 0; lag < draws; lag++)
            pooled[lag] += (double)count / (double)split->count * own[lag];
        scores += count;
    }
    return SGBL_OK;
}

static sgbl_status effective_size(halves *split, double *out) {
    double count = (double)split->count;
    double within, pooled;
    variances(split, &within, &pooled);
    if (pooled == 0) {
        *out = count;
        return SGBL_OK;
    }
    double *lags = split->covariances;
    sgbl_status status = pool_covariances(split);
    if (status != SGBL_OK)
        return status;
    lags[0] = 1;
    for (size_t lag = 1; lag < split->longest; lag++)
        lags[lag] = 1 - (within - lags[lag]) / pooled;
    *out = count / fmax(autocorrelation_time(lags, split->longest), 1 / log10(count));
    return SGBL_OK;
}

static sgbl_status effective_size_below(halves *split, double threshold, double *out) {
    for (size_t i = 0; i < split->count; i++)
        split->scores[i] = split->values[i] <= threshold;
    return effective_size(split, out);
}

/* Copies the halves of whole chains. An odd middle draw is left out. */
static void copy_halves(const halves *split, const double *whole, double *out) {
    for (size_t chain = 0; chain < split->chains; chain++) {
        size_t length = split->lengths[chain], draws = length / 2;
        memcpy(out, whole, draws * sizeof *out);
        memcpy(out + draws, whole + length - draws, draws * sizeof *out);
        whole += length;
        out += 2 * draws;
    }
}

/* The error of a weighted mean is that of the plain mean of the weighted deviations. */
static sgbl_status standard_error(halves *split, const double *weights, size_t total,
                                  sgbl_summary *out) {
    double mean_weight = weights ? mean_of(weights, total) : 1;
    double squares = 0, plain_squares = 0;
    if (weights)
        copy_halves(split, weights, split->scores);
    for (size_t i = 0; i < split->count; i++) {
        double weight = weights ? split->scores[i] / mean_weight : 1;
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
    size_t count = split->count;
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

static sgbl_status diagnose(const double *values, const double *weights, size_t chains,
                            const size_t *lengths, ranked *order, sgbl_summary *out) {
    halves split = {.chains = chains, .lengths = lengths, .order = order};
    for (size_t chain = 0; chain < chains; chain++) {
        size_t draws = lengths[chain] / 2;
        split.count += 2 * draws;
        split.longest = draws > split.longest ? draws : split.longest;
    }
    split.values = sgbl_allocate(split.count, 4 * sizeof(double));
    if (!split.values)
        return SGBL_ENOMEM;
    split.scores = split.values + split.count;
    split.covariances = split.scores + split.count;
    split.rank_scores = split.covariances + split.count;
    copy_halves(&split, values, split.values);

    sgbl_status status = standard_error(&split, weights, sum_of(lengths, chains), out);
    if (status == SGBL_OK)
        status = measure_mixing(&split, out);
    free(split.values);
    return status;
}

sgbl_status sgbl_summarize_unequal(const double *values, const double *weights, size_t chains,
                                   const size_t *lengths, sgbl_summary *out) {
    *out = (sgbl_summary){NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, SGBL_CHAINS_USABLE, 0};
    size_t count = sum_of(lengths, chains);
    for (size_t i = 0; weights && i < count; i++)
        if (!(weights[i] > 0 && isfinite(weights[i])))
            return sgbl_fail(SGBL_EINVAL, "weight %zu is not a positive number", i + 1);
    out->defect = find_defect(values, chains, lengths, &out->defective_chain);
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
        status = diagnose(values, weights, chains, lengths, order, out);
    free(order);
    return status;
}

sgbl_status sgbl_summarize(const double *values, const double *weights, size_t chains, size_t draws,
                           sgbl_summary *out) {
    size_t *lengths = sgbl_allocate(chains, sizeof *lengths);
    if (!lengths)
        return SGBL_ENOMEM;
    for (size_t chain = 0; chain < chains; chain++)
        lengths[chain] = draws;
    sgbl_status status = sgbl_summarize_unequal(values, weights, chains, lengths, out);
    free(lengths);
    return status;
}
