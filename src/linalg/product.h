/* The matrix product. A large one is split over the thread pool in tiles fixed by its shape, so
 * the result is the same on any number of threads.
 *
 *     sgbl_product(&(sgbl_product_terms){.a = &X, .b = &r, .transpose_a = true, .alpha = 1},
 *                  &gradient, NULL);
 */
#pragma once
#include "sgbl/array.h"
#include "sgbl/stop.h"

typedef struct {
    const sgbl_array *a, *b; /* any storage; a vector counts as one column */
    bool transpose_a, transpose_b;
    double alpha, beta;
} sgbl_product_terms;

/* out = alpha * op(a) * op(b) + beta * out. `out` is double or float and is not read if beta is 0.
 * Nothing is allocated when all three share one dense storage. The zeros of a sparse or bit-packed
 * factor are skipped, so they do not turn an infinity into NaN.
 * EINVAL if the shapes disagree or `out` overlaps a factor. ESTOPPED leaves `out` partly written.
 */
sgbl_status sgbl_product(const sgbl_product_terms *terms, const sgbl_array *out,
                         const sgbl_stop *stop);

/* sum[j] += scale * array[row][j], in any storage. */
void sgbl_add_scaled_row(const sgbl_array *array, size_t row, double scale, double *sum);

/* `count` is at most SGBL_MAX_DIMENSION. */
double sgbl_inner_product(const double *a, const double *b, size_t count);
