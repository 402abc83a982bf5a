/* The RBM's kernels against their definitions. Those on integers must give the very bits. */
#include <string.h>

#include "check.h"
#include "rbm/kernels/coin.h"
#include "rbm/kernels/kernel.h"

enum { WORDS = 3, UNITS = WORDS * 64 };

static void repeat(void (*check)(sgbl_rng *rng, size_t trial), size_t trials) {
    sgbl_rng rng = test_stream(1);
    for (size_t trial = 0; trial < trials; trial++)
        check(&rng, trial);
}

static void fill_randomly(sgbl_rng *rng, void *memory, size_t bytes) {
    for (size_t byte = 0; byte < bytes; byte += sizeof(uint64_t)) {
        uint64_t word = sgbl_rng_next(rng);
        memcpy((char *)memory + byte, &word, sizeof word);
    }
}

static bool bit_at(const uint64_t *words, size_t unit) {
    return words[unit / 64] >> unit % 64 & 1;
}

static void check_draw(sgbl_rng *rng, size_t trial) {
    int16_t sums[UNITS], offsets[UNITS];
    uint16_t uniforms[UNITS];
    uint64_t bits[WORDS], unsure[WORDS];
    rbm_noise noise;
    fill_randomly(rng, sums, sizeof sums);
    fill_randomly(rng, offsets, sizeof offsets);
    fill_randomly(rng, &noise, sizeof noise);
    sgbl_rng lanes[RBM_STREAMS];
    for (size_t lane = 0; lane < RBM_STREAMS; lane++)
        lanes[lane] = (sgbl_rng){noise.a[lane], noise.b[lane], noise.c[lane], noise.counter[lane]};

    /* The fields range from those that saturate down to those near zero. */
    int shrink = 1 << trial % 11;
    for (size_t i = 0; i < UNITS; i++)
        offsets[i] = (int16_t)(offsets[i] / shrink);
    rbm_draw draw = {.sums = sums,
                     .offsets = offsets,
                     .gain = (int16_t)(sgbl_rng_below(rng, INT16_MAX) / (uint64_t)shrink),
                     .groups = 1 + trial % (UNITS / RBM_GROUP),
                     .bits = bits,
                     .unsure = unsure,
                     .uniforms = uniforms};
    bool reported_unsure = sgbl_rbm_draw_bits(&draw, &noise), any_unsure = false;

    uint64_t word = 0;
    for (size_t i = 0; i < draw.groups * RBM_GROUP; i++) {
        word = i % 4 == 0 ? sgbl_rng_next(&lanes[i / 4 % RBM_STREAMS]) : word >> 16;
        coin_toss toss =
            coin_quick_toss(coin_field(sums[i], draw.gain, offsets[i]), (uint16_t)word);
        CHECK(uniforms[i] == (uint16_t)word && bit_at(bits, i) == toss.on &&
                  bit_at(unsure, i) == toss.unsure,
              "trial %zu, unit %zu", trial, i);
        any_unsure = any_unsure || toss.unsure;
    }
    CHECK(reported_unsure == any_unsure, "trial %zu", trial);
    for (size_t lane = 0; lane < RBM_STREAMS; lane++) {
        sgbl_rng left = {noise.a[lane], noise.b[lane], noise.c[lane], noise.counter[lane]};
        CHECK(memcmp(&left, &lanes[lane], sizeof left) == 0, "stream %zu", lane);
    }
}

static uint32_t entry(const void *values, bool wide, size_t index) {
    uint32_t wide_value = 0;
    uint16_t narrow_value = 0;
    if (wide)
        memcpy(&wide_value, (const char *)values + index * sizeof wide_value, sizeof wide_value);
    else
        memcpy(&narrow_value, (const char *)values + index * sizeof narrow_value,
               sizeof narrow_value);
    return wide ? wide_value : narrow_value;
}

