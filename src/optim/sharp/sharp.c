#include "optim/sharp/sharp.h"

#include <cblas.h>
#include <math.h>
#include <string.h>

#include "linalg/array_internal.h"
#include "linalg/finite.h"
#include "optim/sharp/matrix.h"

/* LAPACK counts its workspace, which grows as the square of this, in an int. */
enum { MAX_SHORT_SIDE = 30000 };

/* Between these a sum of squares can be squared again, even at the cut, and stay a normal number.
 */
static const double least_energy = 1e-100, most_energy = 1e100;

/* The Gram matrix shows false singular values near 1e-8. Sums of floats carry more noise. */
double sgbl_sharp_cut(sgbl_storage storage) {
    return storage == SGBL_FLOAT ? 1e-5 : 1e-6;
}

static sgbl_tall as_tall(const sgbl_array *shape, double *data) {
    if (shape->rows >= shape->cols)
        return (sgbl_tall){.data = data, .rows = shape->rows, .cols = shape->cols};
    return (sgbl_tall){.data = data, .rows = shape->cols, .cols = shape->rows, .by_column = true};
}

size_t sgbl_sharp_workspace(const sgbl_array *shape) {
    if (shape->is_vector)
        return 0;
    sgbl_tall tall = as_tall(shape, NULL);
    return sgbl_array_count(shape) + sgbl_sharp_of_tall_workspace(tall.rows, tall.cols);
}

static void sharp_of_vector(const double *values, size_t count, const sgbl_sharp_options *options,
                            double *out) {
    /* Scaling each term keeps a small step along a huge gradient finite. */
    double scale = options->scale, length = 0;
#pragma omp simd reduction(+ : length)
    for (size_t i = 0; i < count; i++)
        length += scale * fabs(values[i]);
    for (size_t i = 0; i < count; i++)
        out[i] += (values[i] > 0 ? length : 0) - (values[i] < 0 ? length : 0);
}

/* The sum of squares. BLAS counts in an int. */
static double energy_of(const double *values, size_t count) {
    double energy = 0;
    for (size_t first = 0; first < count; first += SGBL_MAX_DIMENSION) {
        size_t length = count - first < SGBL_MAX_DIMENSION ? count - first : SGBL_MAX_DIMENSION;
        energy += cblas_ddot((int)length, values + first, 1, values + first, 1);
    }
    return energy;
}

/* Divides by the largest magnitude, and returns it. */
static double normalize(const double *values, size_t count, double *out) {
    double largest = 0;
    for (size_t i = 0; i < count; i++)
        largest = fabs(values[i]) > largest ? fabs(values[i]) : largest;
    for (size_t i = 0; i < count && largest > 0; i++)
        out[i] = values[i] / largest;
    return largest;
}

sgbl_status sgbl_sharp(const sgbl_array *gradient, const sgbl_sharp_options *options,
                       double *workspace, double *out) {
    size_t count = sgbl_array_count(gradient);
    sgbl_tall tall = as_tall(gradient, gradient->data);
    if (tall.cols > MAX_SHORT_SIDE)
        return sgbl_fail(SGBL_ETOOBIG, "a %s is too large: its shorter side may be at most %d",
                         sgbl_array_shape(gradient).text, MAX_SHORT_SIDE);
    double energy = energy_of(tall.data, count);
    if (!isfinite(energy) && sgbl_array_check_finite(gradient) != SGBL_OK)
        return sgbl_fail(SGBL_EINVAL, "the gradient %s", sgbl_last_error());

    if (!options->accumulate)
        memset(out, 0, count * sizeof *out);
    if (gradient->is_vector) {
        sharp_of_vector(tall.data, count, options, out);
        return SGBL_OK;
    }

    sgbl_sharp_options scaled = *options;
    if (energy < least_energy || energy > most_energy) {
        double largest = normalize(tall.data, count, workspace);
        if (largest == 0)
            return SGBL_OK;
        scaled.scale *= largest;
        tall.data = workspace;
        workspace += count;
        energy = energy_of(tall.data, count);
    }
    return sgbl_sharp_of_tall(tall, energy, &scaled, workspace, as_tall(gradient, out));
}
