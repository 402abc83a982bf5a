/* Exact samples. The sum for log Z leaves the weight of each page of states, so a draw picks a
 * page, then a state in it, and then the other layer given that state. */
#include <math.h>

#include "core/sizes.h"
#include "rbm/enumeration.h"
#include "rbm/pick.h"
#include "rbm/rbm_internal.h"
#include "rbm/tile.h"
#include "sgbl/threads.h"

typedef struct {
    rbm_enumeration enumeration;
    size_t pages;
    sgbl_key key;
    const sgbl_array *out;
    double *scratch; /* for each slot, the inputs and then the hidden units */
} drawing_job;

static size_t draw_state(const drawing_job *job, sgbl_rng *rng, double *fields) {
    const rbm_enumeration *enumeration = &job->enumeration;
    size_t first = rbm_pick(enumeration->pages, job->pages, rng) * RBM_FACTOR_STATES;
    size_t count = sgbl_smaller(RBM_FACTOR_STATES, enumeration->states - first);
    double weights[RBM_FACTOR_STATES] = {0};
    for (size_t s = 0; s < count; s++)
        weights[s] = enumeration->odds ? log((double)enumeration->odds[first + s])
                                       : sgbl_rbm_state_weight(enumeration, first + s, fields);
    rbm_accumulate(weights, count);
    return first + rbm_pick(weights, count, rng);
}

static sgbl_status draw_row(void *context, size_t row, size_t slot) {
    const drawing_job *job = context;
    const rbm_form *form = job->enumeration.form;
    double *values =
        job->scratch + slot * rbm_slot_stride(form->visible.units + form->hidden.units);
    sgbl_rng rng = sgbl_rng_at(job->key, row, 0);
    size_t index = draw_state(job, &rng, values);
    rbm_state state = sgbl_rbm_enter_state(&job->enumeration, index, values);
    if (job->enumeration.side == RBM_HIDDEN)
        form->visible.unit->draw(&form->visible, &rng, values);
    else
        sgbl_rbm_write_codes(form, state.on, state.count, values);
    sgbl_rbm_to_user_means(&form->visible, values, job->out->cols);
    sgbl_array_write_row(job->out, row, values);
    return sgbl_poll(form->stop);
}

sgbl_status sgbl_rbm_draw_exactly(sgbl_rbm_workspace *work, const sgbl_rbm *rbm, sgbl_key key,
                                  const sgbl_stop *stop, const sgbl_array *out) {
    rbm_form form;
    drawing_job job = {.key = key, .out = out};
    sgbl_status status = sgbl_rbm_begin(work, rbm, 1, stop, &form);
    if (status == SGBL_OK)
        status = sgbl_rbm_check_output(&form, out);
    if (status == SGBL_OK)
        status = sgbl_rbm_enumerate(&form, &job.enumeration);
    if (status != SGBL_OK)
        return status;
    job.pages = sgbl_divide_up(job.enumeration.states, RBM_FACTOR_STATES);
    rbm_accumulate(job.enumeration.pages, job.pages);
    job.scratch = sgbl_rbm_take_per_slot(work, form.visible.units + form.hidden.units);
    return job.scratch ? sgbl_parallel_for(out->rows, draw_row, &job) : SGBL_ENOMEM;
}
