/* sgbl.native.rbm_holes. Each function takes the table of a model, and rows with NaN in them. */
#include "rbm/holes/holes.h"

#include "bind/rbm/arguments.h"

static sgbl_rbm_hole_options check_options(lua_State *L, int table, const sgbl_rbm *rbm) {
    luaL_checkstack(L, 2 * LUA_MINSTACK, NULL);
    bind_push_field(L, table, "seed");
    sgbl_rbm_hole_options options = {.key = bind_check_seed(L, -1, "holes")};
    options.step = bind_count_field(L, table, "step");
    options.most_states = bind_number_field(L, table, "most_states");
    if (bind_push_field(L, table, "probes")) {
        const sgbl_array *probes = bind_array_field(L, table, "probes");
        options.probes = probes->data;
        options.probe_count = sgbl_array_count(probes) / rbm->hidden;
    }
    return options;
}

static double *optional_values(lua_State *L, int table, const char *name, size_t count) {
    return bind_push_field(L, table, name) ? bind_values_field(L, table, name, count) : NULL;
}

/* (model, data) -> the states of each row's holes, and of its cheaper layer */
static int holes_count(lua_State *L) {
    lua_settop(L, 2);
    sgbl_rbm rbm = bind_check_rbm(L, 1);
    const sgbl_array *data = bind_check_array(L, 2);
    sgbl_array *visible = bind_new_vector(L, SGBL_DOUBLE, data->rows);
    sgbl_array *fewest = bind_new_vector(L, SGBL_DOUBLE, data->rows);
    bind_finish_rbm_call(L,
                         sgbl_rbm_count_hole_states(bind_rbm_workspace(L), &rbm, data,
                                                    bind_stop_flag(), visible->data, fewest->data));
    return 2;
}

/* (model, data, options, the arrays of sgbl_rbm_hole_results) */
static int holes_sum_out(lua_State *L) {
    lua_settop(L, 4);
    sgbl_rbm rbm = bind_check_rbm(L, 1);
    const sgbl_array *data = bind_check_array(L, 2);
    sgbl_rbm_hole_options options = check_options(L, 3, &rbm);
    size_t rows = data->rows, inputs = sgbl_rbm_inputs(&rbm);
    sgbl_rbm_hole_results results = {.tolerance = bind_number_field(L, 3, "tolerance")};
    results.free_energies = optional_values(L, 4, "free_energies", rows);
    results.hidden_means = optional_values(L, 4, "hidden_means", rows * rbm.hidden);
    results.means = optional_values(L, 4, "means", rows * inputs);
    results.sds = optional_values(L, 4, "sds", rows * inputs);
    results.errors = optional_values(L, 4, "errors", rows);
    results.counts = optional_values(L, 4, "counts", rows);
    if (bind_push_field(L, 4, "completions")) {
        results.completions = bind_array_field(L, 4, "completions");
        results.shares = optional_values(L, 4, "shares", results.completions->rows);
    }
    bind_finish_rbm_call(L, sgbl_rbm_sum_out_holes(bind_rbm_workspace(L), &rbm, data, &options,
                                                   bind_stop_flag(), &results));
    return 0;
}

/* (model, data, options with sweeps and jumping_rows, fills) */
static int holes_refill(lua_State *L) {
    lua_settop(L, 4);
    sgbl_rbm rbm = bind_check_rbm(L, 1);
    const sgbl_array *data = bind_check_array(L, 2), *fills = bind_check_array(L, 4);
    sgbl_rbm_hole_options options = check_options(L, 3, &rbm);
    size_t sweeps = bind_count_field(L, 3, "sweeps");
    size_t jumping_rows = bind_count_field(L, 3, "jumping_rows");
    bind_finish_rbm_call(L, sgbl_rbm_refill_holes(bind_rbm_workspace(L), &rbm, data, &options,
                                                  sweeps, jumping_rows, bind_stop_flag(), fills));
    return 0;
}

BIND_MODULE(rbm_holes) {
    BIND_FUNCTIONS(L, "sgbl.native.rbm_holes.", {"count", holes_count}, {"sum_out", holes_sum_out},
                   {"refill", holes_refill});
}
