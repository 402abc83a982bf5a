#include "rbm/enumeration.h"

#include <math.h>
#include <string.h>

#include "core/sizes.h"
#include "rbm/log_z_products.h"
#include "rbm/units/reals.h"
#include "sgbl/threads.h"

/* Fixed counts, so that the order of the sums does not depend on the threads. */
enum { LOG_Z_PARTS = 64, MOMENT_PARTS = 8 };

static double visible_bits(const rbm_form *form) {
    double bits = form->visible.reals > 0 ? INFINITY : 0;
    RBM_FOR_RUNS(run, &form->visible)
        bits += (double)rbm_columns(run) * log2(fmax((double)run->categories, 2));
    return bits;
}

static size_t visible_states(const rbm_form *form) {
    size_t states = 1;
    RBM_FOR_RUNS(run, &form->visible)
        for (size_t column = 0; column < rbm_columns(run); column++)
            states *= rbm_choices(run);
    return states;
}

static sgbl_status plan(const rbm_form *form, rbm_enumeration *out) {
    const sgbl_rbm *rbm = form->rbm;
    double hidden_bits = form->hidden.kind == RBM_REAL ? INFINITY : (double)rbm->hidden;
    double bits = fmin(visible_bits(form), hidden_bits);
    if (isinf(bits))
        return sgbl_fail(SGBL_ETOOBIG, "an exact sum needs a layer of discrete units, but both "
                                       "layers of this model have real ones");
    if (bits > SGBL_RBM_MAX_EXACT_BITS)
        return sgbl_fail(
            SGBL_ETOOBIG,
            "a %zu x %zu model is too large to sum exactly: its smaller discrete layer has "
            "2^%.3g states, and the limit is 2^%d",
            rbm->visible, rbm->hidden, bits, SGBL_RBM_MAX_EXACT_BITS);
    size_t states = bits < hidden_bits ? visible_states(form) : (size_t)1 << rbm->hidden;
    if (bits < hidden_bits)
        *out = (rbm_enumeration){form,
                                 RBM_VISIBLE,
                                 form->visible,
                                 form->hidden,
                                 form->visible_bias,
                                 form->hidden_bias,
                                 form->weights,
                                 states,
                                 NULL,
                                 NULL};
    else
        *out = (rbm_enumeration){form,
                                 RBM_HIDDEN,
                                 form->hidden,
                                 form->visible,
                                 form->hidden_bias,
                                 form->visible_bias,
                                 sgbl_rbm_transposed_weights(form),
                                 states,
                                 NULL,
                                 NULL};
    return out->weights ? SGBL_OK : SGBL_ENOMEM;
}

typedef struct {
    rbm_enumeration enumeration;
    double *scratch; /* two rows of the other layer for each slot */
    rbm_log_sum parts[LOG_Z_PARTS];
    double log_z;
    double *moments; /* for each part: own x other, then own, then other, then its slopes */
} enumeration_job;

static double *slot_scratch(const enumeration_job *job, size_t slot) {
    return job->scratch + slot * rbm_slot_stride(2 * job->enumeration.other.units);
}

static sgbl_status sum_part(void *context, size_t part, size_t slot) {
    enumeration_job *job = context;
    const rbm_enumeration *enumeration = &job->enumeration;
    double *fields = slot_scratch(job, slot);
    rbm_log_sum sum = RBM_EMPTY_LOG_SUM;
    sgbl_status status = SGBL_OK;
    size_t pages = sgbl_divide_up(enumeration->states, RBM_FACTOR_STATES);
    size_t end = pages * (part + 1) / LOG_Z_PARTS;
    for (size_t page = pages * part / LOG_Z_PARTS; page < end && !status; page++) {
        rbm_log_sum term = RBM_EMPTY_LOG_SUM;
        size_t last = sgbl_smaller((page + 1) * RBM_FACTOR_STATES, enumeration->states);
        for (size_t index = page * RBM_FACTOR_STATES; index < last; index++) {
            double log_weight = sgbl_rbm_state_weight(enumeration, index, fields);
            sgbl_rbm_add_to_log_sum(&term, (rbm_log_sum){log_weight, 1});
        }
        if (enumeration->pages)
            enumeration->pages[page] = term.shift + log(term.scaled);
        sgbl_rbm_add_to_log_sum(&sum, term);
        status = sgbl_poll(enumeration->form->stop);
    }
    job->parts[part] = sum;
    return status;
}

