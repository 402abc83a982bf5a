/* The gradient of the negative log-likelihood: the model's moments less the data's. Both are
 * summed in doubles or exactly, so that a gradient of low rank has no false singular values. */
#include <string.h>

#include "rbm/bit_moments.h"
#include "rbm/dropout.h"
#include "rbm/enumeration.h"
#include "rbm/gibbs.h"
#include "rbm/gradient_rows.h"
#include "rbm/hidden.h"
#include "rbm/rbm_internal.h"
#include "simd/kernel.h"

/* `chances` are already times the row's share and the phase's sign. */
SIMD_KERNEL(void, rbm_add_to_means,
            (const rbm_phase *part, size_t row, rbm_combination list, const double *chances,
             size_t hidden),
            (part, row, list, chances, hidden)) {
    double share = rbm_share_of(part, row), sign = part->sign;
    for (size_t j = 0; j < hidden; j++)
        part->means.hidden[j] += sign * chances[j];
    for (size_t k = 0; k < list.count; k++)
        part->means.visible[list.rows[k]] += share * list.factors[k];
}

#if SIMD_ONCE

static void drop_units(const sgbl_rbm_gradient_options *options, size_t row, size_t hidden,
                       double *chances) {
    sgbl_rng stream = rbm_dropout_stream(options->key, row, options->step);
    for (size_t j = 0; j < hidden; j++)
        if (rbm_is_dropped(&stream, options->dropout))
            chances[j] = 0;
}

static sgbl_status add_in_doubles(const rbm_form *form, const sgbl_rbm_gradient_options *options,
                                  const rbm_phase phases[2], const rbm_chunk *rows,
                                  const double *start, const sgbl_rbm_parameters *out) {
    rbm_lists by_input;
    size_t count = rows->lists.count, hidden = form->hidden.units;
    double *chances = sgbl_rbm_take(form->work, count * hidden, sizeof *chances);
    sgbl_status status =
        chances ? sgbl_rbm_transpose_lists(form, &rows->lists, &by_input) : SGBL_ENOMEM;
    if (status == SGBL_OK)
        status =
            sgbl_rbm_hidden_means(form, &rows->lists, rows->factors, out->hidden_shape, chances);
    if (status != SGBL_OK)
        return status;
    for (size_t p = 0, row = 0; p < 2; p++)
        for (size_t k = 0; k < rows->counts[p]; k++, row++) {
            double *own = chances + row * hidden;
            size_t place = phases[p].done + k;
            if (options->dropout > 0)
                drop_units(options, place, hidden, own);
            rbm_add_to_means(&phases[p], place, rbm_list(&rows->lists, row), own, hidden);
        }
    sgbl_rbm_multiply(form,
                      (rbm_product){&by_input, chances, start, count, hidden, .out = out->weights});
    return SGBL_OK;
}

static sgbl_status add_in_bits(const rbm_form *form, const rbm_packed *packed,
                               const rbm_phase phases[2], const rbm_chunk *rows, bool accumulates,
                               const sgbl_rbm_parameters *out) {
    rbm_packed own;
    sgbl_status status = packed ? SGBL_OK : sgbl_rbm_pack(form, &own);
    rbm_bit_moments request = {.bits = rows->bits,
                               .rows = rows->count,
                               .samples = rows->counts[0],
                               .factors = rows->factors,
                               .means = {phases[0].means, phases[1].means},
                               .pairs = out->weights,
                               .accumulates = accumulates};
    return status ? status : sgbl_rbm_add_bit_moments(packed ? packed : &own, &request);
}

/* Adds sign * v h' over the next rows to the weights of `out`, which are unset unless they are
 * `start`. `packed` may be NULL. */
