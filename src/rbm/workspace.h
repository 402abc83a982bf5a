/* A call takes buffers in order and frees none. The next call gets the same ones back, so a
 * training step touches no new pages. */
#pragma once
#include "core/sizes.h"
#include "sgbl/rbm.h"
#include "sgbl/stop.h"

enum { RBM_MAX_BUFFERS = 64 };

struct sgbl_rbm_workspace {
    size_t taken; /* set it back to reuse the buffers taken since */
    struct {
        void *memory;
        size_t bytes;
    } buffers[RBM_MAX_BUFFERS];
};

/* Not cleared, aligned to a cache line. NULL, with the cause recorded, on failure. */
void *sgbl_rbm_take(sgbl_rbm_workspace *work, size_t count, size_t size);

/* Doubles for each slot of the pool: slot s starts at s * rbm_slot_stride(count). */
double *sgbl_rbm_take_per_slot(sgbl_rbm_workspace *work, size_t count);

/* Slots share no cache line. */
static inline size_t rbm_slot_stride(size_t count) {
    return sgbl_round_up(count, 16);
}
