#include "linalg/lapack.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/blas.h"
#include "core/memory.h"
#include "core/sizes.h"
#include "linalg/arrange.h"
#include "linalg/array_internal.h"
#include "linalg/finite.h"

/* LAPACK counts its workspace, up to about 4 k^2 values, in an int. */
enum { LARGEST_ORDER = 20000 };

static sgbl_status check_input(const sgbl_array *a, const char *what) {
    size_t count = sgbl_array_count(a);
    if (count > SGBL_MAX_DIMENSION || sgbl_smaller(a->rows, a->cols) > LARGEST_ORDER)
        return sgbl_fail(SGBL_ETOOBIG,
                         "a %s is too large for LAPACK: the limits are %zu elements and %d for "
                         "the shorter side",
                         sgbl_array_shape(a).text, SGBL_MAX_DIMENSION, LARGEST_ORDER);
    if (sgbl_array_check_finite(a) != SGBL_OK)
        return sgbl_fail(SGBL_EINVAL, "the %s %s", what, sgbl_last_error());
    return SGBL_OK;
}

static sgbl_status check_square(const sgbl_array *a) {
    if (a->is_vector || a->rows != a->cols)
        return sgbl_fail(SGBL_EINVAL, "expected a square matrix, got a %s",
                         sgbl_array_shape(a).text);
    return check_input(a, "matrix");
}

static sgbl_status check_symmetric(const sgbl_array *a, double tolerance) {
    sgbl_status status = check_square(a);
    if (status != SGBL_OK)
        return status;
    const double *values = a->data;
    size_t n = a->rows;
    double largest = 0;
    for (size_t i = 0; i < n * n; i++)
        largest = fmax(largest, fabs(values[i]));
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < i; j++)
            if (fabs(values[i * n + j] - values[j * n + i]) > tolerance * largest)
                return sgbl_fail(SGBL_EINVAL,
                                 "the matrix is not symmetric: [%zu][%zu] is %.9g and [%zu][%zu] "
                                 "is %.9g",
                                 i + 1, j + 1, values[i * n + j], j + 1, i + 1, values[j * n + i]);
    return SGBL_OK;
}

static sgbl_status check_right_side(const sgbl_array *a, const sgbl_array *b) {
    if (a->rows != b->rows)
        return sgbl_fail(SGBL_EINVAL, "a %s needs a right side of %zu rows, got a %s",
                         sgbl_array_shape(a).text, a->rows, sgbl_array_shape(b).text);
    return check_input(b, "right side");
}

/* The inputs are checked, so LAPACKE refuses an argument only if it has overflowed since. */
static sgbl_status status_of(lapack_int info) {
    if (info == LAPACK_WORK_MEMORY_ERROR || info == LAPACK_TRANSPOSE_MEMORY_ERROR)
        return sgbl_out_of_memory();
    if (info != 0)
        return sgbl_fail(SGBL_ENUMERIC, "the factorization %s",
                         info > 0 ? "did not converge" : "overflowed");
    return SGBL_OK;
}

/* A copy with room for `rows` rows; those that `a` lacks are zeros. */
static double *padded_copy(const sgbl_array *a, size_t rows) {
    double *copy = sgbl_allocate(rows * a->cols, sizeof *copy);
    if (!copy)
        return NULL;
    memcpy(copy, a->data, sgbl_array_count(a) * sizeof *copy);
    memset(copy + sgbl_array_count(a), 0, (rows - a->rows) * a->cols * sizeof *copy);
    return copy;
}

static sgbl_status singular(void) {
    return sgbl_fail(SGBL_ENUMERIC, "the matrix is singular to working precision");
}

static void scale_rows(double *values, size_t rows, size_t cols, const double *scales) {
    for (size_t row = 0; row < rows; row++)
        for (size_t col = 0; col < cols; col++)
            values[row * cols + col] *= scales[row];
}

/* Overwrites `matrix` with the LU factors of its transpose, after scaling its rows and columns by
 * powers of two, so that units alone make no matrix singular. */
static sgbl_status factor_scaled(double *matrix, size_t order, double *row_scales,
                                 double *col_scales, lapack_int *pivots) {
    lapack_int n = (lapack_int)order;
    double ratios[2] = {0}, largest = 0, inverse_condition = 0;
    lapack_int info = LAPACKE_dgeequb(LAPACK_COL_MAJOR, n, n, matrix, n, col_scales, row_scales,
                                      &ratios[0], &ratios[1], &largest);
    if (info != 0)
        return singular();
    for (size_t row = 0; row < order; row++)
        for (size_t col = 0; col < order; col++)
            matrix[row * order + col] =
                matrix[row * order + col] * col_scales[col] * row_scales[row];

    double norm = LAPACKE_dlange(LAPACK_COL_MAJOR, '1', n, n, matrix, n);
    info = LAPACKE_dgetrf(LAPACK_COL_MAJOR, n, n, matrix, n, pivots);
    if (info == 0)
        info = LAPACKE_dgecon(LAPACK_COL_MAJOR, '1', n, matrix, n, norm, &inverse_condition);
    if (info < 0)
        return status_of(info);
    return inverse_condition > DBL_EPSILON / 2 ? SGBL_OK : singular();
}

