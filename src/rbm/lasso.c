/* An L1 penalty that leaves exact zeros. A weight rests at 0 while the pull of the data on it is
 * weaker than the penalty. One batch's gradient is far too noisy to tell, so its running mean
 * decides. */
#include <math.h>

#include "core/kernels/clones.h"
#include "rbm/rbm_internal.h"

SGBL_VECTORIZED static void choose_signs(const sgbl_rbm_lasso *lasso, double trend_rate,
                                         double *gradient) {
    const double *weights = lasso->weights;
    double *trend = lasso->trend, *signs = lasso->signs, penalty = lasso->penalty;
    size_t count = lasso->count;
#pragma omp simd
    for (size_t k = 0; k < count; k++) {
        trend[k] += trend_rate * (gradient[k] - trend[k]);
        double sign = copysign(1, weights[k] != 0 ? weights[k] : -trend[k]);
        signs[k] = (weights[k] != 0) | (fabs(trend[k]) > penalty) ? sign : 0;
        gradient[k] = fabs(signs[k]) * gradient[k] + penalty * signs[k];
    }
}

SGBL_VECTORIZED static void stop_at_zero(double *weights, const double *signs, size_t count) {
#pragma omp simd
    for (size_t k = 0; k < count; k++)
        weights[k] = weights[k] * signs[k] > 0 ? weights[k] : 0;
}

void sgbl_rbm_lasso_before(const sgbl_rbm_lasso *lasso, double trend_rate, double *gradient) {
    choose_signs(lasso, trend_rate, gradient);
}

void sgbl_rbm_lasso_after(const sgbl_rbm_lasso *lasso) {
    stop_at_zero(lasso->weights, lasso->signs, lasso->count);
}
