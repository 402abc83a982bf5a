/* SGLD whose mass is the root mean square of recent gradients (RMSprop) or of all of them
 * (AdaGrad). A mass that keeps following the position changes the stationary law, so by default it
 * is frozen after warm-up. */
#include <math.h>

#include "mcmc/stochastic.h"
#include "prob/kernels/vectorize.h"

typedef struct {
    stochastic_sampler base;
    double *mean_square;
} adaptive_sampler;

static const double SMALLEST_MASS = 1e-8;

SGBL_VECTORIZED static void update(stochastic_sampler *base, const parameter_run *run) {
    const sgbl_sampler_options *options = &base->base.options;
    double *mean_square = ((adaptive_sampler *)base)->mean_square + run->first;
    if (!options->freeze_mass || sgbl_sampler_is_warming_up(&base->base)) {
        /* The starting value counts as one gradient, so a start at the mode gives no zero mass. */
        double seen = (double)base->base.progress.iteration + 2;
        double share = fmax(1 / seen, 1 - options->mass_memory);
        for (size_t i = 0; i < run->count; i++)
            mean_square[i] += share * (run->values[i] * run->values[i] - mean_square[i]);
    }
    double base_step = run->step;
    for (size_t i = 0; i < run->count; i++) {
        double step = base_step / (sqrt(mean_square[i]) + SMALLEST_MASS);
        run->values[i] = step / 2 * run->values[i] + sqrt(step) * run->noise[i];
    }
}

static sgbl_status set_up(sgbl_sampler *base) {
    if (!(base->options.mass_memory >= 0 && base->options.mass_memory <= 1))
        return sgbl_fail(SGBL_EINVAL, "the memory of the mass must be from 0 to 1");
    ((adaptive_sampler *)base)->mean_square = sgbl_sampler_filled(base, "mean_square", 1);
    return sgbl_stochastic_setup(base, update);
}

sgbl_status sgbl_adaptive_sgld_new(const sgbl_model *model, const sgbl_sampler_options *options,
                                   sgbl_sampler **out) {
    static const sampler_methods methods = {.size = sizeof(adaptive_sampler),
                                            .setup = set_up,
                                            .refresh = sgbl_stochastic_refresh,
                                            .step = sgbl_stochastic_step};
    return sgbl_sampler_new(&methods, model, options, out);
}
