#include "models/glm_internal.h"
#include "prob/kernels/vectorize.h"

SGBL_PROB_VECTORIZED static double linear_link(const sgbl_glm_chunk *chunk) {
    const double *y = chunk->y;
    double *eta = chunk->eta;
    double precision = 1 / (chunk->noise_sd * chunk->noise_sd), scale = chunk->scale * precision;
    double squares = 0;
#pragma omp simd reduction(+ : squares)
    for (size_t i = 0; i < chunk->count; i++) {
        double residual = y[i] - eta[i];
        squares += residual * residual;
        eta[i] = scale * residual;
    }
    return -0.5 * precision * squares;
}

/* A row's log likelihood is min(m, 0) - log(1 + exp(-|m|)) for the margin m. The arguments of the
 * logarithms lie in (1, 2], so a chunk can multiply them and take just one. */
SGBL_PROB_VECTORIZED static double logistic_link(const sgbl_glm_chunk *chunk) {
    _Static_assert(SGBL_CHUNK_ROWS < 1000, "the product must not overflow");
    const double *y = chunk->y;
    double *eta = chunk->eta;
    size_t count = chunk->count;
    double tails[SGBL_CHUNK_ROWS];
#pragma omp simd
    for (size_t i = 0; i < count; i++)
        tails[i] = exp(-fabs(eta[i]));

    double scale = chunk->scale, misses = 0, product = 1;
#pragma omp simd reduction(+ : misses) reduction(* : product)
    for (size_t i = 0; i < count; i++) {
        double margin = y[i] * eta[i], tail = tails[i];
        misses += margin > 0 ? 0 : margin;
        product *= 1 + tail;
        eta[i] = scale * y[i] * (margin > 0 ? tail : 1) / (1 + tail);
    }
    return chunk->wants_value ? misses - log(product) : 0;
}

SGBL_PROB_VECTORIZED static double poisson_link(const sgbl_glm_chunk *chunk) {
    const double *y = chunk->y;
    double *eta = chunk->eta;
    size_t count = chunk->count;
    double scale = chunk->scale, total = 0;
#pragma omp simd reduction(+ : total)
    for (size_t i = 0; i < count; i++) {
        double mean = exp(eta[i]);
        total += y[i] * eta[i] - mean;
        eta[i] = scale * (y[i] - mean);
    }
    return total;
}

SGBL_PROB_VECTORIZED static void exponentiate(size_t count, double *values) {
#pragma omp simd
    for (size_t i = 0; i < count; i++)
        values[i] = exp(values[i]);
}

static void subtract_row_maxima(size_t count, size_t width, double *eta) {
    for (double *row = eta; row < eta + count * width; row += width) {
        double largest = row[0];
        for (size_t k = 1; k < width; k++)
            largest = row[k] > largest ? row[k] : largest;
        for (size_t k = 0; k < width; k++)
            row[k] -= largest;
    }
}

/* Scales the row to sum to `target`, and returns its sum before. */
static double normalize(size_t width, double target, double *row) {
    double sum = 0;
    for (size_t k = 0; k < width; k++)
        sum += row[k];
    double factor = target / sum;
    for (size_t k = 0; k < width; k++)
        row[k] *= factor;
    return sum;
}

static double softmax_link(const sgbl_glm_chunk *chunk) {
    size_t width = chunk->width;
    subtract_row_maxima(chunk->count, width, chunk->eta);
    double total = 0;
    for (size_t i = 0; i < chunk->count; i++)
        total += chunk->eta[i * width + (size_t)chunk->y[i] - 1];
    exponentiate(chunk->count * width, chunk->eta);
    for (size_t i = 0; i < chunk->count; i++) {
        double *row = chunk->eta + i * width;
        double sum = normalize(width, -chunk->scale, row);
        row[(size_t)chunk->y[i] - 1] += chunk->scale;
        if (chunk->wants_value)
            total -= log(sum);
    }
    return total;
}

double sgbl_glm_link(sgbl_glm_family family, const sgbl_glm_chunk *chunk) {
    switch (family) {
    case SGBL_GLM_LINEAR:
        return linear_link(chunk);
    case SGBL_GLM_LOGISTIC:
        return logistic_link(chunk);
    case SGBL_GLM_SOFTMAX:
        return softmax_link(chunk);
    default:
        return poisson_link(chunk);
    }
}

void sgbl_glm_mean(sgbl_glm_family family, size_t count, size_t width, double *eta) {
    if (family == SGBL_GLM_LINEAR)
        return;
    if (family == SGBL_GLM_SOFTMAX)
        subtract_row_maxima(count, width, eta);
    for (size_t i = 0; family == SGBL_GLM_LOGISTIC && i < count; i++)
        eta[i] = -eta[i];
    exponentiate(count * width, eta);
    for (size_t i = 0; family == SGBL_GLM_LOGISTIC && i < count; i++)
        eta[i] = 1 / (1 + eta[i]);
    for (size_t i = 0; family == SGBL_GLM_SOFTMAX && i < count; i++)
        normalize(width, 1, eta + i * width);
}
