/* Parallel tempering. A tile holds the replicas of one chain, and a swap trades their temperatures
 * and leaves their states and sums in place. */
#include <math.h>

#include "rbm/tile.h"
#include "sgbl/threads.h"

typedef struct {
    const sgbl_rbm_gibbs_options *options;
    const sgbl_array *replicas;
    size_t rungs, chains;
    rbm_base base;
    rbm_lists starts;
    rbm_tiles tiles;
    rbm_temperature *temperatures;
    rbm_chain **ladders;  /* for each chain, its replica on each rung */
    atomic_size_t *swaps; /* between each rung and the next */
} tempering_job;

/* The first rung to try; taking even and odd pairs in turn keeps a replica moving one way. */
static size_t first_rung(const sgbl_rbm_gibbs_options *options, size_t sweep) {
    return (options->step * options->gibbs_steps + sweep) % 2;
}

static void try_swaps(const tempering_job *job, const rbm_tile *tile, rbm_chain **ladder,
                      size_t sweep) {
    for (size_t k = first_rung(job->options, sweep); k + 1 < job->rungs; k += 2) {
        rbm_chain *own = ladder[k], *next = ladder[k + 1];
        double beta = job->temperatures[k].beta, next_beta = job->temperatures[k + 1].beta;
        double log_odds = sgbl_rbm_log_ratio(tile, own, &job->base, beta, next_beta) +
                          sgbl_rbm_log_ratio(tile, next, &job->base, next_beta, beta);
        if (log(sgbl_rng_uniform(&own->rng)) < log_odds) {
            ladder[k] = next;
            ladder[k + 1] = own;
            next->temperature = &job->temperatures[k];
            own->temperature = &job->temperatures[k + 1];
            job->swaps[k]++;
        }
    }
}

static sgbl_status temper_chain(void *context, size_t index, size_t slot) {
    const tempering_job *job = context;
    const sgbl_rbm_gibbs_options *options = job->options;
    rbm_tile tile = sgbl_rbm_open_tile(&job->tiles, slot, job->rungs, NULL);
    rbm_chain **ladder = job->ladders + index * job->rungs;
    for (size_t k = 0; k < job->rungs; k++) {
        size_t row = k * job->chains + index;
        ladder[k] = &tile.chains[k];
        ladder[k]->temperature = &job->temperatures[k];
        sgbl_rbm_seed_chain(ladder[k], sgbl_rng_at(options->key, row, options->step));
        sgbl_rbm_load_chain(&tile, ladder[k], rbm_list(&job->starts, row));
    }

    sgbl_rbm_update_sums(&tile, RBM_HIDDEN);
    for (size_t sweep = 0; sweep < options->gibbs_steps; sweep++) {
        sgbl_status status = sgbl_poll(tile.packed->form->stop);
        if (status != SGBL_OK)
            return status;
        sgbl_rbm_sweep(&tile);
        sgbl_rbm_update_sums(&tile, RBM_HIDDEN);
        try_swaps(job, &tile, ladder, sweep);
    }
    for (size_t k = 0; k < job->rungs; k++)
        sgbl_rbm_store_chain(&tile, ladder[k], job->replicas, k * job->chains + index);
    return SGBL_OK;
}

static sgbl_status prepare_job(const rbm_form *form, const sgbl_rbm_path *path, rbm_packed *packed,
                               tempering_job *job) {
    size_t rows = job->replicas->rows;
    sgbl_status status = sgbl_rbm_read_base(form, path, &job->base);
    if (status != SGBL_OK)
        return status;
    job->chains = rows / job->rungs;
    if (rows == 0 || rows % job->rungs != 0)
        return sgbl_fail(SGBL_EINVAL, "%zu replicas do not fill %zu temperatures", rows,
                         job->rungs);
    status = sgbl_rbm_check_output(form, job->replicas);
    if (status == SGBL_OK)
        status = sgbl_rbm_read_lists(form, RBM_VISIBLE, job->replicas, 0, rows, &job->starts);
    if (status == SGBL_OK)
        status = sgbl_rbm_pack(form, packed);
    if (status == SGBL_OK)
        status = sgbl_rbm_take_tiles(packed, job->rungs, &job->tiles);
    if (status != SGBL_OK)
        return status;

    job->temperatures = sgbl_rbm_take_temperatures(packed, job->rungs);
    job->ladders = sgbl_rbm_take(form->work, rows, sizeof(rbm_chain *));
    job->swaps = sgbl_rbm_take(form->work, job->rungs, sizeof *job->swaps);
    if (!job->temperatures || !job->ladders || !job->swaps)
        return SGBL_ENOMEM;
    for (size_t k = 0; k < job->rungs; k++) {
        sgbl_rbm_set_temperature(packed, &job->base, path->betas[k], &job->temperatures[k]);
        atomic_init(&job->swaps[k], 0);
    }
    return SGBL_OK;
}

sgbl_status sgbl_rbm_temper(sgbl_rbm_workspace *work, const sgbl_rbm *rbm,
                            const sgbl_rbm_path *path, const sgbl_rbm_gibbs_options *options,
                            const sgbl_stop *stop, const sgbl_array *replicas, double *swap_rates) {
    rbm_form form;
    rbm_packed packed;
    tempering_job job = {.options = options, .replicas = replicas, .rungs = path->count};
    sgbl_status status = sgbl_rbm_begin(work, rbm, 1, stop, &form);
    if (status == SGBL_OK)
        status = prepare_job(&form, path, &packed, &job);
    if (status == SGBL_OK)
        status = sgbl_parallel_for(job.chains, temper_chain, &job);
    for (size_t k = 0; status == SGBL_OK && swap_rates && k + 1 < job.rungs; k++) {
        size_t tries = (options->gibbs_steps + (k % 2 == first_rung(options, 0))) / 2 * job.chains;
        swap_rates[k] = tries > 0 ? (double)job.swaps[k] / (double)tries : NAN;
    }
    return status;
}
