#include "mcmc/stochastic.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "sgbl/random.h"
#include "sgbl/threads.h"

/* A tile is a thread's task and has its own stream. A run fits in the first-level cache. */
enum { TILE = 32768, RUN = 512 };

typedef struct {
    stochastic_sampler *sampler;
    double step;
    sgbl_key key;
} tile_job;

sgbl_status sgbl_stochastic_setup(sgbl_sampler *base, update_rule *update) {
    stochastic_sampler *sampler = (stochastic_sampler *)base;
    const sgbl_sampler_options *options = &base->options;
    if (!(options->step_size > 0 && options->decay >= 0 && options->decay_offset > 0))
        return sgbl_fail(SGBL_EINVAL, "the step size and the offset of its decay must be positive");
    sampler->update = update;
    sampler->indices = sgbl_sampler_reserve(base, options->batch_size, sizeof(size_t));
    sampler->gradient = sgbl_sampler_vector(base, NULL);
    if (options->anchor) {
        sampler->anchor = sgbl_sampler_vector(base, "anchor");
        sampler->anchor_gradient = sgbl_sampler_vector(base, NULL);
        if (sampler->anchor)
            memcpy(sampler->anchor, options->anchor, base->dimension * sizeof(double));
    }
    return base->reservation;
}

double *sgbl_stochastic_momentum(sgbl_sampler *base) {
    double *momentum = sgbl_sampler_vector(base, "momentum");
    sgbl_rng rng = sgbl_rng_at(base->options.key, 1, 0);
    if (momentum)
        sgbl_random_fill_normal(&rng, momentum, base->dimension);
    return momentum;
}

sgbl_status sgbl_stochastic_refresh(sgbl_sampler *base) {
    stochastic_sampler *sampler = (stochastic_sampler *)base;
    if (!sampler->anchor)
        return SGBL_OK;
    memset(sampler->anchor_gradient, 0, base->dimension * sizeof(double));
    return sgbl_target_add_likelihood(&base->target, sampler->anchor, NULL, 1,
                                      sampler->anchor_gradient);
}

double sgbl_stochastic_step_size(const stochastic_sampler *sampler) {
    const sgbl_sampler *base = &sampler->base;
    if (base->options.decay == 0)
        return base->progress.step_size;
    double age = 1 + (double)base->progress.iteration / base->options.decay_offset;
    return base->progress.step_size * pow(age, -base->options.decay);
}

const sgbl_rows *sgbl_stochastic_batch(stochastic_sampler *sampler, size_t size, sgbl_rng *rng,
                                       sgbl_rows *rows) {
    size_t total = sampler->base.target.model->rows;
    if (size == 0 || sampler->base.options.batch_size >= total)
        return NULL;
    for (size_t i = 0; i < size; i++)
        sampler->indices[i] = sgbl_rng_below(rng, total);
    *rows = (sgbl_rows){sampler->indices, size};
    return rows;
}

sgbl_status sgbl_stochastic_gradient(stochastic_sampler *sampler, size_t batch_size, sgbl_rng *rng,
                                     double *out) {
    sgbl_sampler *base = &sampler->base;
    sgbl_rows batch;
    const sgbl_rows *rows = sgbl_stochastic_batch(sampler, batch_size, rng, &batch);
    sgbl_status status = sgbl_target_log_density(&base->target, base->position, rows, out, NULL);
    if (status != SGBL_OK || !rows || !sampler->anchor)
        return status;
    for (size_t i = 0; i < base->dimension; i++)
        out[i] += sampler->anchor_gradient[i];
    double scale = (double)base->target.model->rows / (double)rows->count;
    return sgbl_target_add_likelihood(&base->target, sampler->anchor, rows, -scale, out);
}

