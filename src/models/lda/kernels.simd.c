#include "models/lda/kernels.h"

#include "core/sizes.h"
#include "simd/vector.h"

/* Sums over words have LDA_LANES partial sums, which take PARTS vectors. */
enum { PARTS = LDA_LANES / SIMD_FLOATS, PER_GROUP = LDA_GROUP / SIMD_FLOATS };

SGBL_INLINED float larger(float a, float b) {
    return a > b ? a : b;
}

/* exp(x) for x <= 0, as a power of 2 times a series, with a relative error of 3e-7. It stops at
 * exp(-60), far below the floor. */
SGBL_INLINED float exp_of_negative(float x) {
    const float log_two_high = 0.693359375F, log_two_low = -2.12194440e-4F;
    /* The bits of negative floats grow with their size. Comparing floats would become a branch. */
    const uint32_t minus_sixty = 0xC2700000;
    x = simd_from_bitsf(simd_bitsf(x) < minus_sixty ? simd_bitsf(x) : minus_sixty);
    int32_t power = (int32_t)(x * (float)M_LOG2E - 0.5F);
    float r = x - (float)power * log_two_high - (float)power * log_two_low, square = r * r;
    float high = (1.F / 24 + r * (1.F / 120)) + square * (1.F / 720);
    float series = (1 + r) + square * ((0.5F + r * (1.F / 6)) + square * high);
    return series * simd_from_bitsf((uint32_t)(power + 127) << 23);
}

/* digamma(x) = digamma(x + 4) - (1/x + ... + 1/(x + 3)), and exp(digamma(z + 1/2)) has a series in
 * 1/z, so no logarithm is needed. The relative error is 2e-7. */
SGBL_INLINED float digamma_exponent(float x) {
    float product = x * (x + 3);
    return -(2 * x + 3) * (1 / product + 1 / (product + 2));
}

SGBL_INLINED float digamma_factor(float x) {
    float z = x + 3.5F, r = 1 / z, square = r * r;
    return z + r * (1.F / 24 - square * (37.F / 5760 - square * (10313.F / 2903040)));
}

SGBL_INLINED float largest_of(const float *values, size_t width) {
    float tops[LDA_LANES];
    memcpy(tops, values, sizeof tops);
    for (size_t k = LDA_LANES; k < width; k += LDA_LANES) {
        SIMD_ACROSS(lane, LDA_LANES)
            tops[lane] = larger(tops[lane], values[k + lane]);
    }
    return larger(larger(larger(tops[0], tops[1]), larger(tops[2], tops[3])),
                  larger(larger(tops[4], tops[5]), larger(tops[6], tops[7])));
}

SIMD_EXTERN_KERNEL(double, sgbl_lda_word_factors,
                   (float *row, const float *total_inverse, const float *total_exponent,
                    size_t width, float *scratch),
                   (row, total_inverse, total_exponent, width, scratch)) {
    width &= -(size_t)LDA_LANES; /* tells the compiler that the loops have no remainder */
    SIMD_FOR(k, width) {
        float exponent = digamma_exponent(row[k]) - total_exponent[k];
        scratch[k] = total_inverse[k] > 0 ? exponent : -INFINITY;
        row[k] = digamma_factor(row[k]) * total_inverse[k];
    }
    float shift = largest_of(scratch, width);
    SIMD_FOR(k, width)
        row[k] *= exp_of_negative(scratch[k] - shift);
    float top = largest_of(row, width), inverse = 1 / top;
    SIMD_FOR(k, width)
        row[k] = larger(row[k] * inverse, LDA_FLOOR);
    return (double)shift + logf(top);
}

SIMD_EXTERN_KERNEL(void, sgbl_lda_topic_factors, (float *row, size_t width), (row, width)) {
    width &= -(size_t)LDA_LANES;
    float top = largest_of(row, width);
    float shift = digamma_exponent(top), inverse = 1 / digamma_factor(top);
    SIMD_FOR(k, width) {
        float x = row[k];
        float power = exp_of_negative(digamma_exponent(x) - shift);
        row[k] = larger(digamma_factor(x) * inverse * power, LDA_FLOOR);
    }
}

SGBL_INLINED simd_floats at(const float *place) {
    return SIMD_AT(simd_floats, place);
}

