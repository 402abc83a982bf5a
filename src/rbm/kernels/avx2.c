/* The AVX2 and FMA kernel. Only this file's own functions are compiled for those instructions, and
 * they run only where the processor has them. */
#include "rbm/kernels/kernel.h"

#ifndef __x86_64__

const rbm_kernel *sgbl_rbm_avx2_kernel(void) {
    return NULL;
}

#else

#include <immintrin.h>
#include <math.h>
#include <pthread.h>
#include <string.h>

#include "core/kernels/clones.h"

/* For each byte, the positions of its set bits, one to a byte. */
static uint64_t set_positions[256];

static void list_set_positions(void) {
    for (unsigned byte = 0; byte < 256; byte++)
        for (unsigned bit = 8; bit-- > 0;)
            if (byte >> bit & 1)
                set_positions[byte] = set_positions[byte] << 8 | bit;
}

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx2,fma,popcnt"))), apply_to = function)
#else
#pragma GCC push_options
#pragma GCC target("avx2,fma,popcnt")
#endif

/* What is SGBL_INLINED here gets a constant count of vectors, so that the sums live in registers.
 */

/* glibc's vector exp, from libmvec. */
__m256d exp_of_four(__m256d values) __asm__("_ZGVdN4v_exp");

static __m256i first_lanes(size_t count) {
    return _mm256_cmpgt_epi64(_mm256_set1_epi64x((long long)count), _mm256_setr_epi64x(0, 1, 2, 3));
}

static __m256d exp_or_zero(__m256d values) {
    /* Below this libmvec falls back to scalar code. */
    const __m256d lowest = _mm256_set1_pd(-700);
    __m256d in_range = _mm256_cmp_pd(values, lowest, _CMP_NLT_UQ);
    return _mm256_and_pd(exp_of_four(_mm256_max_pd(lowest, values)), in_range);
}

static void exponentiate(double *values, size_t count) {
    size_t i = 0;
    for (; i + 4 <= count; i += 4)
        _mm256_storeu_pd(values + i, exp_or_zero(_mm256_loadu_pd(values + i)));
    if (i < count) {
        double last[4];
        _mm256_storeu_pd(last, exp_or_zero(_mm256_maskload_pd(values + i, first_lanes(count - i))));
        for (size_t lane = 0; lane < count - i; lane++)
            values[i + lane] = last[lane];
    }
}

static inline double multiply_add(double a, double b, double c) {
    return fma(a, b, c);
}

/* Eight units at a time through a table, since a loop over set bits would mispredict its end. */
SGBL_INLINED uint32_t *list_word(uint64_t word, size_t first, uint32_t *end) {
    if (word == 0)
        return end;
    __m256i base = _mm256_set1_epi32((int)first);
#pragma GCC unroll 8
    for (size_t part = 0; part < 8; part++, word >>= 8) {
        __m256i positions =
            _mm256_cvtepu8_epi32(_mm_loadl_epi64((const void *)&set_positions[word & 0xFF]));
        _mm256_storeu_si256((void *)end, _mm256_add_epi32(base, positions));
        base = _mm256_add_epi32(base, _mm256_set1_epi32(8));
        end += __builtin_popcountll(word & 0xFF);
    }
    return end;
}

static __m256i load(const void *memory) {
    return _mm256_loadu_si256(memory);
}

SGBL_INLINED size_t face_at(const int16_t *ends, int16_t point) {
    __m256i points = _mm256_set1_epi16(point);
    __m256i is_past = _mm256_packs_epi16(_mm256_cmpgt_epi16(load(ends), points),
                                         _mm256_cmpgt_epi16(load(ends + 16), points));
    return DIE_FACES - (size_t)__builtin_popcount((uint32_t)_mm256_movemask_epi8(is_past));
}

#include "rbm/kernels/loops.h"

/* With __m256i for the running sums, GCC keeps each in two registers and runs out of them. */
typedef uint16_t narrow_sums __attribute__((vector_size(32)));
typedef uint32_t wide_sums __attribute__((vector_size(32)));

typedef struct {
    narrow_sums narrow[RBM_MAX_BLOCK_BYTES / sizeof(__m256i)];
    wide_sums wide[RBM_MAX_BLOCK_BYTES / sizeof(__m256i)];
} running_sums;

