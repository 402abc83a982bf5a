/* Special functions that libm lacks. All may be called from any thread. */
#pragma once
#include "sgbl/linkage.h"

SGBL_BEGIN_DECLS

#define SGBL_LOG_SQRT_TWO_PI 0.91893853320467274178

/* log |Gamma(x)|. Unlike lgamma, it writes no global sign. */
double sgbl_log_gamma(double x);

/* The derivative of log Gamma; NaN at its poles. */
double sgbl_digamma(double x);

/* The derivative of digamma; NaN unless x > 0. */
double sgbl_trigamma(double x);

/* log Gamma(x + step) - log Gamma(x) and its derivative in x, for x > 0 and step >= 0. They keep
 * their digits when x is huge, where the plain differences cancel. */
double sgbl_log_rising(double x, double step);
double sgbl_digamma_difference(double x, double step);

/* log of the standard normal distribution function, accurate far into both tails. */
double sgbl_log_normal_cdf(double x);

/* The inverse of that distribution function, for a level above 0 and below 1. */
double sgbl_normal_quantile(double level);

SGBL_END_DECLS
