/* One update of parallel trajectory tempering (Bereux, Decelle, Furtlehner, Rosset and Seoane,
 * 2025). Gibbs chains cannot cross between distant modes, but a swap with a sample of an earlier
 * model takes them to any mode that it has. */
#include <math.h>
#include <stdlib.h>

#include "core/memory.h"
#include "linalg/arrange.h"
#include "rbm/rbm_internal.h"

/* For each chain: its free energies, and its partner's row and free energy. */
typedef struct {
    double *live, *frozen, *partner_live;
    size_t *partner_rows;
} pairing;

static bool is_like(const sgbl_array *array, const sgbl_array *other) {
    return array->storage == other->storage && array->cols == other->cols &&
           (array->storage == SGBL_BITS || array->storage == SGBL_DOUBLE);
}

/* Each chain picks from a block of its own, so no two get the same partner. The blocks are dealt
 * out anew at each update. */
static void choose_partners(const sgbl_rbm_trajectory *trajectory, sgbl_rng *rng, size_t *rows) {
    size_t chains = trajectory->chains->rows, block = trajectory->reservoir->rows / chains;
    for (size_t c = 0; c < chains; c++) {
        size_t place = sgbl_rng_below(rng, c + 1);
        rows[c] = rows[place];
        rows[place] = c * block + sgbl_rng_below(rng, block);
    }
    sgbl_array_gather_rows(trajectory->reservoir, rows, trajectory->partners);
}

static sgbl_rbm_overlap swap(const sgbl_rbm_trajectory *trajectory, const pairing *pairs,
                             sgbl_rng *rng) {
    size_t chains = trajectory->chains->rows;
    double largest_lag = -INFINITY, total = 0, squares = 0, accepted = 0;
    for (size_t c = 0; c < chains; c++)
        largest_lag = fmax(largest_lag, trajectory->chain_energies[c] - pairs->live[c]);

    for (size_t c = 0; c < chains; c++) {
        size_t row = pairs->partner_rows[c];
        double log_odds = (pairs->live[c] - pairs->frozen[c]) -
                          (pairs->partner_live[c] - trajectory->reservoir_energies[row]);
        double chance = exp(fmin(log_odds, 0));
        double weight = exp(trajectory->chain_energies[c] - pairs->live[c] - largest_lag);
        total += weight;
        squares += weight * weight;
        accepted += weight * chance;
        if (sgbl_rng_uniform(rng) < chance) {
            sgbl_array_paste_row(trajectory->chains, c, trajectory->reservoir, row, 0);
            sgbl_array_paste_row(trajectory->partners, c, trajectory->chains, c, 0);
            trajectory->reservoir_energies[row] = pairs->frozen[c];
            pairs->live[c] = pairs->partner_live[c];
        }
    }
    for (size_t c = 0; c < chains; c++)
        trajectory->chain_energies[c] = pairs->live[c];
    return (sgbl_rbm_overlap){accepted / total, total * total / squares / (double)chains};
}

sgbl_status sgbl_rbm_follow_trajectory(sgbl_rbm_workspace *work, const sgbl_rbm *rbm,
                                       const sgbl_rbm_trajectory *trajectory,
                                       const sgbl_rbm_gibbs_options *options, const sgbl_stop *stop,
                                       sgbl_rbm_overlap *overlap) {
    const sgbl_array *chains = trajectory->chains, *partners = trajectory->partners;
    size_t count = chains->rows;
    if (count == 0 || partners->rows != count || trajectory->reservoir->rows < count ||
        !is_like(chains, partners) || !is_like(chains, trajectory->reservoir))
        return sgbl_fail(SGBL_EINVAL, "the chains, their partners and the reservoir do not match");

    double *energies = sgbl_allocate(count, 3 * sizeof *energies);
    size_t *rows = sgbl_allocate_zeros(count, sizeof *rows);
    if (!energies || !rows) {
        free(energies);
        free(rows);
        return SGBL_ENOMEM;
    }
    pairing pairs = {energies, energies + count, energies + 2 * count, rows};
    sgbl_rng rng = sgbl_rng_at(sgbl_key_named(options->key, "swaps"), 0, options->step);
    choose_partners(trajectory, &rng, rows);
    sgbl_status status = sgbl_rbm_free_energy(work, rbm, chains, stop, pairs.live);
    if (status == SGBL_OK)
        status = sgbl_rbm_free_energy(work, trajectory->frozen, chains, stop, pairs.frozen);
    if (status == SGBL_OK)
        status = sgbl_rbm_free_energy(work, rbm, partners, stop, pairs.partner_live);
    if (status == SGBL_OK) {
        *overlap = swap(trajectory, &pairs, &rng);
        sgbl_rbm_gibbs_options run = {.key = options->key,
                                      .step = options->step,
                                      .gibbs_steps = options->gibbs_steps,
                                      .init = chains};
        status = sgbl_rbm_gibbs_with_heat(work, rbm, &run, stop, chains, NULL,
                                          trajectory->chain_energies);
    }
    free(energies);
    free(rows);
    return status;
}
