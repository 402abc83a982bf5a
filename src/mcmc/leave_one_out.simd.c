#include "mcmc/leave_one_out.h"

#include <stdlib.h>

#include "core/memory.h"
#include "core/sizes.h"
#include "mcmc/pareto.h"
#include "sgbl/diagnostics.h"
#include "sgbl/threads.h"
#include "simd/math.h"
#include "simd/sums.h"

SIMD_KERNEL(void, shifted_exps, (size_t count, const double *logs, double shift, double *out),
            (count, logs, shift, out)) {
    SIMD_FOR(i, count)
        out[i] = simd_exp(logs[i] - shift);
}

#if SIMD_ONCE

/* The columns that share a line of the cache are read together. */
enum { COLUMNS_A_TASK = 8, ROOM_A_DRAW = 3 + SGBL_PARETO_SCRATCH };

typedef struct {
    const sgbl_loo_draws *draws;
    sgbl_left_out *out;
    double *raw;
} loo_job;

/* Writes the exponentials scaled to a sum of 1, and returns the log of what that sum was. */
static double normalize(const double *logs, size_t count, double *shares) {
    double largest = logs[0];
    for (size_t i = 1; i < count; i++)
        largest = logs[i] > largest ? logs[i] : largest;
    shifted_exps(count, logs, largest, shares);
    double total = simd_sum(shares, count), scale = 1 / total;
    for (size_t i = 0; i < count; i++)
        shares[i] *= scale;
    return largest + log(total);
}

/* The effective size of the likelihoods over their number: r_eff. */
static sgbl_status measure_efficiency(const sgbl_halves *halves, const double *likelihoods,
                                      double *room, double *out) {
    *out = 1;
    for (size_t chain = 0; chain < halves->chains; chain++)
        if (halves->lengths[chain] < SGBL_FEWEST_DRAWS)
            return SGBL_OK;
    double size = NAN;
    sgbl_copy_halves(halves, likelihoods, room);
    sgbl_status status = sgbl_effective_size(halves, room, sgbl_center_halves(halves, room), &size);
    *out = size > 0 ? size / (double)halves->count : 1;
    return status;
}

static sgbl_status leave_out(const sgbl_loo_draws *draws, const double *logs, double *room,
                             sgbl_left_out *out, double *raw) {
    size_t count = draws->log_likelihoods->rows;
    *out = (sgbl_left_out){NAN, NAN, INFINITY, NAN};
    if (!isfinite(simd_sum(logs, count)))
        return SGBL_OK;
    double *ratios = room, *weights = room + count, *products = room + 2 * count, efficiency = 1;
    out->lpd = normalize(logs, count, products) - log((double)count);
    sgbl_status status = measure_efficiency(&draws->halves, products, weights, &efficiency);
    if (draws->log_weights) {
        for (size_t i = 0; i < count; i++)
            products[i] = draws->log_weights[i] + logs[i];
        out->lpd =
            normalize(products, count, products) - normalize(draws->log_weights, count, weights);
    }

    for (size_t i = 0; i < count; i++)
        ratios[i] = (draws->log_weights ? draws->log_weights[i] : 0) - logs[i];
    if (raw)
        normalize(ratios, count, raw);
    out->pareto_k = sgbl_pareto_smooth(ratios, count, efficiency, room + 3 * count);
    for (size_t i = 0; i < count; i++)
        products[i] = ratios[i] + logs[i];
    out->elpd = normalize(products, count, products) - normalize(ratios, count, weights);
    for (size_t i = 0; i < count; i++)
        products[i] -= weights[i];
    out->variance = log1p(simd_dot(products, products, count) / efficiency);
    return status;
}

static sgbl_status leave_out_some(void *context, size_t task, size_t slot) {
    (void)slot;
    const loo_job *job = context;
    const sgbl_array *all = job->draws->log_likelihoods;
    size_t count = all->rows, first = task * COLUMNS_A_TASK;
    size_t width = sgbl_smaller(all->cols - first, COLUMNS_A_TASK);
    double *room = sgbl_allocate(count, (ROOM_A_DRAW + width) * sizeof *room);
    if (!room)
        return SGBL_ENOMEM;
    double *columns = room + ROOM_A_DRAW * count;
    for (size_t draw = 0; draw < count; draw++)
        for (size_t k = 0; k < width; k++)
            columns[k * count + draw] = ((const double *)all->data)[draw * all->cols + first + k];
    sgbl_status status = sgbl_poll(job->draws->stop);
    for (size_t k = 0; k < width && status == SGBL_OK; k++)
        status = leave_out(job->draws, columns + k * count, room, job->out + first + k,
                           job->raw ? job->raw + (first + k) * count : NULL);
    free(room);
    return status;
}

sgbl_status sgbl_leave_one_out(const sgbl_loo_draws *draws, sgbl_left_out *out, double *raw) {
    size_t tasks = (draws->log_likelihoods->cols + COLUMNS_A_TASK - 1) / COLUMNS_A_TASK;
    return sgbl_parallel_for(tasks, leave_out_some, &(loo_job){draws, out, raw});
}

#endif
