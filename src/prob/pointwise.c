#include "prob/pointwise.h"

#include <stdlib.h>

#include "core/memory.h"
#include "core/sizes.h"
#include "prob/target.h"
#include "sgbl/threads.h"

sgbl_status sgbl_pointwise_new(const sgbl_pointwise_methods *methods, const sgbl_model *model,
                               size_t size, sgbl_pointwise **out) {
    *out = sgbl_allocate_zeros(1, size);
    if (!*out)
        return SGBL_ENOMEM;
    sgbl_model_retain(model);
    **out = (sgbl_pointwise){methods, model, model->rows};
    return SGBL_OK;
}

void sgbl_pointwise_free(sgbl_pointwise *self) {
    if (!self)
        return;
    if (self->methods->release)
        self->methods->release(self);
    sgbl_model_release(self->model);
    free(self);
}

static sgbl_status open_target(const sgbl_pointwise *self, void **scratch) {
    sgbl_target *target = sgbl_allocate(1, sizeof *target);
    sgbl_status status = target ? sgbl_target_open(target, self->model) : SGBL_ENOMEM;
    if (status == SGBL_OK)
        *scratch = target;
    else
        free(target);
    return status;
}

static void close_target(void *target) {
    sgbl_target_close(target);
    free(target);
}

static sgbl_status fill_row_by_row(const sgbl_pointwise *self, void *scratch, const double *x,
                                   sgbl_rows rows, sgbl_rng *rng, double *out) {
    (void)self, (void)rng;
    sgbl_target *target = scratch;
    const void *point = sgbl_target_point(target, x);
    sgbl_status status = SGBL_OK;
    for (size_t i = 0; i < rows.count && status == SGBL_OK; i++) {
        sgbl_rows one = {rows.indices + i, 1};
        status = sgbl_log_likelihood(target->workspace, point, &one, NULL, out + i);
    }
    return status;
}

sgbl_status sgbl_row_by_row(const sgbl_model *model, sgbl_pointwise **out) {
    static const sgbl_pointwise_methods methods = {open_target, close_target, fill_row_by_row,
                                                   NULL};
    return sgbl_pointwise_new(&methods, model, sizeof **out, out);
}

typedef struct {
    const sgbl_pointwise *self;
    const sgbl_pointwise_job *job;
    size_t tasks;
    double *out;
} filling;

static sgbl_status fill_some_points(void *context, size_t task, size_t slot) {
    (void)slot;
    const filling *work = context;
    const sgbl_pointwise *self = work->self;
    const sgbl_pointwise_job *job = work->job;
    void *scratch = NULL;
    sgbl_status status = self->methods->open(self, &scratch);
    if (status != SGBL_OK)
        return status;
    for (size_t point = task; point < job->count && status == SGBL_OK; point += work->tasks) {
        sgbl_rng rng = sgbl_rng_at(job->key, 0, point);
        status = self->methods->fill(self, scratch, job->points + point * self->model->dimension,
                                     job->rows, &rng, work->out + point * job->rows.count);
        if (status == SGBL_OK)
            status = sgbl_poll(job->stop);
    }
    self->methods->close(scratch);
    return status;
}

sgbl_status sgbl_pointwise_fill(const sgbl_pointwise *self, const sgbl_pointwise_job *job,
                                double *out) { // NOLINT(readability-non-const-parameter)
    filling work = {self, job, 1, out};
    if (self->model->needs_main_thread)
        return fill_some_points(&work, 0, 0);
    work.tasks = sgbl_smaller(sgbl_threads(), job->count);
    return sgbl_parallel_for(work.tasks, fill_some_points, &work);
}
