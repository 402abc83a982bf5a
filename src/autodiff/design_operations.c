/* The product of a fixed matrix and coefficients. If the matrix has patterns, the product's second
 * input is the table of their values, which a small batch leaves unused. */
#include "autodiff/operation.h"

static sgbl_batch rows_of(const sgbl_step *step) {
    sgbl_extent design = step->node->work;
    return design.by_row ? step->replay->chunk : sgbl_batch_of(NULL, design.rows);
}

static bool goes_by_patterns(const sgbl_step *step) {
    sgbl_extent design = step->node->work;
    size_t rows = design.by_row ? step->replay->batch_rows : design.rows;
    return sgbl_design_prefers_patterns(step->node->design, rows);
}

static sgbl_status measure_product(const sgbl_tape *tape, sgbl_node *node) {
    sgbl_extent design = node->work, coefficients = sgbl_input(tape, node, 0)->extent;
    node->extent = (sgbl_extent){design.rows, coefficients.cols, design.by_row};
    bool is_whole = !design.by_row || (design.rows == tape->rows && tape->rows > 0);
    return sgbl_require_fit(is_whole && !coefficients.by_row && coefficients.rows == design.cols,
                            node);
}

static void product(const sgbl_step *step) {
    const sgbl_design *design = step->node->design;
    if (step->node->input_count == 2 && goes_by_patterns(step))
        sgbl_design_look_up(design, rows_of(step), step->inputs[1]->value, step->out->value);
    else
        sgbl_design_multiply(design, rows_of(step), step->inputs[0]->value, step->out->cols,
                             step->out->value);
}

static void product_back(const sgbl_step *step) {
    const sgbl_design *design = step->node->design;
    if (step->node->input_count == 2 && goes_by_patterns(step))
        sgbl_design_tally(design, rows_of(step), step->out->adjoint, step->inputs[1]->adjoint);
    else
        sgbl_design_add_transposed(design, rows_of(step), step->out->adjoint, step->out->cols,
                                   step->inputs[0]->adjoint);
}

static sgbl_status measure_table(const sgbl_tape *tape, sgbl_node *node) {
    node->extent = (sgbl_extent){sgbl_design_pattern_count(node->design), 1, false};
    return sgbl_require_fit(sgbl_input(tape, node, 0)->extent.rows == node->design->cols, node);
}

static void table(const sgbl_step *step) {
    if (goes_by_patterns(step))
        sgbl_design_multiply(step->node->design->patterns, sgbl_batch_of(NULL, step->out->rows),
                             step->inputs[0]->value, 1, step->out->value);
}

static void table_back(const sgbl_step *step) {
    if (goes_by_patterns(step))
        sgbl_design_add_transposed(step->node->design->patterns,
                                   sgbl_batch_of(NULL, step->out->rows), step->out->adjoint, 1,
                                   step->inputs[0]->adjoint);
}

const sgbl_tape_operation sgbl_design_operation = {"product", 0, measure_product, product,
                                                   product_back};
const sgbl_tape_operation sgbl_patterns_operation = {"product", 1, measure_table, table,
                                                     table_back};
