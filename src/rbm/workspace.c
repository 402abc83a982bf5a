#include "rbm/workspace.h"

#include <stdlib.h>

#include "core/memory.h"
#include "rbm/rbm_internal.h"
#include "sgbl/threads.h"

sgbl_status sgbl_rbm_workspace_new(sgbl_rbm_workspace **out) {
    *out = calloc(1, sizeof **out);
    return *out ? SGBL_OK : sgbl_out_of_memory();
}

void sgbl_rbm_workspace_free(sgbl_rbm_workspace *work) {
    for (size_t i = 0; work && i < RBM_MAX_BUFFERS; i++)
        sgbl_free_aligned(work->buffers[i].memory);
    free(work);
}

size_t sgbl_rbm_workspace_bytes(const sgbl_rbm_workspace *work) {
    size_t total = 0;
    for (size_t i = 0; i < RBM_MAX_BUFFERS; i++)
        total += work->buffers[i].bytes;
    return total;
}

void *sgbl_rbm_take(sgbl_rbm_workspace *work, size_t count, size_t size) {
    if (work->taken == RBM_MAX_BUFFERS) {
        sgbl_set_error("the workspace has no buffer left");
        return NULL;
    }
    if (sgbl_check_memory(count, size) != SGBL_OK)
        return NULL;

    size_t i = work->taken++, bytes = count * size;
    if (!work->buffers[i].memory || work->buffers[i].bytes < bytes) {
        /* Sizes vary a little from batch to batch. */
        bytes += bytes / 16;
        sgbl_free_aligned(work->buffers[i].memory);
        work->buffers[i].memory = sgbl_allocate_aligned(bytes, 1);
        work->buffers[i].bytes = work->buffers[i].memory ? bytes : 0;
    }
    return work->buffers[i].memory;
}

double *sgbl_rbm_take_per_slot(sgbl_rbm_workspace *work, size_t count) {
    return sgbl_rbm_take(work, sgbl_threads() * rbm_slot_stride(count), sizeof(double));
}