SIMD_EXTERN_KERNEL(void, sgbl_lda_gather,
                   (const float *table, size_t width, const uint32_t *rows, size_t count,
                    float *block),
                   (table, width, rows, count, block)) {
    for (size_t first = 0; first < sgbl_round_up(count, LDA_GROUP); first += SIMD_FLOATS) {
        const float *sources[SIMD_FLOATS];
        SIMD_UNROLLED(i, SIMD_FLOATS)
            sources[i] = table + rows[first + i < count ? first + i : count - 1] * width;
        float *out = block + first / LDA_GROUP * LDA_GROUP * width + first % LDA_GROUP;
        for (size_t k = 0; k < width; k += SIMD_FLOATS) {
            simd_floats square[SIMD_FLOATS];
            SIMD_UNROLLED(i, SIMD_FLOATS)
                square[i] = at(sources[i] + k);
            simd_transpose(square);
            SIMD_UNROLLED(i, SIMD_FLOATS)
                SIMD_AT(simd_floats, out + (k + i) * LDA_GROUP) = square[i];
        }
    }
}

/* Adds up the partial sums of a vector's worth of topics. */
SGBL_INLINED simd_floats add_partial_sums(const float *sums) {
    simd_floats s[LDA_LANES];
    SIMD_UNROLLED(part, PARTS) {
        SIMD_UNROLLED(k, SIMD_FLOATS)
            s[part * SIMD_FLOATS + k] = at(sums + k * LDA_LANES + part * SIMD_FLOATS);
        simd_transpose(s + part * SIMD_FLOATS);
    }
    return ((s[0] + s[1]) + (s[2] + s[3])) + ((s[4] + s[5]) + (s[6] + s[7]));
}

SIMD_EXTERN_KERNEL(void, sgbl_lda_assign,
                   (const lda_words *words, const uint32_t *topics, const float *factors,
                    size_t active, float *totals),
                   (words, topics, factors, active, totals)) {
    float *sums = words->scratch;
    size_t padded = sgbl_round_up(active, LDA_LANES);
    memset(sums, 0, padded * LDA_LANES * sizeof *sums);
    /* Both passes over a group run while it is in the first-level cache. */
    for (size_t first = 0; first < words->groups * LDA_GROUP; first += LDA_GROUP) {
        const float *block = words->block + first * words->width;
        simd_floats norms[PER_GROUP] = {{0}}, ratios[PER_GROUP];
        for (size_t k = 0; k < active; k++) {
            const float *row = block + (size_t)topics[k] * LDA_GROUP;
            SIMD_UNROLLED(v, PER_GROUP)
                norms[v] += factors[k] * at(row + v * SIMD_FLOATS);
        }
        SIMD_UNROLLED(v, PER_GROUP) {
            SIMD_AT(simd_floats, words->norms + first + v * SIMD_FLOATS) = norms[v];
            ratios[v] = at(words->counts + first + v * SIMD_FLOATS) / norms[v];
        }
        for (size_t k = 0; k < active; k++) {
            const float *row = block + (size_t)topics[k] * LDA_GROUP;
            simd_floats shares[PER_GROUP];
            SIMD_UNROLLED(v, PER_GROUP)
                shares[v] = at(row + v * SIMD_FLOATS) * ratios[v];
            SIMD_UNROLLED(part, PARTS) {
                const simd_floats *s = shares + part;
                SIMD_AT(simd_floats, sums + k * LDA_LANES + part * SIMD_FLOATS) +=
                    (s[0] + s[PARTS]) + (s[2 * PARTS] + s[3 * PARTS]);
            }
        }
    }
    for (size_t k = 0; k < padded; k += SIMD_FLOATS)
        SIMD_AT(simd_floats, totals + k) = add_partial_sums(sums + k * LDA_LANES) * at(factors + k);
}

SIMD_EXTERN_KERNEL(void, sgbl_lda_combine,
                   (const float *table, size_t width, const uint32_t *rows, const float *scales,
                    size_t count, const float *factors, double *out),
                   (table, width, rows, scales, count, factors, out)) {
    for (size_t k = 0; k < width; k += SIMD_FLOATS) {
        simd_floats sum = {0};
        for (size_t i = 0; i < count; i++)
            sum += scales[i] * at(table + rows[i] * width + k);
        sum *= at(factors + k);
        for (size_t lane = 0; lane < SIMD_FLOATS; lane++)
            out[k + lane] = sum[lane];
    }
}

#if SIMD_ONCE

void sgbl_lda_split_exp_digamma(const float *x, size_t width, float *factor, float *exponent) {
    for (size_t k = 0; k < width; k++) {
        exponent[k] = digamma_exponent(x[k]);
        factor[k] = digamma_factor(x[k]);
    }
}

#endif
