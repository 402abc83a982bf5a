#include "core/floats.h"
#include "linalg/finite.h"
#include "optim/rule.h"
#include "sgbl/threads.h"
#include "simd/prefetch.h"

enum { CHUNK = 1024, TASK = 32 * CHUNK };

typedef struct {
    const sgbl_optim_block *block;
    const sgbl_optim_settings *settings;
    sgbl_sweep sweep;
} sweep_job;

/* Undoes `load`. Leaves in `values` what was stored, so that an overflow of floats shows. */
SIMD_KERNEL(void, store_chunk,
            (const sgbl_array *array, size_t first, size_t count, double *values),
            (array, first, count, values)) {
    if (!sgbl_array_is_contiguous(array)) {
        for (size_t i = 0; i < count; i++) {
            size_t row = (first + i) / array->cols, col = (first + i) % array->cols;
            sgbl_array_set(array, row, col, values[i]);
            values[i] = sgbl_array_get(array, row, col);
        }
    } else if (array->storage == SGBL_FLOAT) {
        float *out = (float *)array->data + first;
        for (size_t i = 0; i < count; i++) {
            out[i] = (float)values[i];
            values[i] = out[i];
        }
    }
}

/* `out` may be the chunk's own gradient. */
SIMD_KERNEL(void, add_penalties,
            (const sgbl_optim_block *block, const sgbl_chunk *chunk, double *out),
            (block, chunk, out)) {
    double weight_decay = block->weight_decay, l1 = block->l1;
    SIMD_FOR(i, chunk->count)
        out[i] = sgbl_penalized(chunk->gradient[i], chunk->parameter[i], weight_decay, l1);
}

#if SIMD_ONCE

/* Elements `first` onward, by row: in the array's own memory if possible, else in `buffer`. */
static double *load(const sgbl_array *array, size_t first, size_t count, double *buffer) {
    if (!sgbl_array_is_contiguous(array)) {
        for (size_t i = 0; i < count; i++)
            buffer[i] = sgbl_array_get(array, (first + i) / array->cols, (first + i) % array->cols);
        return buffer;
    }
    if (array->storage == SGBL_DOUBLE)
        return (double *)array->data + first;
    return sgbl_widen((const float *)array->data + first, count, buffer);
}

static double *offset(double *values, size_t first) {
    return values ? values + first : NULL;
}

static bool is_finite_or_absent(double *values, size_t count) {
    sgbl_array run = sgbl_vector_of(values, count);
    return !values || sgbl_array_is_finite(&run);
}

static bool run_chunk(const sweep_job *job, size_t first, size_t count) {
    const sgbl_optim_block *block = job->block;
    _Alignas(64) double parameter_buffer[CHUNK], gradient_buffer[CHUNK];
    sgbl_chunk chunk = {.count = count,
                        .parameter = load(&block->parameter, first, count, parameter_buffer),
                        .scratch = offset(job->sweep.scratch, first),
                        .learning_rate = block->learning_rate,
                        .settings = *job->settings};
    for (size_t k = 0; k < SGBL_OPTIM_MAX_ACCUMULATORS; k++)
        chunk.accumulators[k] = offset(block->accumulators[k], first);
    if (job->sweep.writes_parameter)
        sgbl_will_write(chunk.parameter, count * sizeof *chunk.parameter);
    if (job->sweep.reads_gradient) {
        chunk.gradient = load(&block->gradient, first, count, gradient_buffer);
        if (block->weight_decay != 0 || block->l1 != 0) {
            add_penalties(block, &chunk, gradient_buffer);
            chunk.gradient = gradient_buffer;
        }
    }

    job->sweep.kernel(&chunk);

    /* An infinite mean square would freeze its parameter without a sign of trouble. */
    bool is_finite = true;
    for (size_t k = 0; k < SGBL_OPTIM_MAX_ACCUMULATORS; k++)
        is_finite &= is_finite_or_absent(chunk.accumulators[k], count);
    if (!job->sweep.writes_parameter)
        return is_finite && is_finite_or_absent(chunk.scratch, count);
    store_chunk(&block->parameter, first, count, chunk.parameter);
    return is_finite && is_finite_or_absent(chunk.parameter, count);
}

static sgbl_status run_task(void *context, size_t index, size_t slot) {
    (void)slot;
    const sweep_job *job = context;
    size_t total = sgbl_array_count(&job->block->parameter);
    size_t end = total - index * TASK < TASK ? total : (index + 1) * TASK;
    for (size_t first = index * TASK; first < end; first += CHUNK)
        if (!run_chunk(job, first, end - first < CHUNK ? end - first : CHUNK))
            return sgbl_optim_not_finite();
    return SGBL_OK;
}

sgbl_status sgbl_optim_sweep(const sgbl_optim_block *block, const sgbl_optim_settings *settings,
                             sgbl_sweep sweep) {
    sweep_job job = {block, settings, sweep};
    size_t tasks = (sgbl_array_count(&block->parameter) + TASK - 1) / TASK;
    return sgbl_parallel_for(tasks, run_task, &job);
}

#endif
