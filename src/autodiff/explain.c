/* Finds why a traced density is not finite. */
#include <stdio.h>
#include <stdlib.h>

#include "autodiff/machine.h"

enum { MOST_NAMES = 5, NAMES_SIZE = MOST_NAMES * 110 };

/* Lists the parameters that a node is made from. Each block is one view of x. */
static void name_parameters(const sgbl_tape *tape, size_t node, const sgbl_layout *parameters,
                            char *names) {
    bool *is_used = calloc(tape->count, sizeof *is_used);
    if (!is_used)
        return;
    is_used[node] = true;
    sgbl_mark_inputs(tape, is_used);
    size_t listed = 0, length = 0;
    for (size_t i = 0; i < tape->count && listed < MOST_NAMES; i++) {
        const sgbl_node *view = &tape->nodes[i];
        if (!is_used[i] || !sgbl_node_is_view(view) || view->inputs[0] != 0)
            continue;
        for (size_t k = 0; k < parameters->count && listed < MOST_NAMES; k++) {
            const sgbl_block *block = &parameters->blocks[k];
            if (block->offset == view->offset && block->rows * block->cols > 0)
                length += (size_t)snprintf(names + length, NAMES_SIZE - length, "%s%.80s",
                                           listed++ ? ", " : "; it depends on ", block->name);
        }
    }
    free(is_used);
}

/* Blames the first bad term of the last replay. `row` counts from 1, and is 0 for no row. */
static bool blame_term(const sgbl_machine *machine, const sgbl_layout *parameters, size_t row) {
    const sgbl_tape *tape = machine->tape;
    for (size_t i = 0; i < tape->term_count; i++) {
        const sgbl_term *term = &tape->terms[i];
        const double *value = machine->slots[term->node].value;
        if (!value || isfinite(*value) || tape->nodes[term->node].reads_rows != (row > 0))
            continue;
        char names[NAMES_SIZE] = "", place[40] = "";
        name_parameters(tape, term->node, parameters, names);
        if (row > 0)
            (void)snprintf(place, sizeof place, " in row %zu", row);
        sgbl_set_error("%s is %s%s%s", term->label, isnan(*value) ? "NaN" : "infinite", place,
                       names);
        return true;
    }
    return false;
}

bool sgbl_machine_explain(sgbl_machine *machine, const sgbl_layout *parameters, const double *x) {
    sgbl_machine_run(machine, SGBL_FOR_BOTH, x, NULL, 1, NULL);
    if (blame_term(machine, parameters, 0))
        return true;
    for (size_t row = 0; row < machine->tape->rows; row++) {
        sgbl_rows one = {&row, 1};
        if (!isfinite(sgbl_machine_run(machine, SGBL_FOR_LIKELIHOOD, x, &one, 1, NULL)))
            return blame_term(machine, parameters, row + 1);
    }
    return false;
}
