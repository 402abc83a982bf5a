/* Plain loops that each kernel compiles for its own instruction set. The file that includes this
 * one first defines `exponentiate`, `multiply_add`, `list_word` and `face_at`. */
#pragma once
#include <math.h>
#include <string.h>

#include "core/kernels/prefetch.h"
#include "rbm/kernels/coin.h"
#include "rbm/kernels/kernel.h"

/* Small enough for the stack, and for a product of that many factors of at most 2. */
enum { PIECE = 256 };

/* out = exp(-|factor * values|), which cannot overflow. */
static inline void decay(const double *values, double factor, size_t count, double *out) {
    for (size_t i = 0; i < count; i++)
        out[i] = -fabs(factor * values[i]);
    exponentiate(out, count);
}

static void sigmoid(double *values, size_t count) {
    double decayed[PIECE];
    for (size_t first = 0; first < count; first += PIECE, values += PIECE) {
        size_t size = count - first < PIECE ? count - first : PIECE;
        decay(values, 1, size, decayed);
        for (size_t i = 0; i < size; i++)
            values[i] = (values[i] < 0 ? decayed[i] : 1) / (1 + decayed[i]);
    }
}

/* The sum of log(1 + exp(factor * value)), with one logarithm for each piece. */
static double softplus_sum(const double *values, double factor, size_t count) {
    double decayed[PIECE], total = 0;
    for (size_t first = 0; first < count; first += PIECE, values += PIECE) {
        size_t size = count - first < PIECE ? count - first : PIECE;
        decay(values, factor, size, decayed);
        double positive = 0, product = 1;
#pragma omp simd reduction(+ : positive) reduction(* : product)
        for (size_t i = 0; i < size; i++) {
            double value = factor * values[i];
            positive += value > 0 ? value : 0;
            product *= 1 + decayed[i];
        }
        total += positive + log(product);
    }
    return total;
}

static void fields(const void *sums, bool wide, double scale, const double *offsets, size_t count,
                   double *out) {
    if (wide) {
        for (size_t i = 0; i < count; i++)
            out[i] = scale * ((const int32_t *)sums)[i] + offsets[i];
    } else {
        for (size_t i = 0; i < count; i++)
            out[i] = scale * ((const int16_t *)sums)[i] + offsets[i];
    }
}

static inline int32_t nearest(double value) {
    return (int32_t)(value + copysign(0.5, value));
}

static void coarsen(const double *values, size_t count, int16_t *out) {
    for (size_t i = 0; i < count; i++) {
        double value = values[i] * COIN_UNITS_PER_NAT;
        value = value < INT16_MAX ? value : INT16_MAX;
        value = value > -INT16_MAX ? value : -INT16_MAX;
        out[i] = (int16_t)nearest(value);
    }
}

/* totals gets the row's sum and its sum of magnitudes; the columns' are added to. */
static void measure_row(const double *row, size_t count, double totals[2], double *column_sums,
                        double *column_magnitudes) {
    double sum = 0, magnitude = 0;
#pragma omp simd reduction(+ : sum, magnitude)
    for (size_t i = 0; i < count; i++) {
        sum += row[i];
        magnitude += fabs(row[i]);
        column_sums[i] += row[i];
        column_magnitudes[i] += fabs(row[i]);
    }
    totals[0] = sum;
    totals[1] = magnitude;
}

static void quantize(const double *values, double inverse_step, size_t count, int32_t *out) {
    /* A lone weight may need 32 bits and a sign; sums wrap, so only its low 32 bits matter. */
    const double shifter = 0x1.8p52;
    for (size_t i = 0; i < count; i++) {
        double shifted = values[i] * inverse_step + shifter;
        uint64_t bits;
        memcpy(&bits, &shifted, sizeof bits);
        out[i] = (int32_t)(uint32_t)bits;
    }
}

