/* Normal draws that are cut off at 0, by rejection, to the precision of floats however far in the
 * tail the cut lies. Each round proposes values a vector at a time, and at least two in three
 * stand. */
#include "core/sizes.h"
#include "rbm/kernels/kernel.h"
#include "simd/float_series.h"
#include "simd/kernel.h"

enum { LANES = 16, TURN_BITS = 24, MOST_PENDING = 512, MOST_ROWS = 16 };

/* Above this mean, a plain normal draw is more often accepted than an exponential one. */
static const float least_normal_mean = 0.47F;

/* A draw, or a negative number if the proposal is rejected. A normal proposal is Box and Muller's.
 * In the tail it is an exponential one from the cut, at Robert's best rate. */
SGBL_INLINED float propose(float mean, uint32_t high, uint32_t low) {
    float fraction = ((float)(int32_t)(low >> TURN_BITS) + 0.5F) * 0x1p-8F;
    float exponential = simd_exponential_at((float)(int32_t)(high >> 1) + fraction);
    float turn = ((float)(int32_t)(low & ((1U << TURN_BITS) - 1)) - (0x1p23F - 0.5F)) * 0x1p-24F;
    bool is_normal = !(mean <= least_normal_mean); /* or NaN would be rejected for ever */
    float for_normal = 2 * exponential, for_tail = simd_fmaf(mean, mean, 4);
    float root = sqrtf(is_normal ? for_normal : for_tail);
    float normal = simd_fmaf(root, simd_sinef((float)M_PI * turn), mean);

    float scale = 2 / (root - (is_normal ? 0 : mean)), miss = scale * (exponential - 1);
    float excess = scale * exponential;
    float tail = turn + 0.5F > simd_decayf(miss * miss / 2) ? -1 : excess;
    return is_normal ? normal : tail;
}

/* The units that still need a draw, from several rows, since a round for a few takes nearly as long
 * as one for many. Each row's stream serves its units in order, whatever rows stand beside it. */
typedef struct {
    _Alignas(64) float means[MOST_PENDING + LANES], proposals[MOST_PENDING + LANES];
    uint64_t words[MOST_PENDING + LANES];
    uint16_t places[MOST_PENDING]; /* row * RBM_REAL_BLOCK + unit */
    float accepted[MOST_ROWS * RBM_REAL_BLOCK];
    size_t count;
} pending;

SGBL_INLINED void run_round(pending *left) {
    size_t count = left->count, kept = 0;
    memset(left->means + count, 0, LANES * sizeof *left->means);
    memset(left->words + count, 0, LANES * sizeof *left->words);
    SIMD_FOR(k, (count + LANES - 1) / LANES * LANES)
        left->proposals[k] =
            propose(left->means[k], (uint32_t)(left->words[k] >> 32), (uint32_t)left->words[k]);
    for (size_t k = 0; k < count; k++) {
        left->accepted[left->places[k]] = left->proposals[k];
        left->places[kept] = left->places[k];
        left->means[kept] = left->means[k];
        kept += left->proposals[k] < 0;
    }
    left->count = kept;
}

SGBL_INLINED void draw_block(const rbm_truncated *rows, size_t row_count, size_t first,
                             size_t units) {
    pending left;
    left.count = row_count * units;
    for (size_t row = 0; row < row_count; row++) {
        size_t start = row * units;
        sgbl_rng rng = *rows[row].rng;
        for (size_t k = 0; k < units; k++)
            left.words[start + k] = sgbl_rng_next(&rng);
        *rows[row].rng = rng;
        const float *means = rows[row].means + first;
        SIMD_FOR(k, units) {
            left.means[start + k] = means[k];
            left.places[start + k] = (uint16_t)(row * RBM_REAL_BLOCK + k);
        }
    }
    for (run_round(&left); left.count > 0; run_round(&left))
        for (size_t k = 0; k < left.count; k++)
            left.words[k] = sgbl_rng_next(rows[left.places[k] / RBM_REAL_BLOCK].rng);
    for (size_t row = 0; row < row_count; row++) {
        float *scales = rows[row].scales + first;
        SIMD_FOR(k, units)
            scales[k] *= left.accepted[row * RBM_REAL_BLOCK + k];
    }
}

SIMD_EXTERN_KERNEL(void, sgbl_rbm_draw_truncated,
                   (const rbm_truncated *rows, size_t row_count, size_t units),
                   (rows, row_count, units)) {
    for (size_t first = 0; first < units; first += RBM_REAL_BLOCK) {
        size_t count = sgbl_smaller(RBM_REAL_BLOCK, units - first);
        size_t most = sgbl_smaller(MOST_ROWS, MOST_PENDING / count);
        for (size_t row = 0; row < row_count; row += most)
            draw_block(rows + row, sgbl_smaller(most, row_count - row), first, count);
    }
}
