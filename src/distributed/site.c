#include "distributed/site.h"

#include "core/blas.h"

enum { MOST_HALVINGS = 60 };

/* Overwrites a triangle of the matrix with its Cholesky factor. */
static bool factorize(double *matrix, size_t size) {
    for (size_t i = 0; i < size * size; i++)
        if (!isfinite(matrix[i]))
            return false;
    return LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', (int)size, matrix, (int)size) == 0;
}

static bool convert_full(size_t size, const double *vector, const double *square, double *product,
                         double *inverse) {
    for (size_t i = 0; i < size * size; i++)
        inverse[i] = square[i];
    if (!factorize(inverse, size) ||
        LAPACKE_dpotri_work(LAPACK_COL_MAJOR, 'L', (int)size, inverse, (int)size) != 0)
        return false;
    for (size_t row = 0; row < size; row++) {
        double *line = inverse + row * size;
        product[row] = 0;
        for (size_t col = 0; col < row; col++)
            line[col] = inverse[col * size + row];
        for (size_t col = 0; col < size; col++)
            product[row] += line[col] * vector[col];
    }
    return true;
}

bool sgbl_site_convert(const sgbl_site *site, const double *vector, const double *square,
                       double *product, double *inverse) {
    if (site->is_full)
        return convert_full(site->dimension, vector, square, product, inverse);
    bool is_proper = true;
    for (size_t i = 0; i < site->dimension; i++) {
        is_proper &= square[i] > 0;
        inverse[i] = 1 / square[i];
        product[i] = inverse[i] * vector[i];
    }
    return is_proper;
}

typedef struct {
    const sgbl_site *site;
    const double *q_mean, *q_covariance;
    sgbl_gaps gaps;
} full_step;

/* out = kept * covariance + its change at this rate. `out` may be the covariance. */
static void step_covariance(const full_step *step, double rate, double kept, double *out) {
    const sgbl_site *site = step->site;
    const double *gap = step->gaps.first;
    size_t size = site->dimension;
    for (size_t row = 0; row < size; row++) {
        for (size_t col = row; col < size; col++) {
            size_t at = row * size + col;
            double cross = (step->q_mean[row] - site->mean[row]) * gap[col] +
                           (step->q_mean[col] - site->mean[col]) * gap[row];
            double excess = step->gaps.second[at] - step->q_covariance[at];
            out[at] = out[col * size + row] =
                kept * site->covariance[at] + rate * (excess + cross - rate * gap[row] * gap[col]);
        }
    }
}

/* The learning rate, halved until the step leaves half of the covariance; or 0. */
static double safe_rate(const full_step *step, double *scratch) {
    double rate = step->site->learning_rate;
    for (int halvings = 0; halvings < MOST_HALVINGS; halvings++) {
        step_covariance(step, rate, 0.5, scratch);
        if (factorize(scratch, step->site->dimension))
            return rate;
        rate /= 2;
    }
    return 0;
}

bool sgbl_site_step(sgbl_site *site, const double *q_mean, const double *q_covariance,
                    sgbl_gaps gaps, double *scratch) {
    double rate = site->learning_rate;
    if (site->is_full) {
        full_step step = {site, q_mean, q_covariance, gaps};
        rate = safe_rate(&step, scratch);
        if (rate == 0)
            return false;
        step_covariance(&step, rate, 1, site->covariance);
    } else {
        for (size_t i = 0; i < site->dimension; i++)
            site->covariance[i] = sgbl_stepped_variance(
                site->covariance[i], gaps.second[i] - q_covariance[i], gaps.first[i],
                q_mean[i] - site->mean[i], rate, site->least_variance, site->most_variance);
    }
    for (size_t i = 0; i < site->dimension; i++)
        site->mean[i] += rate * gaps.first[i];
    return true;
}
