#include "prob/graph_model.h"

#include <stdlib.h>

#include "graph/explain.h"
#include "graph/finish.h"
#include "prob/logs.h"
#include "prob/parts.h"

typedef enum { FOR_BOTH, FOR_PRIOR, FOR_JACOBIAN, FOR_LIKELIHOOD, FOR_OUTPUTS, GOALS } purpose;

typedef struct {
    sgbl_model base;
    sgbl_graph *graph;
    sgbl_roots roots;
    sgbl_views *views; /* of its structure; NULL if the graph is for one point */
} graph_model;

typedef struct {
    sgbl_machine *machine;
    bool has_looked;        /* for a form for full passes, which the first one does */
    sgbl_form_runner *full; /* NULL if the graph itself serves */
} graph_scratch;

static sgbl_views *views_of(const sgbl_model *model) {
    return ((const graph_model *)model)->views;
}

static const sgbl_roots *roots_of(const sgbl_model *model) {
    return &((const graph_model *)model)->roots;
}

static void free_model(sgbl_model *model) {
    sgbl_views_free(views_of(model));
    sgbl_graph_free(((graph_model *)model)->graph);
    free((void *)model->parameters.blocks);
    free((void *)model->outputs.blocks);
    free(model);
}

static sgbl_status new_scratch(const sgbl_model *model, void **out) {
    const sgbl_roots *roots = roots_of(model);
    sgbl_goal goals[GOALS] = {[FOR_BOTH] = {{roots->log_prior, roots->log_likelihood}},
                              [FOR_PRIOR] = {{roots->log_prior}},
                              [FOR_JACOBIAN] = {{roots->log_jacobian, roots->point}},
                              [FOR_LIKELIHOOD] = {{roots->log_likelihood}},
                              [FOR_OUTPUTS] = {{roots->outputs}}};
    graph_scratch *scratch = calloc(1, sizeof *scratch);
    if (!scratch)
        return sgbl_out_of_memory();
    sgbl_status status = sgbl_machine_new(((const graph_model *)model)->graph, goals, GOALS,
                                          FOR_OUTPUTS, &scratch->machine);
    if (status == SGBL_OK)
        *out = scratch;
    else
        free(scratch);
    return status;
}

static void free_scratch(void *memory) {
    graph_scratch *scratch = memory;
    sgbl_machine_free(scratch->machine);
    sgbl_form_runner_free(scratch->full);
    free(scratch);
}

/* The prior plus `weight` times the likelihood, leaving out what the goal does not lead to. */
static sgbl_status run(const sgbl_model *model, graph_scratch *scratch, purpose goal, const void *x,
                       const sgbl_rows *rows, double weight, const sgbl_gradient *gradient,
                       double *value) {
    sgbl_machine *machine = scratch->machine;
    const sgbl_roots *roots = roots_of(model);
    const sgbl_value *point = &machine->values[roots->point];
    sgbl_batch batch = sgbl_batch_of(rows, model->rows);
    memcpy(point->array.data, x, model->dimension * sizeof(double));
    sgbl_machine_forward(machine, goal, batch.count, gradient != NULL);

    double total = 0, scale = gradient ? gradient->scale : 0;
    sgbl_id prior = goal == FOR_JACOBIAN ? roots->log_jacobian : roots->log_prior;
    if (goal <= FOR_JACOBIAN)
        total = sgbl_machine_read(machine, goal, prior, batch, scale);
    if (goal == FOR_BOTH || goal == FOR_LIKELIHOOD)
        total +=
            weight * sgbl_machine_read(machine, goal, roots->log_likelihood, batch, scale * weight);
    if (gradient) {
        sgbl_machine_backward(machine, goal);
        sgbl_add_to(gradient->values, point->adjoint, model->dimension);
    }
    if (value)
        *value = total;
    return SGBL_OK;
}

static sgbl_status log_prior(const sgbl_model *model, void *scratch, const void *x,
                             const sgbl_gradient *gradient, double *value) {
    return run(model, scratch, FOR_PRIOR, x, NULL, 1, gradient, value);
}

static sgbl_status log_jacobian(const sgbl_model *model, void *scratch, const void *x,
                                const sgbl_gradient *gradient, double *value) {
    return run(model, scratch, FOR_JACOBIAN, x, NULL, 1, gradient, value);
}

static sgbl_status run_on_rows(const sgbl_model *model, graph_scratch *scratch, purpose goal,
                               const void *x, const sgbl_rows *rows, double weight,
                               const sgbl_gradient *gradient, double *value) {
    bool is_full = !rows && weight == 1 && views_of(model);
    if (is_full && !scratch->has_looked) {
        sgbl_status status = sgbl_run_full(views_of(model), &scratch->full);
        if (status != SGBL_OK)
            return status;
        scratch->has_looked = true;
    }
    if (!is_full || !scratch->full)
        return run(model, scratch, goal, x, rows, weight, gradient, value);
    unsigned sums = SGBL_SUM_OF_LIKELIHOOD | (goal == FOR_BOTH ? SGBL_COMMON_PRIORS : 0);
    return sgbl_form_total(scratch->full, sums, x, gradient, value);
}

static sgbl_status log_likelihood(const sgbl_model *model, void *scratch, const void *x,
                                  const sgbl_rows *rows, const sgbl_gradient *gradient,
                                  double *value) {
    return run_on_rows(model, scratch, FOR_LIKELIHOOD, x, rows, 1, gradient, value);
}

