/* The sum over visible units of log p(v_i | the others), which needs no log Z. */

#include "core/log_add.h"
#include "rbm/hidden.h"
#include "sgbl/threads.h"

typedef struct {
    const rbm_form *form;
    const rbm_lists *lists;
    const double *fields;
    double *scratch, *out;
} pseudo_job;

/* A unit's choices are its inputs, and for a bit also NO_INPUT. */
#define NO_INPUT SIZE_MAX

/* The terms of -F that change when the input `current` is replaced by `choice`. */
static double score(const rbm_form *form, const double *fields, size_t current, size_t choice,
                    double *changed) {
    size_t hidden = form->hidden.units;
    const double *removed = form->weights + (current == NO_INPUT ? 0 : current * hidden);
    const double *added = form->weights + (choice == NO_INPUT ? 0 : choice * hidden);
    double remove = current != NO_INPUT, add = choice != NO_INPUT;
    for (size_t j = 0; j < hidden; j++)
        changed[j] = fields[j] - remove * removed[j] + add * added[j];
    double bias = choice == NO_INPUT ? 0 : form->visible_bias[choice];
    return bias + sgbl_rbm_sum_out_hidden(form, changed);
}

static sgbl_status score_row(void *context, size_t row, size_t slot) {
    const pseudo_job *job = context;
    const rbm_form *form = job->form;
    size_t hidden = form->hidden.units;
    const double *fields = job->fields + row * hidden;
    double *changed = job->scratch + slot * rbm_slot_stride(hidden);
    double summed = sgbl_rbm_sum_out_hidden(form, fields), total = 0;

    rbm_combination list = rbm_list(job->lists, row);
    size_t k = 0;
    const rbm_layer *run = rbm_first_run(&form->visible);
    for (size_t first = 0; first < form->visible.units; first += run->categories) {
        run += first == run->first_input + run->units;
        size_t categories = run->categories;
        bool is_on = k < list.count && list.rows[k] < first + categories;
        size_t current = is_on ? list.rows[k++] : NO_INPUT;
        double own = summed + (is_on ? form->visible_bias[current] : 0), all = own;
        if (is_on && run->kind == RBM_BITS)
            all = sgbl_log_add(all, score(form, fields, current, NO_INPUT, changed));
        for (size_t choice = first; choice < first + categories; choice++)
            if (choice != current)
                all = sgbl_log_add(all, score(form, fields, current, choice, changed));
        total += own - all;
    }
    job->out[row] = total;
    return sgbl_poll(form->stop);
}

static size_t column_of(const rbm_form *form, size_t input) {
    const rbm_layer *run = rbm_first_run(&form->visible);
    while (input >= run->first_input + run->units)
        run++;
    return run->first_column + (input - run->first_input) / run->categories;
}

static sgbl_status score_chunk(const rbm_form *form, const rbm_lists *lists, size_t first_row,
                               void *out) {
    for (size_t row = 0; row < lists->count; row++) {
        rbm_combination list = rbm_list(lists, row);
        for (size_t k = 0; k < list.count; k++)
            if (list.factors[k] != 1)
                return sgbl_fail(SGBL_EINVAL, "row %zu, column %zu is %g, and this needs 0 or 1",
                                 first_row + row + 1, column_of(form, list.rows[k]) + 1,
                                 list.factors[k]);
    }
    double *fields = sgbl_rbm_take(form->work, lists->count * form->hidden.units, sizeof *fields);
    double *scratch = sgbl_rbm_take_per_slot(form->work, form->hidden.units);
    if (!fields || !scratch)
        return SGBL_ENOMEM;
    sgbl_rbm_hidden_fields(form, lists, fields);
    pseudo_job job = {form, lists, fields, scratch, (double *)out + first_row};
    return sgbl_parallel_for(lists->count, score_row, &job);
}

sgbl_status sgbl_rbm_log_pseudo_likelihood(sgbl_rbm_workspace *work, const sgbl_rbm *rbm,
                                           const sgbl_array *data, const sgbl_stop *stop,
                                           double *out) {
    rbm_form form;
    sgbl_status status = sgbl_rbm_begin(work, rbm, 1, stop, &form);
    if (status == SGBL_OK && form.visible.reals > 0)
        return sgbl_fail(SGBL_EINVAL, "Gaussian units have no pseudo-likelihood in closed form");
    return status ? status : sgbl_rbm_for_each_chunk(&form, RBM_VISIBLE, data, score_chunk, out);
}
