/* sgbl.native.rbm. Each function takes the table of a model first. */
#include "bind/rbm/arguments.h"
#include "bind/runtime/fields.h"
#include "rbm/rbm_internal.h"

/* Reading a model pushes values, which must not pass for missing arguments. */
static sgbl_rbm check_model(lua_State *L, int arguments) {
    lua_settop(L, arguments);
    return bind_check_rbm(L, 1);
}

typedef sgbl_status (*row_function)(sgbl_rbm_workspace *, const sgbl_rbm *, const sgbl_array *,
                                    const sgbl_stop *, double *);

/* Pushes a vector with a value for each row, or a matrix if `columns` is not 0. */
static int map_rows(lua_State *L, const sgbl_rbm *rbm, row_function function, size_t data_columns,
                    size_t columns) {
    const sgbl_array *data = bind_check_rbm_data(L, 2, data_columns);
    sgbl_array *out = columns ? bind_new_matrix(L, SGBL_DOUBLE, data->rows, columns)
                              : bind_new_vector(L, SGBL_DOUBLE, data->rows);
    bind_finish_rbm_call(L,
                         function(bind_rbm_workspace(L), rbm, data, bind_stop_flag(), out->data));
    return 1;
}

static int rbm_free_energy(lua_State *L) {
    sgbl_rbm rbm = check_model(L, 2);
    return map_rows(L, &rbm, sgbl_rbm_free_energy, rbm.visible, 0);
}

static int rbm_pseudo_likelihood(lua_State *L) {
    sgbl_rbm rbm = check_model(L, 2);
    return map_rows(L, &rbm, sgbl_rbm_log_pseudo_likelihood, rbm.visible, 0);
}

static int rbm_transform(lua_State *L) {
    sgbl_rbm rbm = check_model(L, 2);
    return map_rows(L, &rbm, sgbl_rbm_transform, rbm.visible, rbm.hidden);
}

static int rbm_inverse_transform(lua_State *L) {
    sgbl_rbm rbm = check_model(L, 2);
    return map_rows(L, &rbm, sgbl_rbm_inverse_transform, rbm.hidden, sgbl_rbm_inputs(&rbm));
}

/* (model, data, { smoothing, row_weights }) */
static int rbm_independent_bias(lua_State *L) {
    sgbl_rbm rbm = check_model(L, 3);
    const sgbl_array *data = bind_check_rbm_data(L, 2, rbm.visible);
    double smoothing = bind_number_field(L, 3, "smoothing");
    const double *row_weights = bind_vector_field(L, 3, "row_weights", data->rows);
    sgbl_array *bias = bind_new_vector(L, SGBL_DOUBLE, sgbl_rbm_inputs(&rbm));
    bind_finish_rbm_call(L,
                         sgbl_rbm_independent_bias(bind_rbm_workspace(L), &rbm, data, row_weights,
                                                   smoothing, bind_stop_flag(), bias->data));
    return 1;
}

static int rbm_fix_gauge(lua_State *L) {
    sgbl_rbm rbm = check_model(L, 1);
    sgbl_rbm_fix_gauge(&rbm);
    return 0;
}

static int push_result(lua_State *L, sgbl_status (*function)(sgbl_rbm_workspace *, const sgbl_rbm *,
                                                             const sgbl_stop *, double *)) {
    sgbl_rbm rbm = check_model(L, 1);
    double result = 0;
    bind_finish_rbm_call(L, function(bind_rbm_workspace(L), &rbm, bind_stop_flag(), &result));
    lua_pushnumber(L, result);
    return 1;
}

static int rbm_log_z(lua_State *L) {
    return push_result(L, sgbl_rbm_log_z);
}

static int rbm_rounding_step(lua_State *L) {
    return push_result(L, sgbl_rbm_rounding_step);
}

/* (model, chains, options) -> hidden flips a sweep */
static int rbm_gibbs(lua_State *L) {
    sgbl_rbm rbm = check_model(L, 3);
    const sgbl_array *chains = bind_check_array(L, 2);
    sgbl_rbm_gibbs_options options = bind_check_gibbs_options(L, 3, &rbm);
    double *heat =
        bind_push_field(L, 3, "heat") ? bind_values_field(L, 3, "heat", chains->rows) : NULL;
    double flips = 0;
    bind_finish_rbm_call(L, sgbl_rbm_gibbs_with_heat(bind_rbm_workspace(L), &rbm, &options,
                                                     bind_stop_flag(), chains, &flips, heat));
    lua_pushnumber(L, flips);
    return 1;
}

