/* Annealed importance sampling over a row's holes, from a mixture with an anchor in each mode.
 *
 * With shares s and anchors q, the density on the way is p(v, h)^beta times the sum over k of
 * s_k q_k(v, h)^(1 - beta). A particle never has to leave its mode, and its weight tells what that
 * mode weighs, so chains that stick do no harm. */
#include <string.h>

#include "core/blas.h"
#include "rbm/holes/row.h"
#include "rbm/kernels/kernel.h"
#include "rbm/pick.h"
#include "simd/sums.h"

enum {
    FIRST_STEPS = 8,
    AVERAGED_SWEEPS = 12,
    FEWEST_PARTICLES = 2 * HOLE_BLOCK,
    FEWEST_EFFECTIVE = 16
};
/* Mean field may underrate a mode by several nats, so the shares are flatter than its bounds. */
static const double flattening = 3, idle_gap = 30;
/* Of the log weights of two particles from one anchor. Above it, more steps pay better than more
 * particles. */
static const double largest_variance = 1;
/* A row gets at most this many sweeps over the square of the tolerance, or more cheap ones. */
static const double effort = 40, usual_sweep_cost = 1e4;
static const double free_energy_slack = 5;

typedef struct {
    hole_row *row;
    hole_anchor anchors[HOLE_MOST_ANCHORS];
    size_t count;
    double *fields; /* a row for each anchor */
    double log_shares[HOLE_MOST_ANCHORS], running_shares[HOLE_MOST_ANCHORS];
    size_t homes[HOLE_BLOCK]; /* the anchor that each particle is drawn to */
    double log_weights[HOLE_BLOCK];
    double *moments; /* of each particle */
} annealing;

static void share_out(annealing *job) {
    double best = -INFINITY;
    for (size_t k = 0; k < job->count; k++)
        best = fmax(best, job->anchors[k].bound);
    size_t kept = 0;
    for (size_t k = 0; k < job->count; k++)
        if (!(job->anchors[k].bound < best - idle_gap)) {
            job->log_shares[kept] = job->running_shares[kept] =
                (job->anchors[k].bound - best) / flattening;
            job->anchors[kept++] = job->anchors[k];
        }
    job->count = kept;
    rbm_accumulate(job->running_shares, kept);
    for (size_t k = 0; k < kept; k++)
        job->log_shares[k] -= log(job->running_shares[kept - 1]);
}

/* Lays the anchors' fields in one matrix, so that a product weighs a whole block of particles. */
static void stack_fields(annealing *job) {
    size_t width = job->row->inputs + job->row->hidden;
    job->fields = sgbl_rbm_hole_take(job->row, job->count * width);
    for (size_t k = 0; k < job->count; k++)
        memcpy(job->fields + k * width, job->anchors[k].fields, width * sizeof *job->fields);
}

/* Writes the running sums of the terms s_k q_k^power, and returns the log of their scale. */
static double sum_mixture(const annealing *job, const double *dots, double power, double *running) {
    double largest = -INFINITY;
    for (size_t k = 0; k < job->count; k++) {
        running[k] = job->log_shares[k] + power * (dots[k] - job->anchors[k].log_normalizer);
        largest = running[k] > largest ? running[k] : largest;
    }
    for (size_t k = 0; k < job->count; k++)
        running[k] -= largest;
    sgbl_rbm_exponentiate(running, job->count);
    for (size_t k = 1; k < job->count; k++)
        running[k] += running[k - 1];
    return largest;
}

