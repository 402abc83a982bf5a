#include "mcmc/full_batch.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "sgbl/random.h"
#include "sgbl/stop.h"

/* A chain whose steps have all diverged by now never will move. */
enum { STUCK_STEPS = 100 };

static const double SMALLEST_STEP = 1e-50, LARGEST_STEP = 1e30;

static bool tunes_step(const full_batch_sampler *sampler) {
    return sampler->base.options.step_size == 0;
}

static sgbl_status set_up(sgbl_sampler *base) {
    const transition_kernel *kernel = base->methods.variant;
    sgbl_status status = kernel->setup ? kernel->setup(base) : SGBL_OK;
    if (status != SGBL_OK)
        return status;

    full_batch_sampler *sampler = (full_batch_sampler *)base;
    sgbl_sampler_options *options = &base->options;
    if (options->target_acceptance == 0)
        options->target_acceptance = kernel->target_acceptance;
    if (!(options->target_acceptance > 0 && options->target_acceptance < 1))
        return sgbl_fail(SGBL_EINVAL, "the target acceptance must lie between 0 and 1");
    options->decay = 0;

    sampler->kernel = kernel;
    sampler->current = sgbl_phase_point_reserve(base);
    sampler->current.position = base->position;
    sampler->proposal = sgbl_phase_point_reserve(base);
    sampler->velocity = sgbl_sampler_vector(base, NULL);
    if (!options->fixed_mass)
        sgbl_mass_tuner_setup(&sampler->mass_tuner, base, kernel->uses_gradients);
    if (tunes_step(sampler)) {
        base->progress.step_size = 1;
        sampler->needs_search = true;
    }
    sgbl_sampler_keep_values(base, "step_center", &sampler->step_tuner.center, 1);
    sgbl_sampler_keep_values(base, "step_count", &sampler->step_tuner.count, 1);
    sgbl_sampler_keep_values(base, "step_shortfall", &sampler->step_tuner.mean_shortfall, 1);
    sgbl_sampler_keep_values(base, "step_mean", &sampler->step_tuner.mean_log_step, 1);
    sgbl_sampler_keep_integer(base, "needs_search", &sampler->needs_search, 1);
    sgbl_sampler_keep_integer(base, "has_moved", &sampler->has_moved, 1);
    return SGBL_OK;
}

static sgbl_status refresh(sgbl_sampler *base) {
    full_batch_sampler *sampler = (full_batch_sampler *)base;
    phase_point *point = &sampler->current;
    double *gradient = sampler->kernel->uses_gradients ? point->gradient : NULL;
    sgbl_status status = sgbl_target_log_density(&base->target, point->position, NULL, gradient,
                                                 &point->log_density);
    if (status != SGBL_OK)
        return status;
    bool is_finite = isfinite(point->log_density);
    for (size_t i = 0; i < base->dimension; i++)
        is_finite = is_finite && isfinite(point->gradient[i]);
    sgbl_metric_whiten_gradient(&base->metric, point->gradient);
    return is_finite ? SGBL_OK : sgbl_sampler_blame_position(base);
}

static void draw_momentum(full_batch_sampler *sampler, sgbl_rng *rng) {
    sgbl_random_fill_normal(rng, sampler->base.dimension, sampler->current.momentum);
    sgbl_phase_point_copy(&sampler->proposal, &sampler->current, sampler->base.dimension);
}

static sgbl_status try_step(full_batch_sampler *sampler, double step, sgbl_rng rng,
                            const sgbl_stop *stop, bool *is_small) {
    transition_report report = {0};
    draw_momentum(sampler, &rng);
    sgbl_status status = sampler->kernel->uses_gradients
                             ? sgbl_hamiltonian_move(sampler, step, 1, &rng, stop, &report)
                             : sampler->kernel->move(sampler, step, &rng, stop, &report);
    *is_small = report.acceptance > sampler->base.options.target_acceptance;
    return status;
}

static double step_as_length(const full_batch_sampler *sampler) {
    double step = sampler->base.progress.step_size;
    return sampler->kernel->step_is_variance ? sqrt(step) : step;
}

static void set_step_from_length(full_batch_sampler *sampler, double step) {
    sampler->base.progress.step_size = sampler->kernel->step_is_variance ? step * step : step;
}

