/* The prior of a regression. */
#include <math.h>

#include "core/memory.h"
#include "models/glm_internal.h"
#include "models/spike_slab/prior.h"
#include "sgbl/special.h"
#include "simd/math.h"
#include "simd/sums.h"

/* Each of these takes the coefficients of one class, which are `stride` apart. */
SIMD_KERNEL(double, slope_squares,
            (const sgbl_glm *glm, const double *x, size_t stride, double scale, double *gradient),
            (glm, x, stride, scale, gradient)) {
    const double *precisions = glm->precisions;
    size_t count = glm->blocks[0].rows;
    simd_partials sum = {0};
    SIMD_FOR_LANES(j, lane, count,
                   sum.lanes[lane] += precisions[j] * x[j * stride] * x[j * stride]);
    double squares = simd_total(&sum);
    if (!gradient)
        return squares;
    SIMD_FOR(j, count)
        gradient[j * stride] -= scale * precisions[j] * x[j * stride];
    return squares;
}

/* What stands for the squares under t laws, for a model of one class. */
SIMD_KERNEL(double, slope_logs, (const sgbl_glm *glm, const double *x, double power),
            (glm, x, power)) {
    const double *precisions = glm->precisions;
    simd_partials sum = {0};
    SIMD_FOR_LANES(j, lane, glm->blocks[0].rows,
                   sum.lanes[lane] += simd_log1p(precisions[j] * x[j] * x[j] / power));
    return power * simd_total(&sum);
}

SIMD_KERNEL(void, pull_heavy_slopes,
            (const sgbl_glm *glm, const double *x, double power, double scale, double *gradient),
            (glm, x, power, scale, gradient)) {
    const double *precisions = glm->precisions;
    size_t count = glm->blocks[0].rows;
    SIMD_FOR(j, count)
        gradient[j] -= scale * power * precisions[j] * x[j] / (power + precisions[j] * x[j] * x[j]);
}

/* How many of its prior's sds the prediction at the centers is from that prior's mean. */
SIMD_KERNEL(double, intercept_distance, (const sgbl_glm *glm, const double *x, size_t stride),
            (glm, x, stride)) {
    const double *centers = glm->centers;
    size_t count = glm->blocks[0].rows + 1;
    simd_partials sum = {0};
    SIMD_FOR_LANES(j, lane, count, sum.lanes[lane] += centers[j] * x[j * stride]);
    return (simd_total(&sum) - glm->intercept_mean) / glm->options.intercept_sd;
}

SIMD_KERNEL(void, pull_intercept,
            (const sgbl_glm *glm, size_t stride, double pull, double *gradient),
            (glm, stride, pull, gradient)) {
    const double *centers = glm->centers;
    size_t count = glm->blocks[0].rows + 1;
    SIMD_FOR(j, count)
        gradient[j * stride] -= pull * centers[j];
}

#if SIMD_ONCE

/* A t law is on one coefficient, or on the differences among a predictor's classes. Their mean,
 * of which the data tell nothing, stays normal. */
static double tail_dimensions(const sgbl_glm *glm) {
    return glm->width == 1 ? 1 : (double)glm->width - 1;
}

/* The log of that law's peak over the normal's, whose curvature it has. */
static double log_peak_ratio(const sgbl_glm *glm, double degrees) {
    if (degrees == 0)
        return 0;
    double dimensions = tail_dimensions(glm), half_power = (degrees + dimensions) / 2;
    return sgbl_log_gamma(half_power) - sgbl_log_gamma(degrees / 2) -
           dimensions / 2 * log(half_power);
}

/* The law of the classes' values, at one point. */
typedef struct {
    double cost;   /* in place of the sum of squares */
    double mean;   /* of the values, where that is exempt from the tails; otherwise 0 */
    double weight; /* the share of the normal's pull that is left on the distances from it */
} tail;

static tail tail_at(const sgbl_glm *glm, double degrees, double precision, double sum,
                    double squares) {
    if (degrees == 0)
        return (tail){precision * squares, 0, 1};
    double power = degrees + tail_dimensions(glm);
    double mean = glm->width == 1 ? 0 : sum / (double)glm->width;
    double spread = fmax(precision * (squares - mean * sum), 0) / power;
    return (tail){precision * mean * sum + power * log1p(spread), mean, 1 / (1 + spread)};
}

static double pull_at(tail law, double value) {
    return law.mean + law.weight * (value - law.mean);
}

/* These costs are -2 times a log density, less that at its peak. */
static double heavy_slopes_cost(const sgbl_glm *glm, const double *x, bool wants_value,
                                double scale, double *gradient) {
    size_t width = glm->width;
    if (width == 1) {
        if (gradient)
            pull_heavy_slopes(glm, x, glm->slope_degrees + 1, scale, gradient);
        return wants_value ? slope_logs(glm, x, glm->slope_degrees + 1) : 0;
    }
    double cost = 0;
    for (size_t j = 0; j < glm->blocks[0].rows; j++) {
        const double *own = x + j * width;
        double sum = 0, squares = 0, precision = glm->precisions[j];
        for (size_t k = 0; k < width; k++) {
            sum += own[k];
            squares += own[k] * own[k];
        }
        tail law = tail_at(glm, glm->slope_degrees, precision, sum, squares);
        cost += law.cost;
        for (size_t k = 0; gradient && k < width; k++)
            gradient[j * width + k] -= scale * precision * pull_at(law, own[k]);
    }
    return cost;
}

