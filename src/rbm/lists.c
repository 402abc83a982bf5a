/* Reading and checking the user's data. */
#include "rbm/lists.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "core/sizes.h"
#include "linalg/array_internal.h"

enum { CHUNK_ENTRIES = 1 << 21, FEWEST_CHUNK_ROWS = 32 };

sgbl_status sgbl_rbm_check_columns(const rbm_form *form, rbm_side side, const sgbl_array *data) {
    size_t units = side == RBM_VISIBLE ? form->rbm->visible : form->rbm->hidden;
    sgbl_status status = sgbl_array_check(data, "the data");
    if (status != SGBL_OK || data->cols == units)
        return status;
    return sgbl_fail(SGBL_EINVAL, "expected a column for each of the %zu %s units, got a %s", units,
                     side == RBM_VISIBLE ? "visible" : "hidden", sgbl_array_shape(data).text);
}

static sgbl_status refuse(const rbm_layer *layer, size_t row, size_t col, double value) {
    char place[96];
    if (isnan(value))
        (void)snprintf(place, sizeof place, "row %zu, column %zu is NaN", row + 1, col + 1);
    else
        (void)snprintf(place, sizeof place, "row %zu, column %zu is %.9g", row + 1, col + 1, value);
    if (!isfinite(value))
        return sgbl_fail(SGBL_EINVAL, "%s: this takes only finite values", place);
    const rbm_layer *run = rbm_first_run(layer);
    while (col >= run->first_column + rbm_columns(run))
        run++;
    return run->unit->refuse(run, place, value);
}

bool sgbl_rbm_holds_bits(const rbm_layer *layer, const sgbl_array *data) {
    return data->storage == SGBL_BITS && layer->unit == &sgbl_rbm_binary;
}

/* An upper bound on the values that are not 0, exact for bits and for sparse rows. */
static size_t count_entries(const sgbl_array *data, size_t row) {
    if (data->storage == SGBL_SPARSE)
        return data->row_start[row + 1] - data->row_start[row];
    if (data->storage != SGBL_BITS)
        return data->cols;
    return sgbl_rbm_count_bits(rbm_row_words(data, row), sgbl_words_for_bits(data->cols));
}

/* Readers write a little past the end. Lists of bits need a value for each entry of the longest. */
static sgbl_status take_lists(const rbm_form *form, size_t entries, size_t longest,
                              rbm_lists *lists) {
    size_t values = lists->are_bits ? longest : entries + 1;
    lists->start = sgbl_rbm_take(form->work, lists->count + 2, sizeof *lists->start);
    lists->units = sgbl_rbm_take(form->work, entries + RBM_LIST_SLACK, sizeof *lists->units);
    lists->values = sgbl_rbm_take(form->work, values, sizeof *lists->values);
    if (!lists->start || !lists->units || !lists->values)
        return SGBL_ENOMEM;
    for (size_t k = 0; lists->are_bits && k < values; k++)
        lists->values[k] = 1;
    return SGBL_OK;
}

sgbl_status sgbl_rbm_read_lists(const rbm_form *form, rbm_side side, const sgbl_array *data,
                                size_t first, size_t count, rbm_lists *lists) {
    sgbl_status status = sgbl_rbm_check_columns(form, side, data);
    if (status != SGBL_OK)
        return status;
    const rbm_layer *layer = side == RBM_VISIBLE ? &form->visible : &form->hidden;
    bool zero_is_valid = layer->unit->skips_zeros;
    size_t entries = 0;
    for (size_t row = first; row < first + count; row++)
        entries += zero_is_valid ? count_entries(data, row) : data->cols;
    *lists = (rbm_lists){count, .are_bits = sgbl_rbm_holds_bits(layer, data)};
    double *dense = sgbl_rbm_take(form->work, data->cols, sizeof *dense);
    if (!dense || take_lists(form, entries, sgbl_smaller(entries, data->cols), lists))
        return SGBL_ENOMEM;

    rbm_row line = {dense, NULL, data->cols, lists->units, lists->values, 0, form->allows_holes};
    lists->start[0] = 0;
    for (size_t row = first; row < first + count; row++) {
        if (lists->are_bits) {
            line.end += sgbl_rbm_list_bits(
                rbm_row_words(data, row), sgbl_words_for_bits(data->cols), lists->units + line.end);
        } else {
            if (data->storage == SGBL_SPARSE && zero_is_valid) {
                line.values = (const double *)data->data + data->row_start[row];
                line.columns = data->columns + data->row_start[row];
                line.count = count_entries(data, row);
            } else {
                sgbl_array_read_row(data, row, dense);
            }
            size_t k = layer->unit->list(layer, &line);
            if (k < line.count)
                return refuse(layer, row, line.columns ? line.columns[k] : k, line.values[k]);
        }
        lists->start[row - first + 1] = line.end;
    }
    return SGBL_OK;
}

