#include "linalg/product.h"

#include <string.h>

#include "core/blas.h"
#include "core/memory.h"
#include "core/sizes.h"
#include "linalg/arrange.h"
#include "linalg/array_internal.h"
#include "linalg/cursor.h"
#include "linalg/float_product.h"
#include "sgbl/threads.h"

/* BLAS packs both factors again for each tile, so tiles are as large as sharing the work allows. */
enum { LONGEST_TILE_EDGE = 512, TILE_ALIGNMENT = 8, SPARSE_BAND = 128, SHORT_ROW = 16 };
static const double least_products_to_share = 1e6;

typedef struct {
    sgbl_product_terms terms;
    const sgbl_array *out;
    const sgbl_stop *stop;
    size_t inner, tile_rows, tile_cols, tiles_across;
    double *sums; /* one row of `out` for each slot */
} product_job;

/* The stride of an array with one row means nothing, but BLAS checks it. */
static int leading(const sgbl_array *array) {
    return (int)(array->rows > 1 ? array->stride : array->cols);
}

static void *address(const sgbl_array *array, bool transposed, size_t row, size_t col) {
    size_t offset = transposed ? col * array->stride + row : row * array->stride + col;
    return (char *)array->data + offset * sgbl_unit_bytes(array->storage);
}

/* out = alpha * op(a) * x + beta * out for the `count` rows of op(a) from `first`. */
static void multiply_by_vector(const product_job *job, size_t first, int count) {
    const sgbl_product_terms *t = &job->terms;
    const void *a = address(t->a, t->transpose_a, first, 0);
    void *y = address(job->out, false, first, 0);
    CBLAS_TRANSPOSE op = t->transpose_a ? CblasTrans : CblasNoTrans;
    int m = t->transpose_a ? (int)job->inner : count, n = t->transpose_a ? count : (int)job->inner;
    int x_step = t->transpose_b ? 1 : leading(t->b);
    if (job->out->storage == SGBL_DOUBLE)
        cblas_dgemv(CblasRowMajor, op, m, n, t->alpha, a, leading(t->a), t->b->data, x_step,
                    t->beta, y, leading(job->out));
    else
        cblas_sgemv(CblasRowMajor, op, m, n, (float)t->alpha, a, leading(t->a), t->b->data, x_step,
                    (float)t->beta, y, leading(job->out));
}

static sgbl_float_view float_view(const float *first, const sgbl_array *array, bool is_transposed) {
    size_t stride = (size_t)leading(array);
    return (sgbl_float_view){first, is_transposed ? 1 : stride, is_transposed ? stride : 1};
}

static sgbl_status multiply_tile(void *context, size_t index, size_t slot) {
    (void)slot;
    const product_job *job = context;
    const sgbl_product_terms *t = &job->terms;
    const sgbl_array *out = job->out;
    size_t row = index / job->tiles_across * job->tile_rows;
    size_t col = index % job->tiles_across * job->tile_cols;
    int m = (int)sgbl_smaller(job->tile_rows, out->rows - row);
    int n = (int)sgbl_smaller(job->tile_cols, out->cols - col);

    const void *a = address(t->a, t->transpose_a, row, 0);
    const void *b = address(t->b, t->transpose_b, 0, col);
    void *c = address(out, false, row, col);
    CBLAS_TRANSPOSE op_a = t->transpose_a ? CblasTrans : CblasNoTrans;
    CBLAS_TRANSPOSE op_b = t->transpose_b ? CblasTrans : CblasNoTrans;
    if (out->cols == 1) {
        /* Some GEMV kernels multiply by a beta of 0, which would keep a stale NaN. */
        for (int i = 0; i < m && t->beta == 0; i++)
            sgbl_array_set(out, row + (size_t)i, 0, 0);
        multiply_by_vector(job, row, m);
    } else if (out->storage == SGBL_DOUBLE) {
        cblas_dgemm(CblasRowMajor, op_a, op_b, m, n, (int)job->inner, t->alpha, a, leading(t->a), b,
                    leading(t->b), t->beta, c, leading(out));
    } else {
        sgbl_multiply_float_views(&(sgbl_float_terms){float_view(a, t->a, t->transpose_a),
                                                      float_view(b, t->b, t->transpose_b), c,
                                                      (size_t)leading(out), (size_t)m, job->inner,
                                                      (size_t)n, (float)t->alpha, (float)t->beta});
    }
    return sgbl_poll(job->stop);
}