static sgbl_status gradient_by_halves(stochastic_sampler *sampler, sgbl_rng *rng) {
    size_t half = (sampler->base.options.batch_size + 1) / 2;
    sgbl_status status = sgbl_stochastic_gradient(sampler, half, rng, sampler->gradient);
    if (status == SGBL_OK)
        status = sgbl_stochastic_gradient(sampler, half, rng, sampler->disagreement);
    for (size_t i = 0; i < sampler->base.dimension; i++) {
        sampler->disagreement[i] = (sampler->disagreement[i] - sampler->gradient[i]) / 2;
        sampler->gradient[i] += sampler->disagreement[i];
    }
    sgbl_metric_whiten_gradient(&sampler->base.metric, sampler->disagreement);
    return status;
}

sgbl_status sgbl_stochastic_diverged(stochastic_sampler *sampler, size_t index, double value) {
    sgbl_sampler *base = &sampler->base;
    if (base->progress.iteration == 0 && !isfinite(value))
        return sgbl_sampler_blame_position(base);
    return sgbl_fail(
        SGBL_ENUMERIC,
        "the chain diverged at step %" PRIu64 ", where %s went from %g to %g: the "
        "step size, %g, is too large",
        base->progress.iteration + 1, sgbl_layout_name(&base->target.model->parameters, index).text,
        base->position[index], isnan(value) ? NAN : value, sgbl_stochastic_step_size(sampler));
}

/* Turns the gradient of some parameters into their move. A dense mass is applied by the caller. */
static void update_range(stochastic_sampler *sampler, size_t first, size_t end, double step,
                         sgbl_rng *rng) {
    const sgbl_metric *metric = &sampler->base.metric;
    double noise[RUN];
    for (; first < end; first += RUN) {
        size_t count = end - first < RUN ? end - first : RUN;
        parameter_run run = {first, count, step, noise, sampler->gradient + first};
        sgbl_metric diagonal = {metric->is_dense ? 0 : count, false, metric->factor + first};
        sgbl_random_fill_normal(rng, noise, count);
        sgbl_metric_whiten_gradient(&diagonal, run.values);
        sampler->update(sampler, &run);
        sgbl_metric_color(&diagonal, run.values);
    }
}

static sgbl_status update_tile(void *context, size_t index, size_t slot) {
    (void)slot;
    const tile_job *job = context;
    size_t first = index * TILE, dimension = job->sampler->base.dimension;
    sgbl_rng rng = sgbl_rng_at(job->key, index, 0);
    update_range(job->sampler, first, dimension - first < TILE ? dimension : first + TILE,
                 job->step, &rng);
    return SGBL_OK;
}

static sgbl_status apply_move(stochastic_sampler *sampler) {
    double *position = sampler->base.position;
    const double *move = sampler->gradient;
    size_t dimension = sampler->base.dimension;
    for (size_t i = 0; i < dimension; i++)
        if (!sgbl_is_in_range(position[i] + move[i]))
            return sgbl_stochastic_diverged(sampler, i, position[i] + move[i]);
    for (size_t i = 0; i < dimension; i++)
        position[i] += move[i];
    return SGBL_OK;
}

sgbl_status sgbl_stochastic_step(sgbl_sampler *base, sgbl_rng *rng, const atomic_bool *stop) {
    (void)stop;
    stochastic_sampler *sampler = (stochastic_sampler *)base;
    sgbl_status status =
        sampler->disagreement
            ? gradient_by_halves(sampler, rng)
            : sgbl_stochastic_gradient(sampler, base->options.batch_size, rng, sampler->gradient);
    if (status != SGBL_OK)
        return status;

    double step = sgbl_stochastic_step_size(sampler);
    if (base->metric.is_dense)
        sgbl_metric_whiten_gradient(&base->metric, sampler->gradient);
    if (base->dimension <= TILE) {
        update_range(sampler, 0, base->dimension, step, rng);
    } else {
        tile_job job = {sampler, step, sgbl_key_child(base->options.key, base->progress.iteration)};
        status = sgbl_parallel_for((base->dimension + TILE - 1) / TILE, update_tile, &job);
    }
    if (base->metric.is_dense)
        sgbl_metric_color(&base->metric, sampler->gradient);
    base->progress.latest[SGBL_STEP_SIZE] = step;
    return status == SGBL_OK ? apply_move(sampler) : status;
}
