/* Operations that only move values about. Indices are constants that count from 1. */
#include "autodiff/operation.h"

static void add_to(size_t count, const double *values, double *out) {
    for (size_t i = 0; i < count; i++)
        out[i] += values[i];
}

static size_t index_at(const sgbl_step *step, size_t i) {
    return (size_t)(ptrdiff_t)step->inputs[1]->value[i] - 1;
}

static sgbl_status check_indices(const sgbl_tape *tape, const sgbl_node *node, size_t limit) {
    const sgbl_node *indices = sgbl_input(tape, node, 1);
    if (!indices->is_constant || indices->extent.cols != 1)
        return sgbl_require_fit(false, node);
    for (size_t i = 0; i < indices->extent.rows; i++) {
        double index = indices->known[i];
        if (!(index >= 1 && index <= (double)limit && index == floor(index)))
            return sgbl_fail(SGBL_EINVAL, "the index in row %zu is %g, but must be from 1 to %zu",
                             i + 1, index, limit);
    }
    return SGBL_OK;
}

static sgbl_status measure_take_rows(const sgbl_tape *tape, sgbl_node *node) {
    sgbl_extent source = sgbl_input(tape, node, 0)->extent;
    node->extent = sgbl_input(tape, node, 1)->extent;
    node->extent.cols = source.cols;
    return source.by_row ? sgbl_require_fit(false, node) : check_indices(tape, node, source.rows);
}

static void take_rows(const sgbl_step *step) {
    const double *source = step->inputs[0]->value;
    size_t cols = step->out->cols;
    for (size_t i = 0; i < step->out->rows; i++) {
        if (cols == 1)
            step->out->value[i] = source[index_at(step, i)];
        else
            memcpy(step->out->value + i * cols, source + index_at(step, i) * cols,
                   cols * sizeof(double));
    }
}

static void take_rows_back(const sgbl_step *step) {
    double *target = step->inputs[0]->adjoint;
    size_t cols = step->out->cols;
    for (size_t i = 0; i < step->out->rows; i++) {
        if (cols == 1)
            target[index_at(step, i)] += step->out->adjoint[i];
        else
            add_to(cols, step->out->adjoint + i * cols, target + index_at(step, i) * cols);
    }
}

static sgbl_status measure_take_columns(const sgbl_tape *tape, sgbl_node *node) {
    sgbl_extent source = sgbl_input(tape, node, 0)->extent;
    sgbl_extent indices = sgbl_input(tape, node, 1)->extent;
    node->extent = (sgbl_extent){source.rows, indices.rows, source.by_row};
    return indices.by_row ? sgbl_require_fit(false, node) : check_indices(tape, node, source.cols);
}

static void take_columns(const sgbl_step *step) {
    const sgbl_slot *source = step->inputs[0], *out = step->out;
    for (size_t j = 0; j < out->cols; j++)
        for (size_t i = 0, col = index_at(step, j); i < out->rows; i++)
            out->value[i * out->cols + j] = source->value[i * source->cols + col];
}

static void take_columns_back(const sgbl_step *step) {
    const sgbl_slot *source = step->inputs[0], *out = step->out;
    for (size_t j = 0; j < out->cols; j++)
        for (size_t i = 0, col = index_at(step, j); i < out->rows; i++)
            source->adjoint[i * source->cols + col] += out->adjoint[i * out->cols + j];
}

/* "pick" takes one value from each row. */
static sgbl_status measure_pick(const sgbl_tape *tape, sgbl_node *node) {
    sgbl_extent source = sgbl_input(tape, node, 0)->extent;
    node->extent = sgbl_input(tape, node, 1)->extent;
    if (!sgbl_same_rows(source, node->extent))
        return sgbl_require_fit(false, node);
    return check_indices(tape, node, source.cols);
}

static void pick(const sgbl_step *step) {
    const sgbl_slot *source = step->inputs[0];
    for (size_t i = 0; i < source->rows; i++)
        step->out->value[i] = source->value[i * source->cols + index_at(step, i)];
}

static void pick_back(const sgbl_step *step) {
    const sgbl_slot *source = step->inputs[0];
    for (size_t i = 0; i < source->rows; i++)
        source->adjoint[i * source->cols + index_at(step, i)] += step->out->adjoint[i];
}

