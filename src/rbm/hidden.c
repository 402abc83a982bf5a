#include "rbm/hidden.h"

#include <math.h>
#include <string.h>

#include "core/sizes.h"
#include "rbm/rbm_internal.h"
#include "sgbl/threads.h"
#include "simd/kernel.h"

/* A fixed count, so that the order of the sums does not depend on the threads. */
enum { SLOPE_PARTS = 8 };

/* Beyond it, or its inverse, the states of chains could overflow a float. */
static const double largest_precision = 1e12;

static sgbl_status check_shape_value(const rbm_unit *unit, size_t k, size_t j, double value) {
    if (k < unit->precisions && !(value >= 1 / largest_precision && value <= largest_precision))
        return sgbl_fail(SGBL_ENUMERIC, "%s[%zu] is %g, but must be positive, from %g to %g",
                         unit->shapes[k], j + 1, value, 1 / largest_precision, largest_precision);
    if (!isfinite(value))
        return sgbl_fail(SGBL_ENUMERIC, "%s[%zu] is %g", unit->shapes[k], j + 1, value);
    return SGBL_OK;
}

sgbl_status sgbl_rbm_read_shape(rbm_form *form, double temperature) {
    const rbm_unit *unit = form->hidden.unit;
    size_t hidden = form->hidden.units, count = rbm_count_shapes(unit);
    if (count == 0)
        return SGBL_OK;
    double *memory = sgbl_rbm_take(form->work, 2 * count * hidden, sizeof *memory);
    if (!memory)
        return SGBL_ENOMEM;
    for (size_t k = 0; k < count; k++) {
        const double *given = form->rbm->parameters.hidden_shape[k];
        if (!given)
            return sgbl_fail(SGBL_EINVAL, "these hidden units need hidden_shape[%zu], their %s", k,
                             unit->shapes[k]);
        double *values = memory + 2 * k * hidden, *widths = values + hidden;
        for (size_t j = 0; j < hidden; j++) {
            values[j] = given[j] / temperature;
            sgbl_status status = check_shape_value(unit, k, j, values[j]);
            if (status != SGBL_OK)
                return status;
            widths[j] = k < unit->precisions ? 1 / sqrt(values[j]) : 0;
        }
        form->hidden.shape.values[k] = values;
        form->hidden.shape.widths[k] = widths;
    }
    return SGBL_OK;
}

/* The block of units that starts at `first`, as a layer of its own. */
static rbm_layer block_at(const rbm_layer *layer, size_t first) {
    rbm_layer block = *layer;
    block.units = sgbl_smaller(RBM_REAL_BLOCK, layer->units - first);
    for (size_t k = 0; k < rbm_count_shapes(layer->unit); k++) {
        block.shape.values[k] += first;
        block.shape.widths[k] += first;
    }
    return block;
}

double sgbl_rbm_sum_out_hidden(const rbm_form *form, const double *fields) {
    if (form->hidden.kind == RBM_BITS)
        return sgbl_rbm_softplus_sum(fields, form->hidden.units);
    double total = 0;
    for (size_t first = 0; first < form->hidden.units; first += RBM_REAL_BLOCK) {
        rbm_layer block = block_at(&form->hidden, first);
        _Alignas(64) double copy[RBM_REAL_BLOCK];
        memcpy(copy, fields + first, block.units * sizeof *copy);
        total += block.unit->log_normalizer(&block, copy);
    }
    return total;
}

void sgbl_rbm_add_slopes(const rbm_layer *layer, double *fields, double factor, double *totals) {
    _Alignas(64) double memory[SGBL_RBM_MAX_SHAPES][RBM_REAL_BLOCK];
    double *slopes[SGBL_RBM_MAX_SHAPES];
    for (size_t k = 0; k < SGBL_RBM_MAX_SHAPES; k++)
        slopes[k] = memory[k];
    for (size_t first = 0; first < layer->units; first += RBM_REAL_BLOCK) {
        rbm_layer block = block_at(layer, first);
        layer->unit->moments(&block, fields + first, slopes);
        for (size_t k = 0; totals && k < rbm_count_shapes(layer->unit); k++) {
            double *restrict own = totals + k * layer->units + first;
            SIMD_ACROSS(j, block.units)
                own[j] += factor * memory[k][j];
        }
    }
}

void sgbl_rbm_reals_means(const rbm_layer *layer, double *fields) {
    sgbl_rbm_add_slopes(layer, fields, 0, NULL);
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