size_t sgbl_rbm_chunk_rows(const rbm_form *form, const sgbl_array *data, size_t first) {
    size_t most = sgbl_smaller(RBM_MOST_CHUNK_ROWS, data->rows - first), rows = 0, entries = 0;
    bool skips_zeros = form->visible.unit->skips_zeros && form->hidden.unit->skips_zeros;
    for (; rows < most && (rows < FEWEST_CHUNK_ROWS || entries < CHUNK_ENTRIES); rows++) {
        entries += skips_zeros ? count_entries(data, first + rows) : data->cols;
        entries += form->hidden.units;
    }
    return rows;
}

sgbl_status sgbl_rbm_for_each_chunk(const rbm_form *form, rbm_side side, const sgbl_array *data,
                                    rbm_chunk_visitor visit, void *context) {
    size_t taken = form->work->taken;
    sgbl_status status = sgbl_rbm_check_columns(form, side, data);
    rbm_lists lists = {0};
    for (size_t first = 0; status == SGBL_OK && first < data->rows; first += lists.count) {
        status = sgbl_rbm_read_lists(form, side, data, first,
                                     sgbl_rbm_chunk_rows(form, data, first), &lists);
        if (status == SGBL_OK)
            status = visit(form, &lists, first, context);
        if (status == SGBL_OK)
            status = sgbl_poll(form->stop);
        form->work->taken = taken;
    }
    return status;
}

sgbl_status sgbl_rbm_total_weight(const double *weights, size_t count, double *total) {
    *total = weights ? 0 : (double)count;
    if (count == 0)
        return sgbl_fail(SGBL_EINVAL, "the data has no rows");
    for (size_t row = 0; weights && row < count; row++) {
        if (!(weights[row] >= 0 && isfinite(weights[row])))
            return sgbl_fail(SGBL_EINVAL,
                             "row_weights[%zu] is %g: weights are finite and at least 0", row + 1,
                             weights[row]);
        *total += weights[row];
    }
    if (!(*total > 0 && isfinite(*total)))
        return sgbl_fail(SGBL_EINVAL, "row_weights sum to %g", *total);
    return SGBL_OK;
}

static void append_lists(const rbm_lists *from, size_t first_row, const rbm_lists *to) {
    for (size_t row = 0; row < from->count; row++) {
        rbm_combination list = rbm_list(from, row);
        size_t place = to->start[first_row + row];
        memcpy(to->units + place, list.rows, list.count * sizeof *list.rows);
        if (!to->are_bits)
            memcpy(to->values + place, list.factors, list.count * sizeof *list.factors);
        to->start[first_row + row + 1] = place + list.count;
    }
}

sgbl_status sgbl_rbm_join_lists(const rbm_form *form, rbm_lists *lists, const rbm_lists *more) {
    rbm_lists joined = {lists->count + more->count, .are_bits = lists->are_bits && more->are_bits};
    size_t entries = lists->start[lists->count] + more->start[more->count];
    if (take_lists(form, entries, sgbl_smaller(entries, form->visible.units), &joined))
        return SGBL_ENOMEM;
    joined.start[0] = 0;
    append_lists(lists, 0, &joined);
    append_lists(more, lists->count, &joined);
    *lists = joined;
    return SGBL_OK;
}

bool sgbl_rbm_lists_to_bits(const rbm_lists *lists, size_t words, uint64_t *bits) {
    memset(bits, 0, lists->count * words * sizeof *bits);
    for (size_t row = 0; row < lists->count; row++, bits += words) {
        rbm_combination list = rbm_list(lists, row);
        for (size_t k = 0; k < list.count; k++) {
            if (list.factors[k] != 1)
                return false;
            bits[list.rows[k] / 64] |= (uint64_t)1 << list.rows[k] % 64;
        }
    }
    return true;
}

sgbl_status sgbl_rbm_transpose_lists(const rbm_form *form, const rbm_lists *lists,
                                     rbm_lists *transposed) {
    size_t entries = lists->start[lists->count], units = form->visible.units;
    *transposed = (rbm_lists){units, .are_bits = lists->are_bits};
    if (take_lists(form, entries, lists->count, transposed))
        return SGBL_ENOMEM;

    /* next[u] runs from the start of list u to its end, which is start[u + 1]. */
    size_t *next = transposed->start + 1;
    memset(transposed->start, 0, (units + 2) * sizeof *next);
    for (size_t k = 0; k < entries; k++)
        next[lists->units[k] + 1]++;
    for (size_t unit = 0; unit < units; unit++)
        next[unit + 1] += next[unit];
    for (size_t row = 0; row < lists->count; row++) {
        rbm_combination list = rbm_list(lists, row);
        for (size_t k = 0; k < list.count; k++) {
            size_t place = next[list.rows[k]]++;
            transposed->units[place] = (uint32_t)row;
            if (!lists->are_bits)
                transposed->values[place] = list.factors[k];
        }
    }
    return SGBL_OK;
}
