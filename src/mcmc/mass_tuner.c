#include "mcmc/mass_tuner.h"

#include <math.h>
#include <string.h>

#include "core/blas.h"

enum { SHORTEST_WARMUP = 20, FEWEST_FOR_CORRELATIONS = 20 };

/* LAPACK counts its workspace, about 2 k^2 values, in an int. */
enum { LARGEST_DENSE = 30000 };

static size_t scatter_size(const sgbl_metric *metric) {
    return metric->dimension * (metric->is_dense ? metric->dimension : 1);
}

static sgbl_spread reserve_spread(sgbl_sampler *sampler, const char *mean, const char *scatter) {
    size_t size = scatter_size(&sampler->metric);
    sgbl_spread spread = {sgbl_sampler_vector(sampler, mean),
                          sgbl_sampler_reserve(sampler, size, sizeof(double))};
    sgbl_sampler_keep_values(sampler, scatter, spread.scatter, size);
    return spread;
}

static void reserve_work(sgbl_mass_tuner *tuner, sgbl_sampler *sampler) {
    size_t order = sampler->metric.dimension;
    if (sampler->reservation == SGBL_OK && order > LARGEST_DENSE)
        sampler->reservation =
            sgbl_fail(SGBL_ETOOBIG, "a full mass is learned for at most %d parameters, not %zu",
                      LARGEST_DENSE, order);
    if (sampler->reservation != SGBL_OK)
        return;
    double best_size = 0;
    LAPACKE_dsyevd_work(LAPACK_COL_MAJOR, 'V', 'L', (lapack_int)order, tuner->scratch,
                        (lapack_int)order, tuner->sample, &best_size, -1, &tuner->integer_work_size,
                        -1);
    tuner->work_size = (lapack_int)best_size;
    tuner->work = sgbl_sampler_reserve(sampler, (size_t)tuner->work_size, sizeof(double));
    tuner->integer_work =
        sgbl_sampler_reserve(sampler, (size_t)tuner->integer_work_size, sizeof(lapack_int));
}

void sgbl_mass_tuner_setup(sgbl_mass_tuner *tuner, sgbl_sampler *sampler, bool uses_gradients) {
    tuner->uses_gradients = uses_gradients;
    tuner->positions = reserve_spread(sampler, "window_mean", "window_scatter");
    tuner->gradients = reserve_spread(sampler, "window_gradient_mean", "window_gradient_scatter");
    tuner->sample = sgbl_sampler_vector(sampler, NULL);
    tuner->scratch = sgbl_sampler_reserve(sampler, scatter_size(&sampler->metric), sizeof(double));
    sgbl_sampler_keep_values(sampler, "window_count", &tuner->count, 1);
    if (uses_gradients && sampler->metric.is_dense)
        reserve_work(tuner, sampler);
}

/* The end of the window that holds a step, or 0 if none does. The opening steps find the bulk of
 * the posterior, and the closing ones tune the step size to the final mass. A random walk needs
 * more of both than a sampler that follows gradients. */
static size_t window_end(const sgbl_mass_tuner *tuner, size_t warmup, size_t step) {
    size_t start = tuner->uses_gradients ? 5 : warmup / 8;
    size_t length = tuner->uses_gradients ? 10 : 50;
    size_t last = warmup - warmup / 6;
    if (warmup < SHORTEST_WARMUP || step < start || step >= last)
        return 0;
    for (; start + 3 * length <= last; length *= 2) {
        start += length;
        if (step < start)
            return start;
    }
    return last;
}

/* Welford's update. Overwrites `sample`. */
static void add_sample(sgbl_spread *spread, const sgbl_metric *metric, double count,
                       double *sample) {
    size_t size = metric->dimension;
    for (size_t i = 0; i < size; i++) {
        sample[i] -= spread->mean[i];
        spread->mean[i] += sample[i] / count;
    }
    for (size_t col = 0; col < size; col++) {
        double weighted = sample[col] * (count - 1) / count;
        if (!metric->is_dense) {
            spread->scatter[col] += weighted * sample[col];
            continue;
        }
        for (size_t row = col; row < size; row++)
            spread->scatter[col * size + row] += weighted * sample[row];
    }
}

/* False if the window tells nothing, as when the chain did not move. */
static bool has_spread(const sgbl_spread *spread, const sgbl_metric *metric) {
    size_t spacing = metric->is_dense ? metric->dimension + 1 : 1;
    for (size_t i = 0; i < metric->dimension; i++)
        if (!isnormal(spread->scatter[i * spacing]))
            return false;
    return true;
}

static void rescale_diagonal(const sgbl_mass_tuner *tuner, sgbl_metric *metric, bool by_gradients) {
    for (size_t i = 0; i < metric->dimension; i++) {
        double scatter = tuner->positions.scatter[i];
        double variance = by_gradients ? sqrt(scatter) / sqrt(tuner->gradients.scatter[i])
                                       : scatter / tuner->count;
        metric->factor[i] *= sqrt(variance);
    }
}

