/* One round of subspace iteration a step. With last time's basis V0, and Cholesky factors L and K:
 *
 *     Y = G V0 = U L'        B = U'G = K V'        G = U B + E
 *
 * The direction is O = U V' + E / s, where s is the size of E's leading singular values, and its
 * length is <G, O>. So G is read twice: for Y and Y'G, and for O = G / s + Y T with a small T. */
#include "optim/sharp/tracked.h"

#include <math.h>
#include <string.h>

#include "core/sizes.h"
#include "linalg/array_internal.h"
#include "linalg/float_product.h"
#include "optim/block.h"
#include "optim/sharp/whiten.h"
#include "sgbl/rng.h"
#include "sgbl/threads.h"
#include "simd/sums.h"

enum {
    MOST_ROUNDS = 3,
    PROBES = 4, /* columns drawn afresh at each step, which measure E and find what is new in it */
    MOST_EXACT_SIDE = 24,
    BLOCK_ROWS = 48,
    LEAST_PANEL_ROWS = 4 * BLOCK_ROWS,
    MOST_PANELS = 16
};

/* Fourth powers of the gradient's norm must suit floats, and products must not be subnormal. */
static const double least_energy = 1e-16, most_energy = 1e16, least_value = 1e-18;

/* A direction with less than this share of the gradient's squared norm is rounding. */
static const double least_share = 1e-10;

/* E is a difference of floats, whose rounding would grow without this bound on s / |G|. */
static const double least_level = 1e-3;

/* Rounds a row of the gradient with its penalties, and returns its sum of squares. */
SIMD_KERNEL(double, tracked_round_row, (const sgbl_tracked_step *step, size_t row, float *out),
            (step, row, out)) {
    size_t count = step->gradient.cols;
    double decay = step->decay, l1 = step->l1;
    const double *gradient = (const double *)step->gradient.data + row * count;
    /* Without penalties the parameter need not be fetched. */
    const double *x = decay == 0 && l1 == 0 ? gradient : step->out + row * count;
    simd_partials energy = {0};
    SIMD_FOR_LANES(j, lane, count, {
        double value = sgbl_penalized(gradient[j], x[j], decay, l1);
        energy.lanes[lane] += value * value;
        out[j] = fabs(value) < least_value ? 0 : (float)value;
    });
    return simd_total(&energy);
}

/* out += scale * (change + share * gradient). Returns whether it is still finite. */
SIMD_KERNEL(bool, tracked_add_row,
            (const float *change, float share, const float *gradient, double scale, size_t count,
             double *out),
            (change, share, gradient, scale, count, out)) {
    uint64_t carries = 0;
    SIMD_FOR(j, count) {
        out[j] += scale * (change[j] + share * gradient[j]);
        carries |= simd_bits(fabs(out[j])) + ((uint64_t)1 << 52);
    }
    return carries >> 63 == 0;
}

SIMD_KERNEL(void, tracked_add_floats, (const float *values, size_t count, float *sums),
            (values, count, sums)) {
    SIMD_FOR(k, count)
        sums[k] += values[k];
}

#if SIMD_ONCE

typedef struct {
    const sgbl_tracked_step *step;
    size_t rows, cols, rank, stride, panels;
    float *gradient;        /* rows x stride */
    float *image;           /* Y: rows x rank */
    float *basis, *narrow;  /* cols x rank */
    float *mixed, *factors; /* B and T: rank x stride */
    float *square, *sizes;  /* scratch: rank x rank, and rank */
    float *panel_memory;    /* each panel's Y'G and Y'Y, and later a block of its Y T */
    float *whitening_memory;
    sgbl_whitener of_image, of_mixed; /* L and K */
    double energies[MOST_PANELS];
    double level, length; /* s and <G, O> */
    bool is_stale;        /* the probes found far more than the basis, so another round is needed */
} tracked_job;

static size_t panel_floats(const tracked_job *job) {
    return sgbl_larger(job->rank * (job->stride + job->rank), BLOCK_ROWS * job->stride);
}

/* With no memory it only counts the floats. */
static size_t lay_out(const sgbl_array *shape, size_t rank, float *memory, tracked_job *job) {
    job->rows = shape->rows;
    job->cols = shape->cols;
    job->rank = rank;
    /* Long rows an even number of cache lines apart would crowd into a few of the cache's sets. */
    size_t lines = sgbl_divide_up(shape->cols, SGBL_FLOAT_PRODUCT_COLS);
    job->stride = (lines > 8 ? lines | 1 : lines) * SGBL_FLOAT_PRODUCT_COLS;
    job->panels = 1;
    while (job->panels < MOST_PANELS &&
           job->rows >= 2 * job->panels * sgbl_larger(LEAST_PANEL_ROWS, 2 * rank))
        job->panels *= 2;

    const struct {
        float **place;
        size_t count;
    } parts[] = {{&job->gradient, job->rows * job->stride},
                 {&job->image, job->rows * rank},
                 {&job->basis, job->cols * rank},
                 {&job->narrow, job->cols * rank},
                 {&job->mixed, rank * job->stride},
                 {&job->factors, rank * job->stride},
                 {&job->square, rank * rank},
                 {&job->sizes, rank},
                 {&job->panel_memory, job->panels * panel_floats(job)},
                 {&job->whitening_memory, 2 * rank * (rank + 1)},
                 {&job->of_image.inverse, rank * rank},
                 {&job->of_image.diagonal, rank},
                 {&job->of_mixed.inverse, rank * rank},
                 {&job->of_mixed.diagonal, rank}};
    size_t used = 0;
    for (size_t i = 0; i < sizeof parts / sizeof *parts; used += parts[i++].count)
        *parts[i].place = memory ? memory + used : NULL;
    return used;
}