static size_t tile_edge(size_t length, size_t pieces) {
    return sgbl_divide_up(sgbl_divide_up(length, pieces), TILE_ALIGNMENT) * TILE_ALIGNMENT;
}

static sgbl_status multiply_dense(product_job *job) {
    size_t rows = job->out->rows, cols = job->out->cols, down = 1, across = 1;
    if ((double)rows * (double)cols * (double)job->inner >= least_products_to_share) {
        down = sgbl_divide_up(rows, LONGEST_TILE_EDGE);
        across = sgbl_divide_up(cols, LONGEST_TILE_EDGE);
        if (down * across == 1 && rows >= cols)
            down = 2;
        else if (down * across == 1)
            across = 2;
    }
    job->tile_rows = tile_edge(rows, down);
    job->tile_cols = tile_edge(cols, across);
    job->tiles_across = sgbl_divide_up(cols, job->tile_cols);
    size_t tiles = sgbl_divide_up(rows, job->tile_rows) * job->tiles_across;
    return sgbl_parallel_for(tiles, multiply_tile, job);
}

void sgbl_add_scaled_row(const sgbl_array *array, size_t row, double scale, double *sum) {
    if (array->storage == SGBL_DOUBLE) {
        const double *values = (const double *)array->data + row * array->stride;
        /* AXPY skips a scale of 0, and with it any NaN. */
        if (array->cols >= SHORT_ROW && scale != 0)
            cblas_daxpy((int)array->cols, scale, values, 1, sum, 1);
        else
            for (size_t col = 0; col < array->cols; col++)
                sum[col] += scale * values[col];
    } else if (array->storage == SGBL_FLOAT) {
        const float *values = (const float *)array->data + row * array->stride;
        for (size_t col = 0; col < array->cols; col++)
            sum[col] += scale * values[col];
    } else {
        for (row_cursor at = cursor_at(array, row); cursor_next(&at);)
            sum[at.col] += scale * at.value;
    }
}

static void sum_row_of_product(const sgbl_array *a, const sgbl_array *b, size_t row, double *sum) {
    if (b->cols == 1 && b->storage == SGBL_DOUBLE) {
        double total = 0;
        for (row_cursor at = cursor_at(a, row); cursor_next(&at);)
            total += at.value * ((const double *)b->data)[at.col * b->stride];
        *sum = total;
        return;
    }
    memset(sum, 0, b->cols * sizeof *sum);
    for (row_cursor at = cursor_at(a, row); cursor_next(&at);)
        sgbl_add_scaled_row(b, at.col, at.value, sum);
}

/* A row of sums for one slot, padded so that no two slots share a cache line. */
static size_t slot_length(const sgbl_array *out) {
    return tile_edge(out->cols, 1);
}

static sgbl_status multiply_band(void *context, size_t index, size_t slot) {
    const product_job *job = context;
    const sgbl_product_terms *t = &job->terms;
    const sgbl_array *out = job->out;
    double *sum = job->sums + slot * slot_length(out);
    size_t end = sgbl_smaller((index + 1) * SPARSE_BAND, out->rows);
    for (size_t row = index * SPARSE_BAND; row < end; row++) {
        sum_row_of_product(t->a, t->b, row, sum);
        for (size_t col = 0; col < out->cols && t->alpha != 1; col++)
            sum[col] *= t->alpha;
        if (t->beta != 0)
            sgbl_add_scaled_row(out, row, t->beta, sum);
        sgbl_array_write_row(out, row, sum);
    }
    return sgbl_poll(job->stop);
}

