#include "optim/finite.h"

#include <cblas.h>
#include <math.h>

static double sum_of_magnitudes(const sgbl_array *array) {
    bool is_one_run =
        sgbl_array_is_contiguous(array) && sgbl_array_count(array) <= SGBL_MAX_DIMENSION;
    size_t runs = is_one_run ? 1 : array->rows;
    int length = (int)(is_one_run ? sgbl_array_count(array) : array->cols);
    double sum = 0;
    for (size_t run = 0; run < runs; run++) {
        size_t start = run * array->stride;
        sum += array->storage == SGBL_FLOAT
                   ? cblas_sasum(length, (const float *)array->data + start, 1)
                   : cblas_dasum(length, (const double *)array->data + start, 1);
    }
    return sum;
}

sgbl_status sgbl_optim_check_finite(const sgbl_array *array) {
    /* A finite sum clears every term. One that is not may only have overflowed. */
    if (isfinite(sum_of_magnitudes(array)))
        return SGBL_OK;
    for (size_t row = 0; row < array->rows; row++) {
        for (size_t col = 0; col < array->cols; col++) {
            double value = sgbl_array_get(array, row, col);
            if (isfinite(value))
                continue;
            const char *kind = isnan(value) ? "NaN" : "an infinite value";
            if (array->is_vector)
                return sgbl_fail(SGBL_EINVAL, "has %s at position %zu", kind, row + 1);
            return sgbl_fail(SGBL_EINVAL, "has %s at row %zu, column %zu", kind, row + 1, col + 1);
        }
    }
    return SGBL_OK;
}
