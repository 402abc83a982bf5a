/* Walks the nonzero entries of one row, in any storage:
 *     for (row_cursor at = cursor_at(array, row); cursor_next(&at);) use(at.col, at.value);
 * Zeros that a sparse matrix stores are visited too. */
#pragma once
#include "linalg/array_internal.h"
#include "sgbl/array.h"

typedef struct {
    const sgbl_array *array;
    size_t row, next, end;
    uint64_t bits;
    size_t col;
    double value;
} row_cursor;

static inline row_cursor cursor_at(const sgbl_array *array, size_t row) {
    row_cursor at = {.array = array, .row = row, .value = 1};
    bool is_sparse = array->storage == SGBL_SPARSE;
    at.next = is_sparse ? array->row_start[row] : 0;
    at.end = is_sparse ? array->row_start[row + 1] : sgbl_row_units(array->storage, array->cols);
    return at;
}

static inline bool cursor_next_bit(row_cursor *at) {
    const uint64_t *words = (const uint64_t *)at->array->data + at->row * at->array->stride;
    while (at->bits == 0) {
        if (at->next == at->end)
            return false;
        at->bits = words[at->next++];
    }
    at->col = (at->next - 1) * 64 + (size_t)__builtin_ctzll(at->bits);
    at->bits &= at->bits - 1;
    return true;
}

static inline bool cursor_next(row_cursor *at) {
    if (at->array->storage == SGBL_BITS)
        return cursor_next_bit(at);
    while (at->next < at->end) {
        size_t k = at->next++;
        if (at->array->storage == SGBL_SPARSE) {
            at->col = at->array->columns[k];
            at->value = ((const double *)at->array->data)[k];
            return true;
        }
        at->col = k;
        at->value = sgbl_array_get(at->array, at->row, k);
        if (at->value != 0)
            return true;
    }
    return false;
}
