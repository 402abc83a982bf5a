/* The 16-bit coin and die, and the draws that rest on them. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "rbm/kernels/die.h"
#include "sgbl/rbm.h"

/* coin.h allows a coarse field to be this far from the true one. */
static const double field_error = 1.5;

/* The uniform number, in units of 2^-16, below which a unit takes the value that the coarse
 * field's sign calls unlikely. */
static double exact_threshold(int field, double error) {
    return 65536 / (1 + exp((abs(field) + error) / COIN_UNITS_PER_NAT));
}

/* Returns the unsure tosses. */
static size_t check_tosses(int field, int first_uniform, int last_uniform) {
    double lowest = exact_threshold(field, field_error);
    double highest = exact_threshold(field, -field_error);
    size_t unsure = 0;
    for (int uniform = first_uniform; uniform <= last_uniform; uniform++) {
        coin_toss toss = coin_quick_toss((int16_t)field, (uint16_t)uniform);
        bool is_unlikely = toss.on == (field < 0);
        bool is_right = is_unlikely ? uniform + 1 <= lowest : uniform >= highest;
        if (!toss.unsure && !is_right)
            fail_msg("field %d with uniform %d is sure and may be wrong", field, uniform);
        unsure += toss.unsure;
    }
    return unsure;
}

static void coin_is_never_sure_and_wrong(void **state) {
    (void)state;
    for (int field = -COIN_LARGEST_FIELD - 1; field <= COIN_LARGEST_FIELD + 1; field++)
        assert_in_range(check_tosses(field, 0, UINT16_MAX), 1, 65536 / 100);
    /* Every larger field is cut to those above, so only the smallest uniforms are in doubt. */
    for (int field = INT16_MIN; field <= INT16_MAX; field++)
        check_tosses(field, 0, 31);
    check_tosses(INT16_MIN, 0, UINT16_MAX);
    check_tosses(INT16_MAX, 0, UINT16_MAX);
}

static void coarse_field_keeps_its_stated_error(void **state) {
    (void)state;
    sgbl_rng rng = sgbl_rng_at(sgbl_key_from_seed(1), 0, 0);
    for (int trial = 0; trial < 100; trial++) {
        double scale = sgbl_rng_uniform(&rng) / 256 * COIN_UNITS_PER_NAT;
        double offset = (2 * sgbl_rng_uniform(&rng) - 1) * INT16_MAX;
        int16_t gain = (int16_t)lround(scale * 32768);
        for (int sum = INT16_MIN; sum <= INT16_MAX; sum++) {
            double exact = scale * sum + offset;
            exact = exact > INT16_MAX ? INT16_MAX : exact < INT16_MIN ? INT16_MIN : exact;
            if (fabs(coin_field((int16_t)sum, gain, (int16_t)lround(offset)) - exact) > field_error)
                fail_msg("sum %d at scale %g and offset %g", sum, scale, offset);
        }
    }
}

enum { UNITS = 4096, CHAINS = 2048, WORDS = UNITS / 64 };

/* How many of UNITS x CHAINS units with this bias are on after a sweep. A weight from a hidden
 * unit that is always on carries `load` of the bias. */
static double count_ones(double bias, double load, uint64_t step) {
    static double weights[UNITS], visible_bias[UNITS];
    static uint64_t words[CHAINS * WORDS];
    double hidden_bias = 1e9;
    for (size_t i = 0; i < UNITS; i++) {
        weights[i] = load;
        visible_bias[i] = bias - load;
    }
    sgbl_rbm rbm = {.visible = UNITS,
                    .hidden = 1,
                    .categories = 1,
                    .parameters = {weights, visible_bias, &hidden_bias}};
    sgbl_array chains = {
        .storage = SGBL_BITS, .rows = CHAINS, .cols = UNITS, .stride = WORDS, .data = words};
    sgbl_rbm_gibbs_options options = {.gibbs_steps = 1, .key = sgbl_key_from_seed(2), .step = step};
    sgbl_rbm_workspace *work;
    assert_int_equal(sgbl_rbm_workspace_new(&work), SGBL_OK);
    double flips, ones = 0;
    assert_int_equal(sgbl_rbm_gibbs(work, &rbm, &options, NULL, &chains, &flips), SGBL_OK);
    sgbl_rbm_workspace_free(work);
    for (size_t word = 0; word < CHAINS * WORDS; word++)
        ones += __builtin_popcountll(words[word]);
    return ones;
}

