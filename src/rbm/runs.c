#include "rbm/runs.h"

#include <string.h>

#include "linalg/array_internal.h"

/* The kinds that a run may have. */
static const rbm_unit *unit_of(sgbl_rbm_units units) {
    if (units == SGBL_RBM_CATEGORICAL)
        return &sgbl_rbm_categorical;
    return units == SGBL_RBM_GAUSSIAN ? &sgbl_rbm_gaussian : &sgbl_rbm_binary;
}

sgbl_status sgbl_rbm_check_runs(const sgbl_rbm *rbm) {
    if ((rbm->visible_units == SGBL_RBM_MIXED) != (rbm->runs != NULL))
        return sgbl_fail(SGBL_EINVAL, "mixed visible units need runs, and no others have any");
    size_t columns = 0, inputs = 0;
    for (size_t k = 0; rbm->runs && k < rbm->run_count; k++) {
        const sgbl_rbm_run *run = &rbm->runs[k];
        bool is_plain = run->units == SGBL_RBM_BINARY || run->units == SGBL_RBM_GAUSSIAN;
        bool is_categorical = run->units == SGBL_RBM_CATEGORICAL && run->categories > 0;
        if (run->columns == 0 || !(is_categorical || (is_plain && run->categories <= 1)))
            return sgbl_fail(SGBL_EINVAL, "run %zu has no binary, Gaussian or categorical columns",
                             k + 1);
        size_t categories = sgbl_larger(run->categories, 1);
        if (run->columns > (SGBL_MAX_DIMENSION - inputs) / categories)
            return sgbl_fail(SGBL_ETOOBIG, "a layer has at most %zu units", SGBL_MAX_DIMENSION);
        columns += run->columns;
        inputs += run->columns * categories;
    }
    if (rbm->runs && columns != rbm->visible)
        return sgbl_fail(SGBL_EINVAL, "the runs have %zu columns, for %zu visible units", columns,
                         rbm->visible);
    return SGBL_OK;
}

static void mark_inputs(uint64_t *marks, const rbm_layer *run) {
    for (size_t i = run->first_input; i < run->first_input + run->units; i++)
        marks[i / 64] |= (uint64_t)1 << i % 64;
}

sgbl_status sgbl_rbm_lay_out_runs(sgbl_rbm_workspace *work, const sgbl_rbm *rbm, double sd_scale,
                                  rbm_layer *layer) {
    layer->sd_scale = sd_scale;
    layer->reals = layer->kind == RBM_REAL ? layer->units : 0;
    if (!rbm->runs)
        return SGBL_OK;

    size_t words = sgbl_words_for_bits(layer->units);
    rbm_layer *runs = sgbl_rbm_take(work, rbm->run_count, sizeof *runs);
    uint64_t *marks = sgbl_rbm_take(work, 2 * words, sizeof *marks);
    if (!runs || !marks)
        return SGBL_ENOMEM;
    memset(marks, 0, 2 * words * sizeof *marks);
    for (size_t k = 0, column = 0, input = 0; k < rbm->run_count; k++) {
        const rbm_unit *unit = unit_of(rbm->runs[k].units);
        size_t categories = sgbl_larger(rbm->runs[k].categories, 1);
        size_t units = rbm->runs[k].columns * categories;
        runs[k] = (rbm_layer){.unit = unit,
                              .kind = unit->kind,
                              .is_visible = true,
                              .units = units,
                              .categories = categories,
                              .sd = layer->sd ? layer->sd + input : NULL,
                              .sd_scale = sd_scale,
                              .reals = unit->kind == RBM_REAL ? units : 0,
                              .first_column = column,
                              .first_input = input};
        if (unit->kind != RBM_ONE_HOT)
            mark_inputs(unit->kind == RBM_BITS ? marks : marks + words, &runs[k]);
        layer->reals += runs[k].reals;
        column += rbm->runs[k].columns;
        input += units;
    }
    layer->runs = runs;
    layer->run_count = rbm->run_count;
    layer->bit_marks = marks;
    layer->real_marks = marks + words;
    return SGBL_OK;
}