static sgbl_status add_chunk(const rbm_form *form, const rbm_packed *packed,
                             const sgbl_rbm_gradient_options *options, rbm_phase phases[2],
                             const double *start, const sgbl_rbm_parameters *out) {
    rbm_chunk rows;
    bool may_round = options->rounded && options->samples && options->dropout == 0;
    sgbl_status status = sgbl_rbm_read_chunk(form, phases, may_round, &rows);
    if (status == SGBL_OK)
        status = rows.bits ? add_in_bits(form, packed, phases, &rows, start != NULL, out)
                           : add_in_doubles(form, options, phases, &rows, start, out);
    for (size_t p = 0; p < 2; p++)
        phases[p].done += rows.counts[p];
    return status ? status : sgbl_poll(form->stop);
}

static sgbl_status begin_phase(const rbm_form *form, rbm_phase *part) {
    memset(part->means.visible, 0, form->visible.units * sizeof(double));
    memset(part->means.hidden, 0, form->hidden.units * sizeof(double));
    sgbl_status status =
        sgbl_rbm_total_weight(part->row_weights, part->rows->rows, &part->total_weight);
    return status ? status : sgbl_rbm_check_columns(form, RBM_VISIBLE, part->rows);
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

enum { MOST_BLOCKS = 3 + SGBL_RBM_MAX_SHAPES };

typedef struct {
    uintptr_t start, end;
} span;

static size_t list_blocks(const rbm_form *form, const sgbl_rbm_parameters *blocks, span *out) {
    size_t inputs = form->visible.units, hidden = form->hidden.units, count = 0;
    out[count++] =
        (span){(uintptr_t)blocks->weights, (uintptr_t)(blocks->weights + inputs * hidden)};
    out[count++] =
        (span){(uintptr_t)blocks->visible_bias, (uintptr_t)(blocks->visible_bias + inputs)};
    out[count++] =
        (span){(uintptr_t)blocks->hidden_bias, (uintptr_t)(blocks->hidden_bias + hidden)};
    for (size_t k = 0; k < rbm_count_shapes(form->hidden.unit); k++) {
        const double *shape = blocks->hidden_shape[k];
        out[count++] = (span){(uintptr_t)shape, (uintptr_t)(shape + hidden)};
    }
    return count;
}

static bool are_apart(const rbm_form *form, const sgbl_rbm_parameters *gradient) {
    span spans[2 * MOST_BLOCKS];
    size_t written = list_blocks(form, gradient, spans);
    size_t all = written + list_blocks(form, &form->rbm->parameters, spans + written);
    for (size_t a = 0; a < written; a++)
        for (size_t b = a + 1; b < all; b++)
            if (spans[a].start < spans[b].end && spans[b].start < spans[a].end)
                return false;
    return true;
}

static sgbl_status check_request(const rbm_form *form, const sgbl_rbm_gradient_options *options,
                                 const sgbl_rbm_parameters *gradient) {
    if (!gradient->weights || !gradient->visible_bias || !gradient->hidden_bias)
        return sgbl_fail(SGBL_EINVAL, "a gradient needs weights, visible_bias and hidden_bias");
    for (size_t k = 0; k < rbm_count_shapes(form->hidden.unit); k++)
        if (!gradient->hidden_shape[k])
            return sgbl_fail(SGBL_EINVAL, "the gradient needs hidden_shape[%zu]", k);
    if (options->sparsity_cost > 0 && form->hidden.kind != RBM_BITS)
        return sgbl_fail(SGBL_EINVAL, "a sparsity target needs binary or spin hidden units");
    if (!are_apart(form, gradient))
        return sgbl_fail(SGBL_EINVAL,
                         "the arrays of out share memory with each other or with the RBM");
    if (!(options->sparsity_cost >= 0 && options->sparsity_target >= 0 &&
          options->sparsity_target <= 1))
        return sgbl_fail(SGBL_EINVAL,
                         "sparsity_cost must be at least 0, and its target from 0 to 1");
    if (options->dropout > 0 && (!options->samples || form->rbm->hidden_units != SGBL_RBM_BINARY))
        return sgbl_fail(SGBL_EINVAL, "dropout needs Gibbs chains and binary hidden units");
    return rbm_check_dropout(options->dropout);
}

/* The gradient needs the batch's means, whether or not the caller wants them. */
static sgbl_status place_means(const rbm_form *form, const sgbl_rbm_means *wanted,
                               sgbl_rbm_means *means) {
    *means = wanted ? *wanted : (sgbl_rbm_means){0};
    if (!means->visible)
        means->visible = sgbl_rbm_take(form->work, form->visible.units, sizeof(double));
    if (!means->hidden)
        means->hidden = sgbl_rbm_take(form->work, form->hidden.units, sizeof(double));
    return means->visible && means->hidden ? SGBL_OK : SGBL_ENOMEM;
}

sgbl_status sgbl_rbm_gradient(sgbl_rbm_workspace *work, const sgbl_rbm *rbm,
                              const sgbl_array *batch, const sgbl_rbm_gradient_options *options,
                              const sgbl_stop *stop, const sgbl_rbm_parameters *gradient,
                              const sgbl_rbm_means *batch_means) {
    static const sgbl_rbm_gradient_options defaults;
    return sgbl_rbm_gradient_after_sweeps(work, rbm, batch, options ? options : &defaults, NULL,
                                          stop, gradient, batch_means);
}

sgbl_status sgbl_rbm_gradient_after_sweeps(sgbl_rbm_workspace *work, const sgbl_rbm *rbm,
                                           const sgbl_array *batch,
                                           const sgbl_rbm_gradient_options *options,
                                           sgbl_rbm_sweeps *sweeps, const sgbl_stop *stop,
                                           const sgbl_rbm_parameters *gradient,
                                           const sgbl_rbm_means *batch_means) {
    rbm_form form;
    rbm_packed packed;
    sgbl_rbm_means means;
    sgbl_status status = sgbl_rbm_begin(work, rbm, 1, stop, &form);
    if (status == SGBL_OK)
        status = check_request(&form, options, gradient);
    if (status == SGBL_OK)
        status = place_means(&form, batch_means, &means);
    if (status == SGBL_OK && sweeps)
        status = sgbl_rbm_pack(&form, &packed);
    if (status == SGBL_OK && sweeps)
        status =
            sgbl_rbm_run_chains(&packed, &sweeps->options, options->samples, &sweeps->flips, NULL);
    if (status != SGBL_OK)
        return status;

    for (size_t k = 0; k < rbm_count_shapes(form.hidden.unit); k++)
        memset(gradient->hidden_shape[k], 0, form.hidden.units * sizeof(double));
    rbm_phase phases[2] = {{options->samples, options->sample_weights, 1,
                            .means = {gradient->visible_bias, gradient->hidden_bias}},
                           {batch, options->row_weights, -1, .means = means}};
    status = options->samples ? begin_phase(&form, &phases[0])
                              : sgbl_rbm_exact_moments(&form, *gradient);
    if (status == SGBL_OK)
        status = begin_phase(&form, &phases[1]);
    const double *start = options->samples ? NULL : gradient->weights;
    for (size_t taken = work->taken; status == SGBL_OK && rbm_rows_left(&phases[1]) > 0;) {
        status = add_chunk(&form, sweeps ? &packed : NULL, options, phases, start, gradient);
        start = gradient->weights;
        work->taken = taken;
    }
    if (status != SGBL_OK)
        return status;

    for (size_t i = 0; i < form.visible.units; i++)
        gradient->visible_bias[i] -= means.visible[i];
    for (size_t j = 0; j < form.hidden.units; j++)
        gradient->hidden_bias[j] -= means.hidden[j];
    if (options->sparsity_cost > 0)
        add_sparsity(&form, options, means, *gradient);
    sgbl_rbm_to_user_gradient(&form, *gradient);
    sgbl_rbm_to_user_means(&form.visible, means.visible, form.visible.units);
    sgbl_rbm_to_user_means(&form.hidden, means.hidden, form.hidden.units);
    return SGBL_OK;
}

#endif
