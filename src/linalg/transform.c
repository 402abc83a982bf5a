/* Running sums, softmax and sorting. */
#include <math.h>

#include "linalg/arrange.h"
#include "linalg/sort.h"
#include "linalg/statistics.h"

/* The largest value is taken off first: added to the small rest, it would round it away. */
static void softmax(double *values, size_t count, bool gives_logs) {
    double largest =
        sgbl_statistic_of(&(sgbl_reduce_options){.statistic = SGBL_MAX}, values, count);
    for (size_t i = 0; i < count; i++)
        values[i] = gives_logs ? values[i] - largest : exp(values[i] - largest);
    double total = gives_logs ? sgbl_logsumexp_of(values, count) : sgbl_sum_of(values, count);
    for (size_t i = 0; i < count; i++)
        values[i] = gives_logs ? values[i] - total : values[i] / total;
}

static sgbl_status transform_values(sgbl_transform transform, bool descending, double *values,
                                    size_t count) {
    if (transform == SGBL_SORT || transform == SGBL_ARGSORT)
        return sgbl_sort_values(values, count, descending, transform == SGBL_ARGSORT);
    if (transform == SGBL_SOFTMAX || transform == SGBL_LOG_SOFTMAX) {
        softmax(values, count, transform == SGBL_LOG_SOFTMAX);
        return SGBL_OK;
    }
    for (size_t i = 1; i < count; i++)
        values[i] =
            transform == SGBL_CUMSUM ? values[i - 1] + values[i] : values[i - 1] * values[i];
    return SGBL_OK;
}

static sgbl_status transform_each_row(sgbl_transform transform, bool descending,
                                      const sgbl_array *array, const sgbl_stop *stop) {
    sgbl_status status = SGBL_OK;
    for (size_t row = 0; row < array->rows && status == SGBL_OK; row++) {
        double *values = (double *)array->data + row * array->stride;
        status = transform_values(transform, descending, values, array->cols);
        if (status == SGBL_OK)
            status = sgbl_poll(stop);
    }
    return status;
}

sgbl_status sgbl_transform_in_place(sgbl_transform transform, sgbl_over over, bool descending,
                                    const sgbl_array *array, const sgbl_stop *stop) {
    if (sgbl_array_count(array) == 0)
        return SGBL_OK;
    if (over == SGBL_OVER_ALL)
        return transform_values(transform, descending, array->data, sgbl_array_count(array));
    if (over == SGBL_OVER_COLUMNS)
        return transform_each_row(transform, descending, array, stop);

    sgbl_array columns;
    size_t height = array->cols, width = array->rows;
    sgbl_status status = sgbl_array_new(SGBL_DOUBLE, height, width, 0, &columns);
    if (status != SGBL_OK)
        return status;
    sgbl_array_transpose(array, &columns);
    status = transform_each_row(transform, descending, &columns, stop);
    sgbl_array_transpose(&columns, array);
    sgbl_array_free(&columns);
    return status;
}
