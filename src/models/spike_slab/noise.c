/* The noise given the coefficients. Neither a half-Cauchy prior nor a Gaussian on the log is
 * conjugate, so this is a slice sampler (Neal, 2003) on u = log sigma. */
#include <math.h>

#include "models/spike_slab/gibbs.h"
#include "sgbl/random.h"

typedef struct {
    double rows, squares; /* times the likelihood's power */
    double prior_power, log_scale;
    double precision, shift;
} noise_density;

static double log_density(const noise_density *density, double u) {
    double distance = fabs(u - density->log_scale);
    double misfit = density->squares > 0 ? density->squares * exp(-2 * u) / 2 : 0;
    return -density->rows * u - misfit -
           density->prior_power * (distance + log1p(exp(-2 * distance))) +
           u * (density->shift - density->precision * u / 2);
}

static double squares_by_rows(const gibbs_sampler *sampler) {
    sgbl_batch rows = sgbl_gibbs_rows(sampler);
    double fitted[SGBL_CHUNK_ROWS], squares = 0;
    for (size_t start = 0; start < rows.count; start += SGBL_CHUNK_ROWS) {
        sgbl_batch chunk = sgbl_batch_chunk(rows, start);
        sgbl_design_multiply(sampler->glm->design, chunk, sampler->next, 1, fitted);
        for (size_t i = 0; i < chunk.count; i++)
            squares += pow(sampler->glm->y[sgbl_batch_row(chunk, i)] - fitted[i], 2);
    }
    return squares;
}

/* The sums cancel when the fit is nearly exact, and then the rows are read. */
static double squared_errors(const gibbs_sampler *sampler) {
    if (!sgbl_gibbs_has_whole_gram(sampler))
        return squares_by_rows(sampler);
    const double *x = sampler->next;
    double squares = sampler->total_squares, magnitude = squares;
    for (size_t j = 0; j < sampler->size; j++) {
        if (x[j] == 0)
            continue;
        const double *gram = sampler->gram + j * sampler->size;
        double product = 0;
        for (size_t k = 0; k < sampler->size; k++)
            product += gram[k] * x[k];
        squares += x[j] * (product - 2 * sampler->correlations[j]);
        magnitude += gram[j] * x[j] * x[j];
    }
    return squares > 1e-8 * magnitude ? squares : squares_by_rows(sampler);
}

static noise_density density_of(const gibbs_sampler *sampler) {
    size_t last = sampler->size;
    double power = sampler->parts.likelihood_power;
    noise_density density = {.rows = power * (double)sgbl_gibbs_rows(sampler).count,
                             .squares = power > 0 ? power * squared_errors(sampler) : 0,
                             .prior_power = sampler->parts.prior_power,
                             .log_scale = log(sampler->glm->options.sigma_scale),
                             .precision = sgbl_gibbs_coupling(sampler, last, last),
                             .shift = sgbl_gibbs_shift(sampler, last)};
    for (size_t j = 0; j < last; j++)
        density.shift -= sgbl_gibbs_coupling(sampler, last, j) * sampler->next[j];
    return density;
}

sgbl_status sgbl_gibbs_draw_noise(gibbs_sampler *sampler, sgbl_rng *rng) {
    enum { MOST_WIDENINGS = 64, MOST_SHRINKINGS = 200, FARTHEST_LOG = 150 };
    noise_density density = density_of(sampler);
    double *u = &sampler->next[sampler->size];
    double level = log_density(&density, *u) - sgbl_random_exponential(rng);

    double low = *u - sgbl_rng_uniform(rng), high = low + 1;
    uint64_t left = sgbl_rng_below(rng, MOST_WIDENINGS), right = MOST_WIDENINGS - 1 - left;
    for (; left > 0 && log_density(&density, low) > level; left--)
        low--;
    for (; right > 0 && log_density(&density, high) > level; right--)
        high++;

    for (int tries = 0; tries < MOST_SHRINKINGS; tries++) {
        double trial = low + (high - low) * sgbl_rng_uniform(rng);
        if (log_density(&density, trial) >= level) {
            *u = trial;
            break;
        }
        *(trial < *u ? &low : &high) = trial;
    }
    if (!isfinite(level) || fabs(*u) > FARTHEST_LOG)
        return sgbl_fail(SGBL_ENUMERIC,
                         "sigma went to %g: y is fitted exactly, its scale is extreme, or the "
                         "posterior is improper",
                         exp(*u));
    return SGBL_OK;
}
