/* The batch gradient that the workers of SNEP and of a parameter server share. */
#include "distributed/workers.h"

sgbl_status sgbl_minibatch_gradient(const sgbl_minibatch *source, uint64_t number) {
    bool is_exact = source->batches.batch_size >= source->batches.rows;
    sgbl_rows rows = {source->indices,
                      is_exact ? 0 : sgbl_batches_at(&source->batches, number, source->indices)};
    return sgbl_log_density(source->workspace, source->position, is_exact ? NULL : &rows,
                            source->gradient, NULL);
}