static void rare_events_keep_their_probability(void **state) {
    (void)state;
    /* 16 bits alone cannot give a chance below exp(-11.1). A load of 300 takes 32-bit sums. */
    const double cases[][2] = {{-12, 0}, {12, 3}, {-12, 300}, {-9, 0}, {-40, 0}, {0.003, 0}};
    for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
        double chance = 1 / (1 + exp(-cases[k][0])), expected = chance * UNITS * CHAINS;
        double ones = count_ones(cases[k][0], cases[k][1], k);
        if (!(fabs(ones - expected) < 5 * sqrt(expected * (1 - chance))))
            fail_msg("bias %g: expected %g ones, got %g", cases[k][0], expected, ones);
    }
}

static void die_brackets_the_true_odds(void **state) {
    (void)state;
    for (uint32_t depth = 0; depth <= UINT16_MAX; depth++) {
        double odds = (coin_decay(depth) >> DIE_SHIFT) + 1;
        assert_true(DIE_SCALE * exp((field_error - depth) / COIN_UNITS_PER_NAT) <= odds);
        assert_true(DIE_SCALE * exp((-field_error - depth) / COIN_UNITS_PER_NAT) >=
                    DIE_SURE_SHARE * (odds - 1));
        assert_true(DIE_FACES * odds <= INT16_MAX);
    }
}

enum { SITES = 40, MOST_FACES = DIE_FACES + 1, ROLLS = 5000 };

/* Every site has the same fields, which fall by `slope` from one category to the next. */
static void check_rolls(size_t faces, double top, double slope) {
    static double weights[SITES * MOST_FACES], visible_bias[SITES * MOST_FACES];
    static double codes[ROLLS * SITES];
    double hidden_bias = 1e9, total = 0, counts[MOST_FACES] = {0};
    for (size_t i = 0; i < SITES * faces; i++) {
        weights[i] = 0.25 * (double)(i % 3);
        visible_bias[i] = top - slope * (double)(i % faces) - weights[i];
    }
    sgbl_rbm rbm = {.visible = SITES,
                    .hidden = 1,
                    .categories = faces,
                    .visible_units = SGBL_RBM_CATEGORICAL,
                    .parameters = {weights, visible_bias, &hidden_bias}};
    sgbl_array chains = {
        .storage = SGBL_DOUBLE, .rows = ROLLS, .cols = SITES, .stride = SITES, .data = codes};
    sgbl_rbm_gibbs_options options = {
        .gibbs_steps = 1, .key = sgbl_key_from_seed(3), .step = faces};
    sgbl_rbm_workspace *work;
    assert_int_equal(sgbl_rbm_workspace_new(&work), SGBL_OK);
    double flips;
    assert_int_equal(sgbl_rbm_gibbs(work, &rbm, &options, NULL, &chains, &flips), SGBL_OK);
    sgbl_rbm_workspace_free(work);

    for (size_t k = 0; k < ROLLS * SITES; k++)
        counts[(size_t)codes[k] - 1]++;
    for (size_t a = 0; a < faces; a++)
        total += exp(-slope * (double)a);
    for (size_t a = 0; a < faces; a++) {
        double expected = ROLLS * SITES * exp(-slope * (double)a) / total;
        /* The constant allows for the skew of small counts. */
        if (!(fabs(counts[a] - expected) < 5 * sqrt(expected) + 3))
            fail_msg("category %zu of %zu: expected %g, got %g", a, faces, expected, counts[a]);
    }
}

static void categories_keep_their_probabilities(void **state) {
    (void)state;
    /* The least odds that a die proposes with would give 100 or more of each rare category. */
    check_rolls(2, 0, 9);
    check_rolls(21, 3, 0.7);
    check_rolls(DIE_FACES, -20, 0.01);
    /* These two take the path in doubles. */
    check_rolls(MOST_FACES, 0, 0.4);
    check_rolls(5, 400, 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(coin_is_never_sure_and_wrong),
                                       cmocka_unit_test(coarse_field_keeps_its_stated_error),
                                       cmocka_unit_test(rare_events_keep_their_probability),
                                       cmocka_unit_test(die_brackets_the_true_odds),
                                       cmocka_unit_test(categories_keep_their_probabilities)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
