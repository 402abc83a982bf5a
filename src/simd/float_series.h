/* Short series for random draws in floats. Each errs by about a float's rounding. */
#pragma once
#include "simd/scalar.h"

enum { SIMD_POSITION_BITS = 31 };

/* Minus the logarithm of position / 2^31, for a position above 0. That is m 2^e, with m within a
 * factor of sqrt(2) of 1. */
SGBL_INLINED float simd_exponential_at(float position) {
    const uint32_t root_half = 0x3f3504f3, mantissa = 0x007fffff;
    uint32_t offset = simd_bitsf(position) - root_half;
    float halvings = (float)(SIMD_POSITION_BITS - ((int32_t)offset >> 23));
    float m = simd_from_bitsf((offset & mantissa) + root_half);
    float t = (m - 1) / (m + 1), t2 = t * t;
    float series = 2 + t2 * (2.0F / 3 + t2 * (2.0F / 5 + t2 * (2.0F / 7 + t2 * (2.0F / 9))));
    return halvings * (float)M_LN2 - t * series;
}

/* For an angle within a quarter turn of 0. */
SGBL_INLINED float simd_sinef(float x) {
    float x2 = x * x;
    float high = simd_fmaf(x2, simd_fmaf(x2, -1.0F / 39916800, 1.0F / 362880), -1.0F / 5040);
    float series = simd_fmaf(x2 * x2, high, simd_fmaf(x2, 1.0F / 120, -1.0F / 6));
    return simd_fmaf(x * x2, series, x);
}

/* exp(-x), for x of at least 0. It stops falling at exp(-60), so that its products stay normal. */
SGBL_INLINED float simd_decayf(float x) {
    const float shifter = 0x1.8p23F + 127, ln2_high = 0x1.62e4p-1F, ln2_low = 1.42860677e-6F;
    x = x < 60 ? -x : -60;
    float shifted = simd_fmaf(x, (float)M_LOG2E, shifter), k = shifted - shifter;
    float r = simd_fmaf(k, -ln2_low, simd_fmaf(k, -ln2_high, x)), r2 = r * r;
    float high = simd_fmaf(r2, 0.00139261836F, simd_fmaf(r, 0.00836317905F, 0.0416665546F));
    float series = simd_fmaf(r2, high, simd_fmaf(r, 0.16666577F, 0.5F));
    return simd_fmaf(r2, series, 1 + r) * simd_from_bitsf(simd_bitsf(shifted) << 23);
}
