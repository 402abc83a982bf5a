#include "rbm/kernels/bands.h"

#include "simd/float_series.h"
#include "simd/vector.h"

/* A unit's levels add up to this in size, which leaves room for their rounding. */
static const float level_range = 65000;

SIMD_EXTERN_KERNEL(void, sgbl_rbm_weigh_row,
                   (const double *fields, size_t count, float factor, float *out, size_t band_step),
                   (fields, count, factor, out, band_step)) {
    for (size_t first = 0; first < count; first += RBM_GROUP) {
        float *terms = out + first / RBM_BAND * band_step + first % RBM_BAND;
        SIMD_ACROSS(j, RBM_GROUP) {
            float field = (float)fields[first + j], decay = simd_decayf(fabsf(field));
            terms[j] = factor * (field < 0 ? decay : 1) / (1 + decay);
        }
    }
}

/* Squares of 64 x 64 bits stand side by side. Each round swaps their off-diagonal blocks. */
SIMD_EXTERN_KERNEL(void, sgbl_rbm_transpose_bits,
                   (const uint64_t *words, size_t stride, size_t rows,
                    uint64_t out[64][RBM_COLUMN_WORDS]),
                   (words, stride, rows, out)) {
    memset(out, 0, 64 * sizeof *out);
    for (size_t row = 0; row < rows; row++)
        out[row % 64][row / 64] = words[row * stride];
    for (size_t square = 0; square * 64 < rows; square += SIMD_DOUBLES) {
        uint64_t low_blocks = UINT32_MAX;
        for (size_t size = 32; size > 0; size /= 2, low_blocks ^= low_blocks << size)
            for (size_t row = 0; row < 64; row = (row + size + 1) & ~size) {
                simd_u64s upper = SIMD_AT(simd_u64s, &out[row][square]);
                simd_u64s lower = SIMD_AT(simd_u64s, &out[row + size][square]);
                simd_u64s changes = ((upper >> size) ^ lower) & low_blocks;
                SIMD_AT(simd_u64s, &out[row][square]) = upper ^ (changes << size);
                SIMD_AT(simd_u64s, &out[row + size][square]) = lower ^ changes;
            }
    }
}

SGBL_INLINED void add_sizes(const rbm_band *band, size_t first, size_t end, size_t column,
                            float *totals) {
    float sums[RBM_GROUP] = {0};
    for (size_t row = first; row < end; row++)
        SIMD_ACROSS(j, RBM_GROUP)
            sums[j] += fabsf(band->terms[row * RBM_BAND + column + j]);
    memcpy(totals + column, sums, sizeof sums);
}

SIMD_EXTERN_KERNEL(void, sgbl_rbm_level_band, (rbm_band * band), (band)) {
    const float shifter = 0x1.8p23F, least_total = 1e-30F;
    for (size_t column = 0; column < band->groups * RBM_GROUP; column += RBM_GROUP) {
        add_sizes(band, 0, band->samples, column, band->means[0]);
        add_sizes(band, band->samples, band->rows, column, band->means[1]);
        float scales[RBM_GROUP], carries[RBM_GROUP] = {0};
        SIMD_ACROSS(j, RBM_GROUP) {
            float above = band->means[0][column + j], below = band->means[1][column + j];
            scales[j] = level_range / (above + below + least_total);
            band->steps[column + j] = 1 / scales[j];
            band->starts[column + j] = (int16_t)((below - above) * scales[j] / 2);
        }
        for (size_t row = 0; row < band->rows; row++) {
            const float *terms = band->terms + row * RBM_BAND + column;
            int16_t *levels = band->levels + row * band->stride + column;
            SIMD_ACROSS(j, RBM_GROUP) {
                float exact = terms[j] * scales[j] + carries[j], shifted = exact + shifter;
                carries[j] = exact - (shifted - shifter);
                levels[j] = (int16_t)simd_bitsf(shifted);
            }
        }
    }
}

SIMD_EXTERN_KERNEL(void, sgbl_rbm_read_levels,
                   (const int16_t *sums, const int16_t *starts, const float *steps, size_t count,
                    bool accumulates, double *out),
                   (sums, starts, steps, count, accumulates, out)) {
    SIMD_FOR(j, count) {
        double value = (double)(sums[j] - starts[j]) * steps[j];
        out[j] = accumulates ? out[j] + value : value;
    }
}