SGBL_INLINED void add_listed(running_sums *totals, const __m256i *block, size_t vectors,
                             const uint32_t *units, size_t count, bool subtract) {
#pragma GCC unroll 4
    for (size_t k = 0; k < count; k++) {
        const __m256i *row = block + units[k] * vectors;
#pragma GCC unroll 12
        for (size_t v = 0; v < vectors; v++) {
            totals->narrow[v] += subtract ? -(narrow_sums)row[v] : (narrow_sums)row[v];
            totals->wide[v] += subtract ? -(wide_sums)row[v] : (wide_sums)row[v];
        }
    }
}

SGBL_INLINED void add_vectors(__m256i *sums, const __m256i *start, const __m256i *block,
                              size_t vectors, bool wide, const rbm_changes *changes) {
    running_sums totals;
#pragma GCC unroll 12
    for (size_t v = 0; v < vectors; v++) {
        totals.narrow[v] = (narrow_sums)start[v];
        totals.wide[v] = (wide_sums)start[v];
    }
    add_listed(&totals, block, vectors, changes->units, changes->added, false);
    add_listed(&totals, block, vectors, changes->units + changes->added, changes->removed, true);
#pragma GCC unroll 12
    for (size_t v = 0; v < vectors; v++)
        sums[v] = wide ? (__m256i)totals.wide[v] : (__m256i)totals.narrow[v];
}

SGBL_INLINED void add_block(void *sums, const void *start, const void *block, size_t row_bytes,
                            bool wide, const rbm_changes *changes) {
    switch (row_bytes / sizeof(__m256i)) {
    case 2:
        add_vectors(sums, start, block, 2, wide, changes);
        break;
    case 4:
        add_vectors(sums, start, block, 4, wide, changes);
        break;
    case 6:
        add_vectors(sums, start, block, 6, wide, changes);
        break;
    case 8:
        add_vectors(sums, start, block, 8, wide, changes);
        break;
    case 10:
        add_vectors(sums, start, block, 10, wide, changes);
        break;
    default:
        add_vectors(sums, start, block, 12, wide, changes);
    }
}

static void add_rows(void *sums, const void *start, const void *block, size_t row_bytes, bool wide,
                     const rbm_changes *changes) {
    if (wide)
        add_block(sums, start, block, row_bytes, true, changes);
    else
        add_block(sums, start, block, row_bytes, false, changes);
}

enum { STRIP_VECTORS = RBM_STRIP_BYTES / sizeof(__m256i), NIBBLES = RBM_GROUP / 4 };

SGBL_INLINED __m256i add(__m256i a, __m256i b, bool wide) {
    return wide ? _mm256_add_epi32(a, b) : _mm256_add_epi16(a, b);
}

SGBL_INLINED void add_strip_by_table(const rbm_strip strip, bool wide, size_t vectors,
                                     size_t nibbles) {
    /* For each four rows, the sums of their 16 subsets: 16 KiB, which the first cache holds. */
    _Alignas(64) __m256i tables[NIBBLES][16][STRIP_VECTORS];
    for (size_t nibble = 0; nibble < nibbles; nibble++)
        for (size_t v = 0; v < vectors; v++) {
            __m256i(*table)[STRIP_VECTORS] = tables[nibble];
            table[0][v] = _mm256_setzero_si256();
#pragma GCC unroll 4
            for (size_t bit = 0; bit < 4; bit++) {
                size_t source = 4 * nibble + bit < strip.row_count ? 4 * nibble + bit : 0;
                __m256i row = load(strip.rows + source * strip.row_bytes + v * sizeof row);
                size_t subsets = (size_t)1 << bit;
#pragma GCC unroll 8
                for (size_t subset = 0; subset < subsets; subset++)
                    table[subset | subsets][v] = add(table[subset][v], row, wide);
            }
        }

    for (size_t chain = 0; chain < strip.chains; chain++) {
        const __m256i *before = (const __m256i *)(strip.before + chain * strip.before_stride);
        __m256i *totals = (__m256i *)(strip.after + chain * strip.after_stride);
        size_t places = (size_t)strip.bits[chain] * sizeof tables[0][0];
        __m256i sums[STRIP_VECTORS] = {before[0], before[1], before[2], before[3]};
#pragma GCC unroll 8
        for (size_t nibble = 0; nibble < nibbles; nibble++) {
            size_t place = places >> 4 * nibble & 15 * sizeof tables[0][0];
            const __m256i *entry = (const __m256i *)((const char *)tables + place);
            entry += nibble * 16 * STRIP_VECTORS;
#pragma GCC unroll 4
            for (size_t v = 0; v < vectors; v++)
                sums[v] = add(sums[v], entry[v], wide);
        }
#pragma GCC unroll 4
        for (size_t v = 0; v < vectors; v++)
            totals[v] = sums[v];
    }
}

