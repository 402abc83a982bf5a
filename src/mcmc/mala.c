/* The Metropolis-adjusted Langevin algorithm. Its proposal, x + (e / 2) gradient + N(0, e), and its
 * acceptance ratio are those of one leapfrog step of length sqrt(e). */
#include "mcmc/full_batch.h"

static sgbl_status move(full_batch_sampler *sampler, double step, sgbl_rng *rng,
                        const sgbl_stop *stop, transition_report *report) {
    return sgbl_hamiltonian_move(sampler, step, 1, rng, stop, report);
}

sgbl_status sgbl_mala_new(const sgbl_model *model, const sgbl_sampler_options *options,
                          sgbl_sampler **out) {
    static const transition_kernel kernel = {
        .uses_gradients = true, .step_is_variance = true, .target_acceptance = 0.574, .move = move};
    return sgbl_full_batch_new(&kernel, model, options, out);
}
