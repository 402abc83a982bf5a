/* SGLD for models whose batches touch few parameters. Prior and noise move all the others too, but
 * under a normal prior k such steps are one normal draw, made when the parameter is next needed:
 * with a = 1 - e precision / 2, x becomes a^k x + N(0, e (1 - a^2k) / (1 - a^2)) about its mean. */
#include <math.h>

#include "mcmc/stochastic.h"
#include "sgbl/random.h"

enum { SPANS_PER_ROW = 64 };

typedef struct {
    stochastic_sampler base;
    double *steps_taken; /* by each parameter */
    /* Without a batch, the gradient is slope - precision * x. */
    double *slope, *precision;
    sgbl_touched touched;
    /* Single rows in the model's own storage. Only the touched part of the gradient is valid. */
    sgbl_array point, anchor, gradient;
} sparse_sampler;

static double step_of(const sgbl_sampler *base, size_t index) {
    return base->progress.step_size * base->metric.factor[index] * base->metric.factor[index];
}

/* 1 + a + ... + a^(count - 1), from a - 1, which is tiny. */
static double geometric_sum(double a_less_one, double count) {
    if (a_less_one == 0 || count == 1)
        return count;
    if (a_less_one <= -1)
        return (pow(1 + a_less_one, count) - 1) / a_less_one;
    return expm1(count * log1p(a_less_one)) / a_less_one;
}

static void place(sparse_sampler *sampler, size_t index, double value, double steps) {
    sampler->base.base.position[index] = value;
    sampler->steps_taken[index] = steps;
    sgbl_array_set(&sampler->point, 0, index, value);
}

static void catch_up(sparse_sampler *sampler, sgbl_span span, sgbl_rng *rng) {
    const sgbl_sampler *base = &sampler->base.base;
    double now = (double)base->progress.steps;
    /* Neighbors mostly share their prior and their lag, and so these sums. */
    double last_lag = 0, last_pull = 0, drift_sum = 0, noise_sum = 0;
    for (size_t i = span.offset; i < span.offset + span.count; i++) {
        double lag = now - sampler->steps_taken[i];
        if (!(lag > 0))
            continue;
        double step = step_of(base, i), pull = step * sampler->precision[i] / 2;
        if (lag != last_lag || pull != last_pull) {
            drift_sum = geometric_sum(-pull, lag);
            noise_sum = geometric_sum(pull * (pull - 2), lag);
            last_lag = lag;
            last_pull = pull;
        }
        double x = base->position[i];
        double drift = (step / 2 * sampler->slope[i] - pull * x) * drift_sum;
        place(sampler, i,
              x + drift +
                  sqrt(base->options.temperature * step * noise_sum) * sgbl_random_normal(rng),
              now);
    }
}

static void settle(sgbl_sampler *base) {
    sgbl_rng rng = sgbl_rng_at(base->options.key, 1, base->progress.steps);
    catch_up((sparse_sampler *)base, (sgbl_span){0, base->dimension}, &rng);
}

static sgbl_status prior_gradient_at(sgbl_sampler *base, double value, double *point, double *out) {
    for (size_t i = 0; i < base->dimension; i++) {
        point[i] = value;
        out[i] = 0;
    }
    return sgbl_target_add_prior(&base->target, point, out);
}

/* Two points give the line that the prior's gradient follows, and a third checks it. */
static sgbl_status read_prior(sparse_sampler *sampler, double *point, double *gradient) {
    sgbl_sampler *base = &sampler->base.base;
    sgbl_status status = prior_gradient_at(base, 0, point, sampler->slope);
    if (status == SGBL_OK)
        status = prior_gradient_at(base, 1, point, gradient);
    for (size_t i = 0; i < base->dimension; i++) {
        sampler->precision[i] = sampler->slope[i] - gradient[i];
        gradient[i] = 0;
    }
    sgbl_rng rng = sgbl_rng_at(sgbl_key_from_seed(0), 0, 0);
    sgbl_random_fill_normal(&rng, base->dimension, point);
    if (status == SGBL_OK)
        status = sgbl_target_add_prior(&base->target, point, gradient);

    for (size_t i = 0; i < base->dimension && status == SGBL_OK; i++) {
        double slope = sampler->slope[i], precision = sampler->precision[i];
        double gap = gradient[i] - (slope - precision * point[i]);
        if (!(fabs(gap) <= 1e-4 * (fabs(slope) + precision)))
            return sgbl_fail(
                SGBL_EINVAL,
                "sparse updates need independent normal priors, and that of %s is not one",
                sgbl_layout_name(&base->target.model->parameters, i).text);
        if (step_of(base, i) * precision >= 4)
            return sgbl_stochastic_diverged(&sampler->base, i, SGBL_RUNAWAY);
    }
    return status;
}

static sgbl_status refresh(sgbl_sampler *base) {
    sparse_sampler *sampler = (sparse_sampler *)base;
    const sgbl_model *model = base->target.model;
    if (!model->lists_touched || model->rows == 0)
        return sgbl_fail(
            SGBL_EINVAL,
            "sparse updates need a model that lists the parameters that its rows touch");
    sgbl_status status = sgbl_stochastic_refresh(base);
    if (status == SGBL_OK)
        status = read_prior(sampler, sampler->point.data, sampler->base.gradient);
    if (status != SGBL_OK)
        return status;

    sampler->point.storage = sampler->anchor.storage = sampler->gradient.storage = model->storage;
    sgbl_array_write_row(&sampler->point, 0, base->position);
    if (sampler->base.anchor) {
        sgbl_array_write_row(&sampler->anchor, 0, sampler->base.anchor);
        for (size_t i = 0; i < base->dimension; i++)
            sampler->slope[i] += sampler->base.anchor_gradient[i];
    }
    return SGBL_OK;
}

