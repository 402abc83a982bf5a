/* Lists times a dense matrix. A task keeps to one band of columns, which stays in the cache. */
#include <string.h>

#include "rbm/lists.h"
#include "sgbl/threads.h"

enum { FEWEST_TASKS = 4, SIGMOIDS_PER_TASK = 2048, USES_WORTH_A_COPY = 8 };

typedef struct {
    const rbm_kernel *kernel;
    rbm_product product;
    size_t row_parts;
    double *bands; /* a copy of the band for each slot, or NULL to read the matrix in place */
} product_job;

static sgbl_status multiply_band(void *context, size_t index, size_t slot) {
    const product_job *job = context;
    const rbm_product *product = &job->product;
    size_t column = index / job->row_parts * RBM_COMBINE_COLUMNS, part = index % job->row_parts;
    size_t width = rbm_min(RBM_COMBINE_COLUMNS, product->columns - column);

    const double *band = product->matrix + column;
    size_t stride = product->columns;
    if (job->bands) {
        /* In place, each row of the band is on a page of its own and straddles cache lines. */
        double *copy = job->bands + slot * product->matrix_rows * RBM_COMBINE_COLUMNS;
        stride = rbm_round_up(width, 4);
        for (size_t row = 0; row < product->matrix_rows; row++)
            memcpy(copy + row * stride, band + row * product->columns, width * sizeof *copy);
        band = copy;
    }

    size_t rows = product->lists->count, end = rows * (part + 1) / job->row_parts;
    for (size_t row = rows * part / job->row_parts; row < end; row++) {
        double *out = product->out + row * product->columns + column;
        const double *start = product->start ? product->start + column : NULL;
        job->kernel->combine_rows(out, product->start == product->out ? out : start, band, stride,
                                  width, rbm_list(product->lists, row));
    }
    return SGBL_OK;
}

void rbm_multiply(const rbm_form *form, rbm_product product) {
    size_t bands = rbm_divide_up(product.columns, RBM_COMBINE_COLUMNS), threads = sgbl_threads();
    size_t parts = threads == 1 ? 1 : rbm_divide_up(rbm_max(FEWEST_TASKS, 2 * threads), bands);
    product_job job = {form->kernel, product, parts, NULL};
    size_t uses = product.lists->start[product.lists->count] / parts, taken = form->work->taken;
    if (bands > 1 && uses >= USES_WORTH_A_COPY * product.matrix_rows)
        job.bands = rbm_take_per_slot(form->work, product.matrix_rows * RBM_COMBINE_COLUMNS);
    (void)sgbl_parallel_for(bands * parts, multiply_band, &job);
    form->work->taken = taken;
}

void rbm_combine(const rbm_kernel *kernel, rbm_combination list, const double *matrix,
                 const double *start, size_t columns, double *out) {
    for (size_t column = 0; column < columns; column += RBM_COMBINE_COLUMNS)
        kernel->combine_rows(out + column, start + column, matrix + column, columns,
                             rbm_min(RBM_COMBINE_COLUMNS, columns - column), list);
}

void rbm_hidden_fields(const rbm_form *form, const rbm_lists *lists, double *out) {
    rbm_multiply(form, (rbm_product){lists, form->weights, form->hidden_bias, form->visible.units,
                                     form->hidden.units, out});
}

typedef struct {
    const rbm_kernel *kernel;
    double *values;
    size_t count;
} sigmoid_job;

static sgbl_status sigmoid_part(void *context, size_t index, size_t slot) {
    (void)slot;
    const sigmoid_job *job = context;
    size_t first = index * SIGMOIDS_PER_TASK;
    job->kernel->sigmoid(job->values + first, rbm_min(SIGMOIDS_PER_TASK, job->count - first));
    return SGBL_OK;
}

void rbm_hidden_chances(const rbm_form *form, const rbm_lists *lists, double *out) {
    rbm_hidden_fields(form, lists, out);
    sigmoid_job job = {form->kernel, out, lists->count * form->hidden.units};
    (void)sgbl_parallel_for(rbm_divide_up(job.count, SIGMOIDS_PER_TASK), sigmoid_part, &job);
}
