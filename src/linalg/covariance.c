#include <math.h>
#include <stdlib.h>

#include "core/memory.h"
#include "linalg/arrange.h"
#include "linalg/elementwise.h"
#include "linalg/product.h"
#include "linalg/reduce.h"

/* Centering first keeps the digits that a large mean would cancel. */
static sgbl_status center(const sgbl_array *array, const sgbl_array *out, const sgbl_stop *stop) {
    double *values = sgbl_allocate(array->cols, sizeof *values);
    if (!values)
        return SGBL_ENOMEM;
    sgbl_reduce_options mean = {.statistic = SGBL_MEAN, .over = SGBL_OVER_ROWS};
    sgbl_status status = sgbl_array_reduce(&mean, array, values, stop);
    sgbl_array means = sgbl_matrix_of(values, 1, array->cols), matrix = *array;
    matrix.is_vector = false;
    if (status == SGBL_OK)
        status = sgbl_map(sgbl_operation_named("sub"),
                          (sgbl_operand[]){{.array = &matrix}, {.array = &means}}, out, stop);
    free(values);
    return status;
}

sgbl_status sgbl_covariance(const sgbl_array *array, double ddof, double *out,
                            const sgbl_stop *stop) {
    size_t size = array->cols;
    sgbl_array centered, scatter = sgbl_matrix_of(out, size, size);
    sgbl_status status = sgbl_array_new(SGBL_DOUBLE, array->rows, size, 0, &centered);
    if (status == SGBL_OK)
        status = center(array, &centered, stop);
    sgbl_product_terms terms = {.a = &centered, .b = &centered, .transpose_a = true, .alpha = 1};
    if (status == SGBL_OK)
        status = sgbl_product(&terms, &scatter, stop);
    sgbl_array_free(&centered);

    /* Mirrored, because BLAS may round the two halves differently. */
    double divisor = (double)array->rows > ddof ? (double)array->rows - ddof : NAN;
    for (size_t i = 0; i < size && status == SGBL_OK; i++)
        for (size_t j = 0; j <= i; j++)
            out[j * size + i] = out[i * size + j] /= divisor;
    return status;
}

sgbl_status sgbl_correlation(const sgbl_array *array, double *out, const sgbl_stop *stop) {
    size_t size = array->cols;
    sgbl_status status = sgbl_covariance(array, 0, out, stop);
    if (status != SGBL_OK)
        return status;
    for (size_t i = 0; i < size; i++) {
        for (size_t j = 0; j < i; j++) {
            double value = out[i * size + j] / (sqrt(out[i * size + i]) * sqrt(out[j * size + j]));
            out[j * size + i] = out[i * size + j] = fabs(value) > 1 ? copysign(1, value) : value;
        }
    }
    for (size_t i = 0; i < size; i++)
        out[i * size + i] = out[i * size + i] > 0 ? 1 : NAN;
    return SGBL_OK;
}
