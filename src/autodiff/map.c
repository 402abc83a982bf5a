/* An elementwise function of arrays of one shape and scalars, or the sum of its values. */
#include "autodiff/operation.h"

static sgbl_status measure(const sgbl_tape *tape, sgbl_node *node) {
    sgbl_extent scalar = {1, 1, false};
    node->work = scalar;
    for (size_t k = 0; k < node->input_count; k++) {
        sgbl_extent extent = sgbl_input(tape, node, k)->extent;
        if (sgbl_extent_is_scalar(node->work))
            node->work = extent;
        else if (!sgbl_extent_is_scalar(extent) &&
                 !(sgbl_same_rows(extent, node->work) && extent.cols == node->work.cols))
            return sgbl_require_fit(false, node);
    }
    node->extent = node->is_summed ? scalar : node->work;

    size_t slope_size = node->work.by_row ? node->work.cols : sgbl_extent_size(node->work);
    for (size_t k = 0; k < node->input_count; k++)
        if (node->function->slopes[k] == SGBL_SLOPE_STORED && sgbl_input(tape, node, k)->is_smooth)
            node->extra_size += slope_size;
    return SGBL_OK;
}

SGBL_INLINED size_t element_count(const sgbl_step *step) {
    sgbl_extent work = step->node->work;
    return (work.by_row ? step->replay->chunk.count : work.rows) * work.cols;
}

SGBL_INLINED bool stores_slope(const sgbl_step *step, size_t k) {
    return step->inputs[k]->adjoint && step->node->function->slopes[k] == SGBL_SLOPE_STORED;
}

/* Four sums of four lanes each hide the latency of addition. */
SGBL_INLINED double sum_of(size_t count, const double *values) {
    double total = 0;
    size_t quarter = count < 32 ? 0 : count / 16 * 4;
    const double *b = values + quarter, *c = b + quarter, *d = c + quarter;
    if (quarter > 0) {
#pragma omp simd reduction(+ : total)
        for (size_t i = 0; i < quarter; i++)
            total += (values[i] + b[i]) + (c[i] + d[i]);
    }
    for (size_t i = 4 * quarter; i < count; i++)
        total += values[i];
    return total;
}

SGBL_VECTORIZED static void run_forward(const sgbl_step *step) {
    const sgbl_function *function = step->node->function;
    sgbl_replay *replay = step->replay;
    size_t count = element_count(step), arity = function->arity;
    size_t first_span = count < SGBL_CHUNK_ROWS ? count : SGBL_CHUNK_ROWS;
    for (size_t k = 0; k < arity; k++) {
        if (!step->inputs[k]->is_scalar)
            continue;
        double value = step->inputs[k]->value[0];
        /* Whole vectors are stored, so that the loads that follow can be served from the stores. */
        for (size_t i = 0; i < first_span; i += 4)
            for (size_t lane = 0; lane < 4; lane++)
                replay->spread[k][i + lane] = value;
    }

    bool is_summed = step->node->is_summed;
    double total = 0;
    for (size_t start = 0; start < count; start += SGBL_CHUNK_ROWS) {
        sgbl_span_call call;
        call.count = count - start < SGBL_CHUNK_ROWS ? count - start : SGBL_CHUNK_ROWS;
        call.values = is_summed ? replay->unwanted[SGBL_MOST_ARGUMENTS] : step->out->value + start;
        double *stored = step->extra + start;
        for (size_t k = 0; k < SGBL_MOST_ARGUMENTS; k++) {
            size_t source = k < arity ? k : 0;
            const sgbl_slot *input = step->inputs[source];
            call.arguments[k] = input->is_scalar ? replay->spread[source] : input->value + start;
            call.slopes[k] = replay->unwanted[k];
            if (k < arity && stores_slope(step, k)) {
                call.slopes[k] = stored;
                stored += count;
            }
        }
        if (is_summed && function->span_sum) {
            total += function->span_sum(&call);
            continue;
        }
        if (function->span)
            function->span(&call);
        else
            sgbl_run_element(function->element, SGBL_MOST_ARGUMENTS, &call);
        if (is_summed)
            total += sum_of(call.count, call.values);
    }
    if (is_summed)
        step->out->value[0] = total;
}

const double *sgbl_map_slope(const sgbl_step *step, size_t k, const double *stored,
                             bool *is_scalar) {
    static const double ONE = 1, MINUS_ONE = -1;
    sgbl_slope slope = step->node->function->slopes[k];
    *is_scalar = slope != SGBL_SLOPE_STORED;
    switch (slope) {
    case SGBL_SLOPE_STORED:
        return stored;
    case SGBL_SLOPE_NONE:
        return NULL;
    case SGBL_SLOPE_ONE:
        return &ONE;
    case SGBL_SLOPE_MINUS_ONE:
        return &MINUS_ONE;
    default: {
        const sgbl_slot *other = step->inputs[slope == SGBL_SLOPE_SECOND];
        *is_scalar = other->is_scalar;
        return other->value;
    }
    }
}

/* target += factor * values, elementwise or summed. */
SGBL_INLINED void add_multiple(size_t count, double factor, const double *values,
                               const sgbl_slot *target) {
    double *out = target->adjoint;
    if (target->is_scalar) {
        double total = sum_of(count, values);
        out[0] += total == 0 ? 0 : factor * total;
        return;
    }
#pragma omp simd
    for (size_t i = 0; i < count; i++)
        out[i] += values[i] == 0 ? 0 : factor * values[i];
}

/* An adjoint of 0 passes nothing on, even through an infinite or NaN slope: the branch that `where`
 * did not take must not spoil the gradient. */
SGBL_INLINED void add_products(size_t count, const double *adjoints, const double *slopes,
                               const sgbl_slot *target) {
    double *out = target->adjoint;
    if (!target->is_scalar) {
#pragma omp simd
        for (size_t i = 0; i < count; i++) {
            double product = adjoints[i] * slopes[i];
            out[i] += adjoints[i] == 0 ? 0 : product;
        }
        return;
    }
    double total = 0;
#pragma omp simd reduction(+ : total)
    for (size_t i = 0; i < count; i++) {
        double product = adjoints[i] * slopes[i];
        total += adjoints[i] == 0 ? 0 : product;
    }
    out[0] += total;
}

SGBL_INLINED void add_constant(size_t count, double amount, const sgbl_slot *target) {
    double *out = target->adjoint;
    if (target->is_scalar) {
        out[0] += (double)count * amount;
        return;
    }
#pragma omp simd
    for (size_t i = 0; i < count; i++)
        out[i] += amount;
}

SGBL_VECTORIZED static void run_backward(const sgbl_step *step) {
    const double *adjoints = step->out->adjoint, *stored = step->extra;
    bool is_summed = step->node->is_summed;
    if (is_summed && adjoints[0] == 0)
        return;
    size_t count = element_count(step);
    for (size_t k = 0; k < step->node->input_count; k++) {
        const sgbl_slot *target = step->inputs[k];
        bool is_scalar = false;
        const double *slopes = target->adjoint ? sgbl_map_slope(step, k, stored, &is_scalar) : NULL;
        if (!slopes)
            continue;
        if (is_summed && is_scalar)
            add_constant(count, adjoints[0] * slopes[0], target);
        else if (is_summed)
            add_multiple(count, adjoints[0], slopes, target);
        else if (is_scalar)
            add_multiple(count, slopes[0], adjoints, target);
        else
            add_products(count, adjoints, slopes, target);
        stored += stores_slope(step, k) ? count : 0;
    }
}

const sgbl_tape_operation sgbl_map_operation = {"map", 0, measure, run_forward, run_backward};
