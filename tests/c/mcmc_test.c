/* The samplers on what only a model written in C can be: float32, very large, and sparse. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "sgbl/mcmc.h"
#include "sgbl/threads.h"

/* A table of values with the prior N(1, 1/4). Row r observes value r % OBSERVED as 3, with unit
 * noise, so each of the first OBSERVED values is seen twice and the others never. */
enum { OBSERVED = 20, ROWS = 2 * OBSERVED, LARGE = 500000 };
static const double PRIOR_MEAN = 1, PRIOR_PRECISION = 4, OBSERVATION = 3;
static const double POSTERIOR_PRECISION = 6, POSTERIOR_MEAN = 10.0 / 6;
static const double Z = 4.5; /* standard errors allowed */

typedef struct {
    sgbl_model base;
    sgbl_block block;
    double cubic; /* makes the prior not normal */
    size_t prior_calls;
} table_model;

static sgbl_array as_row(const sgbl_model *model, const void *values) {
    sgbl_array row = sgbl_matrix_of((double *)values, 1, model->dimension);
    row.storage = model->storage;
    return row;
}

static void add_slope(const sgbl_model *model, const sgbl_gradient *gradient, size_t index,
                      double slope) {
    if (!gradient)
        return;
    sgbl_array row = as_row(model, gradient->values);
    sgbl_array_set(&row, 0, index, sgbl_array_get(&row, 0, index) + gradient->scale * slope);
}

static sgbl_status table_prior(const sgbl_model *model, void *scratch, const void *x,
                               const sgbl_gradient *gradient, double *value) {
    (void)scratch;
    table_model *table = (table_model *)model;
    table->prior_calls++;
    sgbl_array point = as_row(model, x);
    double total = 0;
    for (size_t i = 0; i < model->dimension; i++) {
        double gap = sgbl_array_get(&point, 0, i) - PRIOR_MEAN;
        total -= PRIOR_PRECISION * gap * gap / 2;
        add_slope(model, gradient, i, -PRIOR_PRECISION * gap - table->cubic * gap * gap * gap);
    }
    if (value)
        *value = total;
    return SGBL_OK;
}

static sgbl_status table_likelihood(const sgbl_model *model, void *scratch, const void *x,
                                    const sgbl_rows *rows, const sgbl_gradient *gradient,
                                    double *value) {
    (void)scratch;
    sgbl_array point = as_row(model, x);
    double total = 0;
    for (size_t i = 0; i < (rows ? rows->count : ROWS); i++) {
        size_t index = (rows ? rows->indices[i] : i) % OBSERVED;
        double residual = OBSERVATION - sgbl_array_get(&point, 0, index);
        total -= residual * residual / 2;
        add_slope(model, gradient, index, residual);
        sgbl_touch(gradient, index, 1);
    }
    if (value)
        *value = total;
    return SGBL_OK;
}

static void keep(sgbl_model *model) {
    (void)model;
}

static void make_table(table_model *table, size_t size, sgbl_storage storage) {
    static const sgbl_model_methods methods = {
        .free = keep, .log_prior = table_prior, .log_likelihood = table_likelihood};
    *table = (table_model){.block = {"table", 1, size, 1, 0}};
    sgbl_model_init(&table->base, &methods, sgbl_layout_of(&table->block, 1));
    table->base.storage = storage;
    table->base.rows = ROWS;
    table->base.lists_touched = true;
}

static double zeros[LARGE];

static sgbl_sampler_options options_with(double step_size) {
    return (sgbl_sampler_options){.key = sgbl_key_from_seed(1),
                                  .init = zeros,
                                  .step_size = step_size,
                                  .batch_size = 4,
                                  .skip_record = true};
}

static sgbl_sampler *run_new(sgbl_sampler_constructor *make, const table_model *table,
                             const sgbl_sampler_options *options, size_t steps) {
    sgbl_sampler *sampler = NULL;
    assert_int_equal(make(&table->base, options, &sampler), SGBL_OK);
    assert_int_equal(sgbl_sampler_run(sampler, steps, NULL), SGBL_OK);
    return sampler;
}

/* The values, `count` in each of `draws` rows `stride` apart, are independent with these moments.
 */
static void assert_moments(const double *values, size_t draws, size_t stride, size_t count,
                           double mean, double variance) {
    double total = 0, squares = 0, size = (double)(draws * count);
    for (size_t i = 0; i < draws * count; i++) {
        double gap = values[i / count * stride + i % count] - mean;
        total += gap;
        squares += gap * gap;
    }
    assert_true(fabs(total / size) < Z * sqrt(variance / size));
    assert_true(fabs(squares / size / variance - 1) < Z * sqrt(2 / size));
}