size_t sgbl_tracked_rank(const sgbl_array *shape, size_t wanted) {
    size_t side = sgbl_smaller(shape->rows, shape->cols);
    return side > MOST_EXACT_SIDE
               ? sgbl_round_up(sgbl_smaller(wanted, side), SGBL_FLOAT_PRODUCT_COLS)
               : 0;
}

size_t sgbl_tracked_workspace(const sgbl_array *shape, size_t rank) {
    tracked_job job;
    return (lay_out(shape, rank, NULL, &job) * sizeof(float) + SGBL_CACHE_LINE) / sizeof(double);
}

static sgbl_float_view by_row(const float *data, size_t stride) {
    return (sgbl_float_view){data, stride, 1};
}

static sgbl_float_view transposed(const float *data, size_t stride) {
    return (sgbl_float_view){data, 1, stride};
}

/* The sizes are those of out's rows, of the sums, and of out's columns. */
#define MULTIPLY(left, right, out, ...)                                                            \
    sgbl_multiply_floats(&(sgbl_float_product){left, right, out, __VA_ARGS__, 0})

/* Reads the basis, and fills its empty columns with random ones, at right angles to the others.
 * Returns whether all were empty. */
static bool start_basis(const tracked_job *job) {
    size_t cols = job->cols, rank = job->rank, drawn = 0;
    float *kept = job->narrow, *overlaps = job->square, *sizes = job->sizes;
    memset(sizes, 0, rank * sizeof *sizes);
    for (size_t j = 0; j < cols; j++)
        SIMD_FOR(k, rank) {
            job->basis[j * rank + k] = kept[j * rank + k] = (float)job->step->basis[j * rank + k];
            sizes[k] += fabsf(kept[j * rank + k]);
        }
    sgbl_rng rng = sgbl_rng_at(sgbl_key_from_seed(0), 0, job->step->step);
    double width = 2 * sqrt(3 / (double)cols);
    for (size_t k = 0; k < rank; drawn += sizes[k++] == 0)
        for (size_t j = 0; sizes[k] == 0 && j < cols; j++)
            job->basis[j * rank + k] = (float)(width * (sgbl_rng_uniform(&rng) - 0.5));

    MULTIPLY(transposed(kept, rank), job->basis, overlaps, rank, cols, rank, false);
    for (size_t i = 0; i < rank; i++)
        SIMD_FOR(k, rank)
            overlaps[i * rank + k] *= sizes[k] == 0 ? -1 : 0;
    MULTIPLY(by_row(kept, rank), overlaps, job->basis, cols, rank, rank, true);
    return drawn == rank;
}

static size_t panel_start(const tracked_job *job, size_t panel) {
    return job->rows * panel / job->panels;
}

static sgbl_status read_panel(void *context, size_t panel, size_t slot) {
    (void)slot;
    tracked_job *job = context;
    size_t cols = job->cols, rank = job->rank, stride = job->stride;
    size_t start = panel_start(job, panel), end = panel_start(job, panel + 1);
    float *back = job->panel_memory + panel * panel_floats(job), *gram = back + rank * stride;
    double energy = 0;
    for (size_t first = start; first < end; first += BLOCK_ROWS) {
        size_t rows = sgbl_smaller(BLOCK_ROWS, end - first);
        float *block = job->gradient + first * stride, *image = job->image + first * rank;
        for (size_t row = first; row < first + rows; row++) {
            float *rounded = job->gradient + row * stride;
            energy += tracked_round_row(job->step, row, rounded);
            memset(rounded + cols, 0, (stride - cols) * sizeof *rounded);
        }
        MULTIPLY(by_row(block, stride), job->basis, image, rows, cols, rank, false);
        MULTIPLY(transposed(image, rank), block, back, rank, rows, stride, first > start);
        MULTIPLY(transposed(image, rank), image, gram, rank, rows, rank, first > start);
    }
    job->energies[panel] = energy;
    return SGBL_OK;
}

