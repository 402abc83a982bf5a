/* sgbl/optim.h. The specs test the arithmetic of each rule; these test the object around it. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <math.h>

#include "refusal.h"
#include "sgbl/optim.h"

static const char *const METHODS[] = {"ssd",      "sgd",  "adagrad",    "rmsprop",
                                      "adadelta", "adam", "rmsspectral"};

static double after_steps(const char *method, const sgbl_optimizer_options *options,
                          const double *slopes, size_t count) {
    double x = 0, slope = 0;
    sgbl_named_array parameter = {"x", sgbl_vector_of(&x, 1)};
    sgbl_array gradient = sgbl_vector_of(&slope, 1);
    sgbl_optimizer *optimizer;
    assert_int_equal(sgbl_optimizer_new(method, &parameter, 1, options, &optimizer), SGBL_OK);
    for (size_t i = 0; i < count; i++) {
        slope = slopes[i];
        assert_int_equal(sgbl_optimizer_step(optimizer, &gradient), SGBL_OK);
    }
    sgbl_optimizer_free(optimizer);
    return x;
}

static void zero_is_the_default_and_an_exact_zero_is_not(void **state) {
    (void)state;
    const double slopes[] = {2, -2};
    assert_true(fabs(after_steps("sgd", NULL, slopes, 1) + 0.02) < 1e-15);
    assert_true(fabs(after_steps("rmsprop", NULL, slopes, 1) + 0.1) < 1e-8);
    /* The second mean is (0.9 * 0.1 * 2 - 0.1 * 2) / (1 - 0.81), and the root mean square is 2. */
    assert_true(fabs(after_steps("adam", NULL, slopes, 2) + 0.001 * (1 - 1.0 / 19)) < 1e-10);
    sgbl_optimizer_options forgetful = {.beta1 = SGBL_EXACT_ZERO};
    assert_true(fabs(after_steps("adam", &forgetful, slopes, 2)) < 1e-10);
    sgbl_optimizer_options still = {.learning_rate = SGBL_EXACT_ZERO};
    assert_true(after_steps("sgd", &still, slopes, 1) == 0);
}

typedef struct {
    double values[8];
    sgbl_optimizer *optimizer;
} run;

static void start(run *self, const char *method) {
    sgbl_named_array parameters[] = {{"W", sgbl_matrix_of(self->values, 2, 3)},
                                     {"b", sgbl_vector_of(self->values + 6, 2)}};
    sgbl_optimizer_options options = {.momentum = 0.5, .weight_decay = 0.1};
    assert_int_equal(sgbl_optimizer_new(method, parameters, 2, &options, &self->optimizer),
                     SGBL_OK);
}

static sgbl_status step(run *self, double time) {
    double slopes[8];
    for (size_t i = 0; i < 8; i++)
        slopes[i] = sin(time + (double)(i * i));
    sgbl_array gradients[] = {sgbl_matrix_of(slopes, 2, 3), sgbl_vector_of(slopes + 6, 2)};
    return sgbl_optimizer_step(self->optimizer, gradients);
}

static void a_copied_state_continues_the_run(void **state) {
    (void)state;
    for (size_t m = 0; m < sizeof METHODS / sizeof *METHODS; m++) {
        run first = {0};
        start(&first, METHODS[m]);
        assert_int_equal(step(&first, 1), SGBL_OK);
        run second = first;
        start(&second, METHODS[m]);
        size_t count = 0;
        const sgbl_field *from = sgbl_optimizer_fields(first.optimizer, &count);
        const sgbl_field *to = sgbl_optimizer_fields(second.optimizer, &count);
        *to[0].integer = *from[0].integer;
        for (size_t i = 1; i < count; i++)
            memcpy(to[i].values, from[i].values, from[i].count * sizeof(double));

        /* A step that is refused leaves no trace. */
        assert_refused(step(&first, NAN), SGBL_EINVAL, "NaN");
        assert_int_equal(step(&first, 2), SGBL_OK);
        assert_int_equal(step(&second, 2), SGBL_OK);
        assert_memory_equal(first.values, second.values, sizeof first.values);
        sgbl_optimizer_free(first.optimizer);
        sgbl_optimizer_free(second.optimizer);
    }
}

static void each_parameter_has_its_own_rate(void **state) {
    (void)state;
    run self = {0};
    start(&self, "sgd");
    assert_int_equal(sgbl_optimizer_set_learning_rate(self.optimizer, 0, 0), SGBL_OK);
    assert_int_equal(sgbl_optimizer_set_learning_rate(self.optimizer, 1, 2), SGBL_OK);
    assert_refused(sgbl_optimizer_set_learning_rate(self.optimizer, 2, 1), SGBL_EINVAL, "past");
    assert_refused(sgbl_optimizer_set_learning_rate(self.optimizer, 0, -1), SGBL_EINVAL,
                   "learning_rate");
    assert_int_equal(step(&self, 1), SGBL_OK);
    assert_true(self.values[5] == 0 && fabs(self.values[6] + 2 * sin(37)) < 1e-15);
    sgbl_optimizer_free(self.optimizer);
}

static void mistakes_are_refused(void **state) {
    (void)state;
    double x[3] = {0};
    sgbl_named_array list[] = {{"a", sgbl_vector_of(x, 2)}, {"b", sgbl_vector_of(x + 1, 2)}};
    sgbl_optimizer *optimizer;
    assert_refused(sgbl_optimizer_new("adamw", list, 1, NULL, &optimizer), SGBL_EINVAL, "adamw");
    assert_refused(sgbl_optimizer_new("adam", list, 0, NULL, &optimizer), SGBL_EINVAL,
                   "no parameters");
    assert_refused(sgbl_optimizer_new("adam", list, 2, NULL, &optimizer), SGBL_EINVAL,
                   "shares memory");
    sgbl_optimizer_options options = {.beta2 = 1};
    assert_refused(sgbl_optimizer_new("adam", list, 1, &options, &optimizer), SGBL_EINVAL, "beta2");
    assert_null(optimizer);

    assert_int_equal(sgbl_optimizer_new("adam", list, 1, NULL, &optimizer), SGBL_OK);
    assert_refused(sgbl_optimizer_step(optimizer, &list[1].array), SGBL_EINVAL, "shares memory");
    sgbl_array shorter = sgbl_vector_of(x + 2, 1);
    assert_refused(sgbl_optimizer_step(optimizer, &shorter), SGBL_EINVAL, "vector of 1");
    sgbl_optimizer_free(optimizer);
}

static void sharp_takes_rows_with_gaps(void **state) {
    (void)state;
    double values[] = {3, 0, NAN, 0, -1}, out[4];
    sgbl_array gradient = sgbl_matrix_of(values, 2, 2);
    gradient.stride = 3;
    assert_int_equal(sgbl_optim_sharp(&gradient, NULL, out), SGBL_OK);
    const double expected[] = {4, 0, 0, -4};
    for (size_t i = 0; i < 4; i++)
        assert_true(fabs(out[i] - expected[i]) < 1e-10);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(zero_is_the_default_and_an_exact_zero_is_not),
        cmocka_unit_test(a_copied_state_continues_the_run),
        cmocka_unit_test(each_parameter_has_its_own_rate), cmocka_unit_test(mistakes_are_refused),
        cmocka_unit_test(sharp_takes_rows_with_gaps)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