/* Where SGLD leaves a value that no row observes, after some steps from 0. */
static void assert_unobserved(sgbl_sampler *sampler, double step, double steps) {
    double keeps = 1 - step * PRIOR_PRECISION / 2;
    double variance = step * (1 - pow(keeps, 2 * steps)) / (1 - keeps * keeps);
    assert_moments(sgbl_sampler_position(sampler) + OBSERVED, 1, 0, LARGE - OBSERVED,
                   PRIOR_MEAN * (1 - pow(keeps, steps)), variance);
}

static void large_float_models_move_alike_on_any_threads(void **state) {
    (void)state;
    table_model table;
    make_table(&table, LARGE, SGBL_FLOAT);
    sgbl_sampler_options options = options_with(0.1);
    sgbl_sampler_constructor *const makers[] = {sgbl_sgld_new, sgbl_adaptive_sgld_new,
                                                sgbl_sghmc_new, sgbl_sgnht_new};
    for (size_t kind = 0; kind < 4; kind++) {
        assert_int_equal(sgbl_set_threads(1), SGBL_OK);
        sgbl_sampler *serial = run_new(makers[kind], &table, &options, 3);
        assert_int_equal(sgbl_set_threads(3), SGBL_OK);
        sgbl_sampler *threaded = run_new(makers[kind], &table, &options, 3);
        const double *position = sgbl_sampler_position(serial);
        assert_memory_equal(position, sgbl_sampler_position(threaded), sizeof zeros);
        for (size_t gap = 512; gap < LARGE / 2; gap *= 2)
            assert_true(position[LARGE - 1] != position[LARGE - 1 - gap]);
        if (kind == 0)
            assert_unobserved(serial, 0.1, 3);
        sgbl_sampler_free(serial);
        sgbl_sampler_free(threaded);
    }
}

static void nuts_samples_a_float_model(void **state) {
    (void)state;
    table_model table;
    make_table(&table, OBSERVED, SGBL_FLOAT);
    sgbl_sampler_options options = options_with(0);
    options.warmup = 200;
    options.skip_record = false;
    options.thin = 8;
    options.draws = 400;
    sgbl_sampler *nuts = run_new(sgbl_nuts_new, &table, &options, 200 + 8 * 400);
    assert_moments(sgbl_sampler_record(nuts)->outputs, 400, OBSERVED, OBSERVED, POSTERIOR_MEAN,
                   1 / POSTERIOR_PRECISION);
    sgbl_sampler_free(nuts);
}

static void sparse_steps_leave_untouched_values_for_later(void **state) {
    (void)state;
    table_model table;
    make_table(&table, LARGE, SGBL_FLOAT);
    sgbl_sampler_options options = options_with(1e-3);
    sgbl_sampler *sparse = run_new(sgbl_sparse_sgld_new, &table, &options, 1);
    size_t prior_calls = table.prior_calls;
    assert_int_equal(sgbl_sampler_run(sparse, 499, NULL), SGBL_OK);
    assert_int_equal(table.prior_calls, prior_calls);
    assert_unobserved(sparse, 1e-3, 500);
    sgbl_sampler_free(sparse);
}

/* The model is Gaussian, so with one stream the position is linear in the noise's sd. */
static void sparse_noise_follows_the_temperature(void **state) {
    (void)state;
    enum { SIZE = OBSERVED + 5 };
    table_model table;
    make_table(&table, SIZE, SGBL_DOUBLE);
    double positions[3][SIZE];
    for (size_t root = 0; root < 3; root++) {
        sgbl_sampler_options options = options_with(1e-3);
        options.temperature = pow((double)root + 1, 2);
        sgbl_sampler *sparse = run_new(sgbl_sparse_sgld_new, &table, &options, 20);
        memcpy(positions[root], sgbl_sampler_position(sparse), sizeof positions[root]);
        sgbl_sampler_free(sparse);
    }
    for (size_t i = 0; i < SIZE; i++) {
        double gap = positions[1][i] - positions[0][i];
        assert_true(gap != 0 && fabs(positions[2][i] - positions[1][i] - gap) < 1e-9);
    }
}

/* A batch of n meets a value k ~ Binomial(n, 1 / OBSERVED) times, so the likelihood's precision is
 * random, with this variance. It scales the distance from the anchor, or else from the data. */
static double stationary_variance(double step, double anchor) {
    double share = 1.0 / OBSERVED, jitter = ROWS * ROWS / 4.0 * share * (1 - share);
    double keeps = 1 - step * POSTERIOR_PRECISION / 2, noise = step * step / 4 * jitter;
    return (step + noise * pow(POSTERIOR_MEAN - anchor, 2)) / (1 - keeps * keeps - noise);
}

