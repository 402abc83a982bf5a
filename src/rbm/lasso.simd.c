/* An L1 penalty that leaves exact zeros. A weight rests at 0 while the pull of the data on it is
 * weaker than the penalty. One batch's gradient is far too noisy to tell, so its running mean
 * decides. */
#include <math.h>

#include "rbm/rbm_internal.h"
#include "simd/kernel.h"

SIMD_EXTERN_KERNEL(void, sgbl_rbm_lasso_before,
                   (const sgbl_rbm_lasso *lasso, double trend_rate, double *gradient),
                   (lasso, trend_rate, gradient)) {
    const double *weights = lasso->weights, *penalties = lasso->penalties;
    double *trend = lasso->trend, *signs = lasso->signs;
    size_t columns = lasso->columns;
    for (size_t row = 0; row < lasso->rows; row++)
        SIMD_FOR(j, columns) {
            size_t k = row * columns + j;
            trend[k] += trend_rate * (gradient[k] - trend[k]);
            double sign = copysign(1, weights[k] != 0 ? weights[k] : -trend[k]);
            signs[k] = (weights[k] != 0) | (fabs(trend[k]) > penalties[j]) ? sign : 0;
            gradient[k] = fabs(signs[k]) * gradient[k] + penalties[j] * signs[k];
        }
}

SIMD_EXTERN_KERNEL(void, sgbl_rbm_lasso_after, (const sgbl_rbm_lasso *lasso), (lasso)) {
    double *weights = lasso->weights;
    const double *signs = lasso->signs;
    size_t count = lasso->rows * lasso->columns;
    SIMD_FOR(k, count)
        weights[k] = weights[k] * signs[k] > 0 ? weights[k] : 0;
}

SIMD_EXTERN_KERNEL(void, sgbl_rbm_unit_norms,
                   (const sgbl_rbm *rbm, double *magnitudes, double *squares),
                   (rbm, magnitudes, squares)) {
    size_t hidden = rbm->hidden, inputs = sgbl_rbm_inputs(rbm);
    SIMD_FOR(j, hidden)
        magnitudes[j] = squares[j] = 0;
    const double *row = rbm->parameters.weights;
    for (size_t i = 0; i < inputs; i++, row += hidden)
        SIMD_FOR(j, hidden) {
            magnitudes[j] += fabs(row[j]);
            squares[j] += row[j] * row[j];
        }
}

SIMD_EXTERN_KERNEL(void, sgbl_rbm_scale_units, (const sgbl_rbm *rbm, const double *factors),
                   (rbm, factors)) {
    size_t hidden = rbm->hidden, inputs = sgbl_rbm_inputs(rbm);
    double *row = rbm->parameters.weights;
    for (size_t i = 0; i < inputs; i++, row += hidden)
        SIMD_FOR(j, hidden)
            row[j] *= factors[j];
}