/* Each product is mantissa * 2^exponent. */
static void multiply_factors(const rbm_factors *factors, double *mantissas, double *exponents) {
    const uint64_t fraction_bits = ((uint64_t)1 << 52) - 1, exponent_of_one = 1023;
    double products[RBM_FACTOR_STATES];
    uint64_t biased_exponents[RBM_FACTOR_STATES] = {0};
    for (size_t s = 0; s < RBM_FACTOR_STATES; s++)
        products[s] = 1;

    size_t i = 0;
    for (size_t segment = 0; segment < factors->segments; segment++) {
        for (; i < factors->segment_ends[segment]; i++) {
            const double *row = factors->table + i * RBM_FACTOR_STATES;
            double on = factors->on[i], off = factors->off[i];
#pragma omp simd
            for (size_t s = 0; s < RBM_FACTOR_STATES; s++)
                products[s] *= multiply_add(on, row[s], off);
        }
        for (size_t s = 0; s < RBM_FACTOR_STATES; s++) {
            uint64_t bits;
            memcpy(&bits, &products[s], sizeof bits);
            biased_exponents[s] += bits >> 52;
            bits = (bits & fraction_bits) | exponent_of_one << 52;
            memcpy(&products[s], &bits, sizeof bits);
        }
    }
    for (size_t s = 0; s < RBM_FACTOR_STATES; s++) {
        mantissas[s] = products[s];
        exponents[s] = (double)(int64_t)(biased_exponents[s] - factors->segments * exponent_of_one);
    }
}

/* The rows of the copy are padded to whole vectors of four. */
static void copy_band(double *out, const double *band, size_t stride, size_t width, size_t rows) {
    /* The processor does not foresee steps this long. */
    enum { ROWS_AHEAD = 12 };
    for (size_t row = 0; row < rows; row++, band += stride, out += (width + 3) / 4 * 4) {
        if (row + ROWS_AHEAD < rows)
            sgbl_will_read(band + ROWS_AHEAD * stride, width * sizeof *band);
#pragma omp simd
        for (size_t j = 0; j < width; j++)
            out[j] = band[j] + 0; /* a plain copy would become a slow string instruction */
    }
}

static uint32_t roll_dice(const rbm_die *dice, size_t count, sgbl_rng *stream, rbm_roll *out) {
    sgbl_rng rng = *stream;
    uint32_t unsure = 0;
    for (size_t k = 0; k < count; k++) {
        /* The whole part of one uniform number proposes a face, and its fraction judges it. */
        const int16_t *edges = dice[k].edges;
        uint64_t point = (sgbl_rng_next(&rng) >> 16) * (uint64_t)edges[DIE_FACES];
        size_t face = face_at(edges + 1, (int16_t)(point >> 48));
        int64_t odds = edges[face + 1] - edges[face];
        int64_t height = (int64_t)(point << 16 >> 16) * odds;
        unsure |= (uint32_t)(height >= (int64_t)(DIE_SURE_SHARE * 0x1p48) * (odds - 1)) << k;
        out[k] = (rbm_roll){face, (double)height * 0x1p-48};
    }
    *stream = rng;
    return unsure;
}

static size_t count_bits(const uint64_t *bits, size_t words) {
    size_t count = 0;
    for (size_t word = 0; word < words; word++)
        count += (size_t)__builtin_popcountll(bits[word]);
    return count;
}

static size_t list_bits(const uint64_t *bits, size_t words, uint32_t *units) {
    uint32_t *end = units;
    for (size_t word = 0; word < words; word++)
        end = list_word(bits[word], word * 64, end);
    return (size_t)(end - units);
}

static size_t plan_changes(const uint64_t *summed, const uint64_t *bits, size_t words,
                           rbm_changes *changes) {
    size_t flips = 0, ones = count_bits(bits, words);
    for (size_t word = 0; word < words; word++)
        flips += (size_t)__builtin_popcountll(bits[word] ^ summed[word]);
    /* Making a second list costs about as much as adding a row for every 16 units. */
    changes->from_scratch = ones <= flips + 4 * words && flips > 0;
    changes->removed = changes->from_scratch ? 0 : (count_bits(summed, words) + flips - ones) / 2;
    changes->added = changes->from_scratch ? ones : flips - changes->removed;
    return flips;
}

static void list_changes(const uint64_t *summed, const uint64_t *bits, size_t words,
                         const rbm_changes *changes) {
    uint64_t keep = changes->from_scratch ? 0 : ~(uint64_t)0;
    uint32_t *end = changes->units;
    for (size_t word = 0; changes->added > 0 && word < words; word++)
        end = list_word(bits[word] & ~(summed[word] & keep), word * 64, end);
    for (size_t word = 0; changes->removed > 0 && word < words; word++)
        end = list_word(summed[word] & ~bits[word], word * 64, end);
}

/* The table of a kernel's functions, each of which has the name of its field. */
#define RBM_KERNEL(kernel_name)                                                                    \
    {                                                                                              \
        kernel_name, plan_changes, list_changes, add_rows, add_strip, draw_bits, make_dice,        \
            roll_dice, combine_rows, exponentiate, count_bits, list_bits, copy_band, sigmoid,      \
            softplus_sum, fields, coarsen, measure_row, quantize, multiply_factors                 \
    }