static void sparse_and_dense_steps_have_one_stationary_law(void **state) {
    (void)state;
    enum { SIZE = OBSERVED + 5, DRAWS = 400, THIN = 100 };
    const double step = 0.02;
    double inverse_mass[SIZE];
    for (size_t i = 0; i < SIZE; i++)
        inverse_mass[i] = i < OBSERVED ? 2 : 5;
    for (size_t variant = 0; variant < 8; variant++) {
        table_model table;
        make_table(&table, SIZE, variant & 1 ? SGBL_FLOAT : SGBL_DOUBLE);
        sgbl_sampler_options options = options_with(step / 2);
        options.inverse_mass = inverse_mass;
        options.anchor = variant & 2 ? zeros : NULL;
        options.skip_record = false;
        options.thin = THIN;
        options.draws = DRAWS;
        sgbl_sampler *sampler = run_new(variant & 4 ? sgbl_sparse_sgld_new : sgbl_sgld_new, &table,
                                        &options, DRAWS * THIN);
        const double *draws = sgbl_sampler_record(sampler)->positions;
        assert_moments(draws, DRAWS, SIZE, OBSERVED, POSTERIOR_MEAN,
                       stationary_variance(step, options.anchor ? 0 : OBSERVATION));
        assert_moments(draws + OBSERVED, DRAWS, SIZE, SIZE - OBSERVED, PRIOR_MEAN,
                       1 / PRIOR_PRECISION / (1 - 2.5 * step * PRIOR_PRECISION / 4));
        sgbl_sampler_free(sampler);
    }
}

static void sparse_steps_resume_exactly(void **state) {
    (void)state;
    table_model table;
    make_table(&table, OBSERVED + 5, SGBL_FLOAT);
    sgbl_sampler_options options = options_with(0.01);
    sgbl_sampler *first = run_new(sgbl_sparse_sgld_new, &table, &options, 30);
    sgbl_sampler *second = run_new(sgbl_sparse_sgld_new, &table, &options, 0);
    size_t count = 0;
    const sgbl_field *from = sgbl_sampler_fields(first, &count),
                     *to = sgbl_sampler_fields(second, &count);
    for (size_t i = 0; i < count; i++) {
        if (from[i].integer)
            *to[i].integer = *from[i].integer;
        else if (!from[i].is_per_draw)
            memcpy(to[i].values, from[i].values, from[i].count * sizeof(double));
    }
    sgbl_sampler_restored(second);
    assert_int_equal(sgbl_sampler_run(first, 30, NULL), SGBL_OK);
    assert_int_equal(sgbl_sampler_run(second, 30, NULL), SGBL_OK);
    assert_memory_equal(sgbl_sampler_position(first), sgbl_sampler_position(second),
                        table.base.dimension * sizeof(double));
    sgbl_sampler_free(first);
    sgbl_sampler_free(second);
}

static void sparse_steps_refuse_what_they_cannot_catch_up(void **state) {
    (void)state;
    const char *const messages[] = {"that of table[1] is not one", "diverged at step 1"};
    for (size_t fault = 0; fault < 2; fault++) {
        table_model table;
        make_table(&table, OBSERVED, SGBL_DOUBLE);
        table.cubic = fault == 0 ? 0.1 : 0;
        sgbl_sampler_options options = options_with(fault == 0 ? 0.01 : 1.5);
        sgbl_sampler *sparse = run_new(sgbl_sparse_sgld_new, &table, &options, 0);
        assert_int_not_equal(sgbl_sampler_run(sparse, 1, NULL), SGBL_OK);
        assert_non_null(strstr(sgbl_last_error(), messages[fault]));
        sgbl_sampler_free(sparse);
        assert_int_equal(atomic_load(&table.base.references), 1);
    }
}

static void a_stopped_sampler_goes_on_as_if_it_had_not_been(void **state) {
    (void)state;
    table_model table;
    make_table(&table, OBSERVED, SGBL_DOUBLE);
    sgbl_sampler_options options = options_with(0);
    options.warmup = 40;
    sgbl_sampler *whole = run_new(sgbl_nuts_new, &table, &options, 50);
    sgbl_sampler *paused = run_new(sgbl_nuts_new, &table, &options, 15);
    sgbl_stop stop = true;
    assert_int_equal(sgbl_sampler_run(paused, 35, &stop), SGBL_ESTOPPED);
    assert_int_equal(sgbl_sampler_run(paused, 35, NULL), SGBL_OK);
    assert_memory_equal(sgbl_sampler_position(whole), sgbl_sampler_position(paused),
                        OBSERVED * sizeof(double));
    sgbl_sampler_free(whole);
    sgbl_sampler_free(paused);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(large_float_models_move_alike_on_any_threads),
        cmocka_unit_test(nuts_samples_a_float_model),
        cmocka_unit_test(sparse_steps_leave_untouched_values_for_later),
        cmocka_unit_test(sparse_and_dense_steps_have_one_stationary_law),
        cmocka_unit_test(sparse_noise_follows_the_temperature),
        cmocka_unit_test(sparse_steps_resume_exactly),
        cmocka_unit_test(sparse_steps_refuse_what_they_cannot_catch_up),
        cmocka_unit_test(a_stopped_sampler_goes_on_as_if_it_had_not_been)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
