/* Loops over doubles: fields, their functions, and the rounding of weights. */
#include "rbm/kernels/kernel.h"
#include "simd/math.h"
#include "simd/sums.h"

/* exp(-|x|), or 0 where that or its products would be subnormal, and slow. */
SGBL_INLINED double decay_of(double x) {
    double decay = simd_decay(x);
    return fabs(x) > 700 ? 0 : decay;
}

SIMD_EXTERN_KERNEL(void, sgbl_rbm_exponentiate, (double *values, size_t count), (values, count)) {
    SIMD_FOR(i, count)
        values[i] = decay_of(values[i]);
}

SIMD_EXTERN_KERNEL(void, sgbl_rbm_sigmoid, (double *values, size_t count), (values, count)) {
    SIMD_FOR(i, count)
        values[i] = simd_sigmoid_from(values[i], decay_of(values[i]));
}

SIMD_EXTERN_KERNEL(double, sgbl_rbm_softplus_sum, (const double *values, size_t count),
                   (values, count)) {
    /* One logarithm serves a piece, whose product of factors of at most 2 cannot overflow. */
    enum { PIECE = 512 };
    double total = 0;
    for (size_t first = 0; first < count; first += PIECE, values += PIECE) {
        size_t size = count - first < PIECE ? count - first : PIECE;
        double factors[PIECE];
        SIMD_FOR(i, size)
            factors[i] = 1 + decay_of(values[i]);
        simd_partials positive = {0}, product = SIMD_ONES;
        SIMD_FOR_LANES(i, lane, size, {
            positive.lanes[lane] += values[i] > 0 ? values[i] : 0;
            product.lanes[lane] *= factors[i];
        });
        total += simd_total(&positive) + log(simd_product(&product));
    }
    return total;
}

SIMD_EXTERN_KERNEL(void, sgbl_rbm_fields,
                   (const void *sums, bool wide, double scale, const double *offsets, size_t count,
                    double *out),
                   (sums, wide, scale, offsets, count, out)) {
    if (wide) {
        SIMD_FOR(i, count)
            out[i] = scale * ((const int32_t *)sums)[i] + offsets[i];
    } else {
        SIMD_FOR(i, count)
            out[i] = scale * ((const int16_t *)sums)[i] + offsets[i];
    }
}

/* An integer is rounded into the low bits of 1.5 * 2^23. */
SGBL_INLINED int16_t coarse_of(float value) {
    value = value < INT16_MAX ? value : INT16_MAX;
    value = value > -INT16_MAX ? value : -INT16_MAX;
    return (int16_t)(uint16_t)simd_bitsf(value + 0x1.8p23F);
}

SGBL_INLINED int16_t larger_size(int16_t size, int16_t coarse) {
    int16_t own = (int16_t)(coarse < 0 ? -coarse : coarse);
    return (int16_t)(own > size ? own : size);
}

SIMD_EXTERN_KERNEL(bool, sgbl_rbm_coarsen, (const double *values, size_t count, int16_t *out),
                   (values, count, out)) {
    int16_t largest = 0;
    SIMD_FOR(i, count) {
        out[i] = coarse_of((float)(values[i] * COIN_UNITS_PER_NAT));
        largest = larger_size(largest, out[i]);
    }
    return largest == INT16_MAX;
}

SIMD_EXTERN_KERNEL(void, sgbl_rbm_float_fields,
                   (const float *sums, double scale, const double *offsets, size_t count,
                    double *out),
                   (sums, scale, offsets, count, out)) {
    SIMD_FOR(i, count)
        out[i] = scale * sums[i] + offsets[i];
}

SIMD_EXTERN_KERNEL(bool, sgbl_rbm_coarsen_floats,
                   (const float *sums, double scale, const int16_t *offsets, size_t count,
                    int16_t *out),
                   (sums, scale, offsets, count, out)) {
    float factor = (float)(scale * COIN_UNITS_PER_NAT);
    int16_t largest = 0;
    SIMD_FOR(i, count) {
        out[i] = coarse_of(simd_fmaf(sums[i], factor, offsets[i]));
        largest = larger_size(larger_size(largest, offsets[i]), out[i]);
    }
    return largest == INT16_MAX;
}

/* Totals wrap, so what was added can be taken out again exactly. */
SIMD_EXTERN_KERNEL(void, sgbl_rbm_replace_part,
                   (const float *sums, size_t count, int32_t *part, void *totals),
                   (sums, count, part, totals)) {
    const float largest = 0x1.fp30F;
    SIMD_FOR(j, count) {
        float sum = sums[j] < largest ? sums[j] : largest;
        sum = sum > -largest ? sum : -largest;
        int32_t rounded = (int32_t)(sum + copysignf(0.5F, sum));
        ((uint32_t *)totals)[j] += (uint32_t)rounded - (uint32_t)part[j];
        part[j] = rounded;
    }
}

SIMD_EXTERN_KERNEL(void, sgbl_rbm_measure_row,
                   (const double *row, size_t count, double *totals, double *column_sums,
                    double *column_magnitudes),
                   (row, count, totals, column_sums, column_magnitudes)) {
    simd_partials sum = {0}, magnitude = {0};
    SIMD_FOR_LANES(i, lane, count, {
        double value = row[i];
        sum.lanes[lane] += value;
        magnitude.lanes[lane] += fabs(value);
        column_sums[i] += value;
        column_magnitudes[i] += fabs(value);
    });
    totals[0] = simd_total(&sum);
    totals[1] = simd_total(&magnitude);
}
