/* Annealed importance sampling, forward and in reverse. Weights and transitions both use the
 * rounded model, and one more importance ratio bridges from it to the true one, so the rounding
 * adds no bias. */
#include <math.h>
#include <string.h>

#include "core/sizes.h"
#include "rbm/tile.h"
#include "sgbl/threads.h"

typedef struct {
    const sgbl_rbm_path *path;
    sgbl_key key;
    bool is_reverse;
    const sgbl_array *end;
    size_t particles;
    double *estimates;
    double base_log_z;
    rbm_base base;
    rbm_lists starts;
    rbm_tiles tiles;
    rbm_temperature *temperatures; /* one for each slot */
} annealing_job;

static void add_rounding_ratios(const rbm_tile *tile, double *estimates) {
    for (size_t c = 0; c < tile->count; c++)
        estimates[c] += sgbl_rbm_log_rounding_ratio(tile, &tile->chains[c]);
}

static sgbl_status anneal_tile(void *context, size_t index, size_t slot) {
    const annealing_job *job = context;
    const rbm_packed *packed = job->tiles.packed;
    size_t first = index * job->tiles.capacity, last_rung = job->path->count - 1;
    size_t count = sgbl_smaller(job->tiles.capacity, job->particles - first);
    rbm_temperature *temperature = &job->temperatures[slot];
    rbm_tile tile = sgbl_rbm_open_tile(&job->tiles, slot, count, temperature);
    double *estimates = job->estimates + first;

    for (size_t c = 0; c < count; c++) {
        estimates[c] = job->base_log_z;
        sgbl_rbm_seed_chain(&tile.chains[c], sgbl_rng_at(job->key, first + c, job->is_reverse));
        if (job->is_reverse)
            sgbl_rbm_load_chain(&tile, &tile.chains[c], rbm_list(&job->starts, first + c));
    }
    if (!job->is_reverse) {
        sgbl_rbm_set_temperature(packed, job->base.bias, 0, temperature);
        sgbl_rbm_draw_side(&tile, RBM_VISIBLE);
    }
    sgbl_rbm_update_sums(&tile, RBM_HIDDEN);
    if (job->is_reverse)
        add_rounding_ratios(&tile, estimates);

    for (size_t done = 1; done <= last_rung; done++) {
        size_t upper = job->is_reverse ? last_rung + 1 - done : done;
        double low = job->path->betas[upper - 1], high = job->path->betas[upper];
        for (size_t c = 0; c < count; c++)
            estimates[c] += sgbl_rbm_log_ratio(&tile, &tile.chains[c], &job->base, low, high);
        if (done == last_rung)
            break;
        sgbl_status status = sgbl_poll(packed->form->stop);
        if (status != SGBL_OK)
            return status;
        sgbl_rbm_set_temperature(packed, job->base.bias, job->is_reverse ? low : high, temperature);
        sgbl_rbm_sweep(&tile);
        sgbl_rbm_update_sums(&tile, RBM_HIDDEN);
    }

    if (!job->is_reverse)
        add_rounding_ratios(&tile, estimates);
    for (size_t c = 0; job->end && c < count; c++)
        sgbl_rbm_store_chain(&tile, &tile.chains[c], job->end, first + c);
    return SGBL_OK;
}

static sgbl_status check_job(const rbm_form *form, const annealing_job *job,
                             const sgbl_array *start) {
    const sgbl_rbm_path *path = job->path;
    bool rises = path->betas[0] == 0 && path->betas[path->count - 1] == 1;
    for (size_t k = 1; k < path->count; k++)
        rises = rises && path->betas[k - 1] <= path->betas[k];
    if (!rises)
        return sgbl_fail(SGBL_EINVAL, "betas must rise from 0 to 1");
    if ((start && start->rows != job->particles) || (job->end && job->end->rows != job->particles))
        return sgbl_fail(SGBL_EINVAL, "expected a row for each of %zu particles", job->particles);
    return job->end ? sgbl_rbm_check_output(form, job->end) : SGBL_OK;
}

static sgbl_status find_base_log_z(const rbm_form *form, annealing_job *job) {
    double *fields = sgbl_rbm_take(form->work, form->visible.units, sizeof *fields);
    if (!fields)
        return SGBL_ENOMEM;
    memcpy(fields, job->base.bias, form->visible.units * sizeof *fields);
    job->base_log_z = sgbl_rbm_log_normalizer(form->kernel, form->visible, fields) +
                      (double)form->hidden.units * M_LN2 + sgbl_rbm_log_z_offset(form);
    return SGBL_OK;
}

sgbl_status sgbl_rbm_anneal(sgbl_rbm_workspace *work, const sgbl_rbm *rbm,
                            const sgbl_rbm_path *path, const sgbl_rbm_anneal_options *options,
                            const sgbl_stop *stop, double *estimates, const sgbl_array *end) {
    const sgbl_array *start = options->init;
    size_t particles = options->particles;
    if (particles == 0)
        return sgbl_fail(SGBL_EINVAL, "expected at least one particle");
    rbm_form form;
    rbm_packed packed;
    annealing_job job = {.path = path,
                         .key = options->key,
                         .is_reverse = start != NULL,
                         .end = end,
                         .particles = particles};
    job.estimates = estimates;
    sgbl_status status = sgbl_rbm_begin(work, rbm, 1, stop, &form);
    if (status == SGBL_OK)
        status = sgbl_rbm_read_base(&form, path, &job.base);
    if (status == SGBL_OK)
        status = check_job(&form, &job, start);
    if (status == SGBL_OK)
        status = find_base_log_z(&form, &job);
    if (status == SGBL_OK && start)
        status = sgbl_rbm_read_lists(&form, RBM_VISIBLE, start, 0, particles, &job.starts);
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
