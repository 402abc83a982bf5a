/* A visible layer whose columns are of several kinds. Each run of like columns goes to its own. */
#include <string.h>

#include "rbm/units/unit.h"

static size_t list(const rbm_layer *layer, rbm_row *row) {
    for (const rbm_layer *run = layer->runs; run < layer->runs + layer->run_count; run++) {
        rbm_row part = *row;
        part.values += run->first_column;
        part.count = rbm_columns(run);
        size_t listed = run->unit->list(run, &part);
        if (listed < part.count)
            return run->first_column + listed;
        for (; row->end < part.end; row->end++)
            row->inputs[row->end] += (uint32_t)run->first_input;
    }
    return row->count;
}

static double log_normalizer(const rbm_layer *layer, double *fields) {
    double total = 0;
    for (const rbm_layer *run = layer->runs; run < layer->runs + layer->run_count; run++)
        total += run->unit->log_normalizer(run, fields + run->first_input);
    return total;
}

static void means(const rbm_layer *layer, double *fields) {
    for (const rbm_layer *run = layer->runs; run < layer->runs + layer->run_count; run++)
        run->unit->means(run, fields + run->first_input);
}

static void draw(const rbm_layer *layer, sgbl_rng *rng, double *fields) {
    for (const rbm_layer *run = layer->runs; run < layer->runs + layer->run_count; run++) {
        run->unit->draw(run, rng, fields + run->first_input);
        memmove(fields + run->first_column, fields + run->first_input,
                rbm_columns(run) * sizeof *fields);
    }
}

/* What concerns a single column or input is asked of its run. */
const rbm_unit sgbl_rbm_mixed = {
    .kind = RBM_MIXED,
    .slope = 1,
    .list = list,
    .log_normalizer = log_normalizer,
    .means = means,
    .draw = draw,
};