/* Doubles or halves the step until one move crosses the target acceptance. */
static sgbl_status search_step(full_batch_sampler *sampler, const sgbl_stop *stop) {
    uint64_t iteration = sampler->base.progress.steps;
    sgbl_rng rng = sgbl_rng_at(sampler->base.options.key, 1, iteration);
    double step = step_as_length(sampler);
    bool grows = false, is_small = false;
    sgbl_status status = try_step(sampler, step, rng, stop, &grows);
    for (is_small = grows; status == SGBL_OK && is_small == grows;) {
        step *= grows ? 2 : 0.5;
        if (step > LARGEST_STEP)
            return sgbl_fail(SGBL_ENUMERIC,
                             "at step %" PRIu64 " no move is too long to be accepted: the "
                             "posterior is improper, so give every parameter a prior",
                             iteration + 1);
        if (!(step >= SMALLEST_STEP))
            return sgbl_fail(SGBL_ENUMERIC,
                             "at step %" PRIu64 " no move is short enough to be accepted: the "
                             "density jumps here, or its gradient is wrong",
                             iteration + 1);
        status = try_step(sampler, step, rng, stop, &is_small);
    }
    if (status != SGBL_OK)
        return status;
    step /= grows ? 2 : 1;
    set_step_from_length(sampler, step);
    sgbl_step_tuner_restart(&sampler->step_tuner, step);
    sampler->needs_search = false;
    return SGBL_OK;
}

static void adapt(full_batch_sampler *sampler, double acceptance) {
    sgbl_sampler *base = &sampler->base;
    if (tunes_step(sampler)) {
        double shortfall = base->options.target_acceptance - acceptance;
        double step = sgbl_step_tuner_update(&sampler->step_tuner, shortfall);
        bool is_last = base->progress.steps + 1 == base->options.warmup;
        set_step_from_length(sampler,
                             is_last ? sgbl_step_tuner_result(&sampler->step_tuner) : step);
    }
    if (!base->options.fixed_mass &&
        sgbl_mass_tuner_update(&sampler->mass_tuner, base, sampler->current.gradient)) {
        base->is_stale = true;
        sampler->needs_search = tunes_step(sampler);
    }
}

static void note_transition(full_batch_sampler *sampler, const transition_report *report) {
    sgbl_progress *progress = &sampler->base.progress;
    progress->latest[SGBL_STEP_LOG_DENSITY] = sampler->current.log_density;
    progress->latest[SGBL_STEP_ACCEPTANCE] = report->acceptance;
    progress->latest[SGBL_STEP_SIZE] = progress->step_size;
    progress->latest[SGBL_STEP_TREE_DEPTH] = report->tree_depth;
    progress->latest[SGBL_STEP_LEAPFROG_STEPS] = report->leapfrog_steps;
    progress->latest[SGBL_STEP_DIVERGENT] = report->is_divergent;
    progress->latest[SGBL_STEP_ENERGY] = report->energy;
    sampler->has_moved |= !report->is_divergent;
    if (sgbl_sampler_is_warming_up(&sampler->base))
        return;
    progress->total_acceptance += report->acceptance;
    progress->full_trees += report->is_full_tree;
    if (report->is_divergent && progress->divergences++ == 0)
        progress->first_divergence = progress->steps + 1;
}

static sgbl_status take_step(sgbl_sampler *base, sgbl_rng *rng, const sgbl_stop *stop) {
    full_batch_sampler *sampler = (full_batch_sampler *)base;
    sgbl_status status = sampler->needs_search ? search_step(sampler, stop) : SGBL_OK;
    if (status != SGBL_OK)
        return status;
    transition_report report = {.energy = NAN, .tree_depth = NAN, .leapfrog_steps = NAN};
    draw_momentum(sampler, rng);
    status = sampler->kernel->move(sampler, step_as_length(sampler), rng, stop, &report);
    if (status != SGBL_OK)
        return status;
    if (report.is_divergent && !sampler->has_moved && base->progress.steps + 1 >= STUCK_STEPS)
        return sgbl_fail(SGBL_ENUMERIC,
                         "the chain diverged at every step from 1 to %" PRIu64
                         ": the step size, %g, is too large",
                         base->progress.steps + 1, base->progress.step_size);

    sgbl_phase_point_copy(&sampler->current, &sampler->proposal, base->dimension);
    note_transition(sampler, &report);
    if (sgbl_sampler_is_warming_up(base))
        adapt(sampler, report.acceptance);
    return SGBL_OK;
}

static bool known_gradient(const sgbl_sampler *base, double *gradient) {
    const full_batch_sampler *sampler = (const full_batch_sampler *)base;
    if (!sampler->kernel->uses_gradients)
        return false;
    memcpy(gradient, sampler->current.gradient, base->dimension * sizeof *gradient);
    sgbl_metric_restore_gradient(&base->metric, gradient);
    return true;
}

sgbl_status sgbl_full_batch_new(const transition_kernel *kernel, const sgbl_model *model,
                                const sgbl_sampler_options *options, sgbl_sampler **out) {
    sampler_methods methods = {.size = kernel->size ? kernel->size : sizeof(full_batch_sampler),
                               .setup = set_up,
                               .refresh = refresh,
                               .step = take_step,
                               .known_gradient = known_gradient,
                               .variant = kernel};
    return sgbl_sampler_new(&methods, model, options, out);
}
