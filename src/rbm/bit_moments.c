/* First each row's chances, from the integer sums that a chain would have. Then, for a band of
 * hidden units at a time, those chances rounded to 16 bits. Last, for each input, their sum over
 * the rows that have it on. That sum is exact, so a gradient of low rank gets no false singular
 * values.
 */
#include "rbm/bit_moments.h"

#include <string.h>

#include "core/sizes.h"
#include "linalg/array_internal.h"
#include "rbm/kernels/bands.h"
#include "rbm/tile.h"
#include "sgbl/threads.h"
#include "simd/sums.h"

enum { LEAST_WORK = 1 << 17, USES_WORTH_A_COPY = 4, WORD = 64 };

typedef struct {
    const rbm_packed *packed;
    rbm_bit_moments request;
    rbm_tiles tiles;
    size_t words, padded;
    size_t block_units; /* the levels are cut into blocks, each a rows x block matrix */
    float *terms;       /* chances times factors: a rows x RBM_BAND matrix for each band */
    int16_t *levels, *starts;
    float *steps;
    bool has_even_factors; /* the same for all rows of a phase */
} moments_job;

bool sgbl_rbm_suits_bit_moments(const rbm_form *form, size_t entries) {
    return form->hidden.kind == RBM_BITS && form->visible.reals == 0 &&
           entries * form->hidden.units >= LEAST_WORK &&
           entries >= USES_WORTH_A_COPY * form->visible.units;
}

static sgbl_status weigh_tile(void *context, size_t index, size_t slot) {
    const moments_job *job = context;
    const rbm_bit_moments *request = &job->request;
    const rbm_packed_layer *layer = &job->packed->sides[RBM_HIDDEN];
    size_t first = index * job->tiles.capacity;
    size_t count = sgbl_smaller(job->tiles.capacity, request->rows - first);
    rbm_tile tile = sgbl_rbm_open_tile(&job->tiles, slot, count, NULL);
    for (size_t c = 0; c < count; c++)
        memcpy(tile.chains[c].sides[RBM_VISIBLE].bits, request->bits + (first + c) * job->words,
               job->words * sizeof *request->bits);
    sgbl_rbm_update_sums(&tile, RBM_HIDDEN);
    for (size_t c = 0; c < count; c++) {
        sgbl_rbm_fields(tile.chains[c].sides[RBM_HIDDEN].sums, layer->wide, job->packed->step,
                        layer->bias, job->padded, tile.fields);
        sgbl_rbm_weigh_row(tile.fields, job->padded, (float)request->factors[first + c],
                           job->terms + (first + c) * RBM_BAND, request->rows * RBM_BAND);
    }
    return SGBL_OK;
}

static sgbl_status level_band(void *context, size_t index, size_t slot) {
    (void)slot;
    const moments_job *job = context;
    size_t column = index * RBM_BAND, rows = job->request.rows;
    size_t units = sgbl_smaller(RBM_BAND, job->packed->form->hidden.units - column);
    size_t block_start = column - column % job->block_units;
    rbm_band band = {.terms = job->terms + column * rows,
                     .rows = rows,
                     .samples = job->request.samples,
                     .groups = sgbl_divide_up(units, RBM_GROUP),
                     .levels = job->levels + block_start * rows + (column - block_start),
                     .stride = sgbl_smaller(job->block_units, job->padded - block_start),
                     .starts = job->starts + column,
                     .steps = job->steps + column};
    sgbl_rbm_level_band(&band);
    for (size_t phase = 0; phase < 2; phase++)
        for (size_t j = 0; j < units; j++)
            job->request.means[phase].hidden[column + j] += band.means[phase][j];
    return SGBL_OK;
}

/* Of rows of one phase. */
static double total_factor(const moments_job *job, const uint32_t *rows, size_t count) {
    if (job->has_even_factors)
        return count > 0 ? (double)count * job->request.factors[rows[0]] : 0;
    simd_partials total = {0};
    SIMD_FOR_LANES(k, lane, count, total.lanes[lane] += job->request.factors[rows[k]]);
    return simd_total(&total);
}

