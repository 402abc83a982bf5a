/* Langevin dynamics, dx = gradient / (2 mass) dt + N(0, dt / mass), split in two. The prior and the
 * noise are solved exactly over any length of time, so a row is moved by them only when a batch
 * needs it. The likelihood's gradient is held at its value from the start of the step, so with one
 * batch of all the ratings the mode is an exact fixed point.
 *
 * An epoch takes each rating once, in a new order. The errors of its batches then sum to nearly 0,
 * and widen the posterior far less than those of independent batches do. */
#include <inttypes.h>
#include <string.h>

#include "models/factorization/chain.h"
#include "sgbl/random.h"
#include "sgbl/stop.h"
#include "simd/math.h"
#include "simd/prefetch.h"
#include "simd/sums.h"

/* On ratings of sd 1, nothing comes near this unless it has run away. */
static const double LARGEST_VALUE = 1e6;

/* Moves `values`, which are those of `row` or a copy, by the prior and the noise up to `time`. */
SIMD_KERNEL(void, drift_row,
            (const sgbl_factorizer *chain, const factor_side *side, size_t row, double time,
             sgbl_rng *rng, double *values),
            (chain, side, row, time, rng, values)) {
    double noise[1 + SGBL_MAX_RANK];
    size_t width = chain->width;
    if (chain->options.is_sampling)
        sgbl_random_fill_normal(rng, width, noise);
    else
        memset(noise, 0, width * sizeof *noise);
    double lag = fmax(time - side->moved_to[row], 0), exposure = side->exposure[row];
    SIMD_FOR(col, width) {
        double mass = side->base_mass[col] + exposure * side->information[col];
        double kept = simd_exp(-lag / 2 * side->precision[col] / mass);
        values[col] = side->mean[col] + kept * (values[col] - side->mean[col]) +
                      side->sd[col] * sqrt(1 - kept * kept) * noise[col];
    }
}

static double *gradient_of(const sgbl_factorizer *chain, int side, const sgbl_rating *rating) {
    return chain->gradients + (chain->sides[side].slot_of[rating->index[side]] - 1) * chain->width;
}

/* The gradient of minus half the weighted squared errors. */
SIMD_KERNEL(void, add_rating_gradients, (const sgbl_factorizer *chain, size_t count),
            (chain, count)) {
    size_t width = chain->width;
    for (size_t i = 0; i < count; i++) {
        const sgbl_rating *rating = &chain->ratings[chain->indices[i]];
        const double *user = factor_row(chain, SGBL_USERS, rating->index[SGBL_USERS]);
        const double *item = factor_row(chain, SGBL_ITEMS, rating->index[SGBL_ITEMS]);
        double *by_user = gradient_of(chain, SGBL_USERS, rating);
        double *by_item = gradient_of(chain, SGBL_ITEMS, rating);
        double error = rating->value - factor_rating(user, item, width);
        error *= chain->weights[rating->index[SGBL_USERS]];
        by_user[0] += error;
        by_item[0] += error;
        SIMD_FOR_RANGE(col, 1, width) {
            by_user[col] += error * item[col];
            by_item[col] += error * user[col];
        }
    }
}

/* Adds what the prior's pull over `duration` will turn into the likelihood's exact effect.
 * Returns the largest sum of squares of a row, or NaN. */
SIMD_KERNEL(double, kick_rows,
            (const sgbl_factorizer *chain, size_t touched, double duration, double scale),
            (chain, touched, duration, scale)) {
    size_t width = chain->width;
    double largest = 0;
    for (size_t slot = 0; slot < touched; slot++) {
        const factor_side *side = chain->touched[slot].side;
        size_t row = chain->touched[slot].row;
        const double *gradient = chain->gradients + slot * width;
        double *values = side->rows + row * width, exposure = side->exposure[row];
        SIMD_FOR(col, width) {
            double mass = side->base_mass[col] + exposure * side->information[col];
            double pull = simd_expm1(duration / 2 * side->precision[col] / mass);
            values[col] += pull * scale * gradient[col] * side->sd[col] * side->sd[col];
        }
        double squares = simd_dot(values, values, width);
        largest = squares > largest || isnan(squares) ? squares : largest;
        side->slot_of[row] = 0;
    }
    return largest;
}

#if SIMD_ONCE

static double epoch_length(const sgbl_factorizer *chain, uint64_t step) {
    if (chain->options.decay == 0)
        return chain->options.rate;
    uint64_t epoch = step / sgbl_batches_per_epoch(&chain->batches);
    return chain->options.rate *
           pow(1 + (double)epoch / chain->options.decay_offset, -chain->options.decay);
}

/* The time, in its epoch, at the start of a step or at its end. */
static double time_in(const sgbl_factorizer *chain, uint64_t step, bool is_end) {
    double size = (double)sgbl_batches_size(&chain->batches), all = (double)chain->batches.rows;
    double before = (double)(step % sgbl_batches_per_epoch(&chain->batches)) * size;
    return epoch_length(chain, step) * fmin(before + (is_end ? size : 0), all) / all;
}

