/* Reductions, and broadcasting, which is the adjoint of summing. */
#include "autodiff/operation.h"

/* Where the element (i, j) of a large matrix falls in one whose rows or columns are collapsed. */
typedef struct {
    size_t rows, cols, row_step, col_step;
} collapse;

static collapse collapse_of(const sgbl_slot *large, const sgbl_slot *small) {
    return (collapse){large->rows, large->cols, small->rows == 1 ? 0 : small->cols,
                      small->cols == 1 ? 0 : 1};
}

static void add_spread(collapse shape, const double *small, double *large) {
    for (size_t i = 0; i < shape.rows; i++)
        for (size_t j = 0; j < shape.cols; j++)
            large[i * shape.cols + j] += small[i * shape.row_step + j * shape.col_step];
}

static void add_collapsed(collapse shape, const double *large, double *small) {
    for (size_t i = 0; i < shape.rows; i++)
        for (size_t j = 0; j < shape.cols; j++)
            small[i * shape.row_step + j * shape.col_step] += large[i * shape.cols + j];
}

static void clear(const sgbl_slot *out) {
    memset(out->value, 0, sgbl_slot_size(out) * sizeof(double));
}

static sgbl_status measure_broadcast(const sgbl_tape *tape, sgbl_node *node) {
    sgbl_extent small = sgbl_input(tape, node, 0)->extent, large = node->extent;
    bool rows_fit = sgbl_same_rows(small, large) || (small.rows == 1 && !small.by_row);
    bool is_whole = !large.by_row || (large.rows == tape->rows && tape->rows > 0);
    return sgbl_require_fit(rows_fit && is_whole && (small.cols == large.cols || small.cols == 1),
                            node);
}

static void broadcast(const sgbl_step *step) {
    clear(step->out);
    add_spread(collapse_of(step->out, step->inputs[0]), step->inputs[0]->value, step->out->value);
}

static void broadcast_back(const sgbl_step *step) {
    const sgbl_slot *small = step->inputs[0];
    add_collapsed(collapse_of(step->out, small), step->out->adjoint, small->adjoint);
}

static sgbl_status one_for_each_column(const sgbl_tape *tape, sgbl_node *node) {
    node->extent = (sgbl_extent){1, sgbl_input(tape, node, 0)->extent.cols, false};
    return SGBL_OK;
}

static sgbl_status one_for_each_row(const sgbl_tape *tape, sgbl_node *node) {
    sgbl_extent source = sgbl_input(tape, node, 0)->extent;
    node->extent = (sgbl_extent){source.rows, 1, source.by_row};
    return sgbl_require_fit(source.cols > 0, node);
}

static void sum(const sgbl_step *step) {
    clear(step->out);
    add_collapsed(collapse_of(step->inputs[0], step->out), step->inputs[0]->value,
                  step->out->value);
}

static void sum_back(const sgbl_step *step) {
    const sgbl_slot *large = step->inputs[0];
    add_spread(collapse_of(large, step->out), step->out->adjoint, large->adjoint);
}

/* The first NaN, if there is one. */
static size_t position_of_largest(size_t count, const double *values) {
    size_t best = 0;
    for (size_t j = 1; j < count && !isnan(values[best]); j++)
        best = values[j] <= values[best] ? best : j;
    return best;
}

static void row_max(const sgbl_step *step) {
    const sgbl_slot *source = step->inputs[0];
    for (size_t i = 0; i < source->rows; i++) {
        const double *row = source->value + i * source->cols;
        step->out->value[i] = row[position_of_largest(source->cols, row)];
    }
}

static void row_max_back(const sgbl_step *step) {
    const sgbl_slot *source = step->inputs[0];
    for (size_t i = 0; i < source->rows; i++) {
        size_t start = i * source->cols;
        size_t best = position_of_largest(source->cols, source->value + start);
        source->adjoint[start + best] += step->out->adjoint[i];
    }
}

