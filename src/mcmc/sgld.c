/* Stochastic-gradient Langevin dynamics: x += (e / 2) gradient + N(0, e). */
#include <math.h>

#include "core/kernels/clones.h"
#include "mcmc/stochastic.h"

SGBL_VECTORIZED static void update(stochastic_sampler *sampler, const parameter_run *run) {
    double drift = run->step / 2, spread = sqrt(run->step * sampler->base.options.temperature);
#pragma omp simd
    for (size_t i = 0; i < run->count; i++)
        run->values[i] = drift * run->values[i] + spread * run->noise[i];
}

static sgbl_status set_up(sgbl_sampler *base) {
    return sgbl_stochastic_setup(base, update);
}

sgbl_status sgbl_sgld_new(const sgbl_model *model, const sgbl_sampler_options *options,
                          sgbl_sampler **out) {
    static const sampler_methods methods = {.size = sizeof(stochastic_sampler),
                                            .setup = set_up,
                                            .refresh = sgbl_stochastic_refresh,
                                            .step = sgbl_stochastic_step};
    return sgbl_sampler_new(&methods, model, options, out);
}
