/* Each kernel's integer loops against their definitions, which makes their bits the same. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "rbm/kernels/coin.h"
#include "rbm/kernels/kernel.h"
#include "sgbl/rng.h"

enum { WORDS = 3, UNITS = WORDS * 64 };

typedef void (*kernel_check)(const rbm_kernel *kernel, sgbl_rng *rng, size_t trial);

static void on_each_kernel(kernel_check check, size_t trials) {
    const rbm_kernel *kernels[] = {&sgbl_rbm_portable_kernel, sgbl_rbm_avx2_kernel()};
    for (size_t k = 0; k < 2 && kernels[k]; k++) {
        sgbl_rng rng = sgbl_rng_at(sgbl_key_from_seed(1), 0, 0);
        for (size_t trial = 0; trial < trials; trial++)
            check(kernels[k], &rng, trial);
    }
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

static void check_draw(const rbm_kernel *kernel, sgbl_rng *rng, size_t trial) {
    int16_t sums[UNITS], offsets[UNITS];
    uint16_t uniforms[UNITS];
    uint64_t bits[WORDS], unsure[WORDS];
    rbm_noise noise;
    fill_randomly(rng, sums, sizeof sums);
    fill_randomly(rng, offsets, sizeof offsets);
    fill_randomly(rng, &noise, sizeof noise);
    sgbl_rng lanes[4];
    for (size_t lane = 0; lane < 4; lane++)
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
    bool reported_unsure = kernel->draw_bits(&draw, &noise), any_unsure = false;

    uint64_t word = 0;
    for (size_t i = 0; i < draw.groups * RBM_GROUP; i++) {
        word = i % 4 == 0 ? sgbl_rng_next(&lanes[i / 4 % 4]) : word >> 16;
        coin_toss toss =
            coin_quick_toss(coin_field(sums[i], draw.gain, offsets[i]), (uint16_t)word);
        if (uniforms[i] != (uint16_t)word || bit_at(bits, i) != toss.on ||
            bit_at(unsure, i) != toss.unsure)
            fail_msg("the %s kernel differs in trial %zu, unit %zu", kernel->name, trial, i);
        any_unsure = any_unsure || toss.unsure;
    }
    assert_int_equal(reported_unsure, any_unsure);
    for (size_t lane = 0; lane < 4; lane++) {
        sgbl_rng left = {noise.a[lane], noise.b[lane], noise.c[lane], noise.counter[lane]};
        assert_memory_equal(&left, &lanes[lane], sizeof left);
    }
}

static void draws_are_the_coin_on_four_streams(void **state) {
    (void)state;
    on_each_kernel(check_draw, 30000);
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
static void check_sums(const rbm_kernel *kernel, sgbl_rng *rng, size_t trial) {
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
        assert_int_equal(kernel->plan_changes(summed, bits, WORDS, &changes), flips);
        kernel->list_changes(summed, bits, WORDS, &changes);
        memcpy(summed, bits, sizeof bits);
        kernel->add_rows(sums, changes.from_scratch ? start : sums, block, row_bytes, wide,
                         &changes);
        for (size_t column = 0; column < columns; column++) {
            uint32_t expected = entry(start, wide, column);
            for (size_t unit = 0; unit < UNITS; unit++)
                expected += bit_at(bits, unit) ? entry(block, wide, unit * columns + column) : 0;
            assert_int_equal(entry(sums, wide, column), wide ? expected : (uint16_t)expected);
        }
    }
}

static void sums_follow_the_flips(void **state) {
    (void)state;
    on_each_kernel(check_sums, 2 * RBM_MAX_BLOCK_BYTES / 64);
}

static void check_strip(const rbm_kernel *kernel, sgbl_rng *rng, size_t trial) {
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
    kernel->add_strip(&strip);

    size_t columns = RBM_STRIP_BYTES / (strip.wide ? 4 : 2);
    for (size_t place = 0; place < CHAINS * columns; place++) {
        if (strip.is_half && place % columns >= columns / 2)
            continue;
        uint32_t expected = entry(start, strip.wide, place);
        for (size_t row = 0; row < strip.row_count; row++)
            if (bits[place / columns] >> row & 1)
                expected += entry(rows + row * ROW_BYTES, strip.wide, place % columns);
        assert_int_equal(entry(totals, strip.wide, place),
                         strip.wide ? expected : (uint16_t)expected);
    }
}

static void strips_add_the_rows_that_are_on(void **state) {
    (void)state;
    on_each_kernel(check_strip, 4 * RBM_GROUP);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(draws_are_the_coin_on_four_streams),
                                       cmocka_unit_test(sums_follow_the_flips),
                                       cmocka_unit_test(strips_add_the_rows_that_are_on)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
