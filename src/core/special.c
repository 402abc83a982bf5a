#include "sgbl/special.h"

#include <math.h>

/* From here up, the asymptotic series below are good to rounding. */
static const double SERIES_START = 15;

double sgbl_log_gamma(double x) {
    int sign = 0;
    return lgamma_r(x, &sign);
}

/* log Gamma(x) minus Stirling's formula. */
static double stirling_remainder(double x) {
    double r = 1 / (x * x);
    return (1. / 12 - r * (1. / 360 - r * (1. / 1260 - r * (1. / 1680 - r / 1188)))) / x;
}

/* log x minus digamma(x). */
static double digamma_remainder(double x) {
    double r = 1 / (x * x);
    return 0.5 / x + r * (1. / 12 - r * (1. / 120 - r * (1. / 252 - r * (1. / 240 - r / 132))));
}

double sgbl_digamma(double x) {
    if (x <= 0) {
        double fraction = x - floor(x);
        return fraction > 0 ? sgbl_digamma(1 - x) - M_PI / tan(M_PI * fraction) : NAN;
    }
    double shifted = 0;
    while (x < SERIES_START) {
        shifted += 1 / x;
        x += 1;
    }
    return log(x) - digamma_remainder(x) - shifted;
}

double sgbl_trigamma(double x) {
    if (x <= 0)
        return NAN;
    double shifted = 0;
    while (x < SERIES_START) {
        shifted += 1 / (x * x);
        x += 1;
    }
    double r = 1 / (x * x);
    double series = r * (1. / 6 - r * (1. / 30 - r * (1. / 42 - r * (1. / 30 - r * 5 / 66))));
    return shifted + (1 + 0.5 / x + series) / x;
}

double sgbl_log_rising(double x, double step) {
    if (x < SERIES_START)
        return sgbl_log_gamma(x + step) - sgbl_log_gamma(x);
    return (x - 0.5) * log1p(step / x) + step * (log(x + step) - 1) +
           (stirling_remainder(x + step) - stirling_remainder(x));
}

double sgbl_digamma_difference(double x, double step) {
    if (x < SERIES_START)
        return sgbl_digamma(x + step) - sgbl_digamma(x);
    return log1p(step / x) + (digamma_remainder(x) - digamma_remainder(x + step));
}

double sgbl_log_normal_cdf(double x) {
    if (x > 0)
        return log1p(-0.5 * erfc(x * M_SQRT1_2));
    if (x > -35)
        return log(0.5 * erfc(-x * M_SQRT1_2));
    /* erfc would underflow: use the series of Mills's ratio. */
    double r = 1 / (x * x);
    double series = r * (1 - 3 * r * (1 - 5 * r * (1 - 7 * r * (1 - 9 * r))));
    return -0.5 * x * x - log(-x) - SGBL_LOG_SQRT_TWO_PI + log1p(-series);
}

/* A rational guess, good to 5e-4, then two of Halley's steps. */
double sgbl_normal_quantile(double level) {
    double tail = fmin(level, 1 - level);
    double t = sqrt(-2 * log(tail));
    double z = (2.515517 + t * (0.802853 + t * 0.010328)) /
                   (1 + t * (1.432788 + t * (0.189269 + t * 0.001308))) -
               t;
    for (int step = 0; step < 2; step++) {
        double excess = (erfc(-z * M_SQRT1_2) / 2 - tail) * sqrt(2 * M_PI) * exp(z * z / 2);
        z -= excess / (1 + z * excess / 2);
    }
    return level < 0.5 ? z : -z;
}