/* Weighs the particles from one beta to the next, and draws their anchors anew. */
static void reweigh(annealing *job, double from, double to) {
    hole_row *row = job->row;
    int inputs = (int)row->inputs, hidden = (int)row->hidden, count = (int)job->count;
    double dots[HOLE_BLOCK * HOLE_MOST_ANCHORS];
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, HOLE_BLOCK, count, inputs, 1, row->states,
                inputs, job->fields, inputs + hidden, 0, dots, count);
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, HOLE_BLOCK, count, hidden, 1,
                row->features, hidden, job->fields + inputs, inputs + hidden, 1, dots, count);
    for (size_t p = 0; p < HOLE_BLOCK; p++) {
        double before[HOLE_MOST_ANCHORS], after[HOLE_MOST_ANCHORS];
        double log_scale = sum_mixture(job, dots + p * job->count, 1 - to, after) -
                           sum_mixture(job, dots + p * job->count, 1 - from, before);
        double log_p =
            simd_dot(row->visible_bias, row->states + p * row->inputs, row->inputs) +
            simd_dot(row->up + p * row->hidden, row->features + p * row->hidden, row->hidden);
        job->log_weights[p] += (to - from) * log_p + log_scale;
        if (count > 1) {
            job->log_weights[p] += log(after[count - 1] / before[count - 1]);
            job->homes[p] = rbm_pick(after, job->count, &row->rng);
        }
    }
}

static void mix(double *out, const double *own, const double *anchor, double beta, size_t count) {
    for (size_t k = 0; k < count; k++)
        out[k] = anchor[k] + beta * (own[k] - anchor[k]);
}

/* Draws the holes and then the hidden units. With `share`, adds that much of their conditional
 * moments to each particle's. */
static void sweep(annealing *job, double beta, double share) {
    hole_row *row = job->row;
    size_t inputs = row->inputs, hidden = row->hidden;
    sgbl_rbm_hole_down(row, HOLE_BLOCK);
    for (size_t p = 0; p < HOLE_BLOCK; p++) {
        double *state = row->states + p * inputs,
               *moments = job->moments + p * (2 * inputs + hidden);
        mix(state, row->down + p * inputs, job->anchors[job->homes[p]].fields, beta, inputs);
        row->layer.unit->means(&row->layer, state);
        for (size_t i = 0; share > 0 && i < inputs; i++) {
            moments[i] += share * state[i];
            moments[inputs + hidden + i] += share * (state[i] * state[i] + 1);
        }
        sgbl_rbm_hole_draw(row, state);
    }
    sgbl_rbm_hole_up(row, HOLE_BLOCK);
    for (size_t p = 0; p < HOLE_BLOCK; p++) {
        const double *fields = row->up + p * hidden;
        double *features = row->features + p * hidden;
        if (share > 0) {
            sgbl_rbm_hole_means(&row->form->hidden, fields, features);
            double *moments = job->moments + p * (2 * inputs + hidden) + inputs;
            for (size_t j = 0; j < hidden; j++)
                moments[j] += share * features[j];
        }
        mix(features, fields, job->anchors[job->homes[p]].fields + inputs, beta, hidden);
        row->form->hidden.unit->draw(&row->form->hidden, &row->rng, features);
    }
}

/* The steps shorten toward the end, where the density widens fastest. */
static double beta_at(size_t step, size_t steps) {
    double left = 1 - (double)step / (double)steps;
    return 1 - left * left;
}

/* Pairs of particles start at anchors that are spread evenly over the shares. */
static sgbl_status run_block(annealing *job, size_t steps, size_t averaged) {
    hole_row *row = job->row;
    double offset = sgbl_rng_uniform(&row->rng), total = job->running_shares[job->count - 1];
    for (size_t p = 0, home = 0; p < HOLE_BLOCK; p++) {
        double point = (2 * offset + (double)(p - p % 2)) / HOLE_BLOCK * total;
        while (home + 1 < job->count && job->running_shares[home] <= point)
            home++;
        job->homes[p] = home;
        job->log_weights[p] = 0;
    }
    memset(job->moments, 0, HOLE_BLOCK * (2 * row->inputs + row->hidden) * sizeof(double));
    sgbl_status status = SGBL_OK;
    for (size_t step = 0; step < steps && status == SGBL_OK; step++) {
        double from = beta_at(step, steps), to = beta_at(step + 1, steps);
        sweep(job, from, 0);
        reweigh(job, from, to);
        status = sgbl_poll(row->form->stop);
    }
    for (size_t done = 0; done < averaged && status == SGBL_OK; done++) {
        sweep(job, 1, 1 / (double)averaged);
        status = sgbl_poll(row->form->stop);
    }
    return status;
}

