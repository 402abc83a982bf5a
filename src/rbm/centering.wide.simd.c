/* The passes over the weights that centered units need. */
#include <string.h>

#include "core/sizes.h"
#include "rbm/rbm_internal.h"
#include "rbm/workspace.h"
#include "sgbl/threads.h"
#include "simd/sums.h"

/* Parts are fixed by the shape, so that the order of the sums does not depend on the threads. */
enum { MOST_PARTS = 8, LEAST_PART = 1 << 14 };

typedef struct {
    size_t inputs, hidden, parts;
    sgbl_rbm_means offsets;
    sgbl_rbm_parameters in;
    double *out;
    double *partial_sums; /* for each part, of the hidden units */
} centering_job;

SIMD_KERNEL(sgbl_status, rbm_center_part, (void *context, size_t part, size_t slot),
            (context, part, slot)) {
    (void)slot;
    const centering_job job = *(const centering_job *)context;
    for (size_t i = job.inputs * part / job.parts; i < job.inputs * (part + 1) / job.parts; i++) {
        double offset = job.offsets.visible[i], bias_gradient = job.in.visible_bias[i];
        SIMD_FOR(j, job.hidden)
            job.out[i * job.hidden + j] = job.in.weights[i * job.hidden + j] -
                                          offset * job.in.hidden_bias[j] -
                                          bias_gradient * job.offsets.hidden[j];
    }
    return SGBL_OK;
}

SIMD_KERNEL(sgbl_status, rbm_shift_part, (void *context, size_t part, size_t slot),
            (context, part, slot)) {
    (void)slot;
    const centering_job job = *(const centering_job *)context;
    double *sums = job.partial_sums + part * rbm_slot_stride(job.hidden);
    memset(sums, 0, job.hidden * sizeof *sums);
    for (size_t i = job.inputs * part / job.parts; i < job.inputs * (part + 1) / job.parts; i++) {
        const double *row = job.in.weights + i * job.hidden;
        double offset = job.offsets.visible[i];
        job.out[i] = simd_dot(row, job.offsets.hidden, job.hidden);
        SIMD_FOR(j, job.hidden)
            sums[j] += offset * row[j];
    }
    return SGBL_OK;
}

#if SIMD_ONCE

static centering_job plan(const sgbl_rbm *rbm, sgbl_rbm_means offsets, sgbl_rbm_parameters in,
                          double *out) {
    centering_job job = {sgbl_rbm_inputs(rbm), rbm->hidden, 1, offsets, in, .out = out};
    while (job.parts < MOST_PARTS && job.inputs * job.hidden >= 2 * job.parts * LEAST_PART)
        job.parts *= 2;
    return job;
}

void sgbl_rbm_center_gradient(const sgbl_rbm *rbm, sgbl_rbm_means offsets,
                              sgbl_rbm_parameters gradient, double *centered_weights) {
    centering_job job = plan(rbm, offsets, gradient, centered_weights);
    (void)sgbl_parallel_for(job.parts, rbm_center_part, &job);
}

sgbl_status sgbl_rbm_centering_shift(sgbl_rbm_workspace *work, const sgbl_rbm *rbm,
                                     sgbl_rbm_means offsets, sgbl_rbm_means shift) {
    centering_job job = plan(rbm, offsets, rbm->parameters, shift.visible);
    size_t stride = rbm_slot_stride(job.hidden);
    work->taken = 0;
    job.partial_sums = sgbl_rbm_take(work, job.parts * stride, sizeof *job.partial_sums);
    if (!job.partial_sums)
        return SGBL_ENOMEM;
    (void)sgbl_parallel_for(job.parts, rbm_shift_part, &job);
    memset(shift.hidden, 0, job.hidden * sizeof *shift.hidden);
    for (size_t part = 0; part < job.parts; part++)
        for (size_t j = 0; j < job.hidden; j++)
            shift.hidden[j] += job.partial_sums[part * stride + j];
    return SGBL_OK;
}

#endif
