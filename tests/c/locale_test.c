/* A program with its user's locale. tests/spec/faults/locale_spec.lua runs it in several. */
#include <locale.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>

#include "sgbl/random.h"

static void messages_have_a_point_and_the_locale_stays(void **state) {
    (void)state;
    (void)setlocale(LC_ALL, "");
    char mark = *localeconv()->decimal_point;
    assert_int_equal(sgbl_check_weights((const double[]){-1.5}, 1), SGBL_EINVAL);
    assert_non_null(strstr(sgbl_last_error(), "is -1.5,"));
    assert_int_equal(*localeconv()->decimal_point, mark);
    printf("the decimal mark is %c\n", mark);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(messages_have_a_point_and_the_locale_stays)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
