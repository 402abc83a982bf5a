/* Lists the values of a matrix that are not 0. It is always read in the order of its storage. */
#include <string.h>

#include "core/sizes.h"
#include "models/net/sparse.h"
#include "simd/bits.h"
#include "simd/shorts.h"

enum { MASK_BITS = 32, RUN = 1024, LIST_SLACK = 64 };

/* Lists the positions of those from `first` on, in a run of the line. Returns how many. */
SGBL_INLINED size_t list_run(const float *line, size_t first, size_t length, uint32_t *positions) {
    size_t end = sgbl_smaller(first + RUN, length);
    uint32_t *next = positions;
    for (; first + MASK_BITS <= end; first += MASK_BITS) {
        uint16_t flags[MASK_BITS];
        SIMD_ACROSS(k, MASK_BITS)
            flags[k] = line[first + k] != 0 ? UINT16_MAX : 0;
        simd_u16s row[SIMD_ROW];
        memcpy(row, flags, sizeof row);
        next = simd_list_bits(simd_signs(row), (uint32_t)first, next);
    }
    for (; first < end; first++) {
        *next = (uint32_t)first;
        next += line[first] != 0;
    }
    return (size_t)(next - positions);
}

SGBL_INLINED void list_along(const float *line, sparse_axis cols, const sparse_factor *out) {
    uint32_t positions[RUN + LIST_SLACK] = {0}, count = 0;
    for (size_t row = 0; row < out->rows.count; row++, line += out->rows.step) {
        out->starts[row] = count;
        for (size_t first = 0; first < cols.count; first += RUN) {
            size_t found = list_run(line, first, cols.count, positions);
            for (size_t k = 0; k < found; k++)
                out->entries[count++] =
                    (sparse_entry){(uint32_t)sparse_place(cols, positions[k]), line[positions[k]]};
        }
    }
    out->starts[out->rows.count] = count;
}

/* A counting sort. next[row] runs from the start of that row to its end, the next one's start. */
SGBL_INLINED void list_across(const float *values, sparse_axis cols, const sparse_factor *out) {
    size_t rows = out->rows.count;
    uint32_t positions[RUN + LIST_SLACK] = {0}, *next = out->starts + 1, total = 0;
    memset(out->starts, 0, (rows + 1) * sizeof *next);
    for (size_t col = 0; col < cols.count; col++)
        SIMD_FOR(row, rows)
            next[row] += values[col * cols.step + row] != 0;
    for (size_t row = 0; row < rows; row++) {
        total += next[row];
        next[row] = total - next[row];
    }
    for (size_t col = 0; col < cols.count; col++, values += cols.step) {
        uint32_t place = (uint32_t)sparse_place(cols, col);
        for (size_t first = 0; first < rows; first += RUN) {
            size_t found = list_run(values, first, rows, positions);
            for (size_t k = 0; k < found; k++)
                out->entries[next[positions[k]]++] = (sparse_entry){place, values[positions[k]]};
        }
    }
}

SIMD_EXTERN_KERNEL(sparse_factor, sgbl_sparse_list,
                   (const float *values, sparse_axis rows, sparse_axis cols, void *memory),
                   (values, rows, cols, memory)) {
    uint32_t *starts = memory;
    sparse_factor factor = {rows, starts, (sparse_entry *)(starts + rows.count + 1)};
    if (cols.step == 1)
        list_along(values, cols, &factor);
    else
        list_across(values, cols, &factor);
    return factor;
}