static sgbl_status find_log_z(const rbm_form *form, bool keeps_pages, enumeration_job *job) {
    sgbl_status status = plan(form, &job->enumeration);
    if (status != SGBL_OK)
        return status;
    job->scratch = sgbl_rbm_take_per_slot(form->work, 2 * job->enumeration.other.units);
    size_t pages = sgbl_divide_up(job->enumeration.states, RBM_FACTOR_STATES);
    job->enumeration.pages = keeps_pages ? sgbl_rbm_take(form->work, pages, sizeof(double)) : NULL;
    if (!job->scratch || (keeps_pages && !job->enumeration.pages))
        return SGBL_ENOMEM;

    bool is_done = false;
    status = sgbl_rbm_log_z_by_products(&job->enumeration, &is_done, &job->log_z);
    if (status == SGBL_OK && !is_done) {
        status = sgbl_parallel_for(LOG_Z_PARTS, sum_part, job);
        rbm_log_sum total = RBM_EMPTY_LOG_SUM;
        for (size_t part = 0; part < LOG_Z_PARTS; part++)
            sgbl_rbm_add_to_log_sum(&total, job->parts[part]);
        job->log_z = total.shift + log(total.scaled);
    }
    if (status == SGBL_OK && !isfinite(job->log_z))
        return sgbl_fail(SGBL_ENUMERIC, "log Z overflows: the parameters have diverged");
    return status;
}

sgbl_status sgbl_rbm_enumerate(const rbm_form *form, rbm_enumeration *enumeration) {
    enumeration_job job = {0};
    sgbl_status status = find_log_z(form, true, &job);
    *enumeration = job.enumeration;
    return status;
}

sgbl_status sgbl_rbm_log_z(sgbl_rbm_workspace *work, const sgbl_rbm *rbm, const sgbl_stop *stop,
                           double *out) {
    rbm_form form;
    enumeration_job job = {0};
    sgbl_status status = sgbl_rbm_begin(work, rbm, 1, stop, &form);
    if (status == SGBL_OK)
        status = find_log_z(&form, false, &job);
    if (status == SGBL_OK)
        *out = job.log_z + sgbl_rbm_log_z_offset(&form);
    return status;
}

static size_t moment_count(const rbm_enumeration *enumeration) {
    size_t own = enumeration->own.units, shapes = rbm_count_shapes(enumeration->other.unit);
    return own + (own + 1 + shapes) * enumeration->other.units;
}

static sgbl_status add_moments(void *context, size_t part, size_t slot) {
    const enumeration_job *job = context;
    const rbm_enumeration *enumeration = &job->enumeration;
    size_t others = enumeration->other.units;
    double *means = slot_scratch(job, slot), *spoiled = means + others;
    double *pairs = job->moments + part * moment_count(enumeration);
    double *own = pairs + enumeration->own.units * others, *other = own + enumeration->own.units;
    memset(pairs, 0, moment_count(enumeration) * sizeof *pairs);

    sgbl_status status = SGBL_OK;
    size_t end = enumeration->states * (part + 1) / MOMENT_PARTS;
    for (size_t index = enumeration->states * part / MOMENT_PARTS; index < end && !status;
         index++) {
        rbm_state entered = sgbl_rbm_enter_state(enumeration, index, means);
        memcpy(spoiled, means, others * sizeof *means);
        double log_weight =
            entered.bias + enumeration->other.unit->log_normalizer(&enumeration->other, spoiled);
        double probability = exp(log_weight - job->log_z);
        if (rbm_count_shapes(enumeration->other.unit) > 0)
            sgbl_rbm_add_slopes(&enumeration->other, means, probability, other + others);
        else
            enumeration->other.unit->means(&enumeration->other, means);
        for (size_t u = 0; u < others; u++)
            other[u] += means[u] *= probability;
        for (size_t k = 0; k < entered.count; k++) {
            own[entered.on[k]] += probability;
            for (size_t u = 0; u < others; u++)
                pairs[entered.on[k] * others + u] += means[u];
        }
        status = sgbl_poll(enumeration->form->stop);
    }
    return status;
}

sgbl_status sgbl_rbm_exact_moments(const rbm_form *form, sgbl_rbm_parameters moments) {
    enumeration_job job = {0};
    sgbl_status status = find_log_z(form, false, &job);
    if (status != SGBL_OK)
        return status;
    size_t count = moment_count(&job.enumeration);
    job.moments = sgbl_rbm_take(form->work, count, MOMENT_PARTS * sizeof *job.moments);
    status = job.moments ? sgbl_parallel_for(MOMENT_PARTS, add_moments, &job) : SGBL_ENOMEM;
    if (status != SGBL_OK)
        return status;
    for (size_t part = 1; part < MOMENT_PARTS; part++)
        for (size_t k = 0; k < count; k++)
            job.moments[k] += job.moments[part * count + k];

    bool by_visible = job.enumeration.side == RBM_VISIBLE;
    size_t inputs = form->visible.units, hidden = form->hidden.units;
    const double *own = job.moments + inputs * hidden, *other = own + job.enumeration.own.units;
    for (size_t i = 0; i < inputs; i++)
        for (size_t j = 0; j < hidden; j++)
            moments.weights[i * hidden + j] =
                job.moments[by_visible ? i * hidden + j : j * inputs + i];
    memcpy(moments.visible_bias, by_visible ? own : other, inputs * sizeof *own);
    memcpy(moments.hidden_bias, by_visible ? other : own, hidden * sizeof *own);
    for (size_t k = 0; k < rbm_count_shapes(form->hidden.unit); k++)
        memcpy(moments.hidden_shape[k], other + (k + 1) * hidden, hidden * sizeof *other);
    return SGBL_OK;
}
