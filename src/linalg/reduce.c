/* Hands the rows or columns of any storage to statistics.c as contiguous doubles. */
#include "linalg/reduce.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/memory.h"
#include "linalg/arrange.h"
#include "linalg/array_internal.h"
#include "linalg/cursor.h"
#include "linalg/elementwise.h"
#include "linalg/product.h"
#include "linalg/statistics.h"

/* Columns are gathered a cache line at a time. */
enum { COLUMN_GROUP = 8 };

/* A long vector of floats is widened this many at a time. */
enum { PIECE = 2048 };

static bool writes_to_values(const sgbl_reduce_options *reduction) {
    return reduction->skip_nan || reduction->statistic == SGBL_QUANTILE;
}

static double reduce_values(const sgbl_reduce_options *reduction, double *values, size_t count) {
    if (!reduction->skip_nan)
        return sgbl_statistic_of(reduction, values, count);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (!isnan(values[i]))
            values[kept++] = values[i];
    return sgbl_statistic_of(reduction, values, kept);
}

/* Whether zeros count only by their presence, so that one can stand for them all. */
static bool ignores_repeated_zeros(sgbl_statistic statistic) {
    return statistic == SGBL_SUM || statistic == SGBL_MIN || statistic == SGBL_MAX ||
           statistic == SGBL_NORM || statistic == SGBL_ANY || statistic == SGBL_ALL;
}

static size_t read_values(const sgbl_reduce_options *reduction, const sgbl_array *array, size_t row,
                          double *values) {
    if (sgbl_array_is_dense(array) || !ignores_repeated_zeros(reduction->statistic)) {
        sgbl_array_read_row(array, row, values);
        return array->cols;
    }
    size_t count = 0;
    for (row_cursor at = cursor_at(array, row); cursor_next(&at);)
        values[count++] = at.value;
    if (count < array->cols)
        values[count++] = 0;
    return count;
}

static sgbl_status reduce_each_row(const sgbl_reduce_options *reduction, const sgbl_array *array,
                                   double *out, const sgbl_stop *stop) {
    bool in_place = array->storage == SGBL_DOUBLE && !writes_to_values(reduction);
    size_t room = in_place ? 0 : array->cols;
    if (array->storage == SGBL_SPARSE && ignores_repeated_zeros(reduction->statistic))
        room = sgbl_array_nonzeros(array) < room ? sgbl_array_nonzeros(array) + 1 : room;
    double *buffer = sgbl_allocate(room, sizeof *buffer);
    sgbl_status status = buffer ? SGBL_OK : SGBL_ENOMEM;
    for (size_t row = 0; row < array->rows && status == SGBL_OK; row++) {
        double *values = in_place ? (double *)array->data + row * array->stride : buffer;
        size_t count = in_place ? array->cols : read_values(reduction, array, row, buffer);
        out[row] = reduce_values(reduction, values, count);
        status = sgbl_poll(stop);
    }
    free(buffer);
    return status;
}

static sgbl_status reduce_each_dense_column(const sgbl_reduce_options *reduction,
                                            const sgbl_array *array, double *out,
                                            const sgbl_stop *stop) {
    size_t rows = array->rows, group = array->cols < COLUMN_GROUP ? array->cols : COLUMN_GROUP;
    double *columns = sgbl_allocate(rows * group, sizeof *columns);
    sgbl_status status = columns ? SGBL_OK : SGBL_ENOMEM;
    for (size_t first = 0; first < array->cols && status == SGBL_OK; first += group) {
        size_t count = array->cols - first < group ? array->cols - first : group;
        for (size_t row = 0; row < rows; row++) {
            double values[COLUMN_GROUP];
            sgbl_array_read_span(array, row, first, count, values);
            for (size_t i = 0; i < count; i++)
                columns[i * rows + row] = values[i];
        }
        for (size_t i = 0; i < count; i++)
            out[first + i] = reduce_values(reduction, columns + i * rows, rows);
        status = sgbl_poll(stop);
    }
    free(columns);
    return status;
}

/* Row by row, which is the order of memory. There is at least one row. */
static sgbl_status extreme_of_each_column(sgbl_statistic statistic, const sgbl_array *array,
                                          double *out) {
    const sgbl_operation *keep =
        sgbl_operation_named(statistic == SGBL_MAX ? "maximum" : "minimum");
    double *values = sgbl_allocate(array->cols, sizeof *values);
    if (!values)
        return SGBL_ENOMEM;
    sgbl_array_read_row(array, 0, out);
    for (size_t row = 1; row < array->rows; row++) {
        sgbl_array_read_row(array, row, values);
        sgbl_operation_apply(keep, (const double *[]){values, out}, array->cols, out);
    }
    free(values);
    return SGBL_OK;
}

