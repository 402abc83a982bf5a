/* First, for a band of hidden units at a time: their chances in floats, rounded to 16 bits. Then,
 * for each input, the sum of those over the rows that have it on. That sum is exact, so a gradient
 * of low rank gets no false singular values. */
#include "rbm/bit_moments.h"

#include <string.h>

#include "core/sizes.h"
#include "linalg/array_internal.h"
#include "rbm/kernels/bands.h"
#include "sgbl/threads.h"
#include "simd/sums.h"

enum { LEAST_WORK = 1 << 17, USES_WORTH_A_COPY = 4, BLOCK_INPUTS = 2048, TASK_INPUTS = 32 };

typedef struct {
    const rbm_form *form;
    rbm_bit_moments request;
    size_t rows, words, padded, bands;
    size_t block_units; /* the levels are cut into blocks, each a rows x block matrix */
    int16_t *levels, *starts;
    float *steps;
    uint64_t *by_input; /* the rows that have each input on */
    float *scratch;
    size_t slot_floats;
} moments_job;

bool sgbl_rbm_suits_bit_moments(const rbm_form *form, const rbm_lists *lists) {
    size_t entries = lists->start[lists->count];
    if (form->hidden.kind != RBM_BITS || entries * form->hidden.units < LEAST_WORK ||
        entries < USES_WORTH_A_COPY * form->visible.units)
        return false;
    for (size_t k = 0; !lists->are_bits && k < entries; k++)
        if (lists->values[k] != 1)
            return false;
    return true;
}

static void transpose_rows(const moments_job *job) {
    size_t words = job->words;
    memset(job->by_input, 0, job->form->visible.units * words * sizeof *job->by_input);
    for (size_t row = 0; row < job->rows; row++) {
        rbm_combination list = rbm_list(job->request.lists, row);
        uint64_t *column = job->by_input + row / 64, bit = (uint64_t)1 << row % 64;
        for (size_t k = 0; k < list.count; k++)
            column[list.rows[k] * words] |= bit;
    }
}

/* Leaves in `fields` those of every row. A block of weights stays in the second-level cache. */
static void find_fields(const moments_job *job, size_t column, size_t units, float *fields) {
    const rbm_form *form = job->form;
    size_t inputs = form->visible.units, hidden = form->hidden.units;
    size_t width = sgbl_round_up(units, RBM_BAND_PART);
    float *bias = fields + job->rows * RBM_BAND, *weights = bias + RBM_BAND;
    memset(bias, 0, RBM_BAND * sizeof *bias);
    sgbl_rbm_round_band(form->hidden_bias + column, 0, 1, units, bias);
    for (size_t first = 0; first < inputs; first += BLOCK_INPUTS) {
        size_t end = sgbl_smaller(first + BLOCK_INPUTS, inputs);
        sgbl_rbm_round_band(form->weights + first * hidden + column, hidden, end - first, units,
                            weights);
        for (size_t row = 0; row < job->rows; row++) {
            rbm_combination list = rbm_list(job->request.lists, row);
            if (inputs > BLOCK_INPUTS)
                list = rbm_list_between(list, first, end);
            float *out = fields + row * RBM_BAND;
            if (first == 0)
                memcpy(out, bias, RBM_BAND * sizeof *out);
            sgbl_rbm_add_band_rows(weights, width, first, &list, out);
        }
    }
}

/* The last task transposes the rows meanwhile. */
static sgbl_status level_band(void *context, size_t index, size_t slot) {
    const moments_job *job = context;
    if (index == job->bands) {
        transpose_rows(job);
        return SGBL_OK;
    }
    size_t column = index * RBM_BAND;
    size_t units = sgbl_smaller(RBM_BAND, job->form->hidden.units - column);
    size_t block_start = column - column % job->block_units;
    rbm_band band = {.fields = job->scratch + slot * job->slot_floats,
                     .factors = job->request.factors,
                     .rows = job->rows,
                     .samples = job->request.samples,
                     .groups = sgbl_divide_up(units, RBM_GROUP),
                     .levels = job->levels + block_start * job->rows + (column - block_start),
                     .stride = sgbl_smaller(job->block_units, job->padded - block_start),
                     .starts = job->starts + column,
                     .steps = job->steps + column};
    find_fields(job, column, units, band.fields);
    sgbl_rbm_level_band(&band);
    for (size_t phase = 0; phase < 2; phase++)
        for (size_t j = 0; j < units; j++)
            job->request.means[phase].hidden[column + j] += band.means[phase][j];
    return SGBL_OK;
}

