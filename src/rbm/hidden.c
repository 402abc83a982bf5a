#include "rbm/hidden.h"

#include <math.h>
#include <string.h>

#include "rbm/rbm_internal.h"
#include "rbm/units/reals.h"
#include "sgbl/threads.h"

/* A fixed count, so that the order of the sums does not depend on the threads. */
enum { SLOPE_PARTS = 8 };

double sgbl_rbm_sum_out_hidden(const rbm_form *form, const double *fields) {
    if (form->hidden.kind == RBM_BITS)
        return sgbl_rbm_softplus_sum(fields, form->hidden.units);
    return sgbl_rbm_reals_sum_out(&form->hidden, fields);
}

typedef struct {
    const rbm_layer *layer;
    const double *row_factors;
    size_t rows, stride;
    double *fields, *totals;
} means_job;

static sgbl_status find_means_of_part(void *context, size_t part, size_t slot) {
    (void)slot;
    const means_job *job = context;
    double *totals = job->totals + part * job->stride;
    memset(totals, 0, job->stride * sizeof *totals);
    size_t end = job->rows * (part + 1) / SLOPE_PARTS;
    for (size_t row = job->rows * part / SLOPE_PARTS; row < end; row++) {
        double *fields = job->fields + row * job->layer->units;
        double factor = job->row_factors ? job->row_factors[row] : 1;
        sgbl_rbm_add_slopes(job->layer, fields, factor, totals);
        for (size_t j = 0; j < job->layer->units; j++)
            fields[j] *= factor;
    }
    return SGBL_OK;
}

sgbl_status sgbl_rbm_hidden_means(const rbm_form *form, const rbm_lists *lists,
                                  const double *row_factors, double *const *slopes, double *out) {
    if (form->hidden.kind == RBM_BITS) {
        sgbl_rbm_hidden_chances(form, lists, row_factors, out);
        return SGBL_OK;
    }
    sgbl_rbm_hidden_fields(form, lists, out);
    size_t hidden = form->hidden.units, count = rbm_count_shapes(form->hidden.unit);
    means_job job = {&form->hidden, row_factors, lists->count, rbm_slot_stride(count * hidden),
                     .fields = out};
    job.totals = sgbl_rbm_take(form->work, SLOPE_PARTS * job.stride, sizeof *job.totals);
    if (!job.totals)
        return SGBL_ENOMEM;
    (void)sgbl_parallel_for(SLOPE_PARTS, find_means_of_part, &job);
    for (size_t part = 0; slopes && part < SLOPE_PARTS; part++)
        for (size_t k = 0; k < count; k++)
            for (size_t j = 0; j < hidden; j++)
                slopes[k][j] += job.totals[part * job.stride + k * hidden + j];
    return SGBL_OK;
}

typedef struct {
    sgbl_key key;
    uint64_t step;
    double *out;
} drawing_job;

static sgbl_status write_draws(const rbm_form *form, const rbm_lists *lists, size_t first_row,
                               void *context) {
    const drawing_job *job = context;
    size_t hidden = form->hidden.units;
    double *fields = job->out + first_row * hidden;
    sgbl_rbm_hidden_fields(form, lists, fields);
    sgbl_rng rng = sgbl_rng_at(job->key, first_row, job->step);
    for (size_t row = 0; row < lists->count; row++)
        form->hidden.unit->draw(&form->hidden, &rng, fields + row * hidden);
    sgbl_rbm_to_user_means(&form->hidden, fields, lists->count * hidden);
    return SGBL_OK;
}

sgbl_status sgbl_rbm_draw_hidden(sgbl_rbm_workspace *work, const sgbl_rbm *rbm,
                                 const sgbl_array *data, sgbl_key key, uint64_t step,
                                 const sgbl_stop *stop, double *out) {
    rbm_form form;
    drawing_job job = {.key = key, .step = step};
    job.out = out;
    sgbl_status status = sgbl_rbm_begin(work, rbm, 1, stop, &form);
    return status ? status : sgbl_rbm_for_each_chunk(&form, RBM_VISIBLE, data, write_draws, &job);
}

/* A unit's mean rises with its field. Halving on the scale of asinh reaches any size. */
sgbl_status sgbl_rbm_fields_for_means(sgbl_rbm_workspace *work, const sgbl_rbm *rbm,
                                      const double *wanted, double *out) {
    enum { HALVINGS = 48, FIRST_STEP = 32 };
    rbm_form form;
    sgbl_status status = sgbl_rbm_begin(work, rbm, 1, NULL, &form);
    if (status != SGBL_OK)
        return status;
    double *means = sgbl_rbm_take(work, rbm->hidden, sizeof *means);
    if (!means)
        return SGBL_ENOMEM;
    memset(out, 0, rbm->hidden * sizeof *out);
    for (int halving = 1; halving <= HALVINGS; halving++) {
        for (size_t j = 0; j < rbm->hidden; j++)
            means[j] = sinh(out[j]);
        form.hidden.unit->means(&form.hidden, means);
        for (size_t j = 0; j < rbm->hidden; j++)
            out[j] += ldexp(means[j] < wanted[j] ? FIRST_STEP : -FIRST_STEP, -halving);
    }
    for (size_t j = 0; j < rbm->hidden; j++)
        out[j] = sinh(out[j]);
    return SGBL_OK;
}