/* Turns the lower triangle of a scatter into a whole covariance with weaker correlations. */
static void shrink(double *scatter, size_t size, double count, double trust) {
    for (size_t col = 0; col < size; col++) {
        scatter[col * size + col] /= count;
        for (size_t row = col + 1; row < size; row++) {
            scatter[col * size + row] *= trust / count;
            scatter[row * size + col] = scatter[col * size + row];
        }
    }
}

/* With G = R R', the solution of S G S = P is inv(R') sqrt(R' P R) inv(R). Writes its lower
 * triangle to the scratch matrix, and overwrites both scatters. */
static bool solve_for_covariance(sgbl_mass_tuner *tuner, int size) {
    double *positions = tuner->positions.scatter, *gradients = tuner->gradients.scatter;
    double *values = tuner->sample, *out = tuner->scratch;
    if (LAPACKE_dpotrf(LAPACK_COL_MAJOR, 'L', size, gradients, size) != 0)
        return false;
    cblas_dtrmm(CblasColMajor, CblasRight, CblasLower, CblasNoTrans, CblasNonUnit, size, size, 1,
                gradients, size, positions, size);
    cblas_dtrmm(CblasColMajor, CblasLeft, CblasLower, CblasTrans, CblasNonUnit, size, size, 1,
                gradients, size, positions, size);
    if (!isfinite(LAPACKE_dlange(LAPACK_COL_MAJOR, 'F', size, size, positions, size)) ||
        LAPACKE_dsyevd_work(LAPACK_COL_MAJOR, 'V', 'L', size, positions, size, values, tuner->work,
                            tuner->work_size, tuner->integer_work, tuner->integer_work_size) != 0 ||
        !(values[0] > 0))
        return false;
    for (int col = 0; col < size; col++)
        cblas_dscal(size, pow(values[col], 0.25), positions + (size_t)col * (size_t)size, 1);
    cblas_dtrsm(CblasColMajor, CblasLeft, CblasLower, CblasTrans, CblasNonUnit, size, size, 1,
                gradients, size, positions, size);
    cblas_dsyrk(CblasColMajor, CblasLower, CblasNoTrans, size, size, 1, positions, size, 0, out,
                size);
    return true;
}

static bool rescale_dense(sgbl_mass_tuner *tuner, sgbl_metric *metric, bool by_gradients) {
    size_t size = metric->dimension;
    double doubt = by_gradients ? 5 + (double)size / 10 : 10 * (double)size;
    double trust =
        tuner->count < FEWEST_FOR_CORRELATIONS ? 0 : tuner->count / (tuner->count + doubt);
    double *covariance = tuner->positions.scatter;
    shrink(covariance, size, tuner->count, trust);
    if (by_gradients) {
        shrink(tuner->gradients.scatter, size, tuner->count, trust);
        if (!solve_for_covariance(tuner, (int)size))
            return false;
        covariance = tuner->scratch;
    }
    if (LAPACKE_dpotrf(LAPACK_COL_MAJOR, 'L', (int)size, covariance, (int)size) != 0)
        return false;
    cblas_dtrmm(CblasColMajor, CblasRight, CblasLower, CblasNoTrans, CblasNonUnit, (int)size,
                (int)size, 1, covariance, (int)size, metric->factor, (int)size);
    return true;
}

static bool rescale(sgbl_mass_tuner *tuner, sgbl_metric *metric) {
    if (!has_spread(&tuner->positions, metric))
        return false;
    bool by_gradients = tuner->uses_gradients && has_spread(&tuner->gradients, metric);
    if (metric->is_dense)
        return rescale_dense(tuner, metric, by_gradients);
    rescale_diagonal(tuner, metric, by_gradients);
    return true;
}

static void clear(sgbl_spread *spread, const sgbl_metric *metric) {
    memset(spread->mean, 0, metric->dimension * sizeof(double));
    memset(spread->scatter, 0, scatter_size(metric) * sizeof(double));
}

bool sgbl_mass_tuner_update(sgbl_mass_tuner *tuner, sgbl_sampler *sampler, const double *gradient) {
    sgbl_metric *metric = &sampler->metric;
    size_t step = sampler->progress.steps;
    size_t end = window_end(tuner, sampler->options.warmup, step);
    if (end == 0)
        return false;

    tuner->count++;
    memcpy(tuner->sample, sampler->position, metric->dimension * sizeof(double));
    sgbl_metric_whiten_position(metric, tuner->sample);
    add_sample(&tuner->positions, metric, tuner->count, tuner->sample);
    if (tuner->uses_gradients) {
        memcpy(tuner->sample, gradient, metric->dimension * sizeof(double));
        add_sample(&tuner->gradients, metric, tuner->count, tuner->sample);
    }
    if (step + 1 < end)
        return false;

    bool is_changed = rescale(tuner, metric);
    tuner->count = 0;
    clear(&tuner->positions, metric);
    clear(&tuner->gradients, metric);
    return is_changed;
}