static double time_now(const sgbl_factorizer *chain) {
    return chain->steps == 0 ? 0 : time_in(chain, chain->steps - 1, true);
}

static void start_epoch(sgbl_factorizer *chain, sgbl_rng *rng) {
    double end = time_now(chain);
    for (factor_side *side = chain->sides; side < chain->sides + SGBL_SIDES; side++)
        for (size_t row = 0; row < side->count; row++) {
            drift_row(chain, side, row, end, rng, side->rows + row * chain->width);
            side->moved_to[row] = 0;
        }
    sgbl_factor_update_priors(chain, rng);
    sgbl_factor_set_masses(chain);
}

/* Brings each row of the batch up to `time` and gives it a slot. Returns their number. */
static size_t gather_rows(sgbl_factorizer *chain, size_t count, double time, sgbl_rng *rng) {
    enum { AHEAD = 8 };
    size_t touched = 0;
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(&chain->ratings[chain->indices[i]]);
    for (size_t i = 0; i < count; i++)
        for (int index = 0; index < SGBL_SIDES; index++) {
            factor_side *side = &chain->sides[index];
            size_t row = chain->ratings[chain->indices[i]].index[index];
            if (side->slot_of[row] == 0) {
                chain->touched[touched++] = (touched_row){side, row};
                side->slot_of[row] = touched;
            }
        }
    for (size_t slot = 0; slot < touched; slot++) {
        touched_row next = chain->touched[slot + AHEAD < touched ? slot + AHEAD : slot];
        sgbl_will_read(next.side->rows + next.row * chain->width, chain->width * sizeof(double));
        __builtin_prefetch(next.side->moved_to + next.row);
        __builtin_prefetch(next.side->exposure + next.row);

        touched_row entry = chain->touched[slot];
        drift_row(chain, entry.side, entry.row, time, rng,
                  entry.side->rows + entry.row * chain->width);
        entry.side->moved_to[entry.row] = time;
    }
    return touched;
}

static sgbl_status step(sgbl_factorizer *chain) {
    sgbl_rng rng = sgbl_rng_at(chain->options.key, 0, chain->steps);
    if (chain->steps % sgbl_batches_per_epoch(&chain->batches) == 0)
        start_epoch(chain, &rng);
    size_t count = sgbl_batches_at(&chain->batches, chain->steps, chain->indices);
    double start = time_in(chain, chain->steps, false);
    size_t touched = gather_rows(chain, count, start, &rng);
    memset(chain->gradients, 0, touched * chain->width * sizeof *chain->gradients);
    add_rating_gradients(chain, count);

    double noise_variance = *chain->noise_sd * *chain->noise_sd;
    double scale = (double)chain->batches.rows / (double)count / noise_variance;
    double largest = kick_rows(chain, touched, time_in(chain, chain->steps, true) - start, scale);
    chain->steps++;
    if (!(largest < LARGEST_VALUE * LARGEST_VALUE))
        return sgbl_fail(SGBL_ENUMERIC, "the fit diverged at step %" PRIu64 ": lower the %s",
                         chain->steps, chain->options.is_sampling ? "step_size" : "learning_rate");
    return SGBL_OK;
}

sgbl_status sgbl_factorizer_run(sgbl_factorizer *chain, size_t steps, const sgbl_stop *stop) {
    sgbl_factor_set_masses(chain); /* the state may have been replaced */
    sgbl_status status = SGBL_OK;
    for (size_t done = 0; done < steps && status == SGBL_OK; done++) {
        status = sgbl_poll(stop);
        if (status == SGBL_OK)
            status = step(chain);
    }
    return status;
}

void sgbl_factorizer_read(sgbl_factorizer *chain, const sgbl_factor_draw *draw) {
    sgbl_factor_set_masses(chain);
    sgbl_rng rng = sgbl_rng_at(chain->options.key, 1, chain->steps);
    size_t width = chain->width;
    double now = time_now(chain), values[1 + SGBL_MAX_RANK];
    for (int index = 0; index < SGBL_SIDES; index++) {
        const factor_side *side = &chain->sides[index];
        for (size_t row = 0; row < side->count; row++) {
            memcpy(values, side->rows + row * width, width * sizeof *values);
            drift_row(chain, side, row, now, &rng, values);
            for (size_t col = 0; col < width; col++)
                draw->rows[index][row * width + col] = (float)values[col];
        }
        for (size_t col = 0; col < width; col++) {
            draw->priors[index][col] = (float)side->mean[col];
            draw->priors[index][width + col] = (float)side->sd[col];
        }
    }

    draw->noise_sds[0] = (float)sgbl_factor_unseen_noise(&chain->options, *chain->noise_sd);
    for (size_t user = 0; user < chain->sides[SGBL_USERS].count; user++)
        draw->noise_sds[1 + user] = (float)(*chain->noise_sd / sqrt(chain->weights[user]));
}

#endif
