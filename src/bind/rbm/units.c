/* The functions of sgbl.native.rbm that work on each hidden unit's parameters: penalties and gauge.
 */
#include "bind/rbm/arguments.h"
#include "rbm/rbm_internal.h"

static sgbl_rbm_lasso check_lasso(lua_State *L) {
    lua_settop(L, 3);
    sgbl_rbm rbm = bind_check_rbm(L, 1);
    sgbl_rbm_lasso lasso = {
        .weights = rbm.parameters.weights, .rows = sgbl_rbm_inputs(&rbm), .columns = rbm.hidden};
    lasso.trend = bind_values_field(L, 2, "trend", lasso.rows * lasso.columns);
    lasso.signs = bind_values_field(L, 2, "signs", lasso.rows * lasso.columns);
    lasso.penalties = bind_values_field(L, 2, "penalties", lasso.columns);
    return lasso;
}

/* (model, { trend, signs, penalties, trend_rate }, gradient) */
static int rbm_lasso_before(lua_State *L) {
    sgbl_rbm_lasso lasso = check_lasso(L);
    double trend_rate = bind_number_field(L, 2, "trend_rate");
    double *gradient = bind_values_field(L, 3, "weights", lasso.rows * lasso.columns);
    sgbl_rbm_lasso_before(&lasso, trend_rate, gradient);
    return 0;
}

static int rbm_lasso_after(lua_State *L) {
    sgbl_rbm_lasso lasso = check_lasso(L);
    sgbl_rbm_lasso_after(&lasso);
    return 0;
}

/* (model) -> { magnitudes, squares } */
static int rbm_unit_norms(lua_State *L) {
    lua_settop(L, 1);
    sgbl_rbm rbm = bind_check_rbm(L, 1);
    lua_newtable(L);
    double *magnitudes = bind_new_vector(L, SGBL_DOUBLE, rbm.hidden)->data;
    lua_setfield(L, -2, "magnitudes");
    double *squares = bind_new_vector(L, SGBL_DOUBLE, rbm.hidden)->data;
    lua_setfield(L, -2, "squares");
    sgbl_rbm_unit_norms(&rbm, magnitudes, squares);
    return 1;
}

/* (model, { factors }) */
static int rbm_scale_units(lua_State *L) {
    lua_settop(L, 2);
    sgbl_rbm rbm = bind_check_rbm(L, 1);
    sgbl_rbm_scale_units(&rbm, bind_values_field(L, 2, "factors", rbm.hidden));
    return 0;
}

/* (model, rows, { seed, step }) -> states */
static int rbm_draw_hidden(lua_State *L) {
    lua_settop(L, 3);
    sgbl_rbm rbm = bind_check_rbm(L, 1);
    const sgbl_array *data = bind_check_rbm_data(L, 2, rbm.visible);
    sgbl_rbm_gibbs_options run = bind_check_gibbs_options(L, 3, &rbm);
    sgbl_key key = sgbl_key_named(run.key, "hidden");
    double *out = bind_new_matrix(L, SGBL_DOUBLE, data->rows, rbm.hidden)->data;
    bind_finish_rbm_call(L, sgbl_rbm_draw_hidden(bind_rbm_workspace(L), &rbm, data, key, run.step,
                                                 bind_stop_flag(), out));
    return 1;
}

/* (model, { means }) -> fields */
static int rbm_fields_for_means(lua_State *L) {
    lua_settop(L, 2);
    sgbl_rbm rbm = bind_check_rbm(L, 1);
    const double *means = bind_values_field(L, 2, "means", rbm.hidden);
    double *fields = bind_new_vector(L, SGBL_DOUBLE, rbm.hidden)->data;
    bind_finish_rbm_call(L, sgbl_rbm_fields_for_means(bind_rbm_workspace(L), &rbm, means, fields));
    return 1;
}

/* (model, { limit }) -> boolean */
static int rbm_is_coupling_below(lua_State *L) {
    lua_settop(L, 2);
    sgbl_rbm rbm = bind_check_rbm(L, 1);
    double limit = bind_number_field(L, 2, "limit");
    bool answer = false;
    bind_finish_rbm_call(L,
                         sgbl_rbm_is_coupling_below(bind_rbm_workspace(L), &rbm, limit, &answer));
    lua_pushboolean(L, answer);
    return 1;
}

void bind_add_rbm_unit_functions(lua_State *L) {
    BIND_FUNCTIONS(L, "sgbl.native.rbm.", {"lasso_before", rbm_lasso_before},
                   {"lasso_after", rbm_lasso_after}, {"unit_norms", rbm_unit_norms},
                   {"draw_hidden", rbm_draw_hidden}, {"scale_units", rbm_scale_units},
                   {"fields_for_means", rbm_fields_for_means},
                   {"is_coupling_below", rbm_is_coupling_below});
}
