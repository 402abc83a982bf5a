/* The modes of a row's holes, as the fixed points of mean field that the probes lead to. */
#include <string.h>

#include "rbm/holes/row.h"
#include "simd/sums.h"

enum { MOST_ROUNDS = 30 };
/* Divergences, in nats: of a round that changes nothing, and between two points of one mode. */
static const double settled = 0.01, same_mode = 1;

void sgbl_rbm_hole_settle(hole_row *row, const sgbl_rbm_hole_options *options, const size_t *probes,
                          size_t count, size_t most_rounds) {
    const rbm_layer *hidden = &row->form->hidden;
    size_t inputs = row->inputs, width = row->hidden;
    for (size_t k = 0; k < count; k++)
        for (size_t j = 0; j < width; j++)
            row->features[k * width + j] =
                (options->probes[probes[k] * width + j] - hidden->unit->intercept) /
                hidden->unit->slope;

    double *before = row->memory;
    for (size_t round = 0; round < most_rounds; round++) {
        sgbl_rbm_hole_down(row, count);
        for (size_t k = 0; k < count; k++)
            sgbl_rbm_hole_means(&row->layer, row->down + k * inputs, row->states + k * inputs);
        if (round > 0)
            memcpy(before, row->up, count * width * sizeof *before);
        sgbl_rbm_hole_up(row, count);
        double largest = round > 0 ? 0 : INFINITY;
        for (size_t k = 0; k < count; k++) {
            double *means = row->features + k * width, change = 0;
            const double *fields = row->up + k * width;
            sgbl_rbm_hole_means(hidden, fields, row->spare);
            for (size_t j = 0; round > 0 && j < width; j++)
                change += (row->spare[j] - means[j]) * (fields[j] - before[k * width + j]);
            memcpy(means, row->spare, width * sizeof *means);
            largest = fmax(largest, change);
        }
        if (largest < settled)
            return;
    }
}

static void read_anchor(const hole_row *row, size_t k, hole_anchor *anchor) {
    size_t inputs = row->inputs, hidden = row->hidden;
    const double *fields = row->down + k * inputs, *means = row->states + k * inputs;
    memcpy(anchor->fields, fields, inputs * sizeof *fields);
    memcpy(anchor->means, means, inputs * sizeof *means);
    memcpy(anchor->fields + inputs, row->up + k * hidden, hidden * sizeof *fields);
    memcpy(anchor->means + inputs, row->features + k * hidden, hidden * sizeof *means);
    anchor->log_normalizer =
        sgbl_rbm_hole_log_normalizer(row, &row->layer, fields) +
        sgbl_rbm_hole_log_normalizer(row, &row->form->hidden, anchor->fields + inputs);
    anchor->bound = anchor->log_normalizer + simd_dot(row->visible_bias, means, inputs) -
                    simd_dot(fields, means, inputs);
}

/* The sum of the two Kullback-Leibler divergences. */
static double divergence(const hole_anchor *a, const hole_anchor *b, size_t count) {
    simd_partials sum = {0};
    SIMD_FOR_LANES(k, lane, count,
                   sum.lanes[lane] += (a->fields[k] - b->fields[k]) * (a->means[k] - b->means[k]));
    return simd_total(&sum);
}

/* Keeps the candidate in place of a worse point of its mode, or of the lightest anchor if there is
 * no room. It gets the memory that is left over. Returns whether its mode is new. */
static bool offer(hole_row *row, hole_anchor *candidate, hole_anchor *anchors, size_t *count) {
    size_t width = row->inputs + row->hidden, rival = 0;
    bool is_new = true;
    for (size_t k = 0; k < *count && is_new; k++) {
        is_new = divergence(candidate, &anchors[k], width) > same_mode;
        rival = !is_new || anchors[k].bound < anchors[rival].bound ? k : rival;
    }
    if (is_new && *count < HOLE_MOST_ANCHORS) {
        anchors[(*count)++] = *candidate;
        candidate->fields = sgbl_rbm_hole_take(row, width);
        candidate->means = sgbl_rbm_hole_take(row, width);
    } else if (candidate->bound > anchors[rival].bound) {
        hole_anchor worse = anchors[rival];
        anchors[rival] = *candidate;
        *candidate = worse;
    }
    return is_new;
}

sgbl_status sgbl_rbm_hole_find_anchors(hole_row *row, const sgbl_rbm_hole_options *options,
                                       hole_anchor *anchors, size_t *count) {
    hole_anchor candidate = {.fields = sgbl_rbm_hole_take(row, row->inputs + row->hidden)};
    candidate.means = sgbl_rbm_hole_take(row, row->inputs + row->hidden);
    sgbl_status status = SGBL_OK;
    *count = 0;
    /* The probes come in order of their distance from those before, so the search can end with the
     * first block that finds nothing new. */
    bool goes_on = true;
    for (size_t first = 0; first < options->probe_count && goes_on && !status;
         first += HOLE_BLOCK) {
        size_t probes[HOLE_BLOCK], block = sgbl_smaller(HOLE_BLOCK, options->probe_count - first);
        for (size_t k = 0; k < block; k++)
            probes[k] = first + k;
        sgbl_rbm_hole_settle(row, options, probes, block, MOST_ROUNDS);
        goes_on = false;
        for (size_t k = 0; k < block; k++) {
            read_anchor(row, k, &candidate);
            goes_on |= offer(row, &candidate, anchors, count) && *count > 1;
        }
        status = sgbl_poll(row->form->stop);
    }
    return status;
}