/* x holds the right sides on entry. */
static sgbl_status solve_in_place(const sgbl_array *a, size_t sides, double *x) {
    size_t order = a->rows;
    double *matrix = padded_copy(a, order + 2);
    lapack_int *pivots = sgbl_allocate(order, sizeof *pivots);
    sgbl_array rows = sgbl_matrix_of(x, order, sides), columns;
    sgbl_status status = sgbl_array_new(SGBL_DOUBLE, sides, order, 0, &columns);
    if (!matrix || !pivots)
        status = SGBL_ENOMEM;
    if (status == SGBL_OK)
        status = factor_scaled(matrix, order, matrix + order * order, matrix + order * (order + 1),
                               pivots);
    if (status == SGBL_OK) {
        lapack_int n = (lapack_int)order;
        scale_rows(x, order, sides, matrix + order * order);
        sgbl_array_transpose(&rows, &columns);
        status = status_of(LAPACKE_dgetrs(LAPACK_COL_MAJOR, 'T', n, (lapack_int)sides, matrix, n,
                                          pivots, columns.data, n));
        sgbl_array_transpose(&columns, &rows);
        scale_rows(x, order, sides, matrix + order * (order + 1));
    }
    free(matrix);
    free(pivots);
    sgbl_array_free(&columns);
    return status;
}

sgbl_status sgbl_solve(const sgbl_array *a, const sgbl_array *b, double *x) {
    sgbl_status status = check_square(a);
    if (status == SGBL_OK)
        status = check_right_side(a, b);
    if (status != SGBL_OK || sgbl_array_count(b) == 0)
        return status;
    memmove(x, b->data, sgbl_array_count(b) * sizeof *x);
    return solve_in_place(a, b->cols, x);
}

sgbl_status sgbl_inverse(const sgbl_array *a, double *inverse) {
    sgbl_status status = check_square(a);
    if (status != SGBL_OK || a->rows == 0)
        return status;
    size_t n = a->rows;
    memset(inverse, 0, n * n * sizeof *inverse);
    for (size_t i = 0; i < n; i++)
        inverse[i * n + i] = 1;
    return solve_in_place(a, n, inverse);
}

sgbl_status sgbl_least_squares(const sgbl_array *a, const sgbl_array *b, double *x, size_t *rank) {
    sgbl_status status = check_input(a, "matrix");
    if (status == SGBL_OK)
        status = check_right_side(a, b);
    if (status != SGBL_OK)
        return status;
    *rank = 0;
    memset(x, 0, a->cols * b->cols * sizeof *x);
    if (sgbl_array_count(a) == 0 || b->cols == 0)
        return SGBL_OK;

    size_t longer = a->rows > a->cols ? a->rows : a->cols;
    double *matrix = padded_copy(a, a->rows + 1), *right = padded_copy(b, longer);
    status = SGBL_ENOMEM;
    if (matrix && right) {
        lapack_int m = (lapack_int)a->rows, n = (lapack_int)a->cols, sides = (lapack_int)b->cols;
        lapack_int found_rank = 0;
        status = status_of(LAPACKE_dgelsd(LAPACK_ROW_MAJOR, m, n, sides, matrix, n, right, sides,
                                          matrix + sgbl_array_count(a),
                                          DBL_EPSILON * (double)longer, &found_rank));
        memcpy(x, right, a->cols * b->cols * sizeof *x);
        *rank = (size_t)found_rank;
    }
    free(matrix);
    free(right);
    return status;
}

sgbl_status sgbl_log_determinant(const sgbl_array *a, double *log_magnitude, double *sign) {
    sgbl_status status = check_square(a);
    *log_magnitude = 0;
    *sign = 1;
    if (status != SGBL_OK || a->rows == 0)
        return status;
    double *factors = padded_copy(a, a->rows);
    lapack_int n = (lapack_int)a->rows, *pivots = sgbl_allocate(a->rows, sizeof *pivots);
    status = SGBL_ENOMEM;
    if (factors && pivots) {
        /* The transpose has the same determinant. A positive info is a zero on the diagonal. */
        lapack_int info = LAPACKE_dgetrf(LAPACK_COL_MAJOR, n, n, factors, n, pivots);
        status = info < 0 ? status_of(info) : SGBL_OK;
    }
    for (size_t i = 0; i < a->rows && status == SGBL_OK; i++) {
        double pivot = factors[i * a->rows + i];
        *log_magnitude += log(fabs(pivot));
        if ((pivot < 0) != (pivots[i] != (lapack_int)i + 1))
            *sign = -*sign;
    }
    if (*log_magnitude == -INFINITY)
        *sign = 0;
    free(factors);
    free(pivots);
    return status;
}

