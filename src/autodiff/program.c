#include "autodiff/program.h"

#include <stdlib.h>

/* Sums and products are all a * b + c. Anything else has an `element`. */
typedef struct {
    sgbl_element element;
    const double *a, *b, *c;
    double *value;
    double *slopes; /* three, when there is an element */
} scalar_step;

/* *target += *adjoint * *slope */
typedef struct {
    double *target;
    const double *adjoint, *slope;
} scalar_edge;

/* One array step, or else the scalar steps and edges up to these ends. */
typedef struct {
    const sgbl_step *step;
    size_t scalars_end, edges_end;
} segment;

struct sgbl_program {
    segment *segments;
    scalar_step *scalars;
    scalar_edge *edges;
    size_t segment_count, scalar_count, edge_count;
};

static bool is_scalar_map(const sgbl_node *node) {
    return node->operation == &sgbl_map_operation && sgbl_extent_is_scalar(node->work);
}

static scalar_step pack_scalar(const sgbl_step *step) {
    static const double ONE = 1, MINUS_ONE = -1, NOTHING = -0.0;
    const sgbl_function *function = step->node->function;
    const double *a = step->inputs[0]->value;
    const double *b = function->arity > 1 ? step->inputs[1]->value : a;
    const double *c = function->arity > 2 ? step->inputs[2]->value : a;
    double *value = step->out->value;
    if (strcmp(function->name, "multiply_add") == 0)
        return (scalar_step){NULL, a, b, c, value, NULL};
    if (strcmp(function->name, "multiply") == 0)
        return (scalar_step){NULL, a, b, &NOTHING, value, NULL};
    if (strcmp(function->name, "add") == 0)
        return (scalar_step){NULL, b, &ONE, a, value, NULL};
    if (strcmp(function->name, "subtract") == 0)
        return (scalar_step){NULL, b, &MINUS_ONE, a, value, NULL};
    return (scalar_step){function->element, a, b, c, value, step->extra};
}

static void add_scalar(sgbl_program *program, const sgbl_step *step) {
    program->scalars[program->scalar_count++] = pack_scalar(step);
    for (size_t k = 0; step->out->adjoint && k < step->node->input_count; k++) {
        bool is_scalar = true;
        const double *slope = sgbl_map_slope(step, k, step->extra + k, &is_scalar);
        if (slope && step->inputs[k]->adjoint)
            program->edges[program->edge_count++] =
                (scalar_edge){step->inputs[k]->adjoint, step->out->adjoint, slope};
    }
}

sgbl_status sgbl_program_new(const sgbl_step *steps, const bool *is_included, size_t count,
                             sgbl_program **out) {
    size_t included = 0;
    for (size_t i = 0; i < count; i++)
        included += is_included[i];
    sgbl_program *program = *out = calloc(1, sizeof *program);
    if (!program)
        return sgbl_out_of_memory();
    /* The first segment is empty, so that every other has one before it. */
    program->segments = calloc(included + 1, sizeof(segment));
    program->scalars = calloc(included + 1, sizeof(scalar_step));
    program->edges = calloc(SGBL_MOST_ARGUMENTS * included + 1, sizeof(scalar_edge));
    if (!program->segments || !program->scalars || !program->edges) {
        sgbl_program_free(program);
        *out = NULL;
        return sgbl_out_of_memory();
    }

    segment *last = program->segments;
    for (size_t i = 0; i < count; i++) {
        if (!is_included[i] || !steps[i].node->operation)
            continue;
        bool is_scalar = is_scalar_map(steps[i].node);
        if (is_scalar)
            add_scalar(program, &steps[i]);
        if (!is_scalar || last->step || last == program->segments)
            last++;
        *last = (segment){is_scalar ? NULL : &steps[i], program->scalar_count, program->edge_count};
    }
    program->segment_count = (size_t)(last - program->segments);
    return SGBL_OK;
}

void sgbl_program_free(sgbl_program *program) {
    if (!program)
        return;
    free(program->segments);
    free(program->scalars);
    free(program->edges);
    free(program);
}

static void run_scalars(const scalar_step *step, const scalar_step *end) {
    for (; step < end; step++) {
        if (!step->element) {
            *step->value = *step->a * *step->b + *step->c;
            continue;
        }
        sgbl_dual result = step->element(*step->a, *step->b, *step->c);
        *step->value = result.value;
        step->slopes[0] = result.da;
        step->slopes[1] = result.db;
        step->slopes[2] = result.dc;
    }
}

void sgbl_program_forward(const sgbl_program *program) {
    for (size_t i = 1; i <= program->segment_count; i++) {
        const segment *part = &program->segments[i];
        if (part->step)
            part->step->node->operation->forward(part->step);
        else
            run_scalars(program->scalars + part[-1].scalars_end,
                        program->scalars + part->scalars_end);
    }
}

void sgbl_program_backward(const sgbl_program *program) {
    for (size_t i = program->segment_count; i >= 1; i--) {
        const segment *part = &program->segments[i];
        if (part->step && part->step->out->adjoint)
            part->step->node->operation->backward(part->step);
        for (size_t k = part->edges_end; k-- > part[-1].edges_end;) {
            const scalar_edge *edge = &program->edges[k];
            if (*edge->adjoint != 0)
                *edge->target += *edge->adjoint * *edge->slope;
        }
    }
}