/* (model, samples, { seed }) */
static int rbm_draw_exactly(lua_State *L) {
    sgbl_rbm rbm = check_model(L, 3);
    const sgbl_array *out = bind_check_array(L, 2);
    sgbl_rbm_gibbs_options options = bind_check_gibbs_options(L, 3, &rbm);
    sgbl_key key = sgbl_key_named(options.key, "exact");
    bind_finish_rbm_call(
        L, sgbl_rbm_draw_exactly(bind_rbm_workspace(L), &rbm, key, bind_stop_flag(), out));
    return 0;
}

static sgbl_rbm check_like(lua_State *L, int table, const sgbl_rbm *rbm) {
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    sgbl_rbm other = bind_check_rbm(L, table);
    if (other.visible != rbm->visible || other.hidden != rbm->hidden ||
        sgbl_rbm_inputs(&other) != sgbl_rbm_inputs(rbm) ||
        other.visible_units != rbm->visible_units || other.hidden_units != rbm->hidden_units ||
        !other.visible_sd != !rbm->visible_sd)
        bind_error(L, "expected models of the same sizes and units");
    return other;
}

/* (output, from, to, { share, keeps_zeros }) */
static int rbm_blend(lua_State *L) {
    sgbl_rbm out = check_model(L, 4), from = check_like(L, 2, &out), to = check_like(L, 3, &out);
    double share = bind_number_field(L, 4, "share");
    bool keeps_zeros = bind_push_field(L, 4, "keeps_zeros") && lua_toboolean(L, -1);
    double *sd =
        out.visible_sd ? bind_values_field(L, 1, "visible_sd", sgbl_rbm_inputs(&out)) : NULL;
    sgbl_rbm_blend(&from, &to, share, keeps_zeros, out.parameters, sd);
    return 0;
}

/* (model, frozen model, the arrays of sgbl_rbm_trajectory, options) -> { swap_rate, ... } */
static int rbm_follow_trajectory(lua_State *L) {
    sgbl_rbm rbm = check_model(L, 4), frozen = check_like(L, 2, &rbm);
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    sgbl_rbm_trajectory trajectory = {.frozen = &frozen};
    trajectory.chains = bind_rows_field(L, 3, "chains", rbm.visible);
    trajectory.reservoir = bind_rows_field(L, 3, "reservoir", rbm.visible);
    trajectory.partners = bind_rows_field(L, 3, "partners", rbm.visible);
    if (!trajectory.chains || !trajectory.reservoir || !trajectory.partners)
        bind_error(L, "expected chains, reservoir and partners");
    trajectory.chain_energies = bind_values_field(L, 3, "chain_energies", trajectory.chains->rows);
    trajectory.reservoir_energies =
        bind_values_field(L, 3, "reservoir_energies", trajectory.reservoir->rows);
    sgbl_rbm_gibbs_options options = bind_check_gibbs_options(L, 4, &rbm);
    sgbl_rbm_overlap overlap = {0};
    bind_finish_rbm_call(L, sgbl_rbm_follow_trajectory(bind_rbm_workspace(L), &rbm, &trajectory,
                                                       &options, bind_stop_flag(), &overlap));
    lua_newtable(L);
    bind_set_number(L, "swap_rate", overlap.swap_rate);
    bind_set_number(L, "effective_share", overlap.effective_share);
    return 1;
}

static sgbl_rbm_path check_path(lua_State *L, int table, const sgbl_rbm *rbm) {
    const double *base_bias = bind_vector_field(L, table, "base_bias", sgbl_rbm_inputs(rbm));
    const double *odds = bind_vector_field(L, table, "base_hidden_odds", rbm->hidden);
    if (!base_bias || !bind_push_field(L, table, "betas"))
        bind_error(L, "expected base_bias and betas");
    const sgbl_array *betas = bind_check_doubles(L, -1);
    return (sgbl_rbm_path){base_bias, betas->data, sgbl_array_count(betas), odds};
}

/* (model, replicas, options with base_bias and betas) -> swap rates */
static int rbm_temper(lua_State *L) {
    sgbl_rbm rbm = check_model(L, 3);
    const sgbl_array *replicas = bind_check_array(L, 2);
    sgbl_rbm_gibbs_options options = bind_check_gibbs_options(L, 3, &rbm);
    sgbl_rbm_path path = check_path(L, 3, &rbm);
    sgbl_array *rates = bind_new_vector(L, SGBL_DOUBLE, path.count > 0 ? path.count - 1 : 0);
    bind_finish_rbm_call(L, sgbl_rbm_temper(bind_rbm_workspace(L), &rbm, &path, &options,
                                            bind_stop_flag(), replicas, rates->data));
    return 1;
}