sgbl_status sgbl_cholesky(const sgbl_array *a, double tolerance, double *lower) {
    sgbl_status status = check_symmetric(a, tolerance);
    size_t n = a->rows;
    if (status != SGBL_OK || n == 0)
        return status;
    memset(lower, 0, n * n * sizeof *lower);
    for (size_t i = 0; i < n; i++)
        memcpy(lower + i * n, (const double *)a->data + i * n, (i + 1) * sizeof *lower);
    /* Our lower triangle is the upper one of the column-major transpose. */
    lapack_int info = LAPACKE_dpotrf(LAPACK_COL_MAJOR, 'U', (lapack_int)n, lower, (lapack_int)n);
    if (info > 0)
        return sgbl_fail(SGBL_ENUMERIC, "the matrix is not positive definite (found at row %d)",
                         (int)info);
    return status_of(info);
}

sgbl_status sgbl_invert_lower(const double *lower, size_t n, double *inverse) {
    if (n == 0)
        return SGBL_OK;
    memcpy(inverse, lower, n * n * sizeof *inverse);
    lapack_int order = (lapack_int)n;
    return status_of(LAPACKE_dtrtri(LAPACK_COL_MAJOR, 'U', 'N', order, inverse, order));
}

sgbl_status sgbl_eigh(const sgbl_array *a, double tolerance, double *values, double *vectors) {
    sgbl_status status = check_symmetric(a, tolerance);
    if (status != SGBL_OK || a->rows == 0)
        return status;
    memcpy(vectors, a->data, sgbl_array_count(a) * sizeof *vectors);
    lapack_int n = (lapack_int)a->rows;
    status = status_of(LAPACKE_dsyevd(LAPACK_COL_MAJOR, 'V', 'U', n, vectors, n, values));
    for (size_t i = 0; i < a->rows; i++) {
        for (size_t j = 0; j < i; j++) {
            double kept = vectors[i * a->rows + j];
            vectors[i * a->rows + j] = vectors[j * a->rows + i];
            vectors[j * a->rows + i] = kept;
        }
    }
    return status;
}

/* The QR factors of `a` are the LQ factors of its column-major reading, transposed. */
static sgbl_status factor_qr(const sgbl_array *a, double *work, double *q, double *r) {
    size_t rows = a->rows, cols = a->cols, rank = sgbl_smaller(rows, cols);
    lapack_int m = (lapack_int)rows, n = (lapack_int)cols, k = (lapack_int)rank;
    double *reflectors = work + rows * cols;
    sgbl_status status = status_of(LAPACKE_dgelqf(LAPACK_COL_MAJOR, n, m, work, n, reflectors));
    if (status != SGBL_OK)
        return status;
    for (size_t i = 0; i < rows; i++)
        memcpy(q + i * rank, work + i * cols, rank * sizeof *q);
    status = status_of(LAPACKE_dorglq(LAPACK_COL_MAJOR, k, m, k, q, k, reflectors));

    for (size_t i = 0; i < rank; i++) {
        double sign = work[i * cols + i] < 0 ? -1 : 1;
        for (size_t j = 0; j < cols; j++)
            r[i * cols + j] = j < i ? 0 : sign * work[i * cols + j];
        for (size_t j = 0; j < rows; j++)
            q[j * rank + i] *= sign;
    }
    return status;
}

sgbl_status sgbl_qr(const sgbl_array *a, double *q, double *r) {
    sgbl_status status = check_input(a, "matrix");
    if (status != SGBL_OK || sgbl_array_count(a) == 0)
        return status;
    double *work = padded_copy(a, a->rows + 1);
    status = work ? factor_qr(a, work, q, r) : SGBL_ENOMEM;
    free(work);
    return status;
}

sgbl_status sgbl_svd(const sgbl_array *a, double *u, double *values, double *vt) {
    sgbl_status status = check_input(a, "matrix");
    if (status != SGBL_OK || sgbl_array_count(a) == 0)
        return status;
    double *work = padded_copy(a, a->rows);
    if (!work)
        return SGBL_ENOMEM;
    /* LAPACK sees the transpose, whose left factor is our right one. */
    lapack_int m = (lapack_int)a->cols, n = (lapack_int)a->rows, k = m < n ? m : n;
    double *left = vt, *right = u;
    status = status_of(
        LAPACKE_dgesdd(LAPACK_COL_MAJOR, u ? 'S' : 'N', m, n, work, m, values, left, m, right, k));
    free(work);
    return status;
}
