/* Annealed importance sampling, forward and in reverse. Weights and transitions both use the
 * rounded model, and one more importance ratio bridges from it to the true one, so the rounding
 * adds no bias. */
#include <math.h>
#include <string.h>

#include "core/sizes.h"
#include "rbm/rbm_internal.h"
#include "rbm/tile.h"
#include "sgbl/threads.h"

typedef struct {
    const sgbl_rbm_path *path;
    const sgbl_rbm_stretch *stretch;
    const sgbl_array *end;
    double *estimates;
    rbm_base base;
    rbm_lists starts;
    rbm_tiles tiles;
    rbm_temperature *temperatures; /* one for each slot */
} annealing_job;

static double log_normalizer(const rbm_tile *tile, rbm_layer layer, const double *bias) {
    memcpy(tile->fields, bias, layer.units * sizeof *bias);
    return layer.unit->log_normalizer(&layer, tile->fields);
}

static void add_base_log_z(const annealing_job *job, const rbm_tile *tile, double *estimates) {
    const rbm_form *form = tile->packed->form;
    const double *bias = job->base.bias[RBM_VISIBLE];
    double log_z = log_normalizer(tile, form->visible, bias) +
                   log_normalizer(tile, form->hidden, job->base.bias[RBM_HIDDEN]) +
                   sgbl_rbm_log_z_offset(form);
    for (size_t c = 0; c < tile->count; c++)
        estimates[c] += log_z;
}

static void add_rounding_ratios(const rbm_tile *tile, double *estimates) {
    for (size_t c = 0; c < tile->count; c++)
        estimates[c] += sgbl_rbm_log_rounding_ratio(tile, &tile->chains[c]);
}

static sgbl_status anneal_tile(void *context, size_t index, size_t slot) {
    const annealing_job *job = context;
    const rbm_packed *packed = job->tiles.packed;
    const double *betas = job->path->betas;
    bool is_reverse = job->stretch->is_reverse;
    size_t first = index * job->tiles.capacity, last_rung = job->path->count - 1;
    size_t count = sgbl_smaller(job->tiles.capacity, job->stretch->particles - first);
    rbm_temperature *temperature = &job->temperatures[slot];
    rbm_tile tile = sgbl_rbm_open_tile(&job->tiles, slot, count, temperature);
    double *estimates = job->estimates + first;

    for (size_t c = 0; c < count; c++) {
        estimates[c] = 0;
        sgbl_rbm_start_chain(&tile, &tile.chains[c], &job->stretch->chains, &job->starts,
                             first + c);
    }
    if (betas[0] == 0)
        add_base_log_z(job, &tile, estimates);
    if (betas[0] == 0 && !is_reverse) {
        sgbl_rbm_set_temperature(packed, &job->base, 0, temperature);
        sgbl_rbm_draw_side(&tile, RBM_VISIBLE);
    }
    sgbl_rbm_update_sums(&tile, RBM_HIDDEN);
    if (betas[last_rung] == 1 && is_reverse)
        add_rounding_ratios(&tile, estimates);

    for (size_t done = 1; done <= last_rung; done++) {
        size_t upper = is_reverse ? last_rung + 1 - done : done;
        double low = betas[upper - 1], high = betas[upper];
        for (size_t c = 0; c < count; c++)
            estimates[c] += sgbl_rbm_log_ratio(&tile, &tile.chains[c], &job->base, low, high);
        sgbl_status status = sgbl_poll(packed->form->stop);
        if (status != SGBL_OK)
            return status;
        sgbl_rbm_set_temperature(packed, &job->base, is_reverse ? low : high, temperature);
        sgbl_rbm_sweep(&tile);
        sgbl_rbm_update_sums(&tile, RBM_HIDDEN);
    }

    if (betas[last_rung] == 1 && !is_reverse)
        add_rounding_ratios(&tile, estimates);
    for (size_t c = 0; job->end && c < count; c++)
        sgbl_rbm_store_chain(&tile, &tile.chains[c], job->end, first + c);
    return SGBL_OK;
}

static sgbl_status check_job(const rbm_form *form, const annealing_job *job) {
    const sgbl_rbm_path *path = job->path;
    const sgbl_rbm_stretch *stretch = job->stretch;
    const sgbl_array *start = stretch->chains.init;
    if (stretch->chains.clamp)
        return sgbl_fail(SGBL_EINVAL, "particles cannot be clamped");
    if (stretch->particles == 0)
        return sgbl_fail(SGBL_EINVAL, "expected at least one particle");
    for (size_t k = 1; k < path->count; k++)
        if (path->betas[k - 1] > path->betas[k])
            return sgbl_fail(SGBL_EINVAL, "betas must rise from 0 to 1");
    if (!start && (stretch->is_reverse || path->betas[0] > 0))
        return sgbl_fail(SGBL_EINVAL, "particles need init, except from beta 0");
    if ((start && start->rows != stretch->particles) ||
        (job->end && job->end->rows != stretch->particles))
        return sgbl_fail(SGBL_EINVAL, "expected a row for each of %zu particles",
                         stretch->particles);
    return job->end ? sgbl_rbm_check_output(form, job->end) : SGBL_OK;
}

sgbl_status sgbl_rbm_anneal_stretch(sgbl_rbm_workspace *work, const sgbl_rbm *rbm,
                                    const sgbl_rbm_path *path, const sgbl_rbm_stretch *stretch,
                                    const sgbl_stop *stop, double *estimates,
                                    const sgbl_array *end) {
    size_t particles = stretch->particles;
    rbm_form form;
    rbm_packed packed;
    annealing_job job = {.path = path, .stretch = stretch, .end = end};
    job.estimates = estimates;
    sgbl_status status = sgbl_rbm_begin(work, rbm, 1, stop, &form);
    if (status == SGBL_OK)
        status = sgbl_rbm_read_base(&form, path, &job.base);
    if (status == SGBL_OK)
        status = check_job(&form, &job);
    if (status == SGBL_OK)
        status = sgbl_rbm_read_starts(&form, &stretch->chains, particles, &job.starts);
    if (status == SGBL_OK)
        status = sgbl_rbm_pack(&form, &packed);
    if (status == SGBL_OK)
        status =
            sgbl_rbm_take_tiles(&packed, sgbl_rbm_tile_capacity(&packed, particles), &job.tiles);
    if (status != SGBL_OK)
        return status;
    job.temperatures = sgbl_rbm_take_temperatures(&packed, sgbl_threads());
    if (!job.temperatures)
        return SGBL_ENOMEM;
    return sgbl_parallel_for(sgbl_divide_up(particles, job.tiles.capacity), anneal_tile, &job);
}

sgbl_status sgbl_rbm_anneal(sgbl_rbm_workspace *work, const sgbl_rbm *rbm,
                            const sgbl_rbm_path *path, const sgbl_rbm_anneal_options *options,
                            const sgbl_stop *stop, double *estimates, const sgbl_array *end) {
    if (path->betas && path->count >= 2 &&
        (path->betas[0] != 0 || path->betas[path->count - 1] != 1))
        return sgbl_fail(SGBL_EINVAL, "betas must rise from 0 to 1");
    bool is_reverse = options->init != NULL;
    sgbl_rbm_stretch whole = {
        .chains = {.key = options->key, .step = is_reverse, .init = options->init},
        .particles = options->particles,
        .is_reverse = is_reverse};
    return sgbl_rbm_anneal_stretch(work, rbm, path, &whole, stop, estimates, end);
}