/* Sets s and the length from B B' and the diagonal of K. */
static void measure(tracked_job *job, double energy, const float *gram) {
    size_t rank = job->rank;
    double left = energy, sum = 0, probed = 0;
    for (size_t k = 0; k < rank; k++) {
        left -= gram[k * rank + k];
        sum += job->of_mixed.diagonal[k];
        probed = k < rank - PROBES ? 0 : fmax(probed, gram[k * rank + k]);
    }
    /* If the probes found nothing, E is negligible, and must stay so. */
    job->level = probed > 0 ? fmax(sqrt(probed), least_level * sqrt(energy)) : sqrt(energy);
    job->length = sum + fmax(left, 0) / job->level;
    job->is_stale = sqrt(probed) > 2 * job->of_mixed.diagonal[rank / 2];
}

/* Works out L, B and K from the panels' sums, and leaves B' in `narrow`. */
static void factor(tracked_job *job, double energy) {
    size_t cols = job->cols, rank = job->rank, stride = job->stride;
    float *back = job->panel_memory;
    double *scratch = (void *)job->whitening_memory;
    for (size_t panel = 1; panel < job->panels; panel++)
        tracked_add_floats(back + panel * panel_floats(job), rank * (stride + rank), back);
    sgbl_whiten(back + rank * stride, rank, least_share * energy, scratch, &job->of_image);
    MULTIPLY(by_row(job->of_image.inverse, rank), back, job->mixed, rank, rank, stride, false);
    for (size_t j = 0; j < cols; j++)
        for (size_t k = 0; k < rank; k++)
            job->narrow[j * rank + k] = job->mixed[k * stride + j];
    MULTIPLY(by_row(job->mixed, stride), job->narrow, job->square, rank, cols, rank, false);
    sgbl_whiten(job->square, rank, least_share * energy, scratch, &job->of_mixed);
    measure(job, energy, job->square);
}

/* Keeps V for the next step, the strongest vector first, and leaves room for the probes. */
static void keep_basis(const tracked_job *job) {
    size_t rank = job->rank;
    const float *strengths = job->of_mixed.diagonal;
    for (size_t k = 0; k < rank; k++) {
        size_t place = 0;
        for (size_t other = 0; other < rank; other++)
            place += other < k ? strengths[other] >= strengths[k] : strengths[other] > strengths[k];
        for (size_t j = 0; j < rank; j++)
            job->square[j * rank + place] =
                place < rank - PROBES ? job->of_mixed.inverse[k * rank + j] : 0;
    }
    MULTIPLY(by_row(job->narrow, rank), job->square, job->basis, job->cols, rank, rank, false);
    SIMD_FOR(k, job->cols * rank)
        job->step->basis[k] = job->basis[k];
}

/* T = inv(L') (inv(K) - I / s) B */
static void find_factors(const tracked_job *job) {
    size_t rank = job->rank;
    float *inner = job->of_mixed.inverse;
    for (size_t k = 0; k < rank; k++)
        inner[k * rank + k] -= (float)(1 / job->level);
    MULTIPLY(transposed(job->of_image.inverse, rank), inner, job->square, rank, rank, rank, false);
    MULTIPLY(by_row(job->square, rank), job->mixed, job->factors, rank, rank, job->stride, false);
}

static sgbl_status write_panel(void *context, size_t panel, size_t slot) {
    (void)slot;
    const tracked_job *job = context;
    size_t rank = job->rank, stride = job->stride, end = panel_start(job, panel + 1);
    float *change = job->panel_memory + panel * panel_floats(job);
    bool is_finite = true;
    for (size_t first = panel_start(job, panel); first < end; first += BLOCK_ROWS) {
        size_t rows = sgbl_smaller(BLOCK_ROWS, end - first);
        MULTIPLY(by_row(job->image + first * rank, rank), job->factors, change, rows, rank, stride,
                 false);
        for (size_t row = first; row < first + rows; row++)
            is_finite &=
                tracked_add_row(change + (row - first) * stride, (float)(1 / job->level),
                                job->gradient + row * stride, job->step->scale * job->length,
                                job->cols, job->step->out + row * job->cols);
    }
    return is_finite ? SGBL_OK : SGBL_ENUMERIC;
}

sgbl_tracked_outcome sgbl_add_tracked_sharp(const sgbl_tracked_step *step, double *workspace) {
    tracked_job job = {.step = step};
    size_t skipped = -(uintptr_t)workspace % SGBL_CACHE_LINE;
    lay_out(&step->gradient, step->rank, (float *)((char *)workspace + skipped), &job);
    bool is_cold = false;
    for (size_t round = 0; round < MOST_ROUNDS && (round == 0 || is_cold || job.is_stale);
         round++) {
        is_cold |= start_basis(&job);
        (void)sgbl_parallel_for(job.panels, read_panel, &job);
        double energy = simd_sum(job.energies, job.panels);
        if (!(energy >= least_energy && energy <= most_energy))
            return SGBL_TRACKED_OUT_OF_RANGE;
        factor(&job, energy);
        keep_basis(&job);
    }
    find_factors(&job);
    bool is_finite = sgbl_parallel_for(job.panels, write_panel, &job) == SGBL_OK;
    return is_finite ? SGBL_TRACKED_DONE : SGBL_TRACKED_NOT_FINITE;
}

#endif
