/* Lists times a dense matrix. A task keeps to one band of columns and, in a tall matrix, to one
 * block of rows at a time, so that what it adds up stays in the second-level cache. */
#include "core/sizes.h"
#include "rbm/lists.h"
#include "sgbl/threads.h"
#include "simd/prefetch.h"

enum { BLOCK_ROWS = 1024, ENTRIES_WORTH_A_BLOCK = 24, USES_WORTH_A_COPY = 4, ROWS_AHEAD = 4 };

typedef struct {
    rbm_product product;
    size_t bands, parts, block_rows;
    bool splits_by_rows; /* a thread keeps to rows of the output, not to bands of the matrix */
    double *copies;      /* room for a block in each slot, or NULL to read the matrix in place */
} product_job;

/* Rows `first` up to `end` of the matrix, over one band. */
typedef struct {
    size_t first, end, column, width, stride;
    const double *origin;
} block;

/* Bands are whole vectors of four, and as equal as that allows. */
static size_t band_start(const product_job *job, size_t band) {
    size_t vectors = sgbl_divide_up(job->product.columns, 4);
    return sgbl_smaller(4 * (vectors * band / job->bands), job->product.columns);
}

static void add_block(const product_job *job, const block *part, size_t row) {
    const rbm_product *product = &job->product;
    rbm_combination list = rbm_list(product->lists, row);
    if (job->block_rows < product->matrix_rows)
        list = rbm_list_between(list, part->first, part->end);
    double *out = product->out + row * product->columns + part->column;
    if (row + ROWS_AHEAD < product->lists->count)
        sgbl_will_write(out + ROWS_AHEAD * product->columns, part->width * sizeof *out);
    const double *start = product->start ? product->start + part->column : NULL;
    if (product->start == product->out || part->first > 0)
        start = out;
    sgbl_rbm_combine_rows(out, start, part->origin, part->first, part->stride, part->width, &list);
    if (part->end < product->matrix_rows)
        return;
    if (product->takes_sigmoid)
        sgbl_rbm_sigmoid(out, part->width);
    for (size_t j = 0; product->row_factors && j < part->width; j++)
        out[j] *= product->row_factors[row];
}

static sgbl_status multiply_band(void *context, size_t index, size_t slot) {
    const product_job *job = context;
    const rbm_product *product = &job->product;
    size_t band = job->splits_by_rows ? index % job->bands : index / job->parts;
    size_t share = job->splits_by_rows ? index / job->bands : index % job->parts;
    size_t rows = product->lists->count, end_row = rows * (share + 1) / job->parts;

    block part = {.column = band_start(job, band)};
    part.width = band_start(job, band + 1) - part.column;
    for (; part.first < product->matrix_rows; part.first = part.end) {
        part.end = sgbl_smaller(part.first + job->block_rows, product->matrix_rows);
        part.origin = product->matrix + part.first * product->columns + part.column;
        part.stride = product->columns;
        if (job->copies) {
            /* In place, each row of the band is on a page of its own and straddles cache lines. */
            double *copy = job->copies + slot * job->block_rows * RBM_COMBINE_COLUMNS;
            sgbl_rbm_copy_band(copy, part.origin, part.stride, part.width, part.end - part.first);
            part.origin = copy;
            part.stride = sgbl_round_up(part.width, 4);
        }
        for (size_t row = rows * share / job->parts; row < end_row; row++)
            add_block(job, &part, row);
    }
    return SGBL_OK;
}

static size_t choose_block_rows(const rbm_product *product) {
    size_t lists = product->lists->count, rows = product->matrix_rows;
    size_t blocks = product->lists->start[lists] / (ENTRIES_WORTH_A_BLOCK * sgbl_larger(lists, 1));
    return blocks >= sgbl_divide_up(rows, BLOCK_ROWS) ? sgbl_smaller(BLOCK_ROWS, rows) : rows;
}

void sgbl_rbm_multiply(const rbm_form *form, rbm_product product) {
    size_t threads = sgbl_threads(), rows = product.lists->count;
    size_t entries = product.lists->start[rows], taken = form->work->taken;
    product_job job = {product, .block_rows = choose_block_rows(&product)};
    job.bands = sgbl_divide_up(product.columns, RBM_COMBINE_COLUMNS);
    job.splits_by_rows = rows > product.matrix_rows;
    job.parts = job.splits_by_rows ? threads : sgbl_divide_up(threads, job.bands);
    if (job.block_rows <= BLOCK_ROWS &&
        entries >= USES_WORTH_A_COPY * job.parts * product.matrix_rows)
        job.copies = sgbl_rbm_take_per_slot(form->work, job.block_rows * RBM_COMBINE_COLUMNS);
    (void)sgbl_parallel_for(job.bands * job.parts, multiply_band, &job);
    form->work->taken = taken;
}

void sgbl_rbm_combine(rbm_combination list, const double *matrix, const double *start,
                      size_t columns, double *out) {
    for (size_t column = 0; column < columns; column += RBM_COMBINE_COLUMNS)
        sgbl_rbm_combine_rows(out + column, start + column, matrix + column, 0, columns,
                              sgbl_smaller(RBM_COMBINE_COLUMNS, columns - column), &list);
}

static rbm_product fields_of(const rbm_form *form, const rbm_lists *lists, double *out) {
    return (rbm_product){
        lists,     form->weights, form->hidden_bias, form->visible.units, form->hidden.units,
        .out = out};
}

void sgbl_rbm_hidden_fields(const rbm_form *form, const rbm_lists *lists, double *out) {
    sgbl_rbm_multiply(form, fields_of(form, lists, out));
}

void sgbl_rbm_hidden_chances(const rbm_form *form, const rbm_lists *lists,
                             const double *row_factors, double *out) {
    rbm_product product = fields_of(form, lists, out);
    product.takes_sigmoid = true;
    product.row_factors = row_factors;
    sgbl_rbm_multiply(form, product);
}
