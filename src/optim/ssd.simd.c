/* Stochastic spectral descent: steps along sharp(gradient), or along sharp(velocity). */
#include <math.h>
#include <string.h>

#include "linalg/finite.h"
#include "optim/rule.h"
#include "optim/sharp/sharp.h"
#include "optim/sharp/tracked.h"

SIMD_KERNEL(void, ssd_update_velocity, (const sgbl_chunk *chunk), (chunk)) {
    double *velocity = chunk->accumulators[0];
    double momentum = chunk->settings.momentum;
    for (size_t i = 0; i < chunk->count; i++)
        velocity[i] = sgbl_next_velocity(velocity[i], chunk->gradient[i], momentum);
}

SIMD_KERNEL(void, ssd_add_change, (const sgbl_chunk *chunk), (chunk)) {
    for (size_t i = 0; i < chunk->count; i++)
        chunk->parameter[i] += chunk->scratch[i];
}

#if SIMD_ONCE

static void copy_gradient(const sgbl_chunk *chunk) {
    memcpy(chunk->scratch, chunk->gradient, chunk->count * sizeof(double));
}

static bool is_plain(const sgbl_array *array) {
    return array->storage == SGBL_DOUBLE && sgbl_array_is_contiguous(array);
}

/* Points `input` at the contiguous doubles to take sharp of, made in `staging` if need be. */
static sgbl_status prepare(const sgbl_optim_block *block, const sgbl_optim_settings *settings,
                           double *staging, sgbl_array *input) {
    sgbl_sweep sweep = {.reads_gradient = true};
    if (settings->momentum != 0) {
        sweep.kernel = ssd_update_velocity;
        *input = sgbl_optim_doubles_like(&block->parameter, block->accumulators[0]);
    } else if (block->weight_decay != 0 || block->l1 != 0 || !is_plain(&block->gradient)) {
        sweep.kernel = copy_gradient;
        sweep.scratch = staging;
        *input = sgbl_optim_doubles_like(&block->parameter, staging);
    } else {
        *input = block->gradient;
        return SGBL_OK;
    }
    return sgbl_optim_sweep(block, settings, sweep);
}

/* Adds `scale` times the direction to `out`: the parameter itself if it is plain, or else zeros. */
static sgbl_status add_direction(const sgbl_optim_block *block, const sgbl_optim_settings *settings,
                                 double scale, double *workspace, double *out) {
    const sgbl_array *parameter = &block->parameter;
    double *rest = workspace + 2 * sgbl_array_count(parameter);
    sgbl_tracked_step tracked = {.gradient = block->gradient,
                                 .scale = scale,
                                 .rank = block->rank,
                                 .basis = block->basis,
                                 .step = settings->step};
    tracked.out = out;
    /* The tracked step adds the penalties as it reads, which saves a pass over the weights. */
    bool is_direct = block->basis && settings->momentum == 0 && is_plain(parameter) &&
                     is_plain(&block->gradient);
    tracked.decay = is_direct ? block->weight_decay : 0;
    tracked.l1 = is_direct ? block->l1 : 0;
    sgbl_status status =
        is_direct ? SGBL_OK : prepare(block, settings, workspace, &tracked.gradient);
    if (status == SGBL_OK && block->basis) {
        sgbl_tracked_outcome outcome = sgbl_add_tracked_sharp(&tracked, rest);
        if (outcome != SGBL_TRACKED_OUT_OF_RANGE)
            return outcome == SGBL_TRACKED_DONE ? SGBL_OK : sgbl_optim_not_finite();
    }
    if (is_direct)
        status = prepare(block, settings, workspace, &tracked.gradient);

    sgbl_sharp_options options = {
        .cut = sgbl_sharp_cut(block->gradient.storage), .scale = scale, .accumulate = true};
    if (status == SGBL_OK)
        status = sgbl_sharp(&tracked.gradient, &options, rest, out);
    sgbl_array result = sgbl_optim_doubles_like(parameter, out);
    return status != SGBL_OK || sgbl_array_is_finite(&result) ? status : sgbl_optim_not_finite();
}

static sgbl_status step(const sgbl_optim_block *block, const sgbl_optim_settings *settings,
                        double *workspace) {
    const sgbl_array *parameter = &block->parameter;
    size_t count = sgbl_array_count(parameter);
    double divisor = parameter->is_vector ? (double)count : sqrt((double)count);
    double scale = -block->learning_rate / divisor;
    if (is_plain(parameter))
        return add_direction(block, settings, scale, workspace, parameter->data);

    double *change = memset(workspace + count, 0, count * sizeof *change);
    sgbl_status status = add_direction(block, settings, scale, workspace, change);
    sgbl_sweep sweep = {.kernel = ssd_add_change, .writes_parameter = true, .scratch = change};
    return status == SGBL_OK ? sgbl_optim_sweep(block, settings, sweep) : status;
}

const sgbl_optim_rule sgbl_optim_ssd = {
    .name = "ssd", .learning_rate = 1, .has_momentum = true, .step = step};

#endif