/* The last strip of a layer may be half as wide, and its last group of rows may be short. */
SGBL_INLINED void add_strip_of_width(const rbm_strip *strip, bool wide) {
    if (strip->is_half)
        add_strip_by_table(*strip, wide, STRIP_VECTORS / 2, NIBBLES);
    else if (strip->row_count <= 4)
        add_strip_by_table(*strip, wide, STRIP_VECTORS, 1);
    else
        add_strip_by_table(*strip, wide, STRIP_VECTORS, NIBBLES);
}

static void add_strip(const rbm_strip *strip) {
    if (strip->wide)
        add_strip_of_width(strip, true);
    else
        add_strip_of_width(strip, false);
}

typedef struct {
    __m256i a, b, c, counter;
} generators;

SGBL_INLINED __m256i next_uniforms(generators *state) {
    const __m256i rotate_24 = _mm256_broadcastsi128_si256(
        _mm_setr_epi8(5, 6, 7, 0, 1, 2, 3, 4, 13, 14, 15, 8, 9, 10, 11, 12));
    __m256i result = _mm256_add_epi64(_mm256_add_epi64(state->a, state->counter), state->b);
    state->counter = _mm256_add_epi64(state->counter, _mm256_set1_epi64x(1));
    state->a = _mm256_xor_si256(state->b, _mm256_srli_epi64(state->b, 11));
    state->b = _mm256_add_epi64(state->c, _mm256_slli_epi64(state->c, 3));
    state->c = _mm256_add_epi64(_mm256_shuffle_epi8(state->c, rotate_24), result);
    return result;
}

SGBL_INLINED __m256i constant(int value) {
    return _mm256_set1_epi16((short)value);
}

SGBL_INLINED __m256i field_of(const int16_t *sums, __m256i gain, const int16_t *offsets) {
    return _mm256_adds_epi16(_mm256_mulhrs_epi16(load(sums), gain), load(offsets));
}

/* As coin_decay. */
SGBL_INLINED __m256i decay_of(__m256i magnitude) {
    /* 0x8000 >> n has byte n of this table as its high byte, and byte n ^ 8 as its low byte. */
    const __m256i powers = _mm256_broadcastsi128_si256(
        _mm_setr_epi8(-128, 64, 32, 16, 8, 4, 2, 1, 0, 0, 0, 0, 0, 0, 0, 0));
    const __m256i high_bytes = _mm256_broadcastsi128_si256(
        _mm_setr_epi8(1, 1, 3, 3, 5, 5, 7, 7, 9, 9, 11, 11, 13, 13, 15, 15));
    magnitude = _mm256_min_epu16(magnitude, constant(COIN_LARGEST_FIELD));
    __m256i whole = _mm256_shuffle_epi8(_mm256_add_epi16(magnitude, magnitude), high_bytes);
    __m256i power = _mm256_shuffle_epi8(powers, _mm256_xor_si256(whole, constant(8)));
    __m256i fraction = _mm256_slli_epi16(magnitude, 9);
    __m256i slope =
        _mm256_sub_epi16(constant(COIN_C1), _mm256_mulhi_epu16(fraction, constant(COIN_C2)));
    __m256i series = _mm256_sub_epi16(constant(COIN_C0), _mm256_mulhi_epu16(fraction, slope));
    return _mm256_mulhi_epu16(series, power);
}

/* Both answers are in the sign bits. */
typedef struct {
    __m256i off, unsure;
} tosses;

