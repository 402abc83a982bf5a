/* 1 / sqrt(x) is 2 / pi times the integral of 1 / (x + t^2) over t > 0. Substituting Jacobi's
 * elliptic function t = sqrt(low) sc(u) makes the integrand periodic and smooth for every x in the
 * range, so the midpoint rule converges geometrically. */
#include "optim/sharp/quadrature.h"

#include <math.h>

/* Each of Landen's transformations squares the modulus, and at modulus 0 sc is sinh. */
enum { LEVELS = 3 };

static const double tolerance = 1e-12;

static double elliptic_sc(const double *moduli, double u) {
    double value = sinh(u);
    for (int level = LEVELS; level > 0; level--)
        value = (1 + moduli[level]) * value / (1 - moduli[level] * value * value);
    return value;
}

sgbl_quadrature sgbl_inverse_root_quadrature(double low, double high) {
    double moduli[LEVELS + 1] = {sqrt(low / high)}, stretch = 1;
    for (int level = 1; level <= LEVELS; level++) {
        double previous = moduli[level - 1];
        double root = previous / (1 + sqrt(1 - previous * previous));
        moduli[level] = root * root;
        stretch *= 1 + moduli[level];
    }

    /* The error is about 4 exp(-pi^2 / spacing). */
    double range = log(4 / moduli[LEVELS]) / (1 << LEVELS);
    double terms = range * log(4 / tolerance) / (M_PI * M_PI);
    sgbl_quadrature rule = {.count = 4 * (size_t)ceil(fmin(terms, SGBL_MAX_TERMS) / 4)};
    double spacing = range / (double)rule.count;
    for (size_t j = 0; j < rule.count; j++) {
        double sc = elliptic_sc(moduli, ((double)j + 0.5) * spacing);
        double slope = stretch * sqrt((1 + sc * sc) * (1 + low / high * sc * sc));
        rule.shifts[j] = low * sc * sc;
        rule.weights[j] = M_2_PI * sqrt(low) * slope * spacing;
    }
    return rule;
}
