/* What follows in closed form from one layer: free energy and the other layer's means. */
#include <string.h>

#include "rbm/hidden.h"

static sgbl_status visit_rows(sgbl_rbm_workspace *work, const sgbl_rbm *rbm, const sgbl_array *data,
                              const sgbl_stop *stop, rbm_chunk_visitor visit, void *context) {
    rbm_form form;
    sgbl_status status = sgbl_rbm_begin(work, rbm, 1, stop, &form);
    return status ? status : sgbl_rbm_for_each_chunk(&form, RBM_VISIBLE, data, visit, context);
}

static sgbl_status write_free_energies(const rbm_form *form, const rbm_lists *lists,
                                       size_t first_row, void *out) {
    size_t hidden = form->hidden.units;
    double *fields = sgbl_rbm_take(form->work, lists->count * hidden, sizeof *fields);
    if (!fields)
        return SGBL_ENOMEM;
    sgbl_rbm_hidden_fields(form, lists, fields);

    for (size_t row = 0; row < lists->count; row++) {
        rbm_combination list = rbm_list(lists, row);
        double total = form->constant + sgbl_rbm_sum_out_hidden(form, fields + row * hidden);
        for (size_t k = 0; k < list.count; k++) {
            double value = list.factors[k];
            double curvature = rbm_is_real(&form->visible, list.rows[k]) ? 0.5 : 0;
            total += value * (form->visible_bias[list.rows[k]] - curvature * value);
        }
        ((double *)out)[first_row + row] = -total;
    }
    return SGBL_OK;
}

sgbl_status sgbl_rbm_free_energy(sgbl_rbm_workspace *work, const sgbl_rbm *rbm,
                                 const sgbl_array *data, const sgbl_stop *stop, double *out) {
    return visit_rows(work, rbm, data, stop, write_free_energies, out);
}

static sgbl_status write_hidden_means(const rbm_form *form, const rbm_lists *lists,
                                      size_t first_row, void *out) {
    double *means = (double *)out + first_row * form->hidden.units;
    sgbl_status status = sgbl_rbm_hidden_means(form, lists, NULL, NULL, means);
    sgbl_rbm_to_user_means(&form->hidden, means, lists->count * form->hidden.units);
    return status;
}

sgbl_status sgbl_rbm_transform(sgbl_rbm_workspace *work, const sgbl_rbm *rbm,
                               const sgbl_array *data, const sgbl_stop *stop, double *out) {
    return visit_rows(work, rbm, data, stop, write_hidden_means, out);
}

typedef struct {
    const double *transposed;
    double *out;
} downward_job;

static sgbl_status write_visible_means(const rbm_form *form, const rbm_lists *lists,
                                       size_t first_row, void *context) {
    const downward_job *job = context;
    size_t inputs = form->visible.units;
    double *means = job->out + first_row * inputs;
    sgbl_rbm_multiply(form, (rbm_product){lists, job->transposed, form->visible_bias,
                                          form->hidden.units, inputs, .out = means});
    for (size_t row = 0; row < lists->count; row++, means += inputs) {
        form->visible.unit->means(&form->visible, means);
        sgbl_rbm_to_user_means(&form->visible, means, inputs);
        for (size_t i = 0; form->visible.reals > 0 && i < inputs; i++)
            means[i] *= rbm_is_real(&form->visible, i) ? rbm_sd(form, i) : 1;
    }
    return SGBL_OK;
}

sgbl_status sgbl_rbm_inverse_transform(sgbl_rbm_workspace *work, const sgbl_rbm *rbm,
                                       const sgbl_array *hidden, const sgbl_stop *stop,
                                       double *out) {
    rbm_form form;
    sgbl_status status = sgbl_rbm_begin(work, rbm, 1, stop, &form);
    if (status != SGBL_OK)
        return status;
    downward_job job = {sgbl_rbm_transposed_weights(&form), NULL};
    job.out = out;
    if (!job.transposed)
        return SGBL_ENOMEM;
    return sgbl_rbm_for_each_chunk(&form, RBM_HIDDEN, hidden, write_visible_means, &job);
}

typedef struct {
    const double *row_weights;
    double *totals;
} totals_job;

static sgbl_status add_to_totals(const rbm_form *form, const rbm_lists *lists, size_t first_row,
                                 void *context) {
    (void)form;
    const totals_job *job = context;
    for (size_t row = 0; row < lists->count; row++) {
        rbm_combination list = rbm_list(lists, row);
        double weight = job->row_weights ? job->row_weights[first_row + row] : 1;
        for (size_t k = 0; k < list.count; k++)
            job->totals[list.rows[k]] += weight * list.factors[k];
    }
    return SGBL_OK;
}

sgbl_status sgbl_rbm_independent_bias(sgbl_rbm_workspace *work, const sgbl_rbm *rbm,
                                      const sgbl_array *data, const double *row_weights,
                                      double smoothing, const sgbl_stop *stop, double *out) {
    if (!(smoothing >= 0 && smoothing <= 1))
        return sgbl_fail(SGBL_EINVAL, "smoothing must be from 0 to 1");
    rbm_form form;
    double total = 0;
    sgbl_status status = sgbl_rbm_begin(work, rbm, 1, stop, &form);
    if (status == SGBL_OK)
        status = sgbl_rbm_total_weight(row_weights, data->rows, &total);
    if (status != SGBL_OK)
        return status;
    totals_job job = {row_weights, out};
    memset(out, 0, sgbl_rbm_inputs(rbm) * sizeof *out);
    status = sgbl_rbm_for_each_chunk(&form, RBM_VISIBLE, data, add_to_totals, &job);
    RBM_FOR_RUNS(run, &form.visible)
        for (size_t i = run->first_input; i < run->first_input + run->units; i++)
            out[i] = run->unit->bias_for_mean(run, out[i] / total, smoothing);
    return status;
}