/* Follows a state through changes of every density, as a chain does. */
static void check_sums(sgbl_rng *rng, size_t trial) {
    static _Alignas(64) char block[UNITS * RBM_MAX_BLOCK_BYTES];
    _Alignas(64) char start[RBM_MAX_BLOCK_BYTES], sums[RBM_MAX_BLOCK_BYTES];
    bool wide = trial % 2;
    size_t row_bytes = 64 * (1 + trial / 2), columns = row_bytes / (wide ? 4 : 2);
    fill_randomly(rng, block, sizeof block);
    fill_randomly(rng, start, sizeof start);
    memcpy(sums, start, sizeof sums);

    uint64_t bits[WORDS] = {0}, summed[WORDS] = {0};
    uint32_t units[UNITS + RBM_LIST_SLACK];
    const uint64_t percents[] = {50, 0, 2, 10, 100, 50, 90, 1};
    for (size_t step = 0; step < sizeof percents / sizeof *percents; step++) {
        size_t flips = 0;
        for (size_t unit = 0; unit < UNITS; unit++) {
            uint64_t is_flipped = sgbl_rng_below(rng, 100) < percents[step];
            bits[unit / 64] ^= is_flipped << unit % 64;
            flips += is_flipped;
        }
        rbm_changes changes = {.units = units};
        CHECK(sgbl_rbm_plan_changes(summed, bits, WORDS, &changes) == flips, "step %zu", step);
        sgbl_rbm_list_changes(summed, bits, WORDS, &changes);
        memcpy(summed, bits, sizeof bits);
        sgbl_rbm_add_rows(sums, changes.from_scratch ? start : sums, block, row_bytes, wide,
                          &changes);
        for (size_t column = 0; column < columns; column++) {
            uint32_t expected = entry(start, wide, column);
            for (size_t unit = 0; unit < UNITS; unit++)
                expected += bit_at(bits, unit) ? entry(block, wide, unit * columns + column) : 0;
            CHECK(entry(sums, wide, column) == (wide ? expected : (uint16_t)expected),
                  "trial %zu, column %zu", trial, column);
        }
    }
}

static void check_strip(sgbl_rng *rng, size_t trial) {
    enum { CHAINS = 6, ROW_BYTES = RBM_STRIP_BYTES + 64 };
    _Alignas(64) char rows[RBM_GROUP * ROW_BYTES];
    _Alignas(64) char start[CHAINS * RBM_STRIP_BYTES], totals[CHAINS * RBM_STRIP_BYTES];
    uint32_t bits[CHAINS];
    fill_randomly(rng, rows, sizeof rows);
    fill_randomly(rng, start, sizeof start);
    rbm_strip strip = {.rows = rows,
                       .row_bytes = ROW_BYTES,
                       .row_count = 1 + trial / 4,
                       .wide = trial % 2,
                       .is_half = trial / 2 % 2,
                       .bits = bits,
                       .chains = CHAINS,
                       .before = start,
                       .after = totals,
                       .before_stride = RBM_STRIP_BYTES,
                       .after_stride = RBM_STRIP_BYTES};
    for (size_t chain = 0; chain < CHAINS; chain++)
        bits[chain] = (uint32_t)(sgbl_rng_next(rng) >> (64 - strip.row_count));
    sgbl_rbm_add_strip(&strip);

    size_t columns = RBM_STRIP_BYTES / (strip.wide ? 4 : 2);
    for (size_t place = 0; place < CHAINS * columns; place++) {
        if (strip.is_half && place % columns >= columns / 2)
            continue;
        uint32_t expected = entry(start, strip.wide, place);
        for (size_t row = 0; row < strip.row_count; row++)
            if (bits[place / columns] >> row & 1)
                expected += entry(rows + row * ROW_BYTES, strip.wide, place % columns);
        CHECK(entry(totals, strip.wide, place) == (strip.wide ? expected : (uint16_t)expected),
              "trial %zu, place %zu", trial, place);
    }
}

static void check_list(sgbl_rng *rng, size_t trial) {
    uint64_t bits[WORDS] = {0};
    uint32_t expected[UNITS], units[UNITS + RBM_LIST_SLACK];
    size_t count = 0;
    for (uint32_t unit = 0; unit < UNITS; unit++)
        if (sgbl_rng_below(rng, 100) < trial) {
            bits[unit / 64] |= (uint64_t)1 << unit % 64;
            expected[count++] = unit;
        }
    CHECK(sgbl_rbm_count_bits(bits, WORDS) == count, "%zu bits", count);
    CHECK(sgbl_rbm_list_bits(bits, WORDS, units) == count, "%zu bits", count);
    CHECK(memcmp(units, expected, count * sizeof *units) == 0, "%zu bits", count);
}

static void check_die(const rbm_dice *dice, size_t first, const rbm_die *die) {
    int16_t fields[DIE_FACES], largest = INT16_MIN;
    for (size_t face = 0; face < dice->faces; face++) {
        fields[face] =
            coin_field(dice->sums[first + face], dice->gain, dice->offsets[first + face]);
        if (fields[face] > largest)
            largest = fields[face];
    }
    CHECK(die->largest_field == largest && die->edges[0] == 0, "%zu faces", dice->faces);
    int total = 0;
    for (size_t face = 0; face < DIE_FACES; face++) {
        if (face < dice->faces)
            total += (int)(coin_decay((uint32_t)(largest - fields[face])) >> DIE_SHIFT) + 1;
        CHECK(die->edges[face + 1] == total, "face %zu of %zu", face, dice->faces);
    }
}

