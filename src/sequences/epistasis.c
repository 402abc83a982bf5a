/* A unit's input is the sum of what the two sites give it and of the rest. The rests of all the
 * sequences are gathered on the unit's grid, where one convolution averages its response over them.
 * So a pair costs sequences + categories^2, and not their product. Both steps interpolate by
 * cubics, since the weights are often far smaller than the grid's step. */
#include "sequences/epistasis.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "core/memory.h"
#include "sgbl/threads.h"

enum { TERMS = 4, SEQUENCES_A_TASK = 512 };

/* The weight of the points -1, 0, 1 and 2 in the cubic through them, by powers of the place. */
static const double LAGRANGE[TERMS][TERMS] = {
    {0, -1.0 / 3, 0.5, -1.0 / 6}, {1, -0.5, -1, 0.5}, {0, 1, 0.5, -0.5}, {0, -1.0 / 6, 0, 1.0 / 6}};

typedef struct {
    double terms[TERMS];
} cubic;

typedef struct {
    const sgbl_epistasis *job;
    size_t site;
    const sgbl_stop *stop;
    double *out;
} site_job;

typedef struct {
    const sgbl_epistasis *job;
    uint32_t *letters[2];   /* from 0, by sequence */
    const double *moves[2]; /* of the present unit */
    size_t reach;           /* the cells of the grid that the two moves together can end in */
    cubic *cells;
    double *masses, *averages;
} site_pair;

/* NaN gives the lower end. */
static double within(double value, double low, double high) {
    return value > low ? (value < high ? value : high) : low;
}

static double largest(const double *values, size_t count) {
    double most = 0;
    for (size_t i = 0; i < count; i++)
        most = values[i] > most ? values[i] : most;
    return most;
}

/* cells[i] is the cubic from values[i + 1] to values[i + 2]. */
static void fit_cubics(const double *values, size_t count, cubic *cells) {
    memset(cells, 0, count * sizeof *cells);
    for (size_t cell = 0; cell < count; cell++)
        for (size_t point = 0; point < TERMS; point++)
            for (size_t k = 0; k < TERMS; k++)
                cells[cell].terms[k] += LAGRANGE[point][k] * values[cell + point];
}

static double interpolate(const cubic *cells, double place) {
    int64_t cell = (int64_t)place;
    double x = place - (double)cell;
    const double *c = cells[cell].terms;
    return c[0] + x * (c[1] + x * (c[2] + x * c[3]));
}

static uint32_t letter_of(const sgbl_epistasis *job, size_t site, size_t sequence) {
    double code = job->codes[site * job->sequences + sequence];
    return (uint32_t)within(code, 1, (double)job->categories) - 1;
}

/* Sets `masses`: the shares of the sequences, spread over the points around their rests. */
static void gather_rests(site_pair *pair, const double *places) {
    const sgbl_epistasis *job = pair->job;
    size_t last_cell = job->points - pair->reach - TERMS;
    memset(pair->cells, 0, job->points * sizeof *pair->cells);
    for (size_t n = 0; n < job->sequences; n++) {
        double moved = pair->moves[0][pair->letters[0][n]] + pair->moves[1][pair->letters[1][n]];
        double rest = within(places[n] - moved, 2, (double)last_cell);
        int64_t cell = (int64_t)rest;
        double part = rest - (double)cell, power = job->shares[n];
        for (size_t k = 0; k < TERMS; k++) {
            pair->cells[cell].terms[k] += power;
            power *= part;
        }
    }
    memset(pair->masses, 0, job->points * sizeof *pair->masses);
    for (size_t cell = 2; cell <= last_cell; cell++) {
        const double *moments = pair->cells[cell].terms;
        for (size_t point = 0; point < TERMS && moments[0] != 0; point++)
            for (size_t k = 0; k < TERMS; k++)
                pair->masses[cell + point - 1] += LAGRANGE[point][k] * moments[k];
    }
}

/* Sets `cells` to the mean response in each cell, as a cubic in the sum of the two moves. */
static void average_response(site_pair *pair, const double *responses) {
    size_t count = pair->reach + TERMS - 1;
    double *restrict averages = pair->averages;
    memset(averages, 0, count * sizeof *averages);
    for (size_t point = 1; point + count <= pair->job->points + 1; point++) {
        double mass = pair->masses[point];
        if (mass == 0)
            continue;
        for (size_t shift = 0; shift < count; shift++)
            averages[shift] += mass * responses[point + shift - 1];
    }
    fit_cubics(averages, pair->reach, pair->cells);
}

