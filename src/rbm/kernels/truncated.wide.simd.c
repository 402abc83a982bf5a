/* Normal draws that are cut off at 0, by rejection. Each round proposes a value for every unit that
 * is left, a vector at a time, and at least two in three of them stand. */
#include "rbm/kernels/kernel.h"
#include "simd/half_normal.h"
#include "simd/kernel.h"

enum { LANES = 8, TURN_BITS = 24 };

/* Above this mean, a plain normal draw is more often accepted than an exponential one. */
static const double least_normal_mean = 0.47;

/* The middle of cell `index` of 2^bits equal cells between 0 and 1. */
SGBL_INLINED double uniform_of(uint64_t index, int bits) {
    return (simd_unbias(index, 0) + 0.5) / (double)((uint64_t)1 << bits);
}

/* Within 1e-11, for an angle within a quarter turn of 0. */
SGBL_INLINED double sine_of(double angle) {
    double square = angle * angle, series = 1;
#pragma GCC unroll 7
    for (int power = 15; power > 1; power -= 2)
        series = simd_fma(series * square, -1.0 / (power * (power - 1)), 1);
    return angle * series;
}

/* A draw, or a negative number if the proposal is rejected. A normal proposal is Box and Muller's.
 * In the tail it is an exponential one from the cut, at Robert's best rate. */
SGBL_INLINED double propose(double mean, uint64_t word) {
    double exponential = -simd_ordinary_log(uniform_of(word >> TURN_BITS, 64 - TURN_BITS));
    double turn = uniform_of(word & ((1U << TURN_BITS) - 1), TURN_BITS);
    bool is_normal = mean > least_normal_mean;
    double for_normal = 2 * exponential, for_tail = simd_fma(mean, mean, 4);
    double root = sqrt(is_normal ? for_normal : for_tail);
    double normal = simd_fma(root, sine_of(M_PI * (turn - 0.5)), mean);

    double scale = 2 / (root - (is_normal ? 0 : mean)), miss = scale * (exponential - 1);
    double excess = scale * exponential;
    double tail = turn > simd_fading(miss * miss / 2) ? -1 : excess;
    return is_normal ? normal : tail;
}

SIMD_EXTERN_KERNEL(void, sgbl_rbm_draw_truncated, (sgbl_rng * stream, double *values, size_t count),
                   (stream, values, count)) {
    _Alignas(64) double means[RBM_REAL_BLOCK], proposals[RBM_REAL_BLOCK];
    _Alignas(64) uint64_t words[RBM_REAL_BLOCK];
    uint32_t places[RBM_REAL_BLOCK];
    SIMD_FOR(k, RBM_REAL_BLOCK) {
        means[k] = 0;
        words[k] = 0;
        places[k] = (uint32_t)k;
    }
    memcpy(means, values, count * sizeof *values);
    sgbl_rng rng = *stream;
    while (count > 0) {
        for (size_t k = 0; k < count; k++)
            words[k] = sgbl_rng_next(&rng);
        SIMD_FOR(k, (count + LANES - 1) / LANES * LANES)
            proposals[k] = propose(means[k], words[k]);
        size_t left = 0;
        for (size_t k = 0; k < count; k++) {
            values[places[k]] = proposals[k];
            places[left] = places[k];
            means[left] = means[k];
            left += proposals[k] < 0;
        }
        count = left;
    }
    *stream = rng;
}