static void check_dice(sgbl_rng *rng, size_t trial) {
    int16_t sums[DICE_AT_ONCE * DIE_FACES], offsets[DICE_AT_ONCE * DIE_FACES];
    fill_randomly(rng, sums, sizeof sums);
    fill_randomly(rng, offsets, sizeof offsets);
    int shrink = 1 << trial % 11;
    for (size_t i = 0; i < COUNT_OF(offsets); i++)
        offsets[i] = (int16_t)(offsets[i] / shrink);
    rbm_dice request = {.sums = sums,
                        .offsets = offsets,
                        .gain = (int16_t)(sgbl_rng_below(rng, INT16_MAX) / (uint64_t)shrink),
                        .faces = 1 + trial % DIE_FACES,
                        .count = 1 + sgbl_rng_below(rng, DICE_AT_ONCE)};
    rbm_die dice[DICE_AT_ONCE];
    rbm_roll rolls[DICE_AT_ONCE];
    sgbl_rng stream = *rng;
    sgbl_rbm_make_dice(&request, dice);
    sgbl_rbm_roll_dice(dice, request.count, &stream, rolls);
    for (size_t k = 0; k < request.count; k++) {
        check_die(&request, k * request.faces, &dice[k]);
        const int16_t *edges = dice[k].edges;
        int point = (int)((sgbl_rng_next(rng) >> 16) * (uint64_t)edges[DIE_FACES] >> 48);
        size_t face = rolls[k].face;
        CHECK(face < request.faces && edges[face] <= point && point < edges[face + 1], "trial %zu",
              trial);
    }
}

/* Whole numbers, so that sums are exact however they are rounded. */
static void check_combination(sgbl_rng *rng, size_t trial) {
    enum { ROWS = 5, FIRST_ROW = 2, STRIDE = RBM_COMBINE_COLUMNS + 1 };
    double matrix[ROWS * STRIDE], out[STRIDE];
    for (size_t i = 0; i < COUNT_OF(matrix); i++)
        matrix[i] = (double)sgbl_rng_below(rng, 1000);
    const double factors[] = {3, -1, 2}, *start = trial % 2 ? out : NULL;
    const uint32_t rows[] = {FIRST_ROW + 1, FIRST_ROW + 3, FIRST_ROW + 4};
    size_t columns = 1 + trial / 2;
    memcpy(out, matrix, sizeof out);
    sgbl_rbm_combine_rows(out, start, matrix, FIRST_ROW, STRIDE, columns,
                          &(rbm_combination){rows, factors, COUNT_OF(rows)});
    for (size_t j = 0; j < STRIDE; j++) {
        double expected = start || j >= columns ? matrix[j] : 0;
        for (size_t k = 0; j < columns && k < COUNT_OF(rows); k++)
            expected += factors[k] * matrix[(rows[k] - FIRST_ROW) * STRIDE + j];
        CHECK(out[j] == expected, "column %zu of %zu", j, columns);
    }
}

static void check_softplus(sgbl_rng *rng, size_t trial) {
    enum { MOST = 1100 };
    double values[MOST], reach = trial % 3 == 0 ? 1000 : trial % 3 == 1 ? 10 : 0, expected = 0;
    size_t count = trial < 40 ? trial : MOST - trial;
    for (size_t i = 0; i < count; i++) {
        values[i] = between(rng, -reach, reach);
        expected += fmax(values[i], 0) + log1p(exp(-fabs(values[i])));
    }
    double sum = sgbl_rbm_softplus_sum(values, count);
    CHECK(fabs(sum - expected) <= 1e-13 * (1 + expected), "%zu terms give %.17g", count, sum);
}

static void test(void) {
    repeat(check_draw, 30000);
    repeat(check_sums, 2 * sgbl_rbm_block_bytes() / 64);
    repeat(check_strip, 4 * RBM_GROUP);
    repeat(check_list, 101);
    repeat(check_dice, 3000);
    repeat(check_combination, 2 * RBM_COMBINE_COLUMNS);
    repeat(check_softplus, 46);
}

int main(void) {
    return on_every_target(test);
}