/* (model, last states, options with base_bias, betas and is_reverse) -> estimates */
static int rbm_anneal(lua_State *L) {
    sgbl_rbm rbm = check_model(L, 3);
    const sgbl_array *end = bind_check_array(L, 2);
    sgbl_rbm_stretch stretch = {bind_check_gibbs_options(L, 3, &rbm), end->rows, false};
    stretch.is_reverse = bind_push_field(L, 3, "is_reverse") && lua_toboolean(L, -1);
    sgbl_rbm_path path = check_path(L, 3, &rbm);
    sgbl_array *estimates = bind_new_vector(L, SGBL_DOUBLE, end->rows);
    bind_finish_rbm_call(L, sgbl_rbm_anneal_stretch(bind_rbm_workspace(L), &rbm, &path, &stretch,
                                                    bind_stop_flag(), estimates->data, end));
    return 1;
}

/* (model, batch, options, gradient, batch means) -> hidden flips a sweep, if it `advances` */
static int rbm_gradient(lua_State *L) {
    sgbl_rbm rbm = check_model(L, 5);
    const sgbl_array *batch = bind_check_rbm_data(L, 2, rbm.visible);
    sgbl_rbm_sweeps sweeps = {.options = bind_check_gibbs_options(L, 3, &rbm)};
    sgbl_rbm_gradient_options options = {
        .dropout = sweeps.options.dropout, .key = sweeps.options.key, .step = sweeps.options.step};
    options.samples = bind_rows_field(L, 3, "samples", rbm.visible);
    options.row_weights = bind_vector_field(L, 3, "row_weights", batch->rows);
    if (options.samples)
        options.sample_weights = bind_vector_field(L, 3, "sample_weights", options.samples->rows);
    options.rounded = bind_push_field(L, 3, "rounded") && lua_toboolean(L, -1);
    options.sparsity_target = bind_number_field(L, 3, "sparsity_target");
    options.sparsity_cost = bind_number_field(L, 3, "sparsity_cost");
    sgbl_rbm_parameters gradient = bind_check_rbm_parameters(L, 4, &rbm);
    sgbl_rbm_means means = bind_check_rbm_means(L, 5, &rbm);

    bool advances = options.samples && bind_push_field(L, 3, "advances") && lua_toboolean(L, -1);

    bind_finish_rbm_call(L, sgbl_rbm_gradient_after_sweeps(bind_rbm_workspace(L), &rbm, batch,
                                                           &options, advances ? &sweeps : NULL,
                                                           bind_stop_flag(), &gradient, &means));
    lua_pushnumber(L, sweeps.flips);
    return 1;
}

/* (model, offsets, gradient, centered gradient) */
static int rbm_center_gradient(lua_State *L) {
    sgbl_rbm rbm = check_model(L, 4);
    sgbl_rbm_means offsets = bind_check_rbm_means(L, 2, &rbm);
    sgbl_rbm_parameters gradient = bind_check_rbm_parameters(L, 3, &rbm);
    sgbl_rbm_center_gradient(&rbm, offsets, gradient,
                             bind_check_rbm_parameters(L, 4, &rbm).weights);
    return 0;
}

/* (model, offsets, shift) */
static int rbm_centering_shift(lua_State *L) {
    sgbl_rbm rbm = check_model(L, 3);
    sgbl_rbm_means offsets = bind_check_rbm_means(L, 2, &rbm);
    sgbl_rbm_means shift = bind_check_rbm_means(L, 3, &rbm);
    bind_finish_rbm_call(L, sgbl_rbm_centering_shift(bind_rbm_workspace(L), &rbm, offsets, shift));
    return 0;
}

static int rbm_kernel(lua_State *L) {
    if (!lua_isnoneornil(L, 1))
        bind_check_status(L, sgbl_rbm_set_kernel(bind_check_string(L, 1)));
    lua_pushstring(L, sgbl_rbm_kernel());
    return 1;
}

BIND_MODULE(rbm) {
    bind_add_rbm_unit_functions(L);
    BIND_FUNCTIONS(L, "sgbl.native.rbm.", {"free_energy", rbm_free_energy},
                   {"pseudo_likelihood", rbm_pseudo_likelihood}, {"transform", rbm_transform},
                   {"inverse_transform", rbm_inverse_transform},
                   {"independent_bias", rbm_independent_bias}, {"fix_gauge", rbm_fix_gauge},
                   {"log_z", rbm_log_z}, {"rounding_step", rbm_rounding_step}, {"gibbs", rbm_gibbs},
                   {"temper", rbm_temper}, {"anneal", rbm_anneal},
                   {"draw_exactly", rbm_draw_exactly}, {"blend", rbm_blend},
                   {"follow_trajectory", rbm_follow_trajectory}, {"gradient", rbm_gradient},
                   {"center_gradient", rbm_center_gradient},
                   {"centering_shift", rbm_centering_shift}, {"kernel", rbm_kernel});
}