static sgbl_status multiply_by_rows(product_job *job) {
    job->sums = sgbl_allocate_aligned(sgbl_threads() * slot_length(job->out), sizeof(double));
    if (!job->sums)
        return SGBL_ENOMEM;
    size_t bands = sgbl_divide_up(job->out->rows, SPARSE_BAND);
    sgbl_status status = sgbl_parallel_for(bands, multiply_band, job);
    sgbl_free_aligned(job->sums);
    return status;
}

/* BLAS wants one storage throughout; the walk over nonzeros wants no transposes. Where *factor
 * does not suit, it is pointed to `copy`, which the caller releases. */
static sgbl_status adapt_factor(const sgbl_array **factor, bool transposed, bool for_blas,
                                sgbl_storage storage, sgbl_array *copy) {
    const sgbl_array *given = *factor;
    if (for_blas ? given->storage == storage : !transposed)
        return SGBL_OK;
    size_t nonzeros = given->storage == SGBL_SPARSE ? sgbl_array_nonzeros(given) : 0;
    size_t height = for_blas ? given->rows : given->cols;
    size_t width = for_blas ? given->cols : given->rows;
    sgbl_status status =
        sgbl_array_new(for_blas ? storage : given->storage, height, width, nonzeros, copy);
    if (status != SGBL_OK)
        return status;
    if (for_blas)
        sgbl_array_copy(given, copy);
    else
        sgbl_array_transpose(given, copy);
    *factor = copy;
    return SGBL_OK;
}

static sgbl_status check_terms(const sgbl_product_terms *t, const sgbl_array *out) {
    size_t a_rows = t->transpose_a ? t->a->cols : t->a->rows;
    size_t a_cols = t->transpose_a ? t->a->rows : t->a->cols;
    size_t b_rows = t->transpose_b ? t->b->cols : t->b->rows;
    size_t b_cols = t->transpose_b ? t->b->rows : t->b->cols;
    if (a_cols != b_rows)
        return sgbl_fail(SGBL_EINVAL, "cannot multiply %zu x %zu by %zu x %zu", a_rows, a_cols,
                         b_rows, b_cols);
    if (out->rows != a_rows || out->cols != b_cols || !sgbl_array_is_dense(out))
        return sgbl_fail(SGBL_EINVAL, "the product needs a dense %zu x %zu output, got a %s",
                         a_rows, b_cols, sgbl_array_shape(out).text);
    if (sgbl_arrays_overlap(out, t->a) || sgbl_arrays_overlap(out, t->b))
        return sgbl_fail(SGBL_EINVAL, "the output of a product must not overlap a factor");
    return SGBL_OK;
}

sgbl_status sgbl_product(const sgbl_product_terms *terms, const sgbl_array *out,
                         const sgbl_stop *stop) {
    sgbl_status status = check_terms(terms, out);
    if (status != SGBL_OK || sgbl_array_count(out) == 0)
        return status;

    product_job job = {.terms = *terms, .out = out, .stop = stop};
    job.inner = terms->transpose_a ? terms->a->rows : terms->a->cols;
    bool for_blas = sgbl_array_is_dense(terms->a) && sgbl_array_is_dense(terms->b) && job.inner > 0;
    sgbl_array a_copy = {0}, b_copy = {0};
    status = adapt_factor(&job.terms.a, terms->transpose_a, for_blas, out->storage, &a_copy);
    if (status == SGBL_OK)
        status = adapt_factor(&job.terms.b, terms->transpose_b, for_blas, out->storage, &b_copy);
    if (status == SGBL_OK)
        status = for_blas ? multiply_dense(&job) : multiply_by_rows(&job);
    sgbl_array_free(&a_copy);
    sgbl_array_free(&b_copy);
    return status;
}

double sgbl_inner_product(const double *a, const double *b, size_t count) {
    return cblas_ddot((int)count, a, 1, b, 1);
}
