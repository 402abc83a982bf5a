/* What Lua cannot reach: workspaces of the exact size, strided arrays and the quadrature. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cblas.h>
#include <cmocka.h>
#include <lapacke.h>
#include <math.h>

#include "optim/sharp/quadrature.h"
#include "optim/sharp/sharp.h"
#include "optim/sharp/tracked.h"
#include "optim/step.h"
#include "sgbl/optim.h"
#include "sgbl/rng.h"

/* cmocka's allocator notices a write past the end, and a NaN that is read spoils the result. */
static double *new_nans(size_t count) {
    double *values = test_malloc(count * sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = NAN;
    return values;
}

static double *new_random(sgbl_rng *rng, size_t count) {
    double *values = new_nans(count);
    for (size_t i = 0; i < count; i++)
        values[i] = 2 * sgbl_rng_uniform(rng) - 1;
    return values;
}

static void quadrature_is_accurate_over_its_range(void **state) {
    (void)state;
    for (int decades = 2; decades <= 16; decades++) {
        sgbl_quadrature rule = sgbl_inverse_root_quadrature(3, 3 * pow(10, decades));
        for (int point = 0; point <= 50 * decades; point++) {
            double x = 3 * pow(10, point / 50.0), sum = 0;
            for (size_t j = 0; j < rule.count; j++)
                sum += rule.weights[j] / (x + rule.shifts[j]);
            assert_true(fabs(sum * sqrt(x) - 1) < 1.1e-12);
        }
    }
}

/* The inner product of G and sharp(G) is the square of the sum of the singular values. */
static void check_sharp(sgbl_rng *rng, int rows, int cols, int rank) {
    size_t count = (size_t)rows * (size_t)cols;
    double *left = new_random(rng, count), *right = new_random(rng, count);
    double *values = new_nans(count), *out = new_nans(count);
    const double scale = 1e100; /* large enough to need the part of the workspace for rescaling */
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, rows, cols, rank, scale, left, rank,
                right, cols, 0, values, cols);
    sgbl_array gradient = sgbl_matrix_of(values, (size_t)rows, (size_t)cols);
    double *workspace = new_nans(sgbl_sharp_workspace(&gradient));
    sgbl_sharp_options options = {.cut = sgbl_sharp_cut(SGBL_DOUBLE), .scale = 1};
    assert_int_equal(sgbl_sharp(&gradient, &options, workspace, out), SGBL_OK);

    double inner = cblas_ddot((int)count, values, 1, out, 1), *singular = left;
    int info =
        LAPACKE_dgesdd(LAPACK_COL_MAJOR, 'N', cols, rows, values, cols, singular, NULL, 1, NULL, 1);
    assert_int_equal(info, 0);
    assert_true(fabs(sqrt(inner) / cblas_dasum(rank, singular, 1) - 1) < 1e-6);
    double *arrays[] = {left, right, values, out, workspace};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        test_free(arrays[i]);
}

static void sharp_stays_inside_its_workspace(void **state) {
    (void)state;
    sgbl_rng rng = sgbl_rng_at(sgbl_key_from_seed(1), 0, 0);
    const int sides[] = {1, 2, 3, 4, 5, 9, 47, 48, 127, 128, 321};
    for (size_t i = 0; i < sizeof sides / sizeof *sides; i++) {
        int side = sides[i];
        const int ranks[] = {1, side / 5 + 1, (side + 1) / 2, side - side / 4, side};
        for (size_t k = 0; k < sizeof ranks / sizeof *ranks; k++) {
            check_sharp(&rng, side, side, ranks[k]);
            check_sharp(&rng, side, side + 530, ranks[k]);
            check_sharp(&rng, side + 530, side, ranks[k]);
        }
    }
}

static void step_once(const char *name, sgbl_array parameter, sgbl_array gradient) {
    const sgbl_optim_rule *rule = sgbl_optim_find(name);
    sgbl_optim_settings settings = {.step = 1};
    sgbl_optim_block block = {
        .name = "x", .parameter = parameter, .gradient = gradient, .learning_rate = 1};
    double *workspace = new_nans(sgbl_optim_workspace(rule, &parameter, 0));
    assert_int_equal(sgbl_optim_step(rule, &settings, &block, 1, workspace), SGBL_OK);
    test_free(workspace);
}

static void a_step_skips_the_gaps_between_rows(void **state) {
    (void)state;
    double x[] = {0, 0, 7, 0, 0}, g[] = {3, 0, NAN, 0, -1};
    sgbl_array parameter = sgbl_matrix_of(x, 2, 2), gradient = sgbl_matrix_of(g, 2, 2);
    parameter.stride = gradient.stride = 3;
    step_once("sgd", parameter, gradient);
    step_once("ssd", parameter, gradient);
    const double expected[] = {-3 - 2, 0, 7, 0, 1 + 2};
    for (size_t i = 0; i < sizeof x / sizeof *x; i++)
        assert_true(fabs(x[i] - expected[i]) < 1e-11);
}

/* The public optimizer, whose workspace holds whatever it holds, is the reference. */
static void check_tracked(sgbl_rng *rng, size_t rows, size_t cols, size_t wanted) {
    size_t count = rows * cols;
    sgbl_array gradient = sgbl_matrix_of(new_random(rng, count), rows, cols);
    size_t rank = sgbl_tracked_rank(&gradient, wanted);
    double *out = test_calloc(count, sizeof *out), *basis = test_calloc(cols * rank, sizeof *basis);
    double *workspace = new_nans(sgbl_tracked_workspace(&gradient, rank));
    sgbl_tracked_step step = {gradient, out, 0, 0, -1 / sqrt((double)count), rank, basis, 1};
    assert_int_equal(sgbl_add_tracked_sharp(&step, workspace), SGBL_TRACKED_DONE);

    double *expected = test_calloc(count, sizeof *expected);
    sgbl_named_array parameter = {"W", sgbl_matrix_of(expected, rows, cols)};
    sgbl_optimizer *ssd;
    assert_int_equal(
        sgbl_optimizer_new("ssd", &parameter, 1, &(sgbl_optimizer_options){.rank = wanted}, &ssd),
        SGBL_OK);
    assert_int_equal(sgbl_optimizer_step(ssd, &gradient), SGBL_OK);
    assert_memory_equal(out, expected, count * sizeof *out);
    size_t fields;
    assert_memory_equal(sgbl_optimizer_fields(ssd, &fields)[1].values, basis,
                        cols * rank * sizeof *basis);
    sgbl_optimizer_free(ssd);
    double *arrays[] = {gradient.data, out, basis, workspace, expected};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        test_free(arrays[i]);
}

static void the_tracked_step_stays_inside_its_workspace(void **state) {
    (void)state;
    sgbl_rng rng = sgbl_rng_at(sgbl_key_from_seed(1), 0, 0);
    check_tracked(&rng, 33, 33, 1);
    check_tracked(&rng, 33, 161, 32);
    check_tracked(&rng, 777, 33, 64);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(quadrature_is_accurate_over_its_range),
        cmocka_unit_test(sharp_stays_inside_its_workspace),
        cmocka_unit_test(the_tracked_step_stays_inside_its_workspace),
        cmocka_unit_test(a_step_skips_the_gaps_between_rows)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
