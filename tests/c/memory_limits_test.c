#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmocka.h>

#include "core/memory_limits.h"

/* A folder has no text. Parents come first. */
static const struct {
    const char *path, *text;
} tree[] = {{"job", NULL},
            {"job/step", NULL},
            {"job/memory.max", "3000\n"},
            {"job/step/memory.max", "max\n"},
            {"memory", NULL},
            {"memory/job", NULL},
            {"memory/memory.limit_in_bytes", "9223372036854771712\n"},
            {"memory/job/memory.limit_in_bytes", "5000\n"},
            {"second", "0::/job/step\n"},
            {"first", "5:cpu:/\n4:memory:/job\n0::/\n"},
            {"unlimited", "0::/\n"}};

enum { ENTRIES = sizeof tree / sizeof *tree };

static void finds_the_lowest_limit_of_a_cgroup_and_its_parents(void **state) {
    (void)state;
    char folder[] = "/tmp/sgbl-cgroup-XXXXXX";
    assert_non_null(mkdtemp(folder));
    assert_int_equal(chdir(folder), 0);
    for (size_t i = 0; i < ENTRIES; i++) {
        if (!tree[i].text) {
            assert_int_equal(mkdir(tree[i].path, 0700), 0);
            continue;
        }
        FILE *file = fopen(tree[i].path, "w");
        assert_true(file && fputs(tree[i].text, file) >= 0 && fclose(file) == 0);
    }

    assert_true(sgbl_cgroup_limit("second", ".") == 3000);
    assert_true(sgbl_cgroup_limit("first", ".") == 5000);
    assert_true(isinf(sgbl_cgroup_limit("unlimited", ".")));
    assert_true(isinf(sgbl_cgroup_limit("missing", ".")));

    for (size_t i = ENTRIES; i > 0; i--)
        assert_int_equal(remove(tree[i - 1].path), 0);
    assert_int_equal(remove(folder), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finds_the_lowest_limit_of_a_cgroup_and_its_parents)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
