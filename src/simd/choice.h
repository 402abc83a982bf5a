/* Drawing one of 16 floats in proportion to its size. All targets give the same bits. */
#pragma once
#include "simd/vector.h"

enum { SIMD_CHOICES = 16, SIMD_CHOICE_PARTS = SIMD_CHOICES / SIMD_FLOATS };

/* In each run of 2 * half lanes, adds the last of the first half to all of the second. */
#define SIMD_CARRIED(i, half) ((i) & (half) ? ((i) & -(half)) - 1 : SIMD_FLOATS + (i))
#define SIMD_CARRIED_4(i, half)                                                                    \
    SIMD_CARRIED(i, half), SIMD_CARRIED((i) + 1, half), SIMD_CARRIED((i) + 2, half),               \
        SIMD_CARRIED((i) + 3, half)
#if SIMD_BYTES == 64
#define SIMD_CARRIES(half)                                                                         \
    SIMD_CARRIED_4(0, half), SIMD_CARRIED_4(4, half), SIMD_CARRIED_4(8, half),                     \
        SIMD_CARRIED_4(12, half)
#elif SIMD_BYTES == 32
#define SIMD_CARRIES(half) SIMD_CARRIED_4(0, half), SIMD_CARRIED_4(4, half)
#else
#define SIMD_CARRIES(half) SIMD_CARRIED_4(0, half)
#endif
#define SIMD_CARRY(x, half) ((x) + __builtin_shufflevector(x, (simd_floats){0}, SIMD_CARRIES(half)))

/* Sklansky's order of additions. In it the sums never fall, and a 0 repeats the sum before it. */
SGBL_INLINED void simd_running_sums(simd_floats parts[SIMD_CHOICE_PARTS]) {
    SIMD_UNROLLED(part, SIMD_CHOICE_PARTS) {
        simd_floats sums = SIMD_CARRY(parts[part], 1);
        sums = SIMD_CARRY(sums, 2);
#if SIMD_BYTES >= 32
        sums = SIMD_CARRY(sums, 4);
#endif
#if SIMD_BYTES == 64
        sums = SIMD_CARRY(sums, 8);
#endif
        parts[part] = sums;
    }
#if SIMD_BYTES <= 32
    parts[1] += parts[0][SIMD_FLOATS - 1];
#endif
#if SIMD_BYTES == 16
    parts[3] += parts[2][3];
    parts[2] += parts[1][3];
    parts[3] += parts[1][3];
#endif
}

SGBL_INLINED size_t simd_count_at_most(const simd_floats parts[SIMD_CHOICE_PARTS], float bound) {
#if SIMD_BYTES == 64
    return (size_t)__builtin_popcount(
        _mm512_cmp_ps_mask(parts[0], _mm512_set1_ps(bound), _CMP_LE_OQ));
#elif SIMD_BYTES == 32
    return (size_t)__builtin_popcount((unsigned)_mm256_movemask_ps((__m256)(parts[0] <= bound)) |
                                      (unsigned)_mm256_movemask_ps((__m256)(parts[1] <= bound))
                                          << 8);
#else
    simd_u32s counts = {0};
    SIMD_UNROLLED(part, SIMD_CHOICE_PARTS)
        counts -= (simd_u32s)(parts[part] <= bound);
    return (counts[0] + counts[1]) + (counts[2] + counts[3]);
#endif
}

/* The lane in which a share of the weights' sum is passed, which is never one of weight 0. The
 * share is from 0 to below 1, the weights are at least 0, and their sum is a normal float. They are
 * overwritten. */
SGBL_INLINED size_t simd_choose(simd_floats weights[SIMD_CHOICE_PARTS], float share) {
    simd_running_sums(weights);
    return simd_count_at_most(weights, share * weights[SIMD_CHOICE_PARTS - 1][SIMD_FLOATS - 1]);
}