/* `extra` holds exp(value - the row's largest) for every element, then each row's sum of them. */
static sgbl_status measure_logsumexp(const sgbl_tape *tape, sgbl_node *node) {
    node->work = sgbl_input(tape, node, 0)->extent;
    node->extra_size = (node->work.cols + 1) * (node->work.by_row ? 1 : node->work.rows);
    return one_for_each_row(tape, node);
}

SGBL_VECTORIZED static void row_logsumexp(const sgbl_step *step) {
    const double *values = step->inputs[0]->value;
    size_t rows = step->inputs[0]->rows, cols = step->inputs[0]->cols;
    double *out = step->out->value, *weights = step->extra, *sums = weights + rows * cols;
    for (size_t i = 0; i < rows; i++) {
        const double *row = values + i * cols;
        double largest = row[0];
        for (size_t j = 1; j < cols; j++)
            largest = row[j] > largest ? row[j] : largest;
        out[i] = isinf(largest) ? 0 : largest;
        for (size_t j = 0; j < cols; j++)
            weights[i * cols + j] = row[j] - out[i];
    }
#pragma omp simd
    for (size_t i = 0; i < rows * cols; i++)
        weights[i] = exp(weights[i]);
    for (size_t i = 0; i < rows; i++) {
        double total = 0;
        for (size_t j = 0; j < cols; j++)
            total += weights[i * cols + j];
        sums[i] = total;
    }
#pragma omp simd
    for (size_t i = 0; i < rows; i++)
        out[i] += log(sums[i]);
}

static void row_logsumexp_back(const sgbl_step *step) {
    const sgbl_slot *source = step->inputs[0];
    const double *weights = step->extra, *sums = weights + sgbl_slot_size(source);
    for (size_t i = 0; i < source->rows; i++) {
        if (step->out->adjoint[i] == 0)
            continue;
        double factor = step->out->adjoint[i] / sums[i];
        for (size_t j = i * source->cols; j < (i + 1) * source->cols; j++)
            source->adjoint[j] += factor * weights[j];
    }
}

/* Running sums go down the rows. */
static sgbl_status measure_cumsum(const sgbl_tape *tape, sgbl_node *node) {
    node->extent = sgbl_input(tape, node, 0)->extent;
    return sgbl_require_fit(!node->extent.by_row, node);
}

static void cumsum(const sgbl_step *step) {
    const sgbl_slot *out = step->out;
    for (size_t i = 0; i < sgbl_slot_size(out); i++)
        out->value[i] = step->inputs[0]->value[i] + (i < out->cols ? 0 : out->value[i - out->cols]);
}

static void cumsum_back(const sgbl_step *step) {
    const sgbl_slot *out = step->out;
    for (size_t j = 0; j < out->cols; j++) {
        double later = 0;
        for (size_t i = out->rows; i-- > 0;) {
            later += out->adjoint[i * out->cols + j];
            step->inputs[0]->adjoint[i * out->cols + j] += later;
        }
    }
}

/* "count_rows" gives the rows in the current chunk. Its input is any constant. */
static sgbl_status measure_count_rows(const sgbl_tape *tape, sgbl_node *node) {
    node->extent = (sgbl_extent){1, 1, false};
    node->reads_rows = true;
    return sgbl_require_fit(sgbl_input(tape, node, 0)->is_constant, node);
}

static void count_rows(const sgbl_step *step) {
    step->out->value[0] = (double)step->replay->chunk.count;
}

const sgbl_tape_operation sgbl_reduction_operations[] = {
    {"broadcast", 1, measure_broadcast, broadcast, broadcast_back},
    {"column_sum", 1, one_for_each_column, sum, sum_back},
    {"row_sum", 1, one_for_each_row, sum, sum_back},
    {"row_max", 1, one_for_each_row, row_max, row_max_back},
    {"row_logsumexp", 1, measure_logsumexp, row_logsumexp, row_logsumexp_back},
    {"cumsum", 1, measure_cumsum, cumsum, cumsum_back},
    {"count_rows", 1, measure_count_rows, count_rows, NULL},
    {.name = NULL}};