static sgbl_status measure_transpose(const sgbl_tape *tape, sgbl_node *node) {
    sgbl_extent source = sgbl_input(tape, node, 0)->extent;
    node->extent = (sgbl_extent){source.cols, source.rows, false};
    return sgbl_require_fit(!source.by_row, node);
}

static void transpose(const sgbl_step *step) {
    const sgbl_slot *out = step->out;
    for (size_t i = 0; i < out->rows; i++)
        for (size_t j = 0; j < out->cols; j++)
            out->value[i * out->cols + j] = step->inputs[0]->value[j * out->rows + i];
}

static void transpose_back(const sgbl_step *step) {
    const sgbl_slot *out = step->out;
    for (size_t i = 0; i < out->rows; i++)
        for (size_t j = 0; j < out->cols; j++)
            step->inputs[0]->adjoint[j * out->rows + i] += out->adjoint[i * out->cols + j];
}

static sgbl_status measure_join_rows(const sgbl_tape *tape, sgbl_node *node) {
    node->extent = (sgbl_extent){0, sgbl_input(tape, node, 0)->extent.cols, false};
    bool fits = true;
    for (size_t k = 0; k < node->input_count; k++) {
        sgbl_extent part = sgbl_input(tape, node, k)->extent;
        fits = fits && !part.by_row && part.cols == node->extent.cols;
        node->extent.rows += part.rows;
    }
    return sgbl_require_fit(fits, node);
}

static void join_rows(const sgbl_step *step) {
    double *out = step->out->value;
    for (size_t k = 0; k < step->node->input_count; k++) {
        const sgbl_slot *part = step->inputs[k];
        if (part->is_scalar)
            out[0] = part->value[0];
        else
            memcpy(out, part->value, sgbl_slot_size(part) * sizeof *out);
        out += sgbl_slot_size(part);
    }
}

static void join_rows_back(const sgbl_step *step) {
    const double *adjoints = step->out->adjoint;
    for (size_t k = 0; k < step->node->input_count; k++) {
        const sgbl_slot *part = step->inputs[k];
        if (part->adjoint)
            add_to(sgbl_slot_size(part), adjoints, part->adjoint);
        adjoints += sgbl_slot_size(part);
    }
}

static sgbl_status measure_join_columns(const sgbl_tape *tape, sgbl_node *node) {
    node->extent = sgbl_input(tape, node, 0)->extent;
    bool fits = true;
    for (size_t k = 1; k < node->input_count; k++) {
        sgbl_extent part = sgbl_input(tape, node, k)->extent;
        fits = fits && sgbl_same_rows(part, node->extent);
        node->extent.cols += part.cols;
    }
    return sgbl_require_fit(fits, node);
}

static void join_columns(const sgbl_step *step) {
    const sgbl_slot *out = step->out;
    for (size_t k = 0, col = 0; k < step->node->input_count; k++) {
        const sgbl_slot *part = step->inputs[k];
        for (size_t j = 0; j < part->cols; j++, col++)
            for (size_t i = 0; i < out->rows; i++)
                out->value[i * out->cols + col] = part->value[i * part->cols + j];
    }
}

static void join_columns_back(const sgbl_step *step) {
    const sgbl_slot *out = step->out;
    for (size_t k = 0, col = 0; k < step->node->input_count; k++) {
        const sgbl_slot *part = step->inputs[k];
        for (size_t j = 0; j < part->cols; j++, col++)
            for (size_t i = 0; part->adjoint && i < out->rows; i++)
                part->adjoint[i * part->cols + j] += out->adjoint[i * out->cols + col];
    }
}

const sgbl_tape_operation sgbl_shape_operations[] = {
    {"take_rows", 2, measure_take_rows, take_rows, take_rows_back},
    {"take_columns", 2, measure_take_columns, take_columns, take_columns_back},
    {"pick", 2, measure_pick, pick, pick_back},
    {"transpose", 1, measure_transpose, transpose, transpose_back},
    {"join_rows", 0, measure_join_rows, join_rows, join_rows_back},
    {"join_columns", 0, measure_join_columns, join_columns, join_columns_back},
    {.name = NULL}};
