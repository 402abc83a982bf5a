/* Normal draws in floats, a vector at a time, by the method of Box and Muller: a point whose angle
 * is uniform and whose squared radius is twice an exponential has two independent normal
 * coordinates. It rejects nothing and looks nothing up, so it suits vectors where the ziggurat does
 * not. The series below err by less than a float's rounding. */
#include <math.h>
#include <stdbool.h>
#include <string.h>

#include "sgbl/random.h"
#include "simd/float_series.h"
#define SIMD_STREAMS 4
#include "simd/streams.h"

enum { STREAMS = 4, LANES = 8, BLOCK_PAIRS = 256, FEWEST_FOR_VECTORS = 24 };

/* A radius comes from 31 bits. With the top 16 of them zero, too few are left for the tail. */
enum { TAIL_BITS = 16, TAIL_LIMIT = 1 << (SIMD_POSITION_BITS - TAIL_BITS) };

/* The streams start from `rng`. `count` is a multiple of 2 * LANES. */
SGBL_INLINED void fill_bits(sgbl_rng *rng, uint32_t *bits, size_t count) {
    uint64_t starts[4][STREAMS] = {0};
    sgbl_rng local = *rng;
    for (size_t field = 0; field < 3; field++)
        for (size_t stream = 0; stream < STREAMS; stream++)
            starts[field][stream] = sgbl_rng_next(&local);
    *rng = local;
    simd_streams streams = simd_streams_load(starts);
    for (size_t i = 0; i < count; i += 2 * (size_t)LANES)
        SIMD_UNROLLED(v, 64 / SIMD_BYTES)
            SIMD_AT(simd_u64s, bits + i + v * SIMD_FLOATS) = simd_streams_next(&streams, v);
}

SGBL_INLINED bool fill_radii(const uint32_t *bits, size_t count, float *radii) {
    int32_t least = TAIL_LIMIT;
    SIMD_FOR(i, count) {
        int32_t position = (int32_t)(bits[i] >> 1);
        least = position < least ? position : least;
        radii[i] = sqrtf(2 * simd_exponential_at((float)position + 0.5F));
    }
    return least < TAIL_LIMIT;
}

/* An exponential has no memory: beyond any point, its excess is a fresh exponential. */
static void redraw_tails(sgbl_rng *rng, const uint32_t *bits, size_t count, float *radii) {
    for (size_t i = 0; i < count; i++)
        if (bits[i] >> 1 < TAIL_LIMIT)
            radii[i] = (float)sqrt(2 * (TAIL_BITS * M_LN2 + sgbl_random_exponential(rng)));
}

/* The high bits give an angle within 45 degrees of 0, and the two lowest reflect it into one of the
 * four quarters of the circle. */
SGBL_INLINED void turn(const uint32_t *bits, const float *radii, size_t count, float *out) {
    SIMD_FOR(i, count) {
        float x = (float)(int32_t)(bits[i] | 3) * (float)(M_PI_4 * 0x1p-31), x2 = x * x;
        float sine = 1.0F / 120 + x2 * (-1.0F / 5040 + x2 * (1.0F / 362880));
        sine = x + x * x2 * (-1.0F / 6 + x2 * sine);
        float cosine = 1.0F / 24 + x2 * (-1.0F / 720 + x2 * (1.0F / 40320));
        cosine = 1 + x2 * (-0.5F + x2 * cosine);
        float along = simd_from_bitsf(simd_bitsf(radii[i] * cosine) ^ bits[i] << 31);
        float across = radii[i] * sine;
        bool is_swapped = bits[i] & 2;
        out[i] = is_swapped ? across : along;
        out[count + i] = is_swapped ? along : across;
    }
}

SIMD_KERNEL(void, fill_normal_block, (sgbl_rng * rng, float *out, size_t count),
            (rng, out, count)) {
    size_t pairs = (count + 2 * (size_t)LANES - 1) / (2 * (size_t)LANES) * LANES;
    _Alignas(64) uint32_t bits[2 * BLOCK_PAIRS];
    _Alignas(64) float radii[BLOCK_PAIRS], spare[2 * BLOCK_PAIRS];
    fill_bits(rng, bits, 2 * pairs);
    if (fill_radii(bits, pairs, radii))
        redraw_tails(rng, bits, pairs, radii);
    turn(bits + pairs, radii, pairs, count == 2 * pairs ? out : spare);
    if (count != 2 * pairs)
        memcpy(out, spare, count * sizeof(float));
}

#if SIMD_ONCE

void sgbl_random_fill_float_normal(sgbl_rng *rng, size_t count, float *out) {
    size_t done = 0, block = 2 * (size_t)BLOCK_PAIRS;
    while (count - done >= FEWEST_FOR_VECTORS) {
        size_t length = count - done < block ? count - done : block;
        fill_normal_block(rng, out + done, length);
        done += length;
    }
    for (; done < count; done++)
        out[done] = (float)sgbl_random_normal(rng);
}

#endif
