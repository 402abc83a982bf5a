/* What only a C program can get wrong or leave out, since Lua checks and fills it in first. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <math.h>

#include "refusal.h"
#include "sgbl/sgbl.h"

static void a_bad_description_of_an_array_is_named(void **state) {
    (void)state;
    double values[4] = {0};
    const struct {
        sgbl_array array;
        const char *words;
    } cases[] = {
        {{.rows = 2, .cols = 2, .stride = 2}, "X has no data"},
        {{.rows = 2, .cols = 2, .data = values}, "stride of X"},
        {{.is_vector = true, .rows = 2, .cols = 2, .stride = 2, .data = values}, "X is a vector"},
        {{.storage = SGBL_SPARSE, .rows = 2, .cols = 2}, "X is sparse"},
        {{.storage = (sgbl_storage)9}, "unknown storage"}};
    sgbl_array y = sgbl_vector_of(values, 2);
    sgbl_net_options net = {.input = {2, 1, 1}, .outputs = 1};
    sgbl_model *model;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        assert_refused(sgbl_glm_new(&cases[i].array, &y, NULL, &model), SGBL_EINVAL,
                       cases[i].words);
        assert_refused(sgbl_net_new(&cases[i].array, &y, &net, &model), SGBL_EINVAL,
                       cases[i].words);
    }
    assert_refused(sgbl_net_new(NULL, &y, &net, &model), SGBL_EINVAL, "X is NULL");
    assert_int_equal(sgbl_array_new(SGBL_BITS, SIZE_MAX, 2, 0, &y), SGBL_ETOOBIG);
    assert_null(y.data);
}

static void rows_are_taken_from_any_storage(void **state) {
    (void)state;
    double values[] = {1, 0, 1, 1, 0, 0};
    sgbl_array dense = sgbl_matrix_of(values, 3, 2), copy, taken;
    const size_t rows[] = {1, 2, 1, 0, 3};
    for (sgbl_storage storage = SGBL_DOUBLE; storage <= SGBL_SPARSE; storage++) {
        assert_int_equal(sgbl_array_to(&dense, storage, &copy), SGBL_OK);
        assert_refused(sgbl_array_take(&copy, rows, 5, &taken), SGBL_EINVAL, "row 4 is past");
        assert_int_equal(sgbl_array_take(&copy, rows, 4, &taken), SGBL_OK);
        assert_int_equal(taken.storage, storage);
        for (size_t i = 0; i < 8; i++)
            assert_true(sgbl_array_get(&taken, i / 2, i % 2) == values[rows[i / 2] * 2 + i % 2]);
        sgbl_array_free(&copy);
        sgbl_array_free(&taken);
    }
    values[3] = 0.5;
    assert_refused(sgbl_array_to(&dense, SGBL_BITS, &copy), SGBL_EINVAL, "row 2, column 2");
}

static void batches_of_zero_are_all_rows_or_none(void **state) {
    (void)state;
    size_t rows[3];
    assert_int_equal(sgbl_batches_at(&(sgbl_batches){.rows = 3}, 5, rows), 3);
    assert_int_equal(rows[2], 2);
    assert_int_equal(sgbl_batches_at(&(sgbl_batches){.batch_size = 2}, 5, rows), 0);
    assert_int_equal(sgbl_batches_per_epoch(&(sgbl_batches){0}), 0);
}

/* Under the default prior, N(0, 1), the posterior of beta is N(x.y / (1 + x.x), 1 / (1 + x.x)). */
static void a_regression_runs_on_defaults(void **state) {
    (void)state;
    double inputs[] = {1, 2, -2}, outputs[] = {2, 1, -3}, beta = 0;
    sgbl_array X = sgbl_matrix_of(inputs, 3, 1), y = sgbl_vector_of(outputs, 3);
    sgbl_model *model;
    assert_int_equal(sgbl_glm_new(&X, &y, &(sgbl_glm_options){.noise_sd = 1}, &model), SGBL_OK);
    sgbl_mode_report report;
    assert_int_equal(sgbl_find_mode(model, &beta, NULL, NULL, &report), SGBL_OK);
    assert_true(report.converged && fabs(beta - 1) < 1e-8);

    sgbl_sampler_constructor *const makers[] = {sgbl_nuts_new, sgbl_gibbs_new, sgbl_sghmc_new,
                                                sgbl_adaptive_sgld_new};
    for (size_t i = 0; i < sizeof makers / sizeof *makers; i++) {
        enum { WARMUP = 200, DRAWS = 5000 };
        sgbl_sampler_options options = {
            .init = &beta, .step_size = 0.05, .warmup = WARMUP, .draws = DRAWS};
        sgbl_sampler *sampler;
        sgbl_summary summary;
        assert_int_equal(makers[i](model, &options, &sampler), SGBL_OK);
        assert_int_equal(sgbl_sampler_run(sampler, WARMUP + DRAWS, NULL), SGBL_OK);
        const sgbl_record *record = sgbl_sampler_record(sampler);
        assert_int_equal(record->stored, DRAWS);
        assert_int_equal(sgbl_summarize(record->outputs, NULL, 1, DRAWS, &summary), SGBL_OK);
        assert_true(fabs(summary.mean - 1) < 5 * summary.mcse);
        sgbl_sampler_free(sampler);
    }

    sgbl_sampler *sampler;
    sgbl_model *derived;
    float start[1];
    assert_refused(sgbl_nuts_new(model, &(sgbl_sampler_options){0}, &sampler), SGBL_EINVAL, "init");
    assert_refused(sgbl_recipe_new(model, &(sgbl_recipe){0}, NULL, &sampler), SGBL_EINVAL, "terms");
    assert_refused(sgbl_model_with_gaussian(model, &(sgbl_gaussian){0}, false, &derived),
                   SGBL_EINVAL, "precision");
    assert_refused(sgbl_model_with_rows(model, &(sgbl_rows){.count = 1}, &derived), SGBL_EINVAL,
                   "indices");
    assert_refused(sgbl_net_init(model, sgbl_key_from_seed(1), start), SGBL_EINVAL, "neural net");
    sgbl_model_release(model);
}

