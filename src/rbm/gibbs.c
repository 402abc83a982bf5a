/* Independent Gibbs chains: the sampler, and the negative phase of CD and PCD. */
#include <math.h>

#include "core/defaults.h"
#include "core/sizes.h"
#include "linalg/array_internal.h"
#include "rbm/dropout.h"
#include "rbm/tile.h"
#include "sgbl/threads.h"

typedef struct {
    const sgbl_rbm_gibbs_options *options;
    const sgbl_array *out;
    rbm_tiles tiles;
    rbm_lists starts;
    rbm_temperature *model, *biases_alone;
    atomic_size_t flips;
} gibbs_job;

static void hold(uint64_t *held, size_t first, size_t count) {
    for (size_t unit = first; unit < first + count; unit++)
        held[unit / 64] |= (uint64_t)1 << unit % 64;
}

static void prepare_chain(const gibbs_job *job, rbm_tile *tile, rbm_chain *chain, size_t index) {
    const sgbl_rbm_gibbs_options *options = job->options;
    const rbm_form *form = tile->packed->form;
    sgbl_rbm_seed_chain(chain, sgbl_rng_at(options->key, index, options->step));
    if (options->init)
        sgbl_rbm_load_chain(tile, chain,
                            rbm_list(&job->starts, job->starts.count == 1 ? 0 : index));
    if (options->clamp) {
        sgbl_array_read_row(options->clamp, options->clamp->rows == 1 ? 0 : index, tile->fields);
        for (size_t i = 0; i < form->rbm->visible; i++)
            if (tile->fields[i] != 0)
                hold(chain->sides[RBM_VISIBLE].held, i * form->visible.categories,
                     form->visible.categories);
    }
    if (options->dropout > 0) {
        sgbl_rng stream = rbm_dropout_stream(options->key, index, options->step);
        for (size_t j = 0; j < form->hidden.units; j++)
            if (rbm_is_dropped(&stream, options->dropout))
                hold(chain->sides[RBM_HIDDEN].held, j, 1);
    }
}

/* Chains hold Gaussian inputs as floats, but a clamped value should come back as it was given. */
static void restore_clamped_reals(const gibbs_job *job, const rbm_chain *chain, size_t index) {
    const sgbl_array *start = job->options->init;
    const uint64_t *held = chain->sides[RBM_VISIBLE].held;
    for (size_t i = 0; start != job->out && i < start->cols; i++)
        if (held[i / 64] >> i % 64 & 1)
            sgbl_array_set(job->out, index, i,
                           sgbl_array_get(start, start->rows > 1 ? index : 0, i));
}

static sgbl_status run_tile(void *context, size_t index, size_t slot) {
    gibbs_job *job = context;
    const sgbl_rbm_gibbs_options *options = job->options;
    size_t first = index * job->tiles.capacity;
    size_t count = sgbl_smaller(job->tiles.capacity, job->out->rows - first);
    rbm_tile tile = sgbl_rbm_open_tile(&job->tiles, slot, count, job->biases_alone);
    tile.holds[RBM_VISIBLE] = options->clamp != NULL;
    tile.holds[RBM_HIDDEN] = options->dropout > 0;
    for (size_t c = 0; c < count; c++)
        prepare_chain(job, &tile, &tile.chains[c], first + c);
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
        size_t flipped = sgbl_rbm_sweep(&tile);
        /* The first sweep has no earlier hidden state to differ from. */
        flips += sweep > 0 ? flipped : 0;
    }
    job->flips += flips;
    for (size_t c = 0; c < count; c++) {
        sgbl_rbm_store_chain(&tile, &tile.chains[c], job->out, first + c);
        if (options->clamp && options->init && tile.chains[c].values)
            restore_clamped_reals(job, &tile.chains[c], first + c);
    }
    return SGBL_OK;
}

static sgbl_status check_rows(const rbm_form *form, const char *name, const sgbl_array *array,
                              size_t chains) {
    if (!array)
        return SGBL_OK;
    if (array->rows != 1 && array->rows != chains)
        return sgbl_fail(SGBL_EINVAL, "expected 1 row or %zu as %s, got a %s", chains, name,
                         sgbl_array_shape(array).text);
    return sgbl_rbm_check_columns(form, RBM_VISIBLE, array);
}

static sgbl_status prepare_job(const rbm_form *form, rbm_packed *packed, gibbs_job *job) {
    const sgbl_rbm_gibbs_options *options = job->options;
    if (rbm_check_dropout(options->dropout) != SGBL_OK)
        return SGBL_EINVAL;
    if (options->clamp && !options->init)
        return sgbl_fail(SGBL_EINVAL, "clamp needs init, which gives the values to hold");
    sgbl_status status = sgbl_rbm_check_output(form, job->out);
    if (status == SGBL_OK)
        status = check_rows(form, "init", options->init, job->out->rows);
    if (status == SGBL_OK)
        status = check_rows(form, "clamp", options->clamp, job->out->rows);
    if (status == SGBL_OK && options->init)
        status = sgbl_rbm_read_lists(form, RBM_VISIBLE, options->init, 0, options->init->rows,
                                     &job->starts);
    if (status == SGBL_OK)
        status = sgbl_rbm_pack(form, packed);
    if (status == SGBL_OK)
        status = sgbl_rbm_take_tiles(packed, sgbl_rbm_tile_capacity(packed, job->out->rows),
                                     &job->tiles);
    if (status != SGBL_OK)
        return status;

    job->model = sgbl_rbm_take_temperatures(packed, 2);
    if (!job->model)
        return SGBL_ENOMEM;
    job->biases_alone = job->model + 1;
    sgbl_rbm_set_temperature(packed, form->visible_bias, 1, job->model);
    if (!options->init)
        sgbl_rbm_set_temperature(packed, form->lone_visible_bias, 0, job->biases_alone);
    return SGBL_OK;
}

sgbl_status sgbl_rbm_gibbs(sgbl_rbm_workspace *work, const sgbl_rbm *rbm,
                           const sgbl_rbm_gibbs_options *options, const sgbl_stop *stop,
                           const sgbl_array *chains, double *flips) {
    rbm_form form;
    rbm_packed packed;
    gibbs_job job = {.options = options, .out = chains};
    double temperature = sgbl_or_default(options->temperature, 1);
    if (!(temperature > 0))
        return sgbl_fail(SGBL_EINVAL, "the temperature must be positive");
    sgbl_status status = sgbl_rbm_begin(work, rbm, temperature, stop, &form);
    if (status == SGBL_OK)
        status = prepare_job(&form, &packed, &job);
    if (status == SGBL_OK)
        status =
            sgbl_parallel_for(sgbl_divide_up(chains->rows, job.tiles.capacity), run_tile, &job);
    double counted_sweeps = (double)chains->rows * ((double)options->gibbs_steps - 1);
    if (flips)
        *flips = counted_sweeps > 0 ? (double)job.flips / counted_sweeps : NAN;
    return status;
}
