#include "prob/gaussian_factor.h"

#include <math.h>
#include <stdlib.h>

#include "core/floats.h"
#include "core/memory.h"
#include "linalg/lapack.h"
#include "prob/derived_internal.h"
#include "prob/kernels/vectorize.h"
#include "sgbl/special.h"

enum { STRIP = 256 };
static const double ASYMMETRY = 1e-8;

sgbl_status sgbl_gaussian_check(sgbl_gaussian_term gaussian, size_t size) {
    const double *precision = gaussian.precision;
    for (size_t i = 0; i < size; i++)
        if (!isfinite(gaussian.shift[i]))
            return sgbl_fail(SGBL_EINVAL, "element %zu of the shift is not finite", i + 1);
    for (size_t i = 0; i < (gaussian.is_full ? size * size : size); i++)
        if (!isfinite(precision[i]))
            return sgbl_fail(SGBL_EINVAL, "the precision is not finite");
    for (size_t i = 0; gaussian.is_full && i < size; i++) {
        for (size_t j = 0; j < i; j++) {
            double below = precision[i * size + j], above = precision[j * size + i];
            double scale = sqrt(fabs(precision[i * size + i] * precision[j * size + j]));
            if (fabs(below - above) > ASYMMETRY * (scale + fabs(below)))
                return sgbl_fail(SGBL_EINVAL, "the precision is not symmetric at row %zu", i + 1);
        }
    }
    return SGBL_OK;
}

/* These two give (log det P - shift' P^-1 shift) / 2, which is not finite if P is improper. */

SGBL_VECTORIZED static double diagonal_constant(sgbl_gaussian_term gaussian, size_t size) {
    const double *precision = gaussian.precision, *shift = gaussian.shift;
    double total = 0;
#pragma omp simd reduction(+ : total)
    for (size_t i = 0; i < size; i++)
        total += log(precision[i]) - shift[i] * shift[i] / precision[i];
    return total / 2;
}

static double dense_constant(sgbl_gaussian_term gaussian, size_t size, double *lower) {
    sgbl_array precision = {.storage = SGBL_DOUBLE,
                            .rows = size,
                            .cols = size,
                            .stride = size,
                            .data = (void *)gaussian.precision};
    if (sgbl_cholesky(&precision, ASYMMETRY, lower) != SGBL_OK)
        return NAN;
    double *whitened = lower + size * size, total = 0;
    for (size_t i = 0; i < size; i++) {
        const double *row = lower + i * size;
        double rest = gaussian.shift[i];
        for (size_t j = 0; j < i; j++)
            rest -= row[j] * whitened[j];
        whitened[i] = rest / row[i];
        total += log(row[i]) - whitened[i] * whitened[i] / 2;
    }
    return total;
}

sgbl_status sgbl_gaussian_normalize(sgbl_gaussian_term *gaussian, size_t size) {
    double constant = 0;
    if (gaussian->is_full) {
        double *room = sgbl_allocate(size + 1, size * sizeof *room);
        if (!room)
            return SGBL_ENOMEM;
        constant = dense_constant(*gaussian, size, room);
        free(room);
    } else {
        constant = diagonal_constant(*gaussian, size);
    }
    gaussian->constant = isfinite(constant) ? constant - (double)size * SGBL_LOG_SQRT_TWO_PI : 0;
    return SGBL_OK;
}

void sgbl_gaussian_add(sgbl_gaussian_term term, double power, size_t size, bool is_full,
                       double *precision, double *shift) {
    if (!term.precision)
        return;
    size_t count = term.is_full ? size * size : size;
    size_t stride = is_full && !term.is_full ? size + 1 : 1;
    for (size_t i = 0; i < count; i++)
        precision[i * stride] += power * term.precision[i];
    for (size_t i = 0; i < size; i++)
        shift[i] += power * term.shift[i];
}

SGBL_VECTORIZED static double dot(const double *row, sgbl_storage storage, const void *x,
                                  size_t size) {
    double total = 0;
    if (storage == SGBL_FLOAT) {
        const float *narrow = x;
#pragma omp simd reduction(+ : total)
        for (size_t j = 0; j < size; j++)
            total += row[j] * narrow[j];
    } else {
        const double *wide = x;
#pragma omp simd reduction(+ : total)
        for (size_t j = 0; j < size; j++)
            total += row[j] * wide[j];
    }
    return total;
}

SGBL_VECTORIZED static void add_slopes(const sgbl_gradient *gradient, sgbl_storage storage,
                                       size_t first, size_t count, const double *slopes) {
    double scale = gradient->scale;
    if (storage == SGBL_FLOAT) {
        float *narrow = (float *)gradient->values + first;
#pragma omp simd
        for (size_t i = 0; i < count; i++)
            narrow[i] += (float)(scale * slopes[i]);
    } else {
        double *wide = (double *)gradient->values + first;
#pragma omp simd
        for (size_t i = 0; i < count; i++)
            wide[i] += scale * slopes[i];
    }
}

SGBL_VECTORIZED static double evaluate_strip(sgbl_gaussian_term gaussian, size_t size,
                                             sgbl_storage storage, const void *x, size_t first,
                                             double *slopes, size_t count) {
    double room[STRIP];
    const double *point = storage == SGBL_FLOAT ? sgbl_widen((const float *)x + first, count, room)
                                                : (const double *)x + first;
    const double *shift = gaussian.shift + first;
    if (gaussian.is_full) {
        for (size_t i = 0; i < count; i++)
            slopes[i] = shift[i] - dot(gaussian.precision + (first + i) * size, storage, x, size);
    } else {
#pragma omp simd
        for (size_t i = 0; i < count; i++)
            slopes[i] = shift[i] - gaussian.precision[first + i] * point[i];
    }
    double total = 0;
#pragma omp simd reduction(+ : total)
    for (size_t i = 0; i < count; i++)
        total += point[i] * (shift[i] + slopes[i]);
    return total / 2;
}

double sgbl_gaussian_evaluate(sgbl_gaussian_term gaussian, size_t size, sgbl_storage storage,
                              const void *x, const sgbl_gradient *gradient) {
    double total = gaussian.constant, slopes[STRIP];
    for (size_t first = 0; first < size; first += STRIP) {
        size_t count = size - first < STRIP ? size - first : STRIP;
        total += evaluate_strip(gaussian, size, storage, x, first, slopes, count);
        if (gradient)
            add_slopes(gradient, storage, first, count, slopes);
    }
    return total;
}
