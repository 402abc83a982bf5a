#include "linalg/finite.h"

#include <math.h>

#include "core/blas.h"
#include "sgbl/threads.h"

enum { TASK = 32768 };

/* A finite sum clears every term. One that is not may only have overflowed. */
static bool has_finite_sum(const sgbl_array *array, size_t first, size_t count) {
    if (array->storage == SGBL_FLOAT)
        return isfinite(cblas_sasum((int)count, (const float *)array->data + first, 1));
    return isfinite(cblas_dasum((int)count, (const double *)array->data + first, 1));
}

static sgbl_status check_part(void *context, size_t index, size_t slot) {
    (void)slot;
    const sgbl_array *array = context;
    size_t first = index * TASK, left = sgbl_array_count(array) - first;
    return has_finite_sum(array, first, left < TASK ? left : TASK) ? SGBL_OK : SGBL_EINVAL;
}

static bool has_finite_sums(sgbl_array array) {
    if (sgbl_array_is_contiguous(&array)) {
        size_t tasks = (sgbl_array_count(&array) + TASK - 1) / TASK;
        return sgbl_parallel_for(tasks, check_part, &array) == SGBL_OK;
    }
    for (size_t row = 0; row < array.rows; row++)
        if (!has_finite_sum(&array, row * array.stride, array.cols))
            return false;
    return true;
}

sgbl_status sgbl_array_check_finite(const sgbl_array *array) {
    if (has_finite_sums(*array))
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
