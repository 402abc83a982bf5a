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

/* Appends `first` plus the position of each set bit, and returns the new end of the list. */
static inline uint32_t *list_word(uint64_t word, size_t first, uint32_t *end) {
    for (; word; word &= word - 1)
        *end++ = (uint32_t)first + (uint32_t)__builtin_ctzll(word);
    return end;
}

/* The face whose stretch of the running totals holds the point. */
static inline size_t face_at(const int16_t *ends, int16_t point) {
    size_t face = 0;
    for (size_t a = 0; a < DIE_FACES; a++)
        face += ends[a] <= point;
    return face;
}

#include "rbm/kernels/loops.h"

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
    for (size_t k = 0; k < changes->added + changes->removed; k++) {
        const void *row = (const char *)block + changes->units[k] * row_bytes;
        if (wide)
            add_wide_row(sums, row, row_bytes / sizeof(uint32_t), k < changes->added);
        else
            add_narrow_row(sums, row, row_bytes / sizeof(uint16_t), k < changes->added);
    }
}

static void add_strip(const rbm_strip *strip) {
    for (size_t chain = 0; chain < strip->chains; chain++) {
        void *totals = strip->after + chain * strip->after_stride;
        memmove(totals, strip->before + chain * strip->before_stride, RBM_STRIP_BYTES);
        for (uint32_t bits = strip->bits[chain]; bits; bits &= bits - 1) {
            const void *row = strip->rows + (size_t)__builtin_ctz(bits) * strip->row_bytes;
            if (strip->wide)
                add_wide_row(totals, row, RBM_STRIP_BYTES / sizeof(uint32_t), true);
            else
                add_narrow_row(totals, row, RBM_STRIP_BYTES / sizeof(uint16_t), true);
        }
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

static void make_dice(const rbm_dice *dice, rbm_die *out) {
    for (size_t first = 0; first < dice->count * dice->faces; first += dice->faces, out++) {
        int16_t coarse[DIE_FACES], largest = INT16_MIN;
        for (size_t a = 0; a < dice->faces; a++) {
            coarse[a] = coin_field(dice->sums[first + a], dice->gain, dice->offsets[first + a]);
            largest = (int16_t)(coarse[a] > largest ? coarse[a] : largest);
        }
        uint32_t total = 0;
        for (size_t a = 0; a < DIE_FACES; a++) {
            if (a < dice->faces)
                total += (coin_decay((uint32_t)(largest - coarse[a])) >> DIE_SHIFT) + 1;
            out->edges[a + 1] = (int16_t)total;
        }
        out->edges[0] = 0;
        out->largest_field = largest;
    }
}

static void combine_rows(double *out, const double *start, const double *matrix, size_t first_row,
                         size_t stride, size_t columns, rbm_combination combination) {
    double sums[RBM_COMBINE_COLUMNS] = {0};
    if (start)
        memcpy(sums, start, columns * sizeof *sums);
    for (size_t k = 0; k < combination.count; k++) {
        const double *row = matrix + (combination.rows[k] - first_row) * stride;
        for (size_t i = 0; i < columns; i++)
            sums[i] += combination.factors[k] * row[i];
    }
    memcpy(out, sums, columns * sizeof *sums);
}

const rbm_kernel sgbl_rbm_portable_kernel = RBM_KERNEL("portable");
