#include <stdlib.h>

#include "autodiff/operation.h"
#include "core/grow.h"
#include "core/huge_pages.h"
#include "core/memory.h"

static void free_node(sgbl_node *node) {
    free(node->inputs);
    sgbl_free_aligned(node->known);
}

void sgbl_tape_free(sgbl_tape *tape) {
    if (!tape)
        return;
    for (size_t i = 0; i < tape->count; i++)
        free_node(&tape->nodes[i]);
    for (size_t i = 0; i < tape->design_count; i++)
        sgbl_design_free(tape->designs[i]);
    for (size_t i = 0; i < tape->term_count; i++)
        free(tape->terms[i].label);
    free(tape->nodes);
    free(tape->designs);
    free(tape->terms);
    free(tape);
}

/* Takes over the node's memory, whatever the status so far. */
static sgbl_status append(sgbl_tape *tape, sgbl_node *node, sgbl_status status) {
    if (status == SGBL_OK && tape->count == SGBL_MOST_NODES)
        status = sgbl_fail(SGBL_ETOOBIG,
                           "a model may record at most %d operations: replace loops over scalars "
                           "by operations on arrays",
                           SGBL_MOST_NODES);
    if (status == SGBL_OK)
        status = sgbl_grow(&tape->nodes, &tape->capacity, tape->count + 1, sizeof *tape->nodes);
    if (status == SGBL_OK)
        tape->nodes[tape->count++] = *node;
    else
        free_node(node);
    return status;
}

static sgbl_status allocate_known(sgbl_node *node) {
    node->known = sgbl_allocate_huge_pages(sgbl_extent_size(node->extent), sizeof(double));
    return node->known ? SGBL_OK : SGBL_ENOMEM;
}

static sgbl_status copy_known(sgbl_node *node, const double *values) {
    sgbl_status status = allocate_known(node);
    if (status == SGBL_OK)
        memcpy(node->known, values, sgbl_extent_size(node->extent) * sizeof(double));
    return status;
}

sgbl_status sgbl_tape_new(size_t dimension, size_t rows, const double *point, sgbl_tape **out) {
    sgbl_tape *tape = *out = calloc(1, sizeof *tape);
    if (!tape)
        return sgbl_out_of_memory();
    tape->rows = rows;
    sgbl_node x = {.extent = {dimension, 1, false}, .is_smooth = true};
    sgbl_status status = append(tape, &x, point ? copy_known(&x, point) : SGBL_OK);
    if (status != SGBL_OK) {
        sgbl_tape_free(tape);
        *out = NULL;
    }
    return status;
}

sgbl_status sgbl_tape_constant(sgbl_tape *tape, const sgbl_array *values, bool by_row) {
    if (by_row && (values->rows != tape->rows || tape->rows == 0))
        return sgbl_fail(SGBL_EINVAL, "expected %zu rows, got %zu", tape->rows, values->rows);
    sgbl_node node = {
        .extent = {values->rows, values->cols, by_row}, .is_constant = true, .reads_rows = by_row};
    sgbl_status status = allocate_known(&node);
    for (size_t row = 0; status == SGBL_OK && row < values->rows; row++)
        sgbl_array_read_row(values, row, node.known + row * values->cols);
    return append(tape, &node, status);
}

/* Copies the list of inputs, and sets the flags that follow from theirs. */
static sgbl_status connect(const sgbl_tape *tape, sgbl_node *node, const size_t *inputs,
                           size_t count) {
    node->inputs = calloc(count + 1, sizeof *inputs);
    if (!node->inputs)
        return sgbl_out_of_memory();
    node->input_count = count;
    node->is_constant = true;
    for (size_t k = 0; k < count; k++) {
        if (inputs[k] >= tape->count)
            return sgbl_fail(SGBL_EINVAL, "there is no node %zu", inputs[k]);
        const sgbl_node *input = &tape->nodes[inputs[k]];
        bool has_slope = !node->function || node->function->slopes[k] != SGBL_SLOPE_NONE;
        node->inputs[k] = inputs[k];
        node->is_constant = node->is_constant && input->is_constant;
        node->is_smooth = node->is_smooth || (input->is_smooth && has_slope);
        node->reads_rows = node->reads_rows || input->reads_rows;
    }
    return SGBL_OK;
}

sgbl_status sgbl_tape_view(sgbl_tape *tape, size_t input, size_t offset, size_t rows, size_t cols) {
    sgbl_node node = {.extent = {rows, cols, false}, .offset = offset};
    sgbl_status status = connect(tape, &node, &input, 1);
    if (status != SGBL_OK)
        return append(tape, &node, status);
    const sgbl_node *whole = &tape->nodes[input];
    if (whole->extent.by_row || offset + rows * cols > sgbl_extent_size(whole->extent))
        status = sgbl_fail(SGBL_EINVAL, "the view does not fit");
    else if (whole->known)
        status = copy_known(&node, whole->known + offset);
    if (node.is_constant)
        node.input_count = 0;
    return append(tape, &node, status);
}

static sgbl_slot slot_of(const sgbl_node *node) {
    return (sgbl_slot){node->known, NULL, node->extent.rows, node->extent.cols,
                       sgbl_extent_is_scalar(node->extent)};
}

