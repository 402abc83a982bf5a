/* Random-walk Metropolis: proposes x + N(0, step_size times the inverse mass). */
#include <math.h>

#include "mcmc/full_batch.h"

static sgbl_status move(full_batch_sampler *sampler, double step, sgbl_rng *rng,
                        const sgbl_stop *stop, transition_report *report) {
    (void)stop;
    sgbl_sampler *base = &sampler->base;
    phase_point *proposal = &sampler->proposal;
    sgbl_metric_color(&base->metric, proposal->momentum);
    for (size_t i = 0; i < base->dimension; i++)
        proposal->position[i] += step * proposal->momentum[i];
    sgbl_status status = sgbl_target_log_density(&base->target, proposal->position, NULL, NULL,
                                                 &proposal->log_density);
    if (status != SGBL_OK)
        return status;

    double gain = proposal->log_density - sampler->current.log_density;
    report->acceptance = isfinite(gain) ? fmin(1, exp(gain)) : 0;
    if (sgbl_rng_uniform(rng) >= report->acceptance)
        sgbl_phase_point_copy(proposal, &sampler->current, base->dimension);
    return SGBL_OK;
}

sgbl_status sgbl_metropolis_new(const sgbl_model *model, const sgbl_sampler_options *options,
                                sgbl_sampler **out) {
    static const transition_kernel kernel = {
        .step_is_variance = true, .target_acceptance = 0.3, .move = move};
    return sgbl_full_batch_new(&kernel, model, options, out);
}
