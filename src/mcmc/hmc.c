/* Hamiltonian Monte Carlo. A path whose length is a period of the dynamics would return to its
 * start, so whichever of the step size and the count the user has not fixed is varied. */
#include <math.h>

#include "mcmc/full_batch.h"

/* About half the period of a whitened Gaussian. */
static const double LONGEST_PATH = 3.5;
static const double MOST_STEPS = 1024, JITTER = 0.2;

static sgbl_status move(full_batch_sampler *sampler, double step, sgbl_rng *rng,
                        const sgbl_stop *stop, transition_report *report) {
    const sgbl_sampler_options *options = &sampler->base.options;
    size_t count = options->leapfrog_steps;
    if (count == 0) {
        double most = fmax(1, fmin(ceil(LONGEST_PATH / step), MOST_STEPS));
        count = 1 + sgbl_rng_below(rng, (uint64_t)most);
    } else if (options->step_size == 0) {
        step *= 1 + JITTER * (2 * sgbl_rng_uniform(rng) - 1);
    }
    return sgbl_hamiltonian_move(sampler, step, count, rng, stop, report);
}

sgbl_status sgbl_hmc_new(const sgbl_model *model, const sgbl_sampler_options *options,
                         sgbl_sampler **out) {
    static const transition_kernel kernel = {
        .uses_gradients = true, .target_acceptance = 0.8, .move = move};
    return sgbl_full_batch_new(&kernel, model, options, out);
}