static void sum_input(const moments_job *job, size_t input, const rbm_changes *on) {
    const rbm_bit_moments *request = &job->request;
    size_t hidden = job->packed->form->hidden.units;
    size_t samples = rbm_entries_below(on->units, on->added, request->samples);
    request->means[0].visible[input] += total_factor(job, on->units, samples);
    request->means[1].visible[input] -= total_factor(job, on->units + samples, on->added - samples);
    for (size_t column = 0; column < hidden; column += job->block_units) {
        _Alignas(64) int16_t sums[RBM_MAX_BLOCK_BYTES / sizeof(int16_t)];
        size_t bytes = sgbl_smaller(job->block_units, job->padded - column) * sizeof *sums;
        sgbl_rbm_add_rows(sums, job->starts + column, job->levels + column * request->rows, bytes,
                          false, on);
        sgbl_rbm_read_levels(sums, job->starts + column, job->steps + column,
                             sgbl_smaller(job->block_units, hidden - column), request->accumulates,
                             request->pairs + input * hidden + column);
    }
}

static sgbl_status sum_word(void *context, size_t word, size_t slot) {
    (void)slot;
    const moments_job *job = context;
    size_t rows = job->request.rows, row_words = sgbl_words_for_bits(rows);
    uint64_t by_input[WORD][RBM_COLUMN_WORDS];
    sgbl_rbm_transpose_bits(job->request.bits + word, job->words, rows, by_input);
    size_t inputs = sgbl_smaller(WORD, job->packed->form->visible.units - word * WORD);
    for (size_t i = 0; i < inputs; i++) {
        uint32_t listed[RBM_MOST_CHUNK_ROWS + RBM_LIST_SLACK];
        rbm_changes on = {listed, .added = sgbl_rbm_list_bits(by_input[i], row_words, listed)};
        sum_input(job, word * WORD + i, &on);
    }
    return SGBL_OK;
}

static bool has_even_factors(const rbm_bit_moments *request) {
    for (size_t row = 1; row < request->rows; row++)
        if (row != request->samples && request->factors[row] != request->factors[row - 1])
            return false;
    return true;
}

sgbl_status sgbl_rbm_add_bit_moments(const rbm_packed *packed, const rbm_bit_moments *request) {
    _Static_assert(RBM_COLUMN_WORDS * WORD >= RBM_MOST_CHUNK_ROWS, "a chunk's rows must fit");
    sgbl_rbm_workspace *work = packed->form->work;
    size_t rows = request->rows, bands = sgbl_divide_up(packed->form->hidden.units, RBM_BAND);
    moments_job job = {.packed = packed,
                       .request = *request,
                       .words = packed->sides[RBM_VISIBLE].words,
                       .padded = packed->sides[RBM_HIDDEN].padded,
                       .block_units = sgbl_rbm_block_bytes() / sizeof(int16_t),
                       .has_even_factors = has_even_factors(request)};
    if (sgbl_rbm_take_tiles(packed, sgbl_rbm_tile_capacity(packed, rows), &job.tiles) != SGBL_OK)
        return SGBL_ENOMEM;
    job.terms = sgbl_rbm_take(work, bands * rows * RBM_BAND, sizeof *job.terms);
    job.levels = sgbl_rbm_take(work, rows * job.padded, sizeof *job.levels);
    job.starts = sgbl_rbm_take(work, job.padded, sizeof *job.starts);
    job.steps = sgbl_rbm_take(work, job.padded, sizeof *job.steps);
    if (!job.terms || !job.levels || !job.starts || !job.steps)
        return SGBL_ENOMEM;
    (void)sgbl_parallel_for(sgbl_divide_up(rows, job.tiles.capacity), weigh_tile, &job);
    (void)sgbl_parallel_for(bands, level_band, &job);
    return sgbl_parallel_for(job.words, sum_word, &job);
}
