/* The gamma law, by the method of Marsaglia and Tsang, and the laws built on it. */
#include <math.h>
#include <stdbool.h>

#include "sgbl/random.h"

static bool is_shape(double shape) {
    return shape > 0 && isfinite(shape);
}

static double gamma_from_one(sgbl_rng *rng, double shape) {
    double center = shape - 1.0 / 3, spread = 1 / (3 * sqrt(center));
    for (;;) {
        double z = sgbl_random_normal(rng), t = spread * z;
        if (t <= -1)
            continue;
        double u = sgbl_rng_uniform(rng), square = z * z;
        /* (1 + t)^3 - 1 and log1p keep their digits when a large shape makes t tiny. */
        if (u < 1 - 0.0331 * square * square ||
            log(u) < 0.5 * square + center * (3 * log1p(t) - t * (3 + t * (3 + t))))
            return center * ((1 + t) * (1 + t) * (1 + t));
    }
}

/* Below shape 1, Gamma(a) = Gamma(a + 1) U^(1/a). The logarithm is returned times `scale`, so that
 * a caller can keep it finite for the smallest shapes. */
static double scaled_log_gamma(sgbl_rng *rng, double shape, double scale) {
    if (shape >= 1)
        return scale * log(gamma_from_one(rng, shape));
    double boosted = scale * log(gamma_from_one(rng, shape + 1));
    return boosted - sgbl_random_exponential(rng) * (scale / shape);
}

double sgbl_random_log_gamma(sgbl_rng *rng, double shape) {
    return is_shape(shape) ? scaled_log_gamma(rng, shape, 1) : NAN;
}

double sgbl_random_gamma(sgbl_rng *rng, double shape) {
    if (!is_shape(shape))
        return NAN;
    if (shape >= 1)
        return gamma_from_one(rng, shape);
    double boosted = gamma_from_one(rng, shape + 1);
    return boosted * exp(-sgbl_random_exponential(rng) / shape);
}

double sgbl_random_student_t(sgbl_rng *rng, double degrees) {
    double z = sgbl_random_normal(rng), half = degrees / 2;
    return z * exp(0.5 * (log(half) - sgbl_random_log_gamma(rng, half)));
}

/* Both write values in proportion to gamma draws, none large enough to overflow their sum. */
static void draw_shares(sgbl_rng *rng, const double *alpha, size_t count, double largest,
                        double *out) {
    for (size_t i = 0; i < count; i++)
        out[i] = sgbl_random_gamma(rng, alpha[i]) / largest;
}

static void draw_shares_by_logs(sgbl_rng *rng, const double *alpha, size_t count, double largest,
                                double *out) {
    double top = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        out[i] = is_shape(alpha[i]) ? scaled_log_gamma(rng, alpha[i], largest) : NAN;
        top = fmax(top, out[i]);
    }
    for (size_t i = 0; i < count; i++)
        out[i] = exp((out[i] - top) / largest);
}

void sgbl_random_dirichlet(sgbl_rng *rng, const double *alpha, size_t count, double *out) {
    double largest = 0, total = 0;
    for (size_t i = 0; i < count; i++)
        largest = alpha[i] > largest ? alpha[i] : largest;
    /* With only small shapes, every gamma draw could round to 0. */
    if (largest < 0.1)
        draw_shares_by_logs(rng, alpha, count, largest, out);
    else
        draw_shares(rng, alpha, count, largest, out);
    for (size_t i = 0; i < count; i++)
        total += out[i];
    for (size_t i = 0; i < count; i++)
        out[i] /= total;
}

double sgbl_random_beta(sgbl_rng *rng, double a, double b) {
    double alpha[2] = {a, b}, shares[2];
    sgbl_random_dirichlet(rng, alpha, 2, shares);
    return shares[0];
}
