/* Everything about rows with holes that the rest of each row decides. */
#include <stdlib.h>

#include "core/memory.h"
#include "linalg/array_internal.h"
#include "rbm/holes/row.h"

static double fewest_states(const hole_row *row) {
    return fmin(sgbl_rbm_hole_visible_states(row), sgbl_rbm_hole_hidden_states(row));
}

static sgbl_status count_states(hole_row *row, void *context) {
    double **counts = context;
    counts[0][row->index] = sgbl_rbm_hole_visible_states(row);
    counts[1][row->index] = fewest_states(row);
    return SGBL_OK;
}

sgbl_status sgbl_rbm_count_hole_states(sgbl_rbm_workspace *work, const sgbl_rbm *rbm,
                                       const sgbl_array *data, const sgbl_stop *stop,
                                       double *visible, double *fewest) {
    static const sgbl_rbm_hole_options none;
    double *counts[2];
    counts[0] = visible;
    counts[1] = fewest;
    return sgbl_rbm_visit_holes(work, rbm, data, &none, stop, count_states, (void *)counts);
}

typedef struct {
    const sgbl_rbm_hole_options *options;
    const sgbl_rbm_hole_results *results;
    size_t *firsts; /* where each row's completions start, and where the last one's end */
} summing_job;

static void write_means(const hole_row *row, const hole_tally *tally,
                        const sgbl_rbm_hole_results *results) {
    const rbm_form *form = row->form;
    for (size_t i = 0; results->means && i < row->inputs; i++) {
        size_t input = row->places[i], place = row->index * form->visible.units + input;
        double mean = tally->sums[i] / tally->total;
        double square = tally->sums[row->inputs + row->hidden + i] / tally->total;
        bool is_real = rbm_is_real(&form->visible, input);
        results->means[place] = is_real ? mean * rbm_sd(form, input) : mean;
        if (is_real && results->sds)
            results->sds[place] = sqrt(fmax(square - mean * mean, 1)) * rbm_sd(form, input);
    }
    if (results->hidden_means) {
        double *means = results->hidden_means + row->index * row->hidden;
        for (size_t j = 0; j < row->hidden; j++)
            means[j] = tally->sums[row->inputs + j] / tally->total;
        sgbl_rbm_to_user_means(&form->hidden, means, row->hidden);
    }
}

static sgbl_status sum_row(hole_row *row, void *context) {
    const summing_job *job = context;
    const sgbl_rbm_hole_results *results = job->results;
    hole_tally tally = {.wants_means = results->means || results->hidden_means,
                        .completions = results->completions,
                        .shares = results->shares};
    if (job->firsts) {
        tally.first = job->firsts[row->index];
        tally.wanted = job->firsts[row->index + 1] - tally.first;
        tally.lists = results->shares && (double)tally.wanted == sgbl_rbm_hole_visible_states(row);
    }
    sgbl_rbm_hole_begin_tally(row, &tally);
    double error = 0;
    bool is_exact = tally.lists || fewest_states(row) <= job->options->most_states;
    if (!is_exact && job->options->probe_count == 0)
        return sgbl_fail(SGBL_EINVAL, "row %zu has too many holes to sum without probes",
                         row->index + 1);
    sgbl_status status = is_exact
                             ? sgbl_rbm_hole_enumerate(row, &tally)
                             : sgbl_rbm_hole_anneal(row, job->options, results, &tally, &error);
    if (status != SGBL_OK)
        return status;
    double log_total = tally.shift + log(tally.total);
    if (!isfinite(log_total))
        return sgbl_fail(SGBL_ENUMERIC, "the sum over the missing values of row %zu overflows",
                         row->index + 1);

    if (results->free_energies)
        results->free_energies[row->index] = -row->constant - log_total;
    if (results->errors)
        results->errors[row->index] = error;
    write_means(row, &tally, results);
    for (size_t k = tally.first; results->shares && k < tally.first + tally.wanted; k++)
        results->shares[k] =
            tally.lists ? exp(results->shares[k] - log_total) : 1 / (double)tally.wanted;
    return SGBL_OK;
}

static sgbl_status place_completions(const sgbl_array *data, const sgbl_rbm_hole_results *results,
                                     size_t *firsts) {
    const sgbl_array *out = results->completions;
    firsts[0] = 0;
    for (size_t row = 0; row < data->rows; row++) {
        double count = results->counts ? results->counts[row] : 1;
        if (!(count >= 0 && count <= (double)(out->rows - firsts[row])))
            return sgbl_fail(SGBL_EINVAL, "there is no room for the completions of row %zu",
                             row + 1);
        firsts[row + 1] = firsts[row] + (size_t)count;
    }
    if (!sgbl_array_is_dense(out) || out->cols != data->cols)
        return sgbl_fail(SGBL_EINVAL, "completions must be dense, and as wide as the data");
    return SGBL_OK;
}

sgbl_status sgbl_rbm_sum_out_holes(sgbl_rbm_workspace *work, const sgbl_rbm *rbm,
                                   const sgbl_array *data, const sgbl_rbm_hole_options *options,
                                   const sgbl_stop *stop, const sgbl_rbm_hole_results *results) {
    if (!(results->tolerance > 0 && options->most_states <= exp2(SGBL_RBM_MAX_EXACT_BITS)))
        return sgbl_fail(SGBL_EINVAL, "expected a positive tolerance, and at most 2^30 states");
    summing_job job = {options, results, NULL};
    sgbl_status status = SGBL_OK;
    if (results->completions) {
        job.firsts = sgbl_allocate(data->rows + 1, sizeof *job.firsts);
        status = job.firsts ? place_completions(data, results, job.firsts) : SGBL_ENOMEM;
    }
    if (status == SGBL_OK)
        status = sgbl_rbm_visit_holes(work, rbm, data, options, stop, sum_row, &job);
    free(job.firsts);
    return status;
}
