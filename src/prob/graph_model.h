/* A graph behind the model protocol. */
#pragma once
#include "prob/source.h"

/* `point` is the graph's one input. The densities are scalars, of which only the likelihood may
 * read rows, and the prior includes the Jacobian. The outputs are one vector that reads no rows. */
typedef struct {
    sgbl_id point, log_prior, log_jacobian, log_likelihood, outputs;
} sgbl_roots;

/* Finishes the graph. On success the model owns it, and both layouts' blocks, which it releases
 * with free. */
sgbl_status sgbl_graph_model_new(sgbl_graph *graph, sgbl_roots roots, sgbl_layout parameters,
                                 sgbl_layout outputs, sgbl_model **out);

/* NULL unless the model is such a one, and holds at every point. */
const sgbl_source *sgbl_source_of(const sgbl_model *model);
