/* Normal draws that are cut off at 0, by rejection, to the precision of floats however far in the
 * tail the cut lies. Each round proposes values a vector at a time, and at least two in three
 * stand. */
#include "rbm/kernels/kernel.h"
#include "simd/float_series.h"
#include "simd/kernel.h"

/* A round takes long whatever its size, so the last few units get several proposals at once. */
enum { LANES = 16, FEW = 8, TRIES_OF_FEW = 4, TURN_BITS = 24 };

/* Above this mean, a plain normal draw is more often accepted than an exponential one. */
static const float least_normal_mean = 0.47F;

/* A draw, or a negative number if the proposal is rejected. A normal proposal is Box and Muller's.
 * In the tail it is an exponential one from the cut, at Robert's best rate. */
SGBL_INLINED float propose(float mean, uint32_t high, uint32_t low) {
    float fraction = ((float)(int32_t)(low >> TURN_BITS) + 0.5F) * 0x1p-8F;
    float exponential = simd_exponential_at((float)(int32_t)(high >> 1) + fraction);
    float turn = ((float)(int32_t)(low & ((1U << TURN_BITS) - 1)) - (0x1p23F - 0.5F)) * 0x1p-24F;
    bool is_normal = mean > least_normal_mean;
    float for_normal = 2 * exponential, for_tail = simd_fmaf(mean, mean, 4);
    float root = sqrtf(is_normal ? for_normal : for_tail);
    float normal = simd_fmaf(root, simd_sinef((float)M_PI * turn), mean);

    float scale = 2 / (root - (is_normal ? 0 : mean)), miss = scale * (exponential - 1);
    float excess = scale * exponential;
    float tail = turn + 0.5F > simd_decayf(miss * miss / 2) ? -1 : excess;
    return is_normal ? normal : tail;
}

typedef struct {
    _Alignas(64) float means[RBM_REAL_BLOCK], proposals[RBM_REAL_BLOCK];
    uint32_t high[RBM_REAL_BLOCK], low[RBM_REAL_BLOCK];
} round_of_draws;

SGBL_INLINED void propose_all(round_of_draws *round, size_t count, sgbl_rng *rng) {
    size_t padded = (count + LANES - 1) / LANES * LANES;
    for (size_t k = 0; k < count; k++) {
        uint64_t word = sgbl_rng_next(rng);
        round->high[k] = (uint32_t)(word >> 32);
        round->low[k] = (uint32_t)word;
    }
    SIMD_FOR(k, padded)
        round->proposals[k] = propose(round->means[k], round->high[k], round->low[k]);
}

SIMD_EXTERN_KERNEL(void, sgbl_rbm_draw_truncated, (sgbl_rng * stream, double *values, size_t count),
                   (stream, values, count)) {
    round_of_draws round;
    uint32_t places[RBM_REAL_BLOCK];
    SIMD_FOR(k, RBM_REAL_BLOCK) {
        round.means[k] = 0;
        round.high[k] = round.low[k] = 0;
        places[k] = (uint32_t)k;
    }
    SIMD_FOR(k, count)
        round.means[k] = (float)values[k];
    sgbl_rng rng = *stream;
    while (count > 0) {
        size_t tries = count <= FEW ? TRIES_OF_FEW : 1, left = 0;
        for (size_t k = count; k < tries * count; k++)
            round.means[k] = round.means[k - count];
        propose_all(&round, tries * count, &rng);
        /* Each unit takes its first proposal that stands. */
        for (size_t k = (tries - 1) * count; k-- > 0;) {
            float own = round.proposals[k], later = round.proposals[k + count];
            uint32_t is_rejected = -(uint32_t)(own < 0);
            round.proposals[k] = simd_from_bitsf((simd_bitsf(later) & is_rejected) |
                                                 (simd_bitsf(own) & ~is_rejected));
        }
        for (size_t k = 0; k < count; k++) {
            values[places[k]] = round.proposals[k];
            places[left] = places[k];
            round.means[left] = round.means[k];
            left += round.proposals[k] < 0;
        }
        count = left;
    }
    *stream = rng;
}
