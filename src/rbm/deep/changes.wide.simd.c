#include "rbm/deep/changes.h"

#include <string.h>

#include "simd/bits.h"
#include "simd/math.h"

enum { MOST_VECTORS = 8, PANEL_VECTORS = RBM_GROUP / SIMD_FLOATS };

SIMD_EXTERN_KERNEL(void, sgbl_dbm_find_means, (const float *fields, size_t padded, float *means),
                   (fields, padded, means)) {
    SIMD_FOR(i, padded)
        means[i] = 0.5F + 0.5F * simd_tanhf(0.5F * fields[i]);
}

/* A bit for each of 64 values, set unless it is 0. A product gathers eight flags at a time. */
SGBL_INLINED uint64_t word_of(const float *values) {
    uint8_t flags[64];
    SIMD_FOR(i, 64)
        flags[i] = values[i] != 0;
    uint64_t word = 0;
    SIMD_UNROLLED(part, 8) {
        uint64_t bytes;
        memcpy(&bytes, flags + 8 * part, sizeof bytes);
        word |= (bytes * 0x0102040810204080 >> 56) << 8 * part;
    }
    return word;
}

SIMD_EXTERN_KERNEL(void, sgbl_dbm_pack_bits, (const float *values, size_t padded, uint64_t *bits),
                   (values, padded, bits)) {
    for (size_t word = 0; word < padded / 64; word++)
        bits[word] = word_of(values + 64 * word);
}

SIMD_EXTERN_KERNEL(size_t, sgbl_dbm_list_changes,
                   (const dbm_changes *changes, size_t padded, float tolerance, float *told),
                   (changes, padded, tolerance, told)) {
    float *amounts = changes->amounts + changes->rows * changes->stride;
    uint32_t *start = changes->units + changes->rows * changes->stride, *end = start;
    for (size_t first = 0; first < padded; first += 64, amounts += 64, told += 64) {
        SIMD_FOR(i, 64) {
            float change = amounts[i] - told[i];
            amounts[i] = fabsf(change) > tolerance ? change : 0;
            told[i] += amounts[i];
        }
        end = simd_list_bits(word_of(amounts), (uint32_t)first, end);
    }
    return (size_t)(end - start);
}

SGBL_INLINED void add_band(const dbm_changes *changes, const float *panels, size_t panel_floats,
                           size_t vectors, size_t unit, float *const *fields) {
    for (size_t row = 0; row < changes->rows; row++) {
        const float *amounts = changes->amounts + row * changes->stride;
        const uint32_t *listed = changes->units + row * changes->stride;
        simd_floats sums[MOST_VECTORS] = {0};
        for (size_t k = 0; k < changes->counts[row]; k++) {
            const float *weights = panels + (size_t)listed[k] * RBM_GROUP;
            SIMD_UNROLLED(v, vectors) {
                size_t place = v / PANEL_VECTORS * panel_floats + v % PANEL_VECTORS * SIMD_FLOATS;
                sums[v] = simd_add_scaledf(sums[v], amounts[listed[k]],
                                           SIMD_AT(simd_floats, weights + place));
            }
        }
        SIMD_UNROLLED(v, vectors)
            SIMD_AT(simd_floats, fields[row] + unit + v * SIMD_FLOATS) += sums[v];
    }
}

SIMD_EXTERN_KERNEL(void, sgbl_dbm_add_listed,
                   (const dbm_changes *changes, const float *panels, size_t sources, size_t padded,
                    float *const *fields),
                   (changes, panels, sources, padded, fields)) {
    const size_t band = (size_t)MOST_VECTORS * SIMD_FLOATS, panel_floats = sources * RBM_GROUP;
    size_t unit = 0;
    for (; unit + band <= padded; unit += band)
        add_band(changes, panels + unit * sources, panel_floats, MOST_VECTORS, unit, fields);
    for (; unit < padded; unit += RBM_GROUP)
        add_band(changes, panels + unit * sources, panel_floats, PANEL_VECTORS, unit, fields);
}

SIMD_EXTERN_KERNEL(void, sgbl_dbm_add_floats, (const float *values, size_t count, float *totals),
                   (values, count, totals)) {
    SIMD_FOR(i, count)
        totals[i] += values[i];
}
