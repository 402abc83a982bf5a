#include "mcmc/metric.h"

#include <lapacke.h>
#include <math.h>

static sgbl_status set_dense(sgbl_metric *metric, const double *inverse_mass) {
    size_t size = metric->dimension;
    for (size_t col = 0; col < size; col++) {
        for (size_t row = 0; row < size; row++) {
            double value = inverse_mass ? inverse_mass[col * size + row] : row == col;
            if (!isfinite(value))
                return sgbl_fail(SGBL_EINVAL, "the mass is not finite");
            metric->factor[col * size + row] = row >= col ? value : 0;
        }
    }
    if (inverse_mass &&
        LAPACKE_dpotrf(LAPACK_COL_MAJOR, 'L', (int)size, metric->factor, (int)size) != 0)
        return sgbl_fail(SGBL_EINVAL, "the mass is not positive definite");
    return SGBL_OK;
}

sgbl_status sgbl_metric_set(sgbl_metric *metric, const double *inverse_mass) {
    if (metric->is_dense)
        return set_dense(metric, inverse_mass);
    for (size_t i = 0; i < metric->dimension; i++) {
        double value = inverse_mass ? inverse_mass[i] : 1;
        if (!(value > 0 && isfinite(value)))
            return sgbl_fail(SGBL_EINVAL, "element %zu of the mass is not a positive number",
                             i + 1);
        metric->factor[i] = sqrt(value);
    }
    return SGBL_OK;
}

/* The triangular products are plain loops: BLAS takes a process-wide lock for them, which costs
 * more than the arithmetic of a small model. */
void sgbl_metric_whiten_gradient(const sgbl_metric *metric, double *gradient) {
    size_t size = metric->dimension;
    if (!metric->is_dense) {
        for (size_t i = 0; i < size; i++)
            gradient[i] *= metric->factor[i];
        return;
    }
    for (size_t col = 0; col < size; col++) {
        const double *column = metric->factor + col * size;
        double total = 0;
#pragma omp simd reduction(+ : total) simdlen(8)
        for (size_t row = col; row < size; row++)
            total += column[row] * gradient[row];
        gradient[col] = total;
    }
}

void sgbl_metric_color(const sgbl_metric *metric, double *move) {
    size_t size = metric->dimension;
    if (!metric->is_dense) {
        sgbl_metric_whiten_gradient(metric, move);
        return;
    }
    for (size_t col = size; col-- > 0;) {
        const double *column = metric->factor + col * size;
        double amount = move[col];
        move[col] = amount * column[col];
#pragma omp simd
        for (size_t row = col + 1; row < size; row++)
            move[row] += amount * column[row];
    }
}

void sgbl_metric_whiten_position(const sgbl_metric *metric, double *position) {
    size_t size = metric->dimension;
    for (size_t col = 0; col < size; col++) {
        if (!metric->is_dense) {
            position[col] /= metric->factor[col];
            continue;
        }
        const double *column = metric->factor + col * size;
        position[col] /= column[col];
        for (size_t row = col + 1; row < size; row++)
            position[row] -= position[col] * column[row];
    }
}
