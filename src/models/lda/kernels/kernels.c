#include "models/lda/kernels/kernels.h"

#include <string.h>

#include "core/sizes.h"
#include "prob/kernels/vectorize.h"

typedef float lanes __attribute__((vector_size(LDA_LANES * sizeof(float)), may_alias));

enum { PER_GROUP = LDA_GROUP / LDA_LANES };

SGBL_INLINED float larger(float a, float b) {
    return a > b ? a : b;
}

/* exp(x) for x <= 0, as a power of 2 times a series, with a relative error of 3e-7. It stops at
 * exp(-60), far below the floor. glibc's vector exp cannot be inlined, and is slow to underflow. */
SGBL_INLINED float exp_of_negative(float x) {
    const float log_two_high = 0.693359375F, log_two_low = -2.12194440e-4F;
    /* The bits of negative floats grow with their size. Comparing floats would become a branch. */
    const uint32_t minus_sixty = 0xC2700000;
    uint32_t size;
    memcpy(&size, &x, sizeof size);
    size = size < minus_sixty ? size : minus_sixty;
    memcpy(&x, &size, sizeof x);
    int32_t power = (int32_t)(x * (float)M_LOG2E - 0.5F);
    float r = x - (float)power * log_two_high - (float)power * log_two_low, square = r * r;
    float high = (1.F / 24 + r * (1.F / 120)) + square * (1.F / 720);
    float series = (1 + r) + square * ((0.5F + r * (1.F / 6)) + square * high);
    int32_t bits = (power + 127) * (1 << 23);
    float scale;
    memcpy(&scale, &bits, sizeof scale);
    return series * scale;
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
#pragma omp simd
        for (size_t lane = 0; lane < LDA_LANES; lane++)
            tops[lane] = larger(tops[lane], values[k + lane]);
    }
    return larger(larger(larger(tops[0], tops[1]), larger(tops[2], tops[3])),
                  larger(larger(tops[4], tops[5]), larger(tops[6], tops[7])));
}

void sgbl_lda_split_exp_digamma(const float *x, size_t width, float *factor, float *exponent) {
    for (size_t k = 0; k < width; k++) {
        exponent[k] = digamma_exponent(x[k]);
        factor[k] = digamma_factor(x[k]);
    }
}

SGBL_VECTORIZED
double sgbl_lda_word_factors(float *row, const float *total_inverse, const float *total_exponent,
                             size_t width, float *scratch) {
    width &= -(size_t)LDA_LANES; /* tells the compiler that the loops have no remainder */
#pragma omp simd
    for (size_t k = 0; k < width; k++) {
        float exponent = digamma_exponent(row[k]) - total_exponent[k];
        scratch[k] = total_inverse[k] > 0 ? exponent : -INFINITY;
        row[k] = digamma_factor(row[k]) * total_inverse[k];
    }
    float shift = largest_of(scratch, width);
#pragma omp simd
    for (size_t k = 0; k < width; k++)
        row[k] *= exp_of_negative(scratch[k] - shift);
    float top = largest_of(row, width), inverse = 1 / top;
#pragma omp simd
    for (size_t k = 0; k < width; k++)
        row[k] = larger(row[k] * inverse, LDA_FLOOR);
    return (double)shift + logf(top);
}

SGBL_VECTORIZED
void sgbl_lda_topic_factors(const float *counts, float alpha, size_t width, float *out) {
    width &= -(size_t)LDA_LANES;
    float top = alpha + largest_of(counts, width);
    float shift = digamma_exponent(top), inverse = 1 / digamma_factor(top);
#pragma omp simd
    for (size_t k = 0; k < width; k++) {
        float x = alpha + counts[k];
        float power = exp_of_negative(digamma_exponent(x) - shift);
        out[k] = larger(digamma_factor(x) * inverse * power, LDA_FLOOR);
    }
}

