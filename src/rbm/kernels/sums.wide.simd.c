/* Integer sums of weight rows, by list and by table, and the lists. */
#include "rbm/kernels/kernel.h"
#include "simd/bits.h"

enum {
    LINE_VECTORS = 64 / SIMD_BYTES,
    BLOCK_BYTES = SIMD_BYTES == 64 ? RBM_MAX_BLOCK_BYTES : 384,
    BLOCK_VECTORS = BLOCK_BYTES / SIMD_BYTES,
    STRIP_VECTORS = RBM_STRIP_BYTES / SIMD_BYTES,
    NIBBLES = RBM_GROUP / 4
};

/* The caller keeps one of the two. With one type for both, GCC holds each sum in two registers and
 * runs out of them. */
typedef struct {
    simd_u16s narrow[BLOCK_VECTORS];
    simd_u32s wide[BLOCK_VECTORS];
} running_sums;

/* Adds rows of `first`, each with a row of `second` times its sign. Pairs halve both the turns that
 * wait for each other, and the ends of loops to mispredict. */
SGBL_INLINED void add_pairs(running_sums *totals, const simd_u32s *block, size_t vectors,
                            const uint32_t *first, int first_sign, const uint32_t *second,
                            int second_sign, size_t count) {
    for (size_t k = 0; k < count; k++) {
        const simd_u32s *one = block + first[k] * vectors;
        const simd_u32s *other = second_sign ? block + second[k] * vectors : one;
        SIMD_UNROLLED(v, vectors) {
            simd_u16s narrow = SIMD_AT(simd_u16s, one + v) * (uint16_t)first_sign +
                               SIMD_AT(simd_u16s, other + v) * (uint16_t)second_sign;
            simd_u32s wide = SIMD_AT(simd_u32s, one + v) * (uint32_t)first_sign +
                             SIMD_AT(simd_u32s, other + v) * (uint32_t)second_sign;
            totals->narrow[v] += narrow;
            totals->wide[v] += wide;
        }
    }
}

SGBL_INLINED void add_vectors(simd_u32s *sums, const simd_u32s *start, const simd_u32s *block,
                              size_t vectors, bool wide, const rbm_changes *changes) {
    running_sums totals;
    SIMD_UNROLLED(v, vectors) {
        totals.narrow[v] = SIMD_AT(simd_u16s, start + v);
        totals.wide[v] = SIMD_AT(simd_u32s, start + v);
    }
    const uint32_t *added = changes->units, *removed = added + changes->added;
    size_t both = changes->added < changes->removed ? changes->added : changes->removed;
    size_t half = (changes->added - both) / 2, done = both + 2 * half;
    add_pairs(&totals, block, vectors, added, 1, removed, -1, both);
    add_pairs(&totals, block, vectors, added + both, 1, added + both + half, 1, half);
    add_pairs(&totals, block, vectors, added + done, 1, NULL, 0, changes->added - done);
    add_pairs(&totals, block, vectors, removed + both, -1, NULL, 0, changes->removed - both);
    SIMD_UNROLLED(v, vectors)
        SIMD_AT(simd_u32s, sums + v) = wide ? totals.wide[v] : (simd_u32s)totals.narrow[v];
}

SIMD_EXTERN_KERNEL(size_t, sgbl_rbm_block_bytes, (void), ()) {
    return BLOCK_BYTES;
}

SIMD_EXTERN_KERNEL(void, sgbl_rbm_add_rows,
                   (void *sums, const void *start, const void *block, size_t row_bytes, bool wide,
                    const rbm_changes *changes),
                   (sums, start, block, row_bytes, wide, changes)) {
#define ADD_LINES(lines)                                                                           \
    case lines:                                                                                    \
        if (wide)                                                                                  \
            add_vectors(sums, start, block, (lines)*LINE_VECTORS, true, changes);                  \
        else                                                                                       \
            add_vectors(sums, start, block, (lines)*LINE_VECTORS, false, changes);                 \
        break
    switch (row_bytes / 64) {
        ADD_LINES(1);
        ADD_LINES(2);
        ADD_LINES(3);
        ADD_LINES(4);
        ADD_LINES(5);
        ADD_LINES(6);
#if SIMD_BYTES == 64
        ADD_LINES(7);
        ADD_LINES(8);
        ADD_LINES(9);
        ADD_LINES(10);
        ADD_LINES(11);
        ADD_LINES(12);
        ADD_LINES(13);
        ADD_LINES(14);
        ADD_LINES(15);
        ADD_LINES(16);
#endif
    }
}

SGBL_INLINED simd_u32s add(simd_u32s a, simd_u32s b, bool wide) {
    return wide ? a + b : (simd_u32s)((simd_u16s)a + (simd_u16s)b);
}