static tail intercept_tail(const sgbl_glm *glm, const double *x) {
    double sum = 0, squares = 0;
    for (size_t k = 0; k < glm->width; k++) {
        double z = intercept_distance(glm, x + k, glm->width);
        sum += z;
        squares += z * z;
    }
    return tail_at(glm, glm->intercept_degrees, 1, sum, squares);
}

sgbl_status sgbl_glm_set_prior(sgbl_glm *glm, sgbl_glm_prior prior) {
    size_t count = glm->blocks[0].rows;
    glm->precisions = sgbl_allocate(3 * count + 1, sizeof(double));
    if (!glm->precisions)
        return SGBL_ENOMEM;
    glm->log_heights = glm->precisions + count;
    glm->centers = glm->log_heights + count;
    for (size_t j = 0; j < count; j++) {
        double sd = prior.sds ? prior.sds[j] : glm->options.prior_sd;
        glm->precisions[j] = 1 / (sd * sd);
        glm->centers[j] = prior.centers ? prior.centers[j] : 0;
        if (!(sd > 0 && isfinite(sd)) || !isfinite(glm->centers[j]) ||
            !isfinite(prior.intercept_mean))
            return sgbl_fail(SGBL_EINVAL, "the prior of predictor %zu is not finite", j + 1);
        glm->log_heights[j] = -log(sd) - SGBL_LOG_SQRT_TWO_PI;
        glm->log_height += (double)glm->width * glm->log_heights[j];
    }
    glm->centers[count] = 1;
    glm->intercept_mean = prior.intercept_mean;
    glm->slope_degrees = prior.slope_degrees;
    glm->intercept_degrees = glm->options.intercept ? prior.intercept_degrees : 0;
    glm->log_height += (double)count * log_peak_ratio(glm, glm->slope_degrees) +
                       log_peak_ratio(glm, glm->intercept_degrees);
    return SGBL_OK;
}

double sgbl_glm_prior_precision(const sgbl_glm *glm, size_t row, size_t col) {
    double own = row == col && row < glm->blocks[0].rows ? glm->precisions[row] : 0;
    double sd = glm->options.intercept_sd;
    return own + (glm->options.intercept ? glm->centers[row] * glm->centers[col] / (sd * sd) : 0);
}

/* A t law's curvature over that at its peak. */
static double bend_of(tail law) {
    return law.weight * (2 * law.weight - 1);
}

void sgbl_glm_prior_curvature(const sgbl_glm *glm, const double *x, double *out) {
    size_t size = glm->base.dimension;
    double sd = glm->options.intercept_sd;
    double bend = glm->options.intercept ? bend_of(intercept_tail(glm, x)) : 0;
    for (size_t row = 0; row < size; row++)
        for (size_t col = 0; col < size; col++)
            out[row * size + col] =
                bend == 0 ? 0 : bend * glm->centers[row] * glm->centers[col] / (sd * sd);
    for (size_t j = 0; j < glm->blocks[0].rows; j++) {
        tail law = tail_at(glm, glm->slope_degrees, glm->precisions[j], x[j], x[j] * x[j]);
        out[j * size + j] += bend_of(law) * glm->precisions[j];
    }
}

double sgbl_glm_prior_shift(const sgbl_glm *glm, size_t row) {
    double sd = glm->options.intercept_sd;
    return glm->options.intercept ? glm->centers[row] * glm->intercept_mean / (sd * sd) : 0;
}

sgbl_status sgbl_glm_log_prior(const sgbl_model *model, void *scratch, const void *point,
                               const sgbl_gradient *gradient, double *value) {
    (void)scratch;
    const sgbl_glm *glm = (const sgbl_glm *)model;
    const double *x = point;
    double total = glm->log_height, scale = gradient ? gradient->scale : 0;
    double *slopes = gradient ? gradient->values : NULL;
    size_t width = glm->width;
    if (glm->slope_degrees != 0)
        total -= heavy_slopes_cost(glm, x, value != NULL, scale, slopes) / 2;
    else
        for (size_t k = 0; k < width; k++)
            total -= slope_squares(glm, x + k, width, scale, slopes ? slopes + k : NULL) / 2;
    if (glm->options.intercept) {
        tail law = intercept_tail(glm, x);
        double sd = glm->options.intercept_sd;
        total -= law.cost / 2 + (double)width * log(sd) + (double)width * SGBL_LOG_SQRT_TWO_PI;
        for (size_t k = 0; slopes && k < width; k++) {
            double pull = pull_at(law, intercept_distance(glm, x + k, width));
            pull_intercept(glm, width, scale * pull / sd, slopes + k);
        }
    }
    if (value && sgbl_glm_has_spikes(&glm->options))
        total += sgbl_spike_correction(glm, x);
    if (glm->has_sigma) {
        /* With its Jacobian, a half-Cauchy law is 1 / (pi cosh u) in u = log(sigma / scale). */
        double u = x[model->dimension - 1] - log(glm->options.sigma_scale);
        total += log(M_2_PI) - fabs(u) - log1p(exp(-2 * fabs(u)));
        if (slopes)
            slopes[model->dimension - 1] -= scale * tanh(u);
    }
    if (value)
        *value = total;
    return SGBL_OK;
}

#endif
