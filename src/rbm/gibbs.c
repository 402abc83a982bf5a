/* Independent Gibbs chains: the sampler, and the negative phase of CD and PCD. */
#include "rbm/gibbs.h"

#include <math.h>

#include "core/defaults.h"
#include "core/sizes.h"
#include "rbm/dropout.h"
#include "rbm/rbm_internal.h"
#include "rbm/tile.h"
#include "sgbl/threads.h"

typedef struct {
    const sgbl_rbm_gibbs_options *options;
    const sgbl_array *out;
    rbm_tiles tiles;
    rbm_lists starts;
    rbm_temperature *model, *biases_alone;
    atomic_size_t flips;
    double *heat;
} gibbs_job;

/* Chains hold Gaussian inputs as floats, but a clamped value should come back as it was given. */
static void restore_clamped_reals(const gibbs_job *job, const rbm_chain *chain, size_t index) {
    const sgbl_array *start = job->options->init;
    const uint64_t *held = chain->sides[RBM_VISIBLE].held;
    RBM_FOR_RUNS(run, &job->tiles.packed->form->visible)
        for (size_t i = 0; start != job->out && i < run->reals; i++) {
            size_t column = run->first_column + i;
            if (rbm_is_set(held, run->first_input + i))
                sgbl_array_set(job->out, index, column,
                               sgbl_array_get(start, start->rows > 1 ? index : 0, column));
        }
}

static void add_energies(const rbm_tile *tile, double sign, double *heat) {
    for (size_t c = 0; c < tile->count; c++)
        heat[c] += sign * sgbl_rbm_chain_energy(tile, &tile->chains[c]);
}

static sgbl_status run_tile(void *context, size_t index, size_t slot) {
    gibbs_job *job = context;
    const sgbl_rbm_gibbs_options *options = job->options;
    size_t first = index * job->tiles.capacity;
    size_t count = sgbl_smaller(job->tiles.capacity, job->out->rows - first);
    rbm_tile tile = sgbl_rbm_open_tile(&job->tiles, slot, count, job->biases_alone);
    for (size_t c = 0; c < count; c++)
        sgbl_rbm_start_chain(&tile, &tile.chains[c], options, &job->starts, first + c);
    if (!options->init)
        sgbl_rbm_draw_side(&tile, RBM_VISIBLE);
    for (size_t c = 0; c < count; c++)
        tile.chains[c].temperature = job->model;

    size_t flips = 0;
    for (size_t sweep = 0; sweep < options->gibbs_steps; sweep++) {
        sgbl_status status = sgbl_poll(tile.packed->form->stop);
        if (status != SGBL_OK)
            return status;
        sgbl_rbm_update_sums(&tile, RBM_HIDDEN);
        if (job->heat && sweep == 0)
            add_energies(&tile, -1, job->heat + first);
        size_t flipped = sgbl_rbm_sweep(&tile);
        /* The first sweep has no earlier hidden state to differ from. */
        flips += sweep > 0 ? flipped : 0;
    }
    job->flips += flips;
    if (job->heat && options->gibbs_steps > 0) {
        sgbl_rbm_update_sums(&tile, RBM_HIDDEN);
        add_energies(&tile, 1, job->heat + first);
    }
    for (size_t c = 0; c < count; c++) {
        sgbl_rbm_store_chain(&tile, &tile.chains[c], job->out, first + c);
        if (options->clamp && options->init && tile.chains[c].values)
            restore_clamped_reals(job, &tile.chains[c], first + c);
    }
    return SGBL_OK;
}

static sgbl_status prepare_job(const rbm_packed *packed, gibbs_job *job) {
    const rbm_form *form = packed->form;
    const sgbl_rbm_gibbs_options *options = job->options;
    if (rbm_check_dropout(options->dropout) != SGBL_OK)
        return SGBL_EINVAL;
    if (options->dropout > 0 && form->hidden.kind != RBM_BITS)
        return sgbl_fail(SGBL_EINVAL, "dropout needs binary hidden units");
    sgbl_status status = sgbl_rbm_check_output(form, job->out);
    if (status == SGBL_OK)
        status = sgbl_rbm_read_starts(form, options, job->out->rows, &job->starts);
    if (status == SGBL_OK)
        status = sgbl_rbm_take_tiles(packed, sgbl_rbm_tile_capacity(packed, job->out->rows),
                                     &job->tiles);
    if (status != SGBL_OK)
        return status;

    job->model = sgbl_rbm_take_temperatures(packed, 2);
    if (!job->model)
        return SGBL_ENOMEM;
    job->biases_alone = job->model + 1;
    rbm_base base = {.bias = {form->lone_visible_bias, form->hidden_bias}};
    sgbl_rbm_set_temperature(packed, &base, 1, job->model);
    if (!options->init)
        sgbl_rbm_set_temperature(packed, &base, 0, job->biases_alone);
    return SGBL_OK;
}

sgbl_status sgbl_rbm_run_chains(const rbm_packed *packed, const sgbl_rbm_gibbs_options *options,
                                const sgbl_array *chains, double *flips, double *heat) {
    gibbs_job job = {.options = options, .out = chains};
    job.heat = heat;
    size_t taken = packed->form->work->taken;
    sgbl_status status = prepare_job(packed, &job);
    if (status == SGBL_OK)
        status =
            sgbl_parallel_for(sgbl_divide_up(chains->rows, job.tiles.capacity), run_tile, &job);
    packed->form->work->taken = taken;
    double counted_sweeps = (double)chains->rows * ((double)options->gibbs_steps - 1);
    if (flips)
        *flips = counted_sweeps > 0 && packed->form->hidden.kind == RBM_BITS
                     ? (double)job.flips / counted_sweeps
                     : NAN;
    return status;
}

sgbl_status sgbl_rbm_gibbs(sgbl_rbm_workspace *work, const sgbl_rbm *rbm,
                           const sgbl_rbm_gibbs_options *options, const sgbl_stop *stop,
                           const sgbl_array *chains, double *flips) {
    return sgbl_rbm_gibbs_with_heat(work, rbm, options, stop, chains, flips, NULL);
}

sgbl_status sgbl_rbm_gibbs_with_heat(sgbl_rbm_workspace *work, const sgbl_rbm *rbm,
                                     const sgbl_rbm_gibbs_options *options, const sgbl_stop *stop,
                                     const sgbl_array *chains, double *flips, double *heat) {
    rbm_form form;
    rbm_packed packed;
    double temperature = sgbl_or_default(options->temperature, 1);
    if (!(temperature > 0))
        return sgbl_fail(SGBL_EINVAL, "the temperature must be positive");
    sgbl_status status = sgbl_rbm_begin(work, rbm, temperature, stop, &form);
    if (status == SGBL_OK)
        status = sgbl_rbm_pack(&form, &packed);
    return status ? status : sgbl_rbm_run_chains(&packed, options, chains, flips, heat);
}
