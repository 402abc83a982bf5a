#include "rbm/kernels/bands.h"

#include "simd/float_series.h"
#include "simd/prefetch.h"
#include "simd/vector.h"

enum { PART_VECTORS = RBM_BAND_PART / SIMD_FLOATS, BAND_PARTS = RBM_BAND / RBM_BAND_PART };

/* A unit's levels add up to this in size, which leaves room for their rounding. */
static const float level_range = 65000;
/* Beyond it a chance times its factor could be subnormal, and slow. */
static const float largest_field = 60;

SIMD_EXTERN_KERNEL(void, sgbl_rbm_round_band,
                   (const double *values, size_t stride, size_t rows, size_t units, float *out),
                   (values, stride, rows, units, out)) {
    /* The processor does not foresee steps this long. */
    enum { ROWS_AHEAD = 12 };
    size_t width = (units + RBM_BAND_PART - 1) / RBM_BAND_PART * RBM_BAND_PART;
    for (size_t row = 0; row < rows; row++, values += stride, out += width) {
        if (row + ROWS_AHEAD < rows)
            sgbl_will_read(values + ROWS_AHEAD * stride, units * sizeof *values);
        memset(out + width - RBM_BAND_PART, 0, RBM_BAND_PART * sizeof *out);
        SIMD_FOR(j, units)
            out[j] = (float)values[j];
    }
}

SGBL_INLINED void add_band_rows(const float *band, size_t vectors, size_t first_row,
                                rbm_combination list, float *sums) {
    simd_floats totals[BAND_PARTS * PART_VECTORS];
    const simd_floats *rows = (const simd_floats *)band;
    SIMD_UNROLLED(v, vectors) {
        totals[v] = SIMD_AT(simd_floats, sums + v * SIMD_FLOATS);
        if (list.count % 2)
            totals[v] += rows[(list.rows[0] - first_row) * vectors + v];
    }
    for (size_t k = list.count % 2; k < list.count; k += 2) {
        const simd_floats *one = rows + (list.rows[k] - first_row) * vectors;
        const simd_floats *other = rows + (list.rows[k + 1] - first_row) * vectors;
        SIMD_UNROLLED(v, vectors)
            totals[v] += one[v] + other[v];
    }
    SIMD_UNROLLED(v, vectors)
        SIMD_AT(simd_floats, sums + v * SIMD_FLOATS) = totals[v];
}

SIMD_EXTERN_KERNEL(void, sgbl_rbm_add_band_rows,
                   (const float *band, size_t width, size_t first_row, const rbm_combination *list,
                    float *sums),
                   (band, width, first_row, list, sums)) {
    SIMD_UNROLLED(part, BAND_PARTS)
        if (width == (part + 1) * RBM_BAND_PART)
            add_band_rows(band, (part + 1) * PART_VECTORS, first_row, *list, sums);
}

SGBL_INLINED void weigh_rows(const rbm_band *band, size_t first, size_t end, size_t column,
                             float *totals) {
    float sums[RBM_GROUP] = {0};
    for (size_t row = first; row < end; row++) {
        float *fields = band->fields + row * RBM_BAND + column, factor = (float)band->factors[row];
        SIMD_ACROSS(j, RBM_GROUP) {
            float decay =
                simd_decayf(fabsf(fields[j]) < largest_field ? fabsf(fields[j]) : largest_field);
            fields[j] = factor * (fields[j] < 0 ? decay : 1) / (1 + decay);
            sums[j] += fabsf(fields[j]);
        }
    }
    memcpy(totals + column, sums, sizeof sums);
}

SIMD_EXTERN_KERNEL(void, sgbl_rbm_level_band, (rbm_band * band), (band)) {
    const float shifter = 0x1.8p23F, least_total = 1e-30F;
    for (size_t column = 0; column < band->groups * RBM_GROUP; column += RBM_GROUP) {
        weigh_rows(band, 0, band->samples, column, band->means[0]);
        weigh_rows(band, band->samples, band->rows, column, band->means[1]);
        float scales[RBM_GROUP], carries[RBM_GROUP] = {0};
        SIMD_ACROSS(j, RBM_GROUP) {
            float above = band->means[0][column + j], below = band->means[1][column + j];
            scales[j] = level_range / (above + below + least_total);
            band->steps[column + j] = 1 / scales[j];
            band->starts[column + j] = (int16_t)((below - above) * scales[j] / 2);
        }
        for (size_t row = 0; row < band->rows; row++) {
            const float *terms = band->fields + row * RBM_BAND + column;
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
