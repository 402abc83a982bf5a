#pragma once
#include <math.h>

/* log(exp(a) + exp(b)). Equal infinities would have NaN as their gap. */
static inline double sgbl_log_add(double a, double b) {
    if (a == b)
        return a + M_LN2;
    return (a > b ? a : b) + log1p(exp(-fabs(a - b)));
}
