#include "optim/finite.h"

#include <math.h>
#include <string.h>

#include "optim/kernels/clones.h"

/* Adding one to an exponent of all ones carries into the sign bit. Integers vectorize here without
 * the latency of a floating-point sum. */
SGBL_OPTIM_VECTORIZED static bool doubles_are_finite(const double *values, size_t count) {
    uint64_t carries = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t bits;
        memcpy(&bits, &values[i], sizeof bits);
        carries |= (bits & 0x7ff0000000000000U) + 0x0010000000000000U;
    }
    return carries >> 63 == 0;
}

SGBL_OPTIM_VECTORIZED static bool floats_are_finite(const float *values, size_t count) {
    uint32_t carries = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t bits;
        memcpy(&bits, &values[i], sizeof bits);
        carries |= (bits & 0x7f800000U) + 0x00800000U;
    }
    return carries >> 31 == 0;
}

bool sgbl_optim_all_finite(const double *values, size_t count) {
    return doubles_are_finite(values, count);
}

bool sgbl_optim_array_is_finite(const sgbl_array *array) {
    bool is_one_run = sgbl_array_is_contiguous(array);
    size_t runs = is_one_run ? 1 : array->rows;
    size_t length = is_one_run ? sgbl_array_count(array) : array->cols;
    for (size_t run = 0; run < runs; run++) {
        size_t start = run * array->stride;
        bool is_finite = array->storage == SGBL_FLOAT
                             ? floats_are_finite((const float *)array->data + start, length)
                             : doubles_are_finite((const double *)array->data + start, length);
        if (!is_finite)
            return false;
    }
    return true;
}

sgbl_status sgbl_optim_check_finite(const sgbl_array *array) {
    if (sgbl_optim_array_is_finite(array))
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
