#include "prob/row_terms.h"

#include <stdlib.h>

#include "core/memory.h"
#include "graph/build.h"
#include "graph/copies.h"
#include "graph/finish.h"
#include "graph/machine.h"
#include "prob/graph_model.h"
#include "prob/source.h"

typedef struct {
    sgbl_pointwise base;
    sgbl_source copy;
} row_terms;

static const sgbl_source *source_with_rows(const sgbl_model *model) {
    const sgbl_source *source = sgbl_source_of(model);
    return source && source->graph && !source->hides_rows && sgbl_source_has_rows(source) ? source
                                                                                          : NULL;
}

/* The copy borrows the data. The caller frees its graph whatever the status. */
static sgbl_status copy_densities(const sgbl_source *source, sgbl_source *out) {
    sgbl_id roots[] = {source->point, source->prior, source->jacobian, source->likelihood};
    sgbl_order order = {0};
    sgbl_status status = sgbl_graph_new(source->graph->rows, &out->graph);
    if (status != SGBL_OK)
        return status;
    sgbl_graph *graph = out->graph;
    graph->is_literal = source->graph->is_literal;
    sgbl_graph_note(graph,
                    sgbl_order_nodes(source->graph, roots, sizeof roots / sizeof *roots, &order));
    sgbl_copies copies = {source->graph, graph,
                          sgbl_room_for(graph, source->graph->nodes.count, sizeof(sgbl_copy))};
    if (copies.of) {
        sgbl_copy_nodes(&copies, order);
        out->point = sgbl_copied(&copies, source->point);
        out->prior = sgbl_copied(&copies, source->prior);
        out->jacobian = sgbl_copied(&copies, source->jacobian);
        out->likelihood = sgbl_copied(&copies, source->likelihood);
    }
    free(copies.of);
    free(order.at);
    return graph->status;
}

static sgbl_status open_machine(const sgbl_pointwise *self, void **scratch) {
    const sgbl_source *copy = &((const row_terms *)self)->copy;
    sgbl_goal goal = {{copy->likelihood, copy->point}};
    return sgbl_machine_new(copy->graph, &goal, 1, 0, (sgbl_machine **)scratch);
}

static void close_machine(void *machine) {
    sgbl_machine_free(machine);
}

static sgbl_status fill_terms(const sgbl_pointwise *self, void *scratch, const double *x,
                              sgbl_rows rows, sgbl_rng *rng, double *out) {
    (void)rng;
    const sgbl_source *copy = &((const row_terms *)self)->copy;
    sgbl_machine *machine = scratch;
    memcpy(machine->values[copy->point].array.data, x, self->model->dimension * sizeof *x);
    sgbl_machine_forward(machine, 0, rows.count, false);
    for (size_t start = 0; start < rows.count; start += SGBL_CHUNK_ROWS) {
        sgbl_batch chunk = sgbl_batch_chunk(sgbl_batch_of(&rows, 0), start);
        sgbl_machine_read(machine, 0, copy->likelihood, chunk, 0);
        memcpy(out + start, machine->values[copy->likelihood].array.data,
               chunk.count * sizeof *out);
    }
    return machine->had_memory ? SGBL_OK : sgbl_out_of_memory();
}

static void release_graph(sgbl_pointwise *self) {
    sgbl_graph_free(((row_terms *)self)->copy.graph);
}

sgbl_status sgbl_row_terms(const sgbl_model *model, sgbl_pointwise **out) {
    static const sgbl_pointwise_methods methods = {open_machine, close_machine, fill_terms,
                                                   release_graph};
    const sgbl_source *source = source_with_rows(model);
    *out = NULL;
    if (!source)
        return SGBL_OK;
    sgbl_status status = sgbl_pointwise_new(&methods, model, sizeof(row_terms), out);
    if (status != SGBL_OK)
        return status;
    sgbl_source *copy = &((row_terms *)*out)->copy;
    status = copy_densities(source, copy);
    if (status == SGBL_OK) {
        /* The vector is copied out, so it must be no view of a node that passes may replace. */
        copy->likelihood = SGBL_APPLY(copy->graph, as_written, copy->likelihood);
        status = sgbl_graph_fuse(copy->graph, (sgbl_id[]){copy->likelihood, copy->point}, 2, true);
    }
    if (status != SGBL_OK) {
        sgbl_pointwise_free(*out);
        *out = NULL;
    }
    return status;
}

static void release_model(void *model) {
    sgbl_model_release(model);
}

static sgbl_id sum_of_others(sgbl_graph *graph, sgbl_id terms, sgbl_rows rows) {
    sgbl_shape shape = sgbl_vector_shape(graph->rows);
    shape.by_row = true;
    double *is_out = NULL;
    sgbl_id mask = sgbl_new_constant(graph, shape, &is_out);
    if (!mask)
        return 0;
    sgbl_node_at(graph, mask)->reads_rows = true;
    memset(is_out, 0, graph->rows * sizeof *is_out);
    for (size_t i = 0; i < rows.count; i++)
        is_out[rows.indices[i]] = 1;
    return sgbl_total(graph, SGBL_APPLY(graph, where, mask, sgbl_number(graph, 0), terms));
}

/* The names stay the model's. */
static sgbl_layout copy_layout(sgbl_graph *graph, sgbl_layout layout) {
    sgbl_block *blocks = sgbl_room_for(graph, layout.count, sizeof *blocks);
    if (blocks)
        memcpy(blocks, layout.blocks, layout.count * sizeof *blocks);
    layout.blocks = blocks;
    return layout;
}

sgbl_status sgbl_model_without_rows(const sgbl_model *model, sgbl_rows rows, sgbl_model **out) {
    const sgbl_source *source = source_with_rows(model);
    *out = NULL;
    if (!source)
        return SGBL_OK;
    sgbl_source copy = {0};
    sgbl_status status = copy_densities(source, &copy);
    if (status == SGBL_OK) {
        sgbl_graph *graph = copy.graph;
        sgbl_model_retain(model);
        sgbl_graph_own(graph, (void *)model, release_model);
        sgbl_roots roots = {copy.point, copy.prior, copy.jacobian,
                            sum_of_others(graph, copy.likelihood, rows), copy.point};
        copy.parameters = copy_layout(graph, model->parameters);
        copy.outputs = copy_layout(graph, model->parameters);
        status = graph->status == SGBL_OK
                     ? sgbl_graph_model_new(graph, roots, copy.parameters, copy.outputs, out)
                     : graph->status;
    }
    if (status != SGBL_OK) {
        sgbl_graph_free(copy.graph);
        free((void *)copy.parameters.blocks);
        free((void *)copy.outputs.blocks);
    }
    return status;
}