static void add_to_block(const site_pair *pair, double widest, double *block) {
    size_t categories = pair->job->categories;
    for (size_t a = 0; a < categories; a++) {
        for (size_t b = 0; b < categories; b++) {
            double move = within(pair->moves[0][a] + pair->moves[1][b], 0, widest);
            block[a * categories + b] += interpolate(pair->cells, move);
        }
    }
}

static void add_unit(site_pair *pair, size_t unit, const size_t sites[2], double *block) {
    const sgbl_epistasis *job = pair->job;
    double widest = 0;
    for (size_t side = 0; side < 2; side++) {
        pair->moves[side] = job->moves + (unit * job->sites + sites[side]) * job->categories;
        double width = largest(pair->moves[side], job->categories);
        if (width == 0)
            return;
        widest += width;
    }
    widest = within(widest, 0, (double)(job->points - SGBL_FEWEST_RESPONSE_POINTS));
    pair->reach = (size_t)widest + 1;
    gather_rests(pair, job->places + unit * job->sequences);
    average_response(pair, job->responses + unit * job->points);
    add_to_block(pair, widest, block);
}

static sgbl_status fill_block(void *context, size_t index, size_t slot) {
    (void)slot;
    const site_job *self = context;
    const sgbl_epistasis *job = self->job;
    const size_t sites[2] = {self->site, self->site + 1 + index};
    uint32_t *letters = sgbl_allocate(job->sequences, 2 * sizeof *letters);
    double *sums = sgbl_allocate(job->points, 2 * sizeof *sums);
    site_pair pair = {.job = job, .cells = sgbl_allocate(job->points, sizeof(cubic))};
    sgbl_status status = letters && sums && pair.cells ? SGBL_OK : SGBL_ENOMEM;
    if (status == SGBL_OK) {
        pair.masses = sums;
        pair.averages = sums + job->points;
        for (size_t side = 0; side < 2; side++) {
            pair.letters[side] = letters + side * job->sequences;
            for (size_t n = 0; n < job->sequences; n++)
                pair.letters[side][n] = letter_of(job, sites[side], n);
        }
    }
    for (size_t unit = 0; unit < job->units && status == SGBL_OK; unit++) {
        add_unit(&pair, unit, sites, self->out + index * job->categories * job->categories);
        status = sgbl_poll(self->stop);
    }
    free(letters);
    free(sums);
    free(pair.cells);
    return status;
}

sgbl_status sgbl_pair_landscapes(const sgbl_epistasis *job, size_t site, const sgbl_stop *stop,
                                 double *out) {
    site_job self = {job, site, stop, out};
    return sgbl_parallel_for(job->sites - site - 1, fill_block, &self);
}

static sgbl_status fill_rows(void *context, size_t index, size_t slot) {
    (void)slot;
    const site_job *self = context;
    const sgbl_epistasis *job = self->job;
    size_t first = index * SEQUENCES_A_TASK, count = job->points - (TERMS - 1);
    size_t end =
        job->sequences - first < SEQUENCES_A_TASK ? job->sequences : first + SEQUENCES_A_TASK;
    cubic *cells = sgbl_allocate(count, sizeof *cells);
    sgbl_status status = cells ? SGBL_OK : SGBL_ENOMEM;
    for (size_t unit = 0; unit < job->units && status == SGBL_OK; unit++) {
        const double *moves = job->moves + (unit * job->sites + self->site) * job->categories;
        if (largest(moves, job->categories) == 0)
            continue;
        fit_cubics(job->responses + unit * job->points, count, cells);
        for (size_t n = first; n < end; n++) {
            double place = job->places[unit * job->sequences + n];
            double rest = place - 1 - moves[letter_of(job, self->site, n)];
            double *row = self->out + n * job->categories;
            for (size_t a = 0; a < job->categories; a++)
                row[a] += interpolate(cells, within(rest + moves[a], 0, (double)(count - 1)));
        }
        status = sgbl_poll(self->stop);
    }
    free(cells);
    return status;
}

sgbl_status sgbl_site_landscapes(const sgbl_epistasis *job, size_t site, const sgbl_stop *stop,
                                 double *out) {
    site_job self = {job, site, stop, out};
    size_t tasks = (job->sequences + SEQUENCES_A_TASK - 1) / SEQUENCES_A_TASK;
    return sgbl_parallel_for(tasks, fill_rows, &self);
}
