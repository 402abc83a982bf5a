/* SGLD whose noise is the mean of this step's and the last one's (Leimkuhler and Matthews). With
 * exact gradients it leaves a Gaussian's variance exact at any stable step, where plain SGLD
 * inflates it by 1 / (1 - e / 4). */
#include <math.h>

#include "mcmc/stochastic.h"

typedef struct {
    stochastic_sampler base;
    double *last_noise;
} averaged_sampler;

static void update(stochastic_sampler *sampler, const parameter_run *run) {
    double *last_noise = ((averaged_sampler *)sampler)->last_noise + run->first;
    double drift = run->step / 2, spread = sqrt(run->step) / 2;
    for (size_t i = 0; i < run->count; i++) {
        run->values[i] = drift * run->values[i] + spread * (last_noise[i] + run->noise[i]);
        last_noise[i] = run->noise[i];
    }
}

static sgbl_status set_up(sgbl_sampler *base) {
    ((averaged_sampler *)base)->last_noise = sgbl_sampler_vector(base, "last_noise");
    return sgbl_stochastic_setup(base, update);
}

sgbl_status sgbl_averaged_sgld_new(const sgbl_model *model, const sgbl_sampler_options *options,
                                   sgbl_sampler **out) {
    static const sampler_methods methods = {.size = sizeof(averaged_sampler),
                                            .setup = set_up,
                                            .refresh = sgbl_stochastic_refresh,
                                            .step = sgbl_stochastic_step};
    return sgbl_sampler_new(&methods, model, options, out);
}