static sgbl_status reduce_each_column(const sgbl_reduce_options *reduction, const sgbl_array *array,
                                      double *out, const sgbl_stop *stop) {
    if (reduction->statistic == SGBL_SUM && !reduction->skip_nan) {
        memset(out, 0, array->cols * sizeof *out);
        for (size_t row = 0; row < array->rows; row++)
            sgbl_add_scaled_row(array, row, 1, out);
        return SGBL_OK;
    }
    bool is_extreme = reduction->statistic == SGBL_MAX || reduction->statistic == SGBL_MIN;
    if (is_extreme && !reduction->skip_nan && array->storage != SGBL_SPARSE &&
        array->cols >= COLUMN_GROUP)
        return extreme_of_each_column(reduction->statistic, array, out);
    if (array->storage != SGBL_SPARSE)
        return reduce_each_dense_column(reduction, array, out, stop);

    sgbl_array transposed;
    size_t height = array->cols, width = array->rows;
    sgbl_status status =
        sgbl_array_new(SGBL_SPARSE, height, width, sgbl_array_nonzeros(array), &transposed);
    if (status != SGBL_OK)
        return status;
    sgbl_array_transpose(array, &transposed);
    status = reduce_each_row(reduction, &transposed, out, stop);
    sgbl_array_free(&transposed);
    return status;
}

static void reduce_each_piece(const sgbl_reduce_options *reduction, const sgbl_array *array,
                              double *out) {
    sgbl_array row = sgbl_array_as_one_row(array);
    double values[PIECE];
    for (size_t first = 0; first < row.cols; first += PIECE) {
        size_t count = row.cols - first < PIECE ? row.cols - first : PIECE;
        sgbl_array_read_span(&row, 0, first, count, values);
        out[first / PIECE] = reduce_values(reduction, values, count);
    }
}

static sgbl_status reduce_all(const sgbl_reduce_options *reduction, const sgbl_array *array,
                              double *out, const sgbl_stop *stop) {
    bool is_plain = array->storage == SGBL_DOUBLE && sgbl_array_is_contiguous(array);
    if (is_plain && !writes_to_values(reduction)) {
        *out = sgbl_statistic_of(reduction, array->data, sgbl_array_count(array));
        return SGBL_OK;
    }

    /* The sum of the rows' sums, and so on, needs no dense copy. */
    bool by_rows = array->cols > 1 && ignores_repeated_zeros(reduction->statistic);
    bool by_pieces = sgbl_array_is_contiguous(array) && !reduction->skip_nan &&
                     ignores_repeated_zeros(reduction->statistic);
    size_t count = by_rows ? array->rows : sgbl_array_count(array);
    if (by_pieces)
        count = (sgbl_array_count(array) + PIECE - 1) / PIECE;
    double *values = sgbl_allocate(count, sizeof *values);
    if (!values)
        return SGBL_ENOMEM;
    sgbl_status status = SGBL_OK;
    sgbl_reduce_options outer = *reduction;
    if (by_pieces) {
        reduce_each_piece(reduction, array, values);
    } else if (by_rows) {
        status = reduce_each_row(reduction, array, values, stop);
        outer.skip_nan = outer.skip_nan && outer.statistic != SGBL_SUM;
    } else {
        sgbl_array copy = sgbl_matrix_of(values, array->rows, array->cols);
        sgbl_array_copy(array, &copy);
    }
    if (status == SGBL_OK)
        *out = reduce_values(&outer, values, count);
    free(values);
    return status;
}

static sgbl_status check_reduction(const sgbl_reduce_options *reduction, size_t length) {
    sgbl_statistic statistic = reduction->statistic;
    double parameter = reduction->parameter;
    bool is_extreme = statistic == SGBL_MIN || statistic == SGBL_MAX || statistic == SGBL_ARGMIN ||
                      statistic == SGBL_ARGMAX;
    if (is_extreme && length == 0)
        return sgbl_fail(SGBL_EINVAL, "an empty array has no smallest or largest value");
    if (statistic == SGBL_QUANTILE && !(parameter >= 0 && parameter <= 1))
        return sgbl_fail(SGBL_EINVAL, "expected a probability from 0 to 1, got %g", parameter);
    if (statistic == SGBL_NORM && !(parameter > 0))
        return sgbl_fail(SGBL_EINVAL, "the order of a norm must be positive, got %g", parameter);
    return SGBL_OK;
}

sgbl_status sgbl_array_reduce(const sgbl_reduce_options *reduction, const sgbl_array *array,
                              double *out, const sgbl_stop *stop) {
    size_t length = sgbl_array_count(array), results = 1;
    if (reduction->over != SGBL_OVER_ALL) {
        length = reduction->over == SGBL_OVER_ROWS ? array->rows : array->cols;
        results = reduction->over == SGBL_OVER_ROWS ? array->cols : array->rows;
    }
    sgbl_status status = check_reduction(reduction, length);
    if (status != SGBL_OK)
        return status;

    /* Sums have the quick paths, and means borrow them. */
    sgbl_reduce_options plan = *reduction;
    bool divides = plan.statistic == SGBL_MEAN && !plan.skip_nan;
    if (divides)
        plan.statistic = SGBL_SUM;
    if (plan.over == SGBL_OVER_ROWS)
        status = reduce_each_column(&plan, array, out, stop);
    else if (plan.over == SGBL_OVER_COLUMNS)
        status = reduce_each_row(&plan, array, out, stop);
    else
        status = reduce_all(&plan, array, out, stop);
    for (size_t i = 0; i < results && divides && status == SGBL_OK; i++)
        out[i] /= (double)length;
    return status;
}
