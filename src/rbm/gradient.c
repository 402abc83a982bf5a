/* The gradient of the negative log-likelihood: the model's moments less the data's. Both are
 * summed in double precision, so that a gradient of low rank has no false singular values. */
#include <string.h>

#include "rbm/dropout.h"
#include "rbm/enumeration.h"

typedef struct {
    const sgbl_rbm_gradient_options *options;
    const double *row_weights;
    double sign, total_weight;
    double *pairs; /* the gradient of the weights, to which sign * v h' is added */
    bool has_pairs;
    sgbl_rbm_means means;
} phase;

static void drop_units(const sgbl_rbm_gradient_options *options, size_t row, size_t hidden,
                       double *chances) {
    sgbl_rng stream = rbm_dropout_stream(options->key, row, options->step);
    for (size_t j = 0; j < hidden; j++)
        if (rbm_is_dropped(&stream, options->dropout))
            chances[j] = 0;
}

static sgbl_status add_chunk(const rbm_form *form, const rbm_lists *lists, size_t first_row,
                             void *context) {
    phase *job = context;
    size_t inputs = form->visible.units, hidden = form->hidden.units;
    double *chances = rbm_take(form->work, lists->count * hidden, sizeof *chances);
    double *factors = rbm_take(form->work, lists->count, sizeof *factors);
    if (!chances || !factors)
        return SGBL_ENOMEM;
    rbm_hidden_chances(form, lists, chances);

    for (size_t row = 0; row < lists->count; row++) {
        double *own = chances + row * hidden;
        if (job->options->dropout > 0)
            drop_units(job->options, first_row + row, hidden, own);
        double share =
            (job->row_weights ? job->row_weights[first_row + row] : 1) / job->total_weight;
        factors[row] = job->sign * share;
        for (size_t j = 0; j < hidden; j++)
            job->means.hidden[j] += share * own[j];
        rbm_combination list = rbm_list(lists, row);
        for (size_t k = 0; k < list.count; k++)
            job->means.visible[list.rows[k]] += share * list.factors[k];
    }

    rbm_lists by_input;
    sgbl_status status = rbm_transpose_lists(form, lists, inputs, factors, &by_input);
    if (status != SGBL_OK)
        return status;
    const double *start = job->has_pairs ? job->pairs : NULL;
    rbm_multiply(form, (rbm_product){&by_input, chances, start, lists->count, hidden, job->pairs});
    job->has_pairs = true;
    return SGBL_OK;
}

static sgbl_status add_phase(const rbm_form *form, const sgbl_array *rows, phase job) {
    memset(job.means.visible, 0, form->visible.units * sizeof(double));
    memset(job.means.hidden, 0, form->hidden.units * sizeof(double));
    sgbl_status status = rbm_total_weight(job.row_weights, rows->rows, &job.total_weight);
    return status ? status : rbm_for_each_chunk(form, RBM_VISIBLE, rows, add_chunk, &job);
}

/* Hinton's rule: each hidden unit's excess activity is pushed back through its bias and weights. */
static void add_sparsity(const rbm_form *form, const sgbl_rbm_gradient_options *options,
                         sgbl_rbm_means means, sgbl_rbm_parameters gradient) {
    size_t hidden = form->hidden.units;
    double cost = options->sparsity_cost;
    double target = options->sparsity_target * (1 - options->dropout);
    for (size_t j = 0; j < hidden; j++)
        gradient.hidden_bias[j] += cost * (means.hidden[j] - target);
    for (size_t i = 0; i < form->visible.units; i++)
        for (size_t j = 0; j < hidden; j++)
            gradient.weights[i * hidden + j] +=
                cost * (means.hidden[j] - target) * means.visible[i];
}

sgbl_status sgbl_rbm_gradient(sgbl_rbm_workspace *work, const sgbl_rbm *rbm,
                              const sgbl_array *batch, const sgbl_rbm_gradient_options *options,
                              sgbl_rbm_parameters gradient, sgbl_rbm_means batch_means) {
    if (options->dropout > 0 && (!options->samples || rbm->hidden_units != SGBL_RBM_BINARY))
        return sgbl_fail(SGBL_EINVAL, "dropout needs Gibbs chains and binary hidden units");
    rbm_form form;
    sgbl_status status = rbm_begin(work, rbm, 1, &form);
    if (status != SGBL_OK)
        return status;

    phase model = {.options = options,
                   .row_weights = options->sample_weights,
                   .sign = 1,
                   .pairs = gradient.weights,
                   .means = {gradient.visible_bias, gradient.hidden_bias}};
    phase data = {.options = options,
                  .row_weights = options->row_weights,
                  .sign = -1,
                  .pairs = gradient.weights,
                  .has_pairs = true,
                  .means = batch_means};
    status = options->samples ? add_phase(&form, options->samples, model)
                              : rbm_exact_moments(&form, gradient);
    if (status == SGBL_OK)
        status = add_phase(&form, batch, data);
    if (status != SGBL_OK)
        return status;

    for (size_t i = 0; i < form.visible.units; i++)
        gradient.visible_bias[i] -= batch_means.visible[i];
    for (size_t j = 0; j < form.hidden.units; j++)
        gradient.hidden_bias[j] -= batch_means.hidden[j];
    if (options->sparsity_cost > 0)
        add_sparsity(&form, options, batch_means, gradient);
    rbm_to_user_gradient(&form, gradient);
    rbm_to_user_means(rbm->visible_units, batch_means.visible, form.visible.units);
    rbm_to_user_means(rbm->hidden_units, batch_means.hidden, form.hidden.units);
    return SGBL_OK;
}
