/* X'X, X'y and y'y. A table much wider than it is long would be dwarfed by its X'X, so then only
 * the rows of X'X for the included predictors are held. */
#include <stdint.h>
#include <string.h>

#include "models/spike_slab/gibbs.h"
#include "sgbl/stop.h"

enum { LEAST_VALUES = 1 << 23, FEWEST_ROWS = 128 };

size_t sgbl_gibbs_capacity(const sgbl_design *design, size_t size) {
    size_t entries = design->row_start ? design->row_start[design->rows] : design->rows * size;
    size_t rows = (entries > LEAST_VALUES ? entries : LEAST_VALUES) / size;
    rows = rows > FEWEST_ROWS ? rows : FEWEST_ROWS;
    return rows < size ? rows : size;
}

static size_t rows_in_use(const gibbs_sampler *sampler) {
    return sampler->parts.likelihood_power > 0 ? sgbl_gibbs_rows(sampler).count : 0;
}

static void add_squares(const sgbl_design *design, sgbl_batch batch, double *squares) {
    for (size_t i = 0; i < batch.count; i++) {
        size_t row = sgbl_batch_row(batch, i);
        size_t first = design->row_start ? design->row_start[row] : row * design->cols;
        size_t end = design->row_start ? design->row_start[row + 1] : first + design->cols;
        for (size_t entry = first; entry < end; entry++) {
            double value = design->values ? design->values[entry] : 1;
            squares[design->row_start ? design->columns[entry] : entry - first] += value * value;
        }
    }
}

sgbl_status sgbl_gibbs_sum_rows(gibbs_sampler *sampler, const sgbl_stop *stop) {
    size_t size = sampler->size;
    bool is_whole = sgbl_gibbs_has_whole_gram(sampler);
    if (is_whole)
        memset(sampler->gram, 0, size * size * sizeof(double));
    memset(sampler->correlations, 0, size * sizeof(double));
    memset(sampler->squares, 0, size * sizeof(double));
    sampler->total_squares = 0;
    sampler->next_slot = 0;
    for (size_t j = 0; j < size; j++)
        sampler->slots[j] = is_whole ? j : SIZE_MAX;

    double y[SGBL_CHUNK_ROWS], ones[SGBL_CHUNK_ROWS];
    const sgbl_design *design = sampler->glm->design;
    for (size_t start = 0; start < rows_in_use(sampler); start += SGBL_CHUNK_ROWS) {
        sgbl_status status = sgbl_poll(stop);
        if (status != SGBL_OK)
            return status;
        sgbl_batch chunk = sgbl_batch_chunk(sgbl_gibbs_rows(sampler), start);
        sgbl_batch_gather(chunk, sampler->glm->y, 1, y);
        for (size_t i = 0; i < chunk.count; i++) {
            ones[i] = 1;
            sampler->total_squares += y[i] * y[i];
        }
        if (is_whole)
            sgbl_design_add_gram(design, chunk, ones, sampler->gram);
        else
            add_squares(design, chunk, sampler->squares);
        sgbl_design_add_transposed(design, chunk, y, 1, sampler->correlations);
    }
    for (size_t j = 0; is_whole && j < size; j++)
        sampler->squares[j] = sampler->gram[j * size + j];
    sampler->has_sums = true;
    return SGBL_OK;
}

/* When the slots run out, all are given up; the members then fetch their rows again. */
const double *sgbl_gibbs_gram_row(gibbs_sampler *sampler, size_t index) {
    size_t size = sampler->size;
    if (sampler->slots[index] != SIZE_MAX)
        return sampler->gram + sampler->slots[index] * size;
    if (sampler->next_slot == sampler->set.capacity) {
        sampler->next_slot = 0;
        for (size_t j = 0; j < size; j++)
            sampler->slots[j] = SIZE_MAX;
    }
    sampler->slots[index] = sampler->next_slot++;
    double *row = sampler->gram + sampler->slots[index] * size, column[SGBL_CHUNK_ROWS];
    memset(row, 0, size * sizeof *row);
    sampler->unit[index] = 1;
    for (size_t start = 0; start < rows_in_use(sampler); start += SGBL_CHUNK_ROWS) {
        sgbl_batch chunk = sgbl_batch_chunk(sgbl_gibbs_rows(sampler), start);
        sgbl_design_multiply(sampler->glm->design, chunk, sampler->unit, 1, column);
        sgbl_design_add_transposed(sampler->glm->design, chunk, column, 1, row);
    }
    sampler->unit[index] = 0;
    return row;
}