SGBL_INLINED tosses toss_sixteen(__m256i field, __m256i uniforms) {
    __m256i complement = _mm256_xor_si256(uniforms, constant(-1));
    __m256i threshold = _mm256_mulhi_epu16(decay_of(_mm256_abs_epi16(field)), complement);
    __m256i margin = _mm256_sub_epi16(_mm256_srli_epi16(uniforms, 1), threshold);
    __m256i error = _mm256_add_epi16(_mm256_mulhi_epu16(threshold, constant(COIN_RELATIVE_ERROR)),
                                     constant(COIN_ABSOLUTE_ERROR));
    return (tosses){_mm256_xor_si256(field, margin),
                    _mm256_sub_epi16(_mm256_abs_epi16(margin), error)};
}

SGBL_INLINED uint32_t sign_bits(__m256i first, __m256i second) {
    __m256i packed = _mm256_packs_epi16(first, second);
    return (uint32_t)_mm256_movemask_epi8(_mm256_permute4x64_epi64(packed, 0xD8));
}

static bool draw_bits(const rbm_draw *request, rbm_noise *noise) {
    const rbm_draw draw = *request;
    generators state = {load(noise->a), load(noise->b), load(noise->c), load(noise->counter)};
    __m256i gain = constant(draw.gain);
    uint32_t any_unsure = 0;
    draw.bits[(draw.groups - 1) / 2] = draw.unsure[(draw.groups - 1) / 2] = 0;
    for (size_t group = 0; group < draw.groups; group++) {
        tosses halves[2];
        for (size_t half = 0; half < 2; half++) {
            size_t unit = group * RBM_GROUP + half * 16;
            __m256i field = field_of(draw.sums + unit, gain, draw.offsets + unit);
            __m256i uniforms = next_uniforms(&state);
            _mm256_storeu_si256((void *)(draw.uniforms + unit), uniforms);
            halves[half] = toss_sixteen(field, uniforms);
        }
        uint32_t bits = ~sign_bits(halves[0].off, halves[1].off);
        uint32_t unsure = sign_bits(halves[0].unsure, halves[1].unsure);
        memcpy((char *)draw.bits + group * sizeof bits, &bits, sizeof bits);
        memcpy((char *)draw.unsure + group * sizeof unsure, &unsure, sizeof unsure);
        any_unsure |= unsure;
    }
    _mm256_storeu_si256((void *)noise->a, state.a);
    _mm256_storeu_si256((void *)noise->b, state.b);
    _mm256_storeu_si256((void *)noise->c, state.c);
    _mm256_storeu_si256((void *)noise->counter, state.counter);
    return any_unsure != 0;
}

SGBL_INLINED __m256i last_of_each_half(__m256i values) {
    return _mm256_shuffle_epi8(values, constant(0x0F0E));
}

SGBL_INLINED __m256i running_totals(__m256i values) {
    values = _mm256_add_epi16(values, _mm256_slli_si256(values, 2));
    values = _mm256_add_epi16(values, _mm256_slli_si256(values, 4));
    values = _mm256_add_epi16(values, _mm256_slli_si256(values, 8));
    __m256i halves = last_of_each_half(values);
    return _mm256_add_epi16(values, _mm256_permute2x128_si256(halves, halves, 0x08));
}