/* How far the weights of two particles from one anchor differ, which more steps would cure. The
 * logs show a wide spread at once, and the weights a heavy tail. */
typedef struct {
    double log_gaps, gaps, products, shift;
} pair_spread;

static void add_pairs(pair_spread *spread, const double *log_weights, double shift) {
    double factor = spread->products > 0 ? exp(2 * (spread->shift - shift)) : 0;
    *spread =
        (pair_spread){spread->log_gaps, factor * spread->gaps, factor * spread->products, shift};
    for (size_t p = 0; p < HOLE_BLOCK; p += 2) {
        double gap = log_weights[p] - log_weights[p + 1];
        double first = exp(log_weights[p] - shift), second = exp(log_weights[p + 1] - shift);
        spread->log_gaps += gap * gap;
        spread->gaps += (first - second) * (first - second) / 2;
        spread->products += first * second;
    }
}

/* The worst standard error among what is wanted, over what is allowed. */
static double excess(const hole_row *row, const sgbl_rbm_hole_results *wanted,
                     const hole_tally *tally) {
    double inverse_effective = tally->squares / (tally->total * tally->total), error = 0;
    if (wanted->free_energies)
        error = sqrt(fmax(inverse_effective - 1 / (double)tally->count, 0)) / free_energy_slack;
    if (wanted->means)
        error = fmax(error, sgbl_rbm_hole_mean_error(row, tally, 0, row->inputs));
    if (wanted->hidden_means)
        error = fmax(error,
                     sgbl_rbm_hole_mean_error(row, tally, row->inputs, row->inputs + row->hidden));
    /* A few heavy particles cannot tell their own error. */
    double needed = fmax(FEWEST_EFFECTIVE, (double)tally->wanted);
    return fmax(error / wanted->tolerance, sqrt(needed * inverse_effective));
}

sgbl_status sgbl_rbm_hole_anneal(hole_row *row, const sgbl_rbm_hole_options *options,
                                 const sgbl_rbm_hole_results *wanted, hole_tally *tally,
                                 double *error) {
    size_t width = 2 * row->inputs + row->hidden, steps = FIRST_STEPS;
    annealing job = {.row = row, .moments = sgbl_rbm_hole_take(row, HOLE_BLOCK * width)};
    sgbl_status status = sgbl_rbm_hole_find_anchors(row, options, job.anchors, &job.count);
    if (status != SGBL_OK)
        return status;
    share_out(&job);
    stack_fields(&job);
    memset(row->features, 0, HOLE_BLOCK * row->hidden * sizeof *row->features);

    double sweep_cost = (double)((row->inputs + 10) * (row->hidden + 10));
    double cheapness = fmin(fmax(usual_sweep_cost / sweep_cost, 1), 16);
    double left = cheapness * effort / (wanted->tolerance * wanted->tolerance);
    pair_spread spread = {0};
    for (;;) {
        size_t averaged = tally->wants_means ? sgbl_larger(AVERAGED_SWEEPS, steps / 2) : 1;
        status = run_block(&job, steps, averaged);
        if (status != SGBL_OK)
            return status;
        for (size_t p = 0; p < HOLE_BLOCK; p++) {
            sgbl_rbm_hole_tally(row, tally, job.log_weights[p], job.moments + p * width,
                                row->states + p * row->inputs);
        }
        add_pairs(&spread, job.log_weights, tally->shift);
        double cost = (double)(HOLE_BLOCK * (steps + averaged));
        left -= cost;
        *error = excess(row, wanted, tally);
        double variance =
            fmax(spread.log_gaps / (double)tally->count, spread.gaps / spread.products / 2);
        bool is_done = tally->count >= FEWEST_PARTICLES && !(*error > 1 && left > 0);
        bool may_slow_down = left > cost * (16 + (double)tally->count / 2) && *error > 1;
        if (may_slow_down && variance > largest_variance) {
            steps *= variance > 3 * largest_variance ? 4 : 2;
            spread = (pair_spread){0};
            sgbl_rbm_hole_clear_tally(row, tally);
        } else if (is_done) {
            break;
        }
    }
    tally->shift -= log((double)tally->count);
    return SGBL_OK;
}