static void a_model_must_agree_with_itself(void **state) {
    (void)state;
    static const sgbl_model_methods none;
    sgbl_block block = {.name = "x", .rank = 1, .rows = 2, .cols = 1};
    sgbl_model model = {0};
    sgbl_workspace *workspace;
    assert_refused(sgbl_workspace_new(&model, &workspace), SGBL_EINVAL, "sgbl_model_init");
    sgbl_model_init(&model, &none, sgbl_layout_of(&block, 1));
    assert_string_equal(sgbl_layout_name(&model.parameters, 2).text, "");
    model.outputs.size = 3;
    assert_refused(sgbl_workspace_new(&model, &workspace), SGBL_EINVAL, "constrain");
    model.dimension = 3;
    assert_refused(sgbl_workspace_new(&model, &workspace), SGBL_EINVAL, "dimension 3");
    sgbl_model_release(&model);
}

static void an_rbm_needs_only_its_sizes_and_parameters(void **state) {
    (void)state;
    double zeros[5] = {0}, slopes[5], row[] = {1, 0}, log_z = 0;
    sgbl_rbm rbm = {.visible = 2, .hidden = 1};
    sgbl_rbm_workspace *work;
    assert_int_equal(sgbl_rbm_workspace_new(&work), SGBL_OK);
    assert_refused(sgbl_rbm_log_z(work, &rbm, NULL, &log_z), SGBL_EINVAL, "needs weights");
    rbm.parameters = (sgbl_rbm_parameters){
        .weights = zeros, .visible_bias = zeros + 2, .hidden_bias = zeros + 4};
    sgbl_stop stop = true;
    assert_int_equal(sgbl_rbm_log_z(work, &rbm, &stop, &log_z), SGBL_ESTOPPED);
    assert_int_equal(sgbl_rbm_log_z(work, &rbm, NULL, &log_z), SGBL_OK);
    assert_true(fabs(log_z - log(8)) < 1e-14);

    /* Every unit of the model is on half the time. */
    sgbl_array data = sgbl_matrix_of(row, 1, 2);
    sgbl_rbm_parameters gradient = {
        .weights = slopes, .visible_bias = slopes + 2, .hidden_bias = slopes + 4};
    assert_int_equal(sgbl_rbm_gradient(work, &rbm, &data, NULL, NULL, &gradient, NULL), SGBL_OK);
    const double expected[] = {-0.25, 0.25, -0.5, 0.5, 0};
    for (size_t i = 0; i < 5; i++)
        assert_true(fabs(slopes[i] - expected[i]) < 1e-14);

    assert_refused(sgbl_rbm_gradient(work, &rbm, &data, NULL, NULL, &rbm.parameters, NULL),
                   SGBL_EINVAL, "share memory");
    sgbl_rbm_gibbs_options cold = {.temperature = -1}, sparse = {.dropout = 1};
    assert_refused(sgbl_rbm_gibbs(work, &rbm, &cold, NULL, &data, NULL), SGBL_EINVAL,
                   "temperature");
    assert_refused(sgbl_rbm_gibbs(work, &rbm, &sparse, NULL, &data, NULL), SGBL_EINVAL, "dropout");
    sgbl_rbm_anneal_options one = {.particles = 1};
    assert_refused(
        sgbl_rbm_anneal(work, &rbm, &(sgbl_rbm_path){.count = 2}, &one, NULL, &log_z, NULL),
        SGBL_EINVAL, "betas");
    data.data = NULL;
    assert_refused(sgbl_rbm_transform(work, &rbm, &data, NULL, slopes), SGBL_EINVAL, "no data");
    sgbl_rbm_workspace_free(work);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bad_description_of_an_array_is_named),
        cmocka_unit_test(rows_are_taken_from_any_storage),
        cmocka_unit_test(batches_of_zero_are_all_rows_or_none),
        cmocka_unit_test(a_regression_runs_on_defaults),
        cmocka_unit_test(a_model_must_agree_with_itself),
        cmocka_unit_test(an_rbm_needs_only_its_sizes_and_parameters)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
