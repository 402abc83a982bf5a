/* For kernels that solve many small problems side by side, one in each lane of a vector. */
#pragma once
#include "simd/vector.h"

/* left * right + sum, as simd_fmaf rounds it. */
SGBL_INLINED simd_floats simd_add_productf(simd_floats sum, simd_floats left, simd_floats right) {
#if SIMD_BYTES > 16
    return X86(fmadd_ps)(left, right, sum);
#elif defined(SIMD_NEON)
    return vfmaq_f32(sum, left, right);
#else
    return left * right + sum;
#endif
}

SGBL_INLINED simd_floats simd_rootsf(simd_floats values) {
#ifdef X86
    return X86(sqrt_ps)(values);
#else
    SIMD_UNROLLED(lane, SIMD_FLOATS)
        values[lane] = sqrtf(values[lane]);
    return values;
#endif
}

/* A NaN among the values stays. */
SGBL_INLINED simd_floats simd_at_leastf(simd_floats values, simd_floats least) {
    simd_u32s is_below = (simd_u32s)(values < least);
    return (simd_floats)(((simd_u32s)least & is_below) | ((simd_u32s)values & ~is_below));
}

typedef float simd_four_floats __attribute__((vector_size(16)));

/* SIMD_IN_FOURS shuffles each four lanes of x and y alike, where 4 to 7 stand for those of y. */
#define SIMD_PICK(at, index) ((at) + (index) % 4 + (index) / 4 * SIMD_FLOATS)
#define SIMD_PICKS(at, a, b, c, d)                                                                 \
    SIMD_PICK(at, a), SIMD_PICK(at, b), SIMD_PICK(at, c), SIMD_PICK(at, d)
#if SIMD_BYTES == 64
#define SIMD_IN_FOURS(x, y, ...)                                                                   \
    __builtin_shufflevector(x, y, SIMD_PICKS(0, __VA_ARGS__), SIMD_PICKS(4, __VA_ARGS__),          \
                            SIMD_PICKS(8, __VA_ARGS__), SIMD_PICKS(12, __VA_ARGS__))
#elif SIMD_BYTES == 32
#define SIMD_IN_FOURS(x, y, ...)                                                                   \
    __builtin_shufflevector(x, y, SIMD_PICKS(0, __VA_ARGS__), SIMD_PICKS(4, __VA_ARGS__))
#else
#define SIMD_IN_FOURS __builtin_shufflevector
#endif

/* Four floats from `col` on, of each of the rows 0, 4, 8 and 12 that a vector has room for. */
SGBL_INLINED simd_floats simd_every_fourth_row(const float *const *rows, size_t col) {
    simd_four_floats first = SIMD_AT(simd_four_floats, rows[0] + col);
#if SIMD_BYTES == 64
    simd_floats all = _mm512_castps128_ps512(first);
    all = _mm512_insertf32x4(all, SIMD_AT(simd_four_floats, rows[4] + col), 1);
    all = _mm512_insertf32x4(all, SIMD_AT(simd_four_floats, rows[8] + col), 2);
    return _mm512_insertf32x4(all, SIMD_AT(simd_four_floats, rows[12] + col), 3);
#elif SIMD_BYTES == 32
    return _mm256_set_m128(SIMD_AT(simd_four_floats, rows[4] + col), first);
#else
    return first;
#endif
}

/* columns[k][lane] = rows[lane][col + k] */
SGBL_INLINED void simd_four_columns(const float *const rows[SIMD_FLOATS], size_t col,
                                    simd_floats columns[4]) {
    simd_floats r[4];
    SIMD_UNROLLED(i, 4)
        r[i] = simd_every_fourth_row(rows + i, col);
    simd_floats pairs[4] = {
        SIMD_IN_FOURS(r[0], r[1], 0, 4, 1, 5), SIMD_IN_FOURS(r[2], r[3], 0, 4, 1, 5),
        SIMD_IN_FOURS(r[0], r[1], 2, 6, 3, 7), SIMD_IN_FOURS(r[2], r[3], 2, 6, 3, 7)};
    SIMD_UNROLLED(half, 2) {
        columns[2 * half] = SIMD_IN_FOURS(pairs[2 * half], pairs[2 * half + 1], 0, 1, 4, 5);
        columns[2 * half + 1] = SIMD_IN_FOURS(pairs[2 * half], pairs[2 * half + 1], 2, 3, 6, 7);
    }
}