static double total_factor(const moments_job *job, const uint32_t *rows, size_t count) {
    simd_partials total = {0};
    SIMD_FOR_LANES(k, lane, count, total.lanes[lane] += job->request.factors[rows[k]]);
    return simd_total(&total);
}

static sgbl_status sum_inputs(void *context, size_t index, size_t slot) {
    (void)slot;
    const moments_job *job = context;
    const rbm_bit_moments *request = &job->request;
    size_t hidden = job->form->hidden.units, first = index * TASK_INPUTS;
    for (size_t i = first; i < sgbl_smaller(first + TASK_INPUTS, job->form->visible.units); i++) {
        uint32_t rows[RBM_MOST_CHUNK_ROWS + RBM_LIST_SLACK];
        const uint64_t *bits = job->by_input + i * job->words;
        rbm_changes on = {rows, .added = sgbl_rbm_list_bits(bits, job->words, rows)};
        size_t samples = rbm_entries_below(rows, on.added, request->samples);
        request->means[0].visible[i] += total_factor(job, rows, samples);
        request->means[1].visible[i] -= total_factor(job, rows + samples, on.added - samples);

        for (size_t column = 0; column < hidden; column += job->block_units) {
            _Alignas(64) int16_t sums[RBM_MAX_BLOCK_BYTES / sizeof(int16_t)];
            size_t bytes = sgbl_smaller(job->block_units, job->padded - column) * sizeof *sums;
            sgbl_rbm_add_rows(sums, job->starts + column, job->levels + column * job->rows, bytes,
                              false, &on);
            sgbl_rbm_read_levels(sums, job->starts + column, job->steps + column,
                                 sgbl_smaller(job->block_units, hidden - column),
                                 request->accumulates, request->pairs + i * hidden + column);
        }
    }
    return SGBL_OK;
}

sgbl_status sgbl_rbm_add_bit_moments(const rbm_form *form, const rbm_bit_moments *request) {
    size_t inputs = form->visible.units, rows = request->lists->count;
    moments_job job = {.form = form,
                       .request = *request,
                       .rows = rows,
                       .words = sgbl_words_for_bits(rows),
                       .padded = sgbl_round_up(form->hidden.units, RBM_GROUP),
                       .bands = sgbl_divide_up(form->hidden.units, RBM_BAND),
                       .block_units = sgbl_rbm_block_bytes() / sizeof(int16_t),
                       .slot_floats = (rows + 1 + sgbl_smaller(inputs, BLOCK_INPUTS)) * RBM_BAND};
    job.levels = sgbl_rbm_take(form->work, rows * job.padded, sizeof *job.levels);
    job.starts = sgbl_rbm_take(form->work, job.padded, sizeof *job.starts);
    job.steps = sgbl_rbm_take(form->work, job.padded, sizeof *job.steps);
    job.by_input = sgbl_rbm_take(form->work, inputs * job.words, sizeof *job.by_input);
    job.scratch = sgbl_rbm_take(form->work, sgbl_threads() * job.slot_floats, sizeof(float));
    if (!job.levels || !job.starts || !job.steps || !job.by_input || !job.scratch)
        return SGBL_ENOMEM;
    (void)sgbl_parallel_for(job.bands + 1, level_band, &job);
    return sgbl_parallel_for(sgbl_divide_up(inputs, TASK_INPUTS), sum_inputs, &job);
}
