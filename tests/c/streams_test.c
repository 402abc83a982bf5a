/* Keys and the streams that they name. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "sgbl/rng.h"

static uint64_t first_word(sgbl_key key, uint64_t chain, uint64_t step) {
    sgbl_rng rng = sgbl_rng_at(key, chain, step);
    return sgbl_rng_next(&rng);
}

static void generator_is_sfc64(void **state) {
    (void)state;
    /* From NumPy's SFC64, with its state set to 1, 2, 3, 4. */
    sgbl_rng rng = {1, 2, 3, 4};
    for (int skipped = 0; skipped < 99; skipped++)
        sgbl_rng_next(&rng);
    assert_int_equal(sgbl_rng_next(&rng), 0x19213e7f09172f16U);
}

static void a_name_gives_the_same_stream_again(void **state) {
    (void)state;
    sgbl_rng first = sgbl_rng_at(sgbl_key_named(sgbl_key_from_seed(7), "gibbs"), 3, 5);
    sgbl_rng other = sgbl_rng_at(sgbl_key_from_seed(8), 0, 0);
    sgbl_rng second = sgbl_rng_at(sgbl_key_named(sgbl_key_from_seed(7), "gibbs"), 3, 5);
    for (int draw = 0; draw < 100; draw++) {
        uint64_t word = sgbl_rng_next(&first);
        assert_int_not_equal(sgbl_rng_next(&other), word);
        assert_int_equal(sgbl_rng_next(&second), word);
    }
}

static int compare_words(const void *a, const void *b) {
    uint64_t first = *(const uint64_t *)a, second = *(const uint64_t *)b;
    return (first > second) - (first < second);
}

static void streams_share_no_words(void **state) {
    (void)state;
    enum { SEEDS = 8, KEYS = 10, PLACES = 8, DRAWS = 8 };
    static uint64_t words[SEEDS * KEYS * PLACES * PLACES * DRAWS];
    size_t count = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        sgbl_key root = sgbl_key_from_seed(seed << 9 * seed), a = sgbl_key_named(root, "a");
        sgbl_key keys[KEYS] = {root,
                               sgbl_key_child(root, 0),
                               sgbl_key_child(root, 'a'),
                               sgbl_key_child(sgbl_key_child(root, 'a'), 0),
                               sgbl_key_child(root, (uint64_t)1 << 32),
                               sgbl_key_named(root, ""),
                               a,
                               sgbl_key_named(a, "b"),
                               sgbl_key_named(root, "ab"),
                               sgbl_key_named(root, "ba")};
        for (size_t key = 0; key < KEYS; key++)
            for (uint64_t place = 0; place < PLACES * PLACES; place++) {
                sgbl_rng rng = sgbl_rng_at(keys[key], place / PLACES, place % PLACES);
                for (size_t draw = 0; draw < DRAWS; draw++)
                    words[count++] = sgbl_rng_next(&rng);
            }
    }
    qsort(words, count, sizeof *words, compare_words);
    for (size_t k = 1; k < count; k++)
        assert_int_not_equal(words[k - 1], words[k]);
}

static void neighboring_streams_agree_in_half_their_bits(void **state) {
    (void)state;
    enum { PAIRS = 4096, KINDS = 3 };
    double differing[KINDS][64] = {{0}};
    for (uint64_t k = 0; k < PAIRS; k++) {
        sgbl_key key = sgbl_key_from_seed(2 * k);
        uint64_t neighbors[KINDS] = {first_word(sgbl_key_from_seed(2 * k + 1), k, k),
                                     first_word(key, k + 1, k), first_word(key, k, k + 1)};
        uint64_t own = first_word(key, k, k);
        for (size_t kind = 0; kind < KINDS; kind++)
            for (size_t bit = 0; bit < 64; bit++)
                differing[kind][bit] += (double)((own ^ neighbors[kind]) >> bit & 1);
    }
    for (size_t kind = 0; kind < KINDS; kind++)
        for (size_t bit = 0; bit < 64; bit++)
            assert_true(fabs(differing[kind][bit] - PAIRS / 2.0) < 5 * sqrt(PAIRS / 4.0));
}

static void uniforms_exclude_both_ends(void **state) {
    (void)state;
    sgbl_rng lowest = {0, 0, 0, 0}, highest = {UINT64_MAX, 0, 0, 0};
    assert_true(sgbl_rng_uniform(&lowest) > 0);
    assert_true(sgbl_rng_uniform(&highest) < 1);
}

static void draws_below_a_huge_limit_are_even(void **state) {
    (void)state;
    /* With no redraws, half of the results would be multiples of 3. */
    enum { DRAWS = 30000 };
    const uint64_t limit = (uint64_t)3 << 62;
    sgbl_rng rng = sgbl_rng_at(sgbl_key_from_seed(1), 0, 0);
    double multiples = 0, low = 0, stderr_of_third = sqrt(DRAWS * 2.0 / 9);
    for (int draw = 0; draw < DRAWS; draw++) {
        uint64_t value = sgbl_rng_below(&rng, limit);
        assert_true(value < limit);
        multiples += value % 3 == 0;
        low += value < limit / 3;
    }
    assert_true(fabs(multiples - DRAWS / 3.0) < 5 * stderr_of_third);
    assert_true(fabs(low - DRAWS / 3.0) < 5 * stderr_of_third);
    assert_int_equal(sgbl_rng_below(&rng, 1), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(generator_is_sfc64),
        cmocka_unit_test(a_name_gives_the_same_stream_again),
        cmocka_unit_test(streams_share_no_words),
        cmocka_unit_test(neighboring_streams_agree_in_half_their_bits),
        cmocka_unit_test(uniforms_exclude_both_ends),
        cmocka_unit_test(draws_below_a_huge_limit_are_even)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
