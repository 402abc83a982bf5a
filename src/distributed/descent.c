/* The worker of a parameter server. */
#include <inttypes.h>

#include "core/blas.h"
#include "distributed/workers.h"
#include "sgbl/stop.h"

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