static sgbl_status log_joint(const sgbl_model *model, void *scratch, const void *x,
                             const sgbl_rows *rows, double weight, const sgbl_gradient *gradient,
                             double *value) {
    return run_on_rows(model, scratch, FOR_BOTH, x, rows, weight, gradient, value);
}

static sgbl_status generate(const sgbl_model *model, void *scratch, const void *x, sgbl_rng *rng,
                            double *outputs) {
    sgbl_machine *machine = ((graph_scratch *)scratch)->machine;
    machine->replay.rng = rng;
    run(model, scratch, FOR_OUTPUTS, x, NULL, 1, NULL, NULL);
    machine->replay.rng = NULL;
    memcpy(outputs, machine->values[roots_of(model)->outputs].array.data,
           model->outputs.size * sizeof *outputs);
    return machine->had_memory ? SGBL_OK : sgbl_out_of_memory();
}

static bool explain(const sgbl_model *model, void *scratch, const void *x) {
    const sgbl_machine *machine = ((graph_scratch *)scratch)->machine;
    run(model, scratch, FOR_BOTH, x, NULL, 1, NULL, NULL);
    if (sgbl_explain(machine, 0))
        return true;
    for (size_t row = 0; row < model->rows; row++) {
        double value = 0;
        run(model, scratch, FOR_LIKELIHOOD, x, &(sgbl_rows){&row, 1}, 1, NULL, &value);
        if (!isfinite(value))
            return sgbl_explain(machine, row + 1);
    }
    return false;
}

static sgbl_status find_groups(const sgbl_model *model, const sgbl_groups **out) {
    return views_of(model) ? sgbl_find_groups(views_of(model), out) : SGBL_OK;
}

static sgbl_status new_pass(const sgbl_model *model, size_t factor, void **scratch) {
    return sgbl_run_grouped(views_of(model), factor, (sgbl_form_runner **)scratch);
}

static sgbl_status new_part(const sgbl_model *model, const sgbl_part *part, sgbl_model **out) {
    return sgbl_part_new(model, views_of(model), part, out);
}

static const sgbl_group_methods GROUP_METHODS = {find_groups, new_pass, sgbl_form_runner_free,
                                                 sgbl_form_densities, new_part};

static const sgbl_model_methods METHODS = {.free = free_model,
                                           .new_scratch = new_scratch,
                                           .free_scratch = free_scratch,
                                           .log_prior = log_prior,
                                           .log_jacobian = log_jacobian,
                                           .log_likelihood = log_likelihood,
                                           .log_joint = log_joint,
                                           .generate = generate,
                                           .explain = explain,
                                           .groups = &GROUP_METHODS};

const sgbl_source *sgbl_source_of(const sgbl_model *model) {
    return model->methods == &METHODS && views_of(model) ? &views_of(model)->source : NULL;
}

static bool is_root(const sgbl_graph *graph, sgbl_id id, size_t size, bool may_read_rows) {
    const sgbl_node *node = sgbl_node_at(graph, id);
    return id != 0 && !node->shape.by_row && sgbl_size_of(&node->shape) == size &&
           (may_read_rows || !node->reads_rows);
}

/* The structure is read from the graph as it is halfway. */
static sgbl_status finish(sgbl_graph *graph, sgbl_roots roots, sgbl_layout parameters,
                          sgbl_layout outputs, sgbl_views **views) {
    sgbl_id needed[] = {roots.log_prior, roots.log_jacobian, roots.log_likelihood, roots.outputs};
    size_t count = sizeof needed / sizeof *needed;
    sgbl_make_logs_exact(graph);
    if (graph->is_eager)
        return sgbl_graph_finish(graph, needed, count);
    sgbl_status status = sgbl_graph_roll(graph, needed, count);
    sgbl_source source = {
        graph,      roots.point,       roots.log_prior, roots.log_jacobian, roots.log_likelihood,
        parameters, .outputs = outputs};
    if (status == SGBL_OK)
        status = sgbl_views_new(&source, views);
    if (status != SGBL_OK)
        return status;
    return sgbl_graph_fuse(graph, needed, count, sgbl_has_many_rows(&(*views)->source));
}

sgbl_status sgbl_graph_model_new(sgbl_graph *graph, sgbl_roots roots, sgbl_layout parameters,
                                 sgbl_layout outputs, sgbl_model **out) {
    *out = NULL;
    if (sgbl_node_at(graph, roots.point)->op != &sgbl_input_op ||
        !is_root(graph, roots.point, parameters.size, false) ||
        !is_root(graph, roots.log_prior, 1, false) ||
        !is_root(graph, roots.log_jacobian, 1, false) ||
        !is_root(graph, roots.log_likelihood, 1, true) ||
        !is_root(graph, roots.outputs, outputs.size, false))
        return sgbl_fail(SGBL_EINVAL, "the results of the graph do not fit the model");
    sgbl_views *views = NULL;
    sgbl_status status = finish(graph, roots, parameters, outputs, &views);
    graph_model *model = status == SGBL_OK ? calloc(1, sizeof *model) : NULL;
    if (!model) {
        sgbl_views_free(views);
        return status == SGBL_OK ? sgbl_out_of_memory() : status;
    }
    sgbl_model_init(&model->base, &METHODS, parameters);
    model->base.outputs = outputs;
    model->base.rows = graph->rows;
    model->graph = graph;
    model->roots = roots;
    model->views = views;
    *out = &model->base;
    return SGBL_OK;
}