/* Transposes an 8 x 8 block by swapping single floats, then pairs, then halves. */
SGBL_INLINED void transpose(lanes *rows) {
    lanes singles[LDA_LANES], pairs[LDA_LANES];
    for (size_t i = 0; i < LDA_LANES; i += 2) {
        singles[i] = __builtin_shufflevector(rows[i], rows[i + 1], 0, 8, 1, 9, 4, 12, 5, 13);
        singles[i + 1] = __builtin_shufflevector(rows[i], rows[i + 1], 2, 10, 3, 11, 6, 14, 7, 15);
    }
    for (size_t i = 0; i < LDA_LANES; i += 2) {
        const lanes *a = &singles[i / 4 * 4 + i / 2 % 2], *b = a + 2;
        pairs[i] = __builtin_shufflevector(*a, *b, 0, 1, 8, 9, 4, 5, 12, 13);
        pairs[i + 1] = __builtin_shufflevector(*a, *b, 2, 3, 10, 11, 6, 7, 14, 15);
    }
    for (size_t i = 0; i < LDA_LANES / 2; i++) {
        rows[i] = __builtin_shufflevector(pairs[i], pairs[i + 4], 0, 1, 2, 3, 8, 9, 10, 11);
        rows[i + 4] = __builtin_shufflevector(pairs[i], pairs[i + 4], 4, 5, 6, 7, 12, 13, 14, 15);
    }
}

SGBL_VECTORIZED
void sgbl_lda_gather(const float *table, size_t width, const uint32_t *rows, size_t count,
                     float *block) {
    for (size_t first = 0; first < sgbl_round_up(count, LDA_GROUP); first += LDA_LANES) {
        const float *sources[LDA_LANES];
        for (size_t i = 0; i < LDA_LANES; i++)
            sources[i] = table + rows[first + i < count ? first + i : count - 1] * width;
        float *out = block + first / LDA_GROUP * LDA_GROUP * width + first % LDA_GROUP;
        for (size_t k = 0; k < width; k += LDA_LANES) {
            lanes square[LDA_LANES];
            for (size_t i = 0; i < LDA_LANES; i++)
                square[i] = *(const lanes *)(sources[i] + k);
            transpose(square);
            for (size_t i = 0; i < LDA_LANES; i++)
                *(lanes *)(out + (k + i) * LDA_GROUP) = square[i];
        }
    }
}

SGBL_VECTORIZED
void sgbl_lda_assign(const lda_words *words, const uint32_t *topics, const float *factors,
                     size_t active, float *totals) {
    lanes *sums = (lanes *)words->scratch;
    size_t padded = sgbl_round_up(active, LDA_LANES);
    memset(sums, 0, padded * sizeof *sums);
    /* Both passes over a group run while it is in the first-level cache. */
    for (size_t group = 0; group < words->groups; group++) {
        const lanes *block = (const lanes *)words->block + group * words->width * PER_GROUP;
        lanes norms[PER_GROUP] = {{0}}, ratios[PER_GROUP];
        for (size_t k = 0; k < active; k++)
            for (size_t i = 0; i < PER_GROUP; i++)
                norms[i] += factors[k] * block[(size_t)topics[k] * PER_GROUP + i];
        for (size_t i = 0; i < PER_GROUP; i++) {
            ((lanes *)words->norms)[group * PER_GROUP + i] = norms[i];
            ratios[i] = ((const lanes *)words->counts)[group * PER_GROUP + i] / norms[i];
        }
        for (size_t k = 0; k < active; k++) {
            const lanes *row = block + (size_t)topics[k] * PER_GROUP;
            sums[k] += (row[0] * ratios[0] + row[1] * ratios[1]) +
                       (row[2] * ratios[2] + row[3] * ratios[3]);
        }
    }
    for (size_t k = 0; k < padded; k += LDA_LANES) {
        lanes s[LDA_LANES];
        for (size_t i = 0; i < LDA_LANES; i++)
            s[i] = sums[k + i];
        transpose(s);
        lanes sum = ((s[0] + s[1]) + (s[2] + s[3])) + ((s[4] + s[5]) + (s[6] + s[7]));
        *(lanes *)(totals + k) = sum * *(const lanes *)(factors + k);
    }
}

SGBL_VECTORIZED
void sgbl_lda_combine(const float *table, size_t width, const uint32_t *rows, const float *scales,
                      size_t count, const float *factors, double *out) {
    for (size_t k = 0; k < width; k += LDA_LANES) {
        lanes sum = {0};
        for (size_t i = 0; i < count; i++)
            sum += scales[i] * *(const lanes *)(table + rows[i] * width + k);
        sum *= *(const lanes *)(factors + k);
        for (size_t lane = 0; lane < LDA_LANES; lane++)
            out[k + lane] = sum[lane];
    }
}