SGBL_INLINED void add_strip_by_table(const rbm_strip strip, bool wide, size_t vectors,
                                     size_t nibbles) {
    /* For each four rows, the sums of their 16 subsets: 16 KiB, which the first cache holds. */
    _Alignas(64) simd_u32s tables[NIBBLES][16][STRIP_VECTORS];
    for (size_t nibble = 0; nibble < nibbles; nibble++)
        for (size_t v = 0; v < vectors; v++) {
            simd_u32s(*table)[STRIP_VECTORS] = tables[nibble];
            table[0][v] = (simd_u32s){0};
            SIMD_UNROLLED(bit, 4) {
                size_t source = 4 * nibble + bit < strip.row_count ? 4 * nibble + bit : 0;
                simd_u32s row =
                    SIMD_AT(simd_u32s, strip.rows + source * strip.row_bytes + v * SIMD_BYTES);
                size_t subsets = (size_t)1 << bit;
#pragma GCC unroll 8
                for (size_t subset = 0; subset < subsets; subset++)
                    table[subset | subsets][v] = add(table[subset][v], row, wide);
            }
        }

    for (size_t chain = 0; chain < strip.chains; chain++) {
        const char *before = strip.before + chain * strip.before_stride;
        char *after = strip.after + chain * strip.after_stride;
        size_t places = (size_t)strip.bits[chain] * sizeof tables[0][0];
        simd_u32s sums[STRIP_VECTORS];
        SIMD_UNROLLED(v, vectors)
            sums[v] = SIMD_AT(simd_u32s, before + v * SIMD_BYTES);
        SIMD_UNROLLED(nibble, nibbles) {
            size_t place = places >> 4 * nibble & 15 * sizeof tables[0][0];
            const simd_u32s *entry = (const simd_u32s *)((const char *)tables + place);
            entry += nibble * 16 * STRIP_VECTORS;
            SIMD_UNROLLED(v, vectors)
                sums[v] = add(sums[v], entry[v], wide);
        }
        SIMD_UNROLLED(v, vectors)
            SIMD_AT(simd_u32s, after + v * SIMD_BYTES) = sums[v];
    }
}

/* The last strip of a layer may be half as wide, and its last group of rows may be short. */
SGBL_INLINED void add_strip_of_width(const rbm_strip *strip, bool wide) {
    if (strip->is_half)
        add_strip_by_table(*strip, wide, STRIP_VECTORS / 2, NIBBLES);
    else if (strip->row_count <= 4)
        add_strip_by_table(*strip, wide, STRIP_VECTORS, 1);
    else
        add_strip_by_table(*strip, wide, STRIP_VECTORS, NIBBLES);
}

SIMD_EXTERN_KERNEL(void, sgbl_rbm_add_strip, (const rbm_strip *strip), (strip)) {
    if (strip->wide)
        add_strip_of_width(strip, true);
    else
        add_strip_of_width(strip, false);
}

SGBL_INLINED size_t count_bits(const uint64_t *bits, size_t words) {
    size_t count = 0;
    for (size_t word = 0; word < words; word++)
        count += (size_t)__builtin_popcountll(bits[word]);
    return count;
}

SIMD_EXTERN_KERNEL(size_t, sgbl_rbm_count_bits, (const uint64_t *bits, size_t words),
                   (bits, words)) {
    return count_bits(bits, words);
}

SIMD_EXTERN_KERNEL(size_t, sgbl_rbm_list_bits,
                   (const uint64_t *bits, size_t words, uint32_t *units), (bits, words, units)) {
    uint32_t *end = units;
    for (size_t word = 0; word < words; word++)
        end = simd_list_bits(bits[word], (uint32_t)word * 64, end);
    return (size_t)(end - units);
}

SIMD_EXTERN_KERNEL(size_t, sgbl_rbm_plan_changes,
                   (const uint64_t *summed, const uint64_t *bits, size_t words,
                    rbm_changes *changes),
                   (summed, bits, words, changes)) {
    size_t flips = 0, ones = 0, kept = 0;
    for (size_t word = 0; word < words; word++) {
        flips += (size_t)__builtin_popcountll(bits[word] ^ summed[word]);
        ones += (size_t)__builtin_popcountll(bits[word]);
        kept += (size_t)__builtin_popcountll(bits[word] & summed[word]);
    }
    /* Making a second list costs about as much as adding a row for every 16 units. */
    changes->from_scratch = ones <= flips + 4 * words && (flips > 0 || ones == 0);
    changes->removed = changes->from_scratch ? 0 : flips - (ones - kept);
    changes->added = changes->from_scratch ? ones : flips - changes->removed;
    return flips;
}

SIMD_EXTERN_KERNEL(void, sgbl_rbm_list_changes,
                   (const uint64_t *summed, const uint64_t *bits, size_t words,
                    const rbm_changes *changes),
                   (summed, bits, words, changes)) {
    uint64_t keep = changes->from_scratch ? 0 : ~(uint64_t)0;
    uint32_t *end = changes->units;
    for (size_t word = 0; changes->added > 0 && word < words; word++)
        end = simd_list_bits(bits[word] & ~(summed[word] & keep), (uint32_t)word * 64, end);
    for (size_t word = 0; changes->removed > 0 && word < words; word++)
        end = simd_list_bits(summed[word] & ~bits[word], (uint32_t)word * 64, end);
}
