/* The worker of a parameter server, and the batch gradient that it shares with SNEP. */
#include <cblas.h>
#include <inttypes.h>

#include "distributed/workers.h"
#include "sgbl/stop.h"

sgbl_status sgbl_minibatch_gradient(const sgbl_minibatch *source, uint64_t number) {
    bool is_exact = source->batches.batch_size >= source->batches.rows;
    sgbl_rows rows = {source->indices,
                      is_exact ? 0 : sgbl_batches_at(&source->batches, number, source->indices)};
    return sgbl_log_density(source->workspace, source->position, is_exact ? NULL : &rows,
                            source->gradient, NULL);
}

static sgbl_status step(sgbl_descent *worker) {
    const sgbl_minibatch *factor = &worker->factor;
    sgbl_status status = sgbl_minibatch_gradient(factor, worker->settings.step);
    if (status != SGBL_OK)
        return status;
    int size = (int)factor->model->dimension;
    if (factor->model->storage == SGBL_FLOAT)
        cblas_sscal(size, (float)(-1 / worker->rows), factor->gradient, 1);
    else
        cblas_dscal(size, -1 / worker->rows, factor->gradient, 1);
    worker->settings.step++;
    status = sgbl_optim_step(worker->rule, &worker->settings, worker->blocks, worker->block_count,
                             worker->optimizer_workspace);
    if (status == SGBL_EINVAL)
        return sgbl_fail(SGBL_ENUMERIC, "at step %" PRIu64 " %s; try a smaller learning_rate",
                         worker->settings.step, sgbl_last_error());
    return status;
}

sgbl_status sgbl_descent_run(sgbl_descent *worker, size_t steps, const sgbl_stop *stop) {
    sgbl_status status = SGBL_OK;
    for (size_t done = 0; done < steps && status == SGBL_OK; done++) {
        status = sgbl_poll(stop);
        if (status == SGBL_OK)
            status = step(worker);
    }
    return status;
}