/* Runs the node's operation once, on all the rows. */
static sgbl_status work_out(const sgbl_tape *tape, sgbl_node *node) {
    size_t count = node->input_count;
    /* Without adjoints, a map stores no slopes. */
    size_t extra_size =
        node->function ? 0 : node->extra_size * (node->work.by_row ? tape->rows : 1);
    sgbl_slot *slots = calloc(count + 1, sizeof *slots);
    sgbl_slot **inputs = calloc(count + 1, sizeof(sgbl_slot *));
    double *extra = calloc(extra_size + 1, sizeof *extra);
    sgbl_status status = slots && inputs && extra ? allocate_known(node) : sgbl_out_of_memory();
    if (status == SGBL_OK) {
        for (size_t k = 0; k < count; k++) {
            slots[k] = slot_of(sgbl_input(tape, node, k));
            inputs[k] = &slots[k];
        }
        sgbl_slot out = slot_of(node);
        sgbl_replay replay;
        replay.chunk = sgbl_batch_of(NULL, tape->rows);
        replay.batch_rows = tape->rows;
        node->operation->forward(&(sgbl_step){node, &out, inputs, extra, &replay});
    }
    free(slots);
    free(inputs);
    free(extra);
    return status;
}

static sgbl_status add_operation(sgbl_tape *tape, sgbl_node node, const size_t *inputs,
                                 size_t count) {
    size_t arity = node.function ? node.function->arity : node.operation->arity;
    if (count == 0 || (arity > 0 && count != arity))
        return sgbl_require_fit(false, &node);
    sgbl_status status = connect(tape, &node, inputs, count);
    if (status == SGBL_OK)
        status = node.operation->measure(tape, &node);
    if (status == SGBL_OK &&
        (node.extent.rows > SGBL_MAX_DIMENSION || node.extent.cols > SGBL_MAX_DIMENSION))
        status = sgbl_fail(SGBL_ETOOBIG, "the result of %s is too large", node.operation->name);
    if (status != SGBL_OK)
        return append(tape, &node, status);

    /* A sum over rows differs from chunk to chunk, even if it reads only data. */
    bool can_work_out = node.extent.by_row ? node.is_constant : !node.reads_rows;
    node.is_constant = node.is_constant && can_work_out;
    node.reads_rows = node.reads_rows || node.extent.by_row;
    for (size_t k = 0; k < count; k++)
        can_work_out = can_work_out && sgbl_input(tape, &node, k)->known;
    if (can_work_out)
        status = work_out(tape, &node);
    if (node.is_constant) {
        node.operation = NULL;
        node.input_count = 0;
    }
    return append(tape, &node, status);
}

sgbl_status sgbl_tape_map(sgbl_tape *tape, const sgbl_function *function, bool is_summed,
                          const size_t *inputs, size_t count) {
    sgbl_node node = {
        .operation = &sgbl_map_operation, .function = function, .is_summed = is_summed};
    return add_operation(tape, node, inputs, count);
}

sgbl_status sgbl_tape_apply(sgbl_tape *tape, const char *name, const size_t *inputs, size_t count,
                            sgbl_extent extent) {
    const sgbl_tape_operation *lists[] = {sgbl_shape_operations, sgbl_reduction_operations,
                                          sgbl_matrix_operations};
    for (size_t i = 0; i < sizeof lists / sizeof(const sgbl_tape_operation *); i++)
        for (const sgbl_tape_operation *operation = lists[i]; operation->name; operation++)
            if (strcmp(operation->name, name) == 0)
                return add_operation(tape, (sgbl_node){.operation = operation, .extent = extent},
                                     inputs, count);
    return sgbl_fail(SGBL_EINVAL, "there is no operation \"%s\"", name);
}

sgbl_status sgbl_tape_design_product(sgbl_tape *tape, size_t index, bool by_row, size_t input) {
    if (index >= tape->design_count || input >= tape->count)
        return sgbl_fail(SGBL_EINVAL, "there is no such design or node");
    const sgbl_design *design = tape->designs[index];
    sgbl_node node = {.design = design, .work = {design->rows, design->cols, by_row}};

    const sgbl_node *coefficients = &tape->nodes[input];
    bool has_table = design->patterns && coefficients->extent.cols == 1 &&
                     !coefficients->reads_rows && !coefficients->is_constant;
    size_t inputs[] = {input, tape->count};
    if (has_table) {
        node.operation = &sgbl_patterns_operation;
        sgbl_status status = add_operation(tape, node, inputs, 1);
        if (status != SGBL_OK)
            return status;
    }
    node.operation = &sgbl_design_operation;
    return add_operation(tape, node, inputs, has_table ? 2 : 1);
}

sgbl_status sgbl_tape_add_design(sgbl_tape *tape, const sgbl_array *matrix) {
    sgbl_design **designs =
        realloc(tape->designs, (tape->design_count + 1) * sizeof(sgbl_design *));
    if (!designs)
        return sgbl_out_of_memory();
    tape->designs = designs;
    sgbl_status status = sgbl_design_new(matrix, false, &designs[tape->design_count]);
    tape->design_count += status == SGBL_OK;
    return status;
}

sgbl_status sgbl_tape_add_term(sgbl_tape *tape, size_t node, const char *label) {
    if (node >= tape->count || !sgbl_extent_is_scalar(tape->nodes[node].extent))
        return sgbl_fail(SGBL_EINVAL, "a term must be a scalar on the tape");
    sgbl_status status =
        sgbl_grow(&tape->terms, &tape->term_capacity, tape->term_count + 1, sizeof *tape->terms);
    if (status != SGBL_OK)
        return status;
    char *copy = strdup(label);
    if (!copy)
        return sgbl_out_of_memory();
    tape->terms[tape->term_count++] = (sgbl_term){node, copy};
    return SGBL_OK;
}
