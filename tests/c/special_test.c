/* Special functions against their recurrences and known values. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "sgbl/special.h"

static const double EULER = 0.57721566490153286061;

static void assert_relative(double expected, double actual) {
    assert_true(fabs(actual - expected) <= 1e-13 * fabs(expected));
}

static void digamma_follows_harmonic_numbers(void **state) {
    (void)state;
    double harmonic = 0;
    for (int n = 1; n <= 60; n++) {
        assert_relative(harmonic - EULER, sgbl_digamma(n));
        harmonic += 1.0 / n;
    }
    assert_relative(-EULER - 2 * M_LN2, sgbl_digamma(0.5));
    assert_relative(2 + 2.0 / 3 - EULER - 2 * M_LN2, sgbl_digamma(-1.5));
    assert_true(isnan(sgbl_digamma(0)) && isnan(sgbl_digamma(-3)) && isnan(sgbl_digamma(NAN)));
}

static void rising_factorials_keep_their_digits(void **state) {
    (void)state;
    const double starts[] = {0.01, 3.5, 14.9, 15, 400, 1e9, 1e17};
    for (size_t i = 0; i < sizeof starts / sizeof starts[0]; i++) {
        double x = starts[i];
        assert_relative(log(x) + log(x + 1) + log(x + 2), sgbl_log_rising(x, 3));
        assert_relative(1 / x + 1 / (x + 1) + 1 / (x + 2), sgbl_digamma_difference(x, 3));
    }
}

static void the_normal_tail_joins_its_series(void **state) {
    (void)state;
    for (int x = -37; x <= -33; x++)
        assert_relative(log(0.5 * erfc(-x * M_SQRT1_2)), sgbl_log_normal_cdf(x));
    assert_relative(-0.5 * erfc(10 * M_SQRT1_2), sgbl_log_normal_cdf(10));
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(digamma_follows_harmonic_numbers),
                                       cmocka_unit_test(rising_factorials_keep_their_digits),
                                       cmocka_unit_test(the_normal_tail_joins_its_series)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