static sgbl_status add_batch(sparse_sampler *sampler, const sgbl_array *point,
                             const sgbl_rows *rows, double sign, sgbl_touched *touched) {
    const sgbl_target *target = &sampler->base.base.target;
    double scale = rows ? (double)target->model->rows / (double)rows->count : 1;
    sgbl_gradient gradient = {sampler->gradient.data, sign * scale, touched};
    return sgbl_log_likelihood(target->workspace, point->data, rows, &gradient, NULL);
}

/* A model tells what a batch touches only as it is evaluated, so a first evaluation at the stale
 * position finds the parameters to catch up. */
static sgbl_status prepare_batch(sparse_sampler *sampler, const sgbl_rows *rows, sgbl_rng *rng) {
    sgbl_touched *touched = &sampler->touched;
    touched->count = 0;
    touched->is_everything = false;
    sgbl_status status = add_batch(sampler, &sampler->point, rows, 1, touched);
    if (touched->is_everything) {
        touched->spans[0] = (sgbl_span){0, sampler->base.base.dimension};
        touched->count = 1;
    }
    for (size_t k = 0; k < touched->count; k++) {
        sgbl_span span = touched->spans[k];
        catch_up(sampler, span, rng);
        for (size_t i = span.offset; i < span.offset + span.count; i++)
            sgbl_array_set(&sampler->gradient, 0, i, 0);
    }
    return status;
}

/* Leaves the next values of the touched parameters in the shared gradient buffer. */
static sgbl_status propose(sparse_sampler *sampler, sgbl_rng *rng) {
    const sgbl_sampler *base = &sampler->base.base;
    for (size_t k = 0; k < sampler->touched.count; k++) {
        sgbl_span span = sampler->touched.spans[k];
        for (size_t i = span.offset; i < span.offset + span.count; i++) {
            double x = base->position[i], step = step_of(base, i);
            double gradient = sgbl_array_get(&sampler->gradient, 0, i) + sampler->slope[i] -
                              sampler->precision[i] * x;
            double next = x + step / 2 * gradient +
                          sqrt(base->options.temperature * step) * sgbl_random_normal(rng);
            if (!sgbl_is_in_range(next))
                return sgbl_stochastic_diverged(&sampler->base, i, next);
            sampler->base.gradient[i] = next;
        }
    }
    return SGBL_OK;
}

static sgbl_status step(sgbl_sampler *base, sgbl_rng *rng, const sgbl_stop *stop) {
    (void)stop;
    sparse_sampler *sampler = (sparse_sampler *)base;
    sgbl_rows batch;
    const sgbl_rows *rows =
        sgbl_stochastic_batch(&sampler->base, base->options.batch_size, rng, &batch);
    sgbl_status status = prepare_batch(sampler, rows, rng);
    if (status == SGBL_OK)
        status = add_batch(sampler, &sampler->point, rows, 1, NULL);
    if (status == SGBL_OK && sampler->base.anchor)
        status = add_batch(sampler, &sampler->anchor, rows, -1, NULL);
    if (status == SGBL_OK)
        status = propose(sampler, rng);
    if (status != SGBL_OK)
        return status;

    for (size_t k = 0; k < sampler->touched.count; k++) {
        sgbl_span span = sampler->touched.spans[k];
        for (size_t i = span.offset; i < span.offset + span.count; i++)
            place(sampler, i, sampler->base.gradient[i], (double)base->progress.steps + 1);
    }
    base->progress.latest[SGBL_STEP_SIZE] = base->progress.step_size;
    return SGBL_OK;
}

static sgbl_array reserve_row(sgbl_sampler *base) {
    return sgbl_matrix_of(sgbl_sampler_vector(base, NULL), 1, base->dimension);
}

static sgbl_status set_up(sgbl_sampler *base) {
    sparse_sampler *sampler = (sparse_sampler *)base;
    if (base->options.decay != 0 || base->options.full_mass)
        return sgbl_fail(SGBL_EINVAL, "sparse updates need a constant step and a diagonal mass");
    sampler->steps_taken = sgbl_sampler_vector(base, "steps_taken");
    sampler->slope = sgbl_sampler_vector(base, "prior_slope");
    sampler->precision = sgbl_sampler_vector(base, "prior_precision");
    sampler->point = reserve_row(base);
    sampler->anchor = reserve_row(base);
    sampler->gradient = reserve_row(base);
    size_t rows = base->options.batch_size + 1;
    sampler->touched.spans = sgbl_sampler_reserve(base, rows, SPANS_PER_ROW * sizeof(sgbl_span));
    sampler->touched.capacity = rows * SPANS_PER_ROW;
    return sgbl_stochastic_setup(base, NULL);
}

sgbl_status sgbl_sparse_sgld_new(const sgbl_model *model, const sgbl_sampler_options *options,
                                 sgbl_sampler **out) {
    static const sampler_methods methods = {.size = sizeof(sparse_sampler),
                                            .setup = set_up,
                                            .refresh = refresh,
                                            .step = step,
                                            .settle = settle};
    return sgbl_sampler_new(&methods, model, options, out);
}