static void make_dice(const rbm_dice *request, rbm_die *out) {
    const rbm_dice dice = *request;
    const __m256i lanes = _mm256_setr_epi16(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    const __m256i is_spare[2] = {_mm256_cmpgt_epi16(lanes, constant((int)dice.faces - 1)),
                                 _mm256_cmpgt_epi16(lanes, constant((int)dice.faces - 17))};
    /* Two loops, since the processor cannot overlap turns that are as long as both together. */
    __m256i depths[DICE_AT_ONCE][2];
    for (size_t k = 0; k < dice.count; k++) {
        /* Only the least unsigned value has an instruction, so count down from the top. */
        __m256i drops[2];
        for (size_t half = 0; half < 2; half++) {
            size_t unit = k * dice.faces + half * 16;
            __m256i field = field_of(dice.sums + unit, constant(dice.gain), dice.offsets + unit);
            drops[half] =
                _mm256_or_si256(_mm256_sub_epi16(constant(INT16_MAX), field), is_spare[half]);
        }
        __m256i both = _mm256_min_epu16(drops[0], drops[1]);
        __m128i least = _mm_minpos_epu16(
            _mm_min_epu16(_mm256_castsi256_si128(both), _mm256_extracti128_si256(both, 1)));
        out[k].largest_field = (int16_t)(INT16_MAX - _mm_extract_epi16(least, 0));
        for (size_t half = 0; half < 2; half++)
            depths[k][half] = _mm256_sub_epi16(drops[half], _mm256_broadcastw_epi16(least));
    }
    for (size_t k = 0; k < dice.count; k++) {
        __m256i before = _mm256_setzero_si256();
        out[k].edges[0] = 0;
        for (size_t half = 0; half < 2; half++) {
            __m256i odds = _mm256_srli_epi16(decay_of(depths[k][half]), DIE_SHIFT);
            odds = _mm256_andnot_si256(is_spare[half], _mm256_add_epi16(odds, constant(1)));
            __m256i ends = running_totals(odds);
            _mm256_storeu_si256((void *)(out[k].edges + 1 + half * 16),
                                _mm256_add_epi16(ends, before));
            before = _mm256_permute4x64_epi64(last_of_each_half(ends), 0xFF);
        }
    }
}

/* The last vector ends at the last column, overlapping the one before it if need be. */
SGBL_INLINED void combine_vectors(double *out, const double *start, const double *matrix,
                                  size_t first_row, size_t stride, size_t columns, size_t vectors,
                                  rbm_combination combination) {
    __m256d totals[RBM_COMBINE_COLUMNS / 4];
    size_t places[RBM_COMBINE_COLUMNS / 4];
#pragma GCC unroll 8
    for (size_t v = 0; v < vectors; v++) {
        places[v] = v + 1 < vectors ? 4 * v : columns - 4;
        totals[v] = start ? _mm256_loadu_pd(start + places[v]) : _mm256_setzero_pd();
    }
    for (size_t k = 0; k < combination.count; k++) {
        const double *row = matrix + (combination.rows[k] - first_row) * stride;
        __m256d factor = _mm256_set1_pd(combination.factors[k]);
#pragma GCC unroll 8
        for (size_t v = 0; v < vectors; v++)
            totals[v] = _mm256_fmadd_pd(factor, _mm256_loadu_pd(row + places[v]), totals[v]);
    }
#pragma GCC unroll 8
    for (size_t v = 0; v < vectors; v++)
        _mm256_storeu_pd(out + places[v], totals[v]);
}

static void combine_rows(double *out, const double *start, const double *matrix, size_t first_row,
                         size_t stride, size_t columns, rbm_combination combination) {
    if (columns < 4) {
        sgbl_rbm_portable_kernel.combine_rows(out, start, matrix, first_row, stride, columns,
                                              combination);
        return;
    }
    switch ((columns + 3) / 4) {
    case 1:
        combine_vectors(out, start, matrix, first_row, stride, columns, 1, combination);
        break;
    case 2:
        combine_vectors(out, start, matrix, first_row, stride, columns, 2, combination);
        break;
    case 3:
        combine_vectors(out, start, matrix, first_row, stride, columns, 3, combination);
        break;
    case 4:
        combine_vectors(out, start, matrix, first_row, stride, columns, 4, combination);
        break;
    case 5:
        combine_vectors(out, start, matrix, first_row, stride, columns, 5, combination);
        break;
    case 6:
        combine_vectors(out, start, matrix, first_row, stride, columns, 6, combination);
        break;
    case 7:
        combine_vectors(out, start, matrix, first_row, stride, columns, 7, combination);
        break;
    default:
        combine_vectors(out, start, matrix, first_row, stride, columns, 8, combination);
    }
}

#ifdef __clang__
#pragma clang attribute pop
#else
#pragma GCC pop_options
#endif

const rbm_kernel *sgbl_rbm_avx2_kernel(void) {
    static const rbm_kernel kernel = RBM_KERNEL("avx2");
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma"))
        return NULL;
    pthread_once(&once, list_set_positions);
    return &kernel;
}

#endif
