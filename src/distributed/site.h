/* The natural-gradient update of one Gaussian site. */
#pragma once
#include <math.h>

#include "distributed/workers.h"

/* Means over some draws of their gap from q's mean, and of its square or outer product. */
typedef struct {
    double *first, *second;
} sgbl_gaps;

/* Values in a precision or a covariance. */
static inline size_t sgbl_site_square(const sgbl_site *site) {
    return site->is_full ? site->dimension * site->dimension : site->dimension;
}

/* The site's variance after its mean and second moment have moved, within the limits. Working
 * relative to q's mean avoids the cancellation in second moment less squared mean. `lead` is q's
 * mean less the site's. NaN passes through. */
static inline double sgbl_stepped_variance(double variance, double excess, double gap, double lead,
                                           double rate, double least, double most) {
    double stepped = variance + rate * (excess + gap * (2 * lead - rate * gap));
    double lowest = variance / 2 > least ? variance / 2 : least;
    stepped = stepped < lowest ? lowest : stepped;
    return stepped > most ? most : stepped;
}

/* inverse = square^-1 and product = inverse * vector, which turns a mean and a covariance into a
 * shift and a precision, and back. False unless the square is positive definite. */
bool sgbl_site_convert(const sgbl_site *site, const double *vector, const double *square,
                       double *product, double *inverse);

/* `scratch` holds a square. False, with the site unchanged, if no step keeps it proper. */
bool sgbl_site_step(sgbl_site *site, const double *q_mean, const double *q_covariance,
                    sgbl_gaps gaps, double *scratch);
