/* The reference kernel. Its chains are bit for bit those of avx2.c. */
#include <math.h>

#include "rbm/kernels/kernel.h"
#include "sgbl/rng.h"

static void exponentiate(double *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        values[i] = exp(values[i]);
}

static inline double multiply_add(double a, double b, double c) {
    return a * b + c;
}

#include "rbm/kernels/loops.h"

static void list_changes(const uint64_t *summed, const uint64_t *bits, size_t words,
                         const rbm_changes *changes) {
    size_t count = 0;
    for (size_t word = 0; word < words; word++) {
        uint64_t changed = changes->from_scratch ? bits[word] : bits[word] ^ summed[word];
        for (; changed; changed &= changed - 1, count++) {
            unsigned bit = (unsigned)__builtin_ctzll(changed);
            changes->units[count] = (uint32_t)(word * 64 + bit);
            changes->signs[count] = bits[word] >> bit & 1 ? RBM_ADD : RBM_SUBTRACT;
        }
    }
}

static void add_narrow_row(uint16_t *restrict sums, const uint16_t *row, size_t count, bool add) {
    for (size_t i = 0; i < count; i++)
        sums[i] = (uint16_t)(add ? sums[i] + row[i] : sums[i] - row[i]);
}

static void add_wide_row(uint32_t *restrict sums, const uint32_t *row, size_t count, bool add) {
    for (size_t i = 0; i < count; i++)
        sums[i] = add ? sums[i] + row[i] : sums[i] - row[i];
}

static void add_rows(void *sums, const void *start, const void *block, size_t row_bytes, bool wide,
                     const rbm_changes *changes) {
    memmove(sums, start, row_bytes);
    for (size_t k = 0; k < changes->count; k++) {
        const void *row = (const char *)block + changes->units[k] * row_bytes;
        if (wide)
            add_wide_row(sums, row, row_bytes / sizeof(uint32_t), changes->signs[k] == RBM_ADD);
        else
            add_narrow_row(sums, row, row_bytes / sizeof(uint16_t), changes->signs[k] == RBM_ADD);
    }
}

static void add_strip(const rbm_strip *strip) {
    for (size_t chain = 0; chain < strip->chains; chain++)
        for (uint32_t bits = strip->bits[chain]; bits; bits &= bits - 1) {
            void *totals = strip->totals + chain * RBM_STRIP_BYTES;
            const void *row = strip->rows + (size_t)__builtin_ctz(bits) * strip->row_bytes;
            if (strip->wide)
                add_wide_row(totals, row, RBM_STRIP_BYTES / sizeof(uint32_t), true);
            else
                add_narrow_row(totals, row, RBM_STRIP_BYTES / sizeof(uint16_t), true);
        }
}

static void fill_uniforms(rbm_noise *noise, uint16_t *uniforms, size_t count) {
    for (size_t lane = 0; lane < 4; lane++) {
        sgbl_rng rng = {noise->a[lane], noise->b[lane], noise->c[lane], noise->counter[lane]};
        for (size_t unit = 4 * lane; unit < count; unit += 16) {
            uint64_t word = sgbl_rng_next(&rng);
            for (size_t part = 0; part < 4; part++)
                uniforms[unit + part] = (uint16_t)(word >> 16 * part);
        }
        noise->a[lane] = rng.a;
        noise->b[lane] = rng.b;
        noise->c[lane] = rng.c;
        noise->counter[lane] = rng.counter;
    }
}

static bool draw_bits(const rbm_draw *draw, rbm_noise *noise) {
    size_t units = draw->groups * RBM_GROUP;
    fill_uniforms(noise, draw->uniforms, units);
    bool any_unsure = false;
    for (size_t first = 0; first < units; first += 64) {
        uint64_t bits = 0, unsure = 0;
        for (size_t i = first; i < units && i < first + 64; i++) {
            int16_t field = coin_field(draw->sums[i], draw->gain, draw->offsets[i]);
            coin_toss toss = coin_quick_toss(field, draw->uniforms[i]);
            bits |= (uint64_t)toss.on << (i - first);
            unsure |= (uint64_t)toss.unsure << (i - first);
        }
        draw->bits[first / 64] = bits;
        draw->unsure[first / 64] = unsure;
        any_unsure = any_unsure || unsure;
    }
    return any_unsure;
}

static void combine_rows(double *out, const double *start, const double *matrix, size_t stride,
                         size_t columns, rbm_combination combination) {
    double sums[RBM_COMBINE_COLUMNS] = {0};
    if (start)
        memcpy(sums, start, columns * sizeof *sums);
    for (size_t k = 0; k < combination.count; k++) {
        const double *row = matrix + combination.rows[k] * stride;
        for (size_t i = 0; i < columns; i++)
            sums[i] += combination.factors[k] * row[i];
    }
    memcpy(out, sums, columns * sizeof *sums);
}

const rbm_kernel rbm_portable_kernel = {"portable",  plan_changes, list_changes,    add_rows,
                                        add_strip,   draw_bits,    combine_rows,    exponentiate,
                                        sigmoid,     softplus_sum, fields,          coarsen,
                                        measure_row, quantize,     multiply_factors};
