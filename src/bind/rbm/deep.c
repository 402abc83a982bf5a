/* sgbl.native.dbm */
#include "rbm/deep/deep.h"

#include <math.h>

#include "bind/rbm/arguments.h"

static sgbl_dbm check_dbm(lua_State *L, int model, int sizes) {
    sgbl_rbm rbm = bind_check_rbm(L, model);
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    bind_check_table(L, sizes);
    sgbl_dbm dbm = {.parameters = rbm.parameters, .layers = lua_rawlen(L, sizes)};
    if (dbm.layers < 2 || dbm.layers > SGBL_DBM_MOST_LAYERS)
        bind_error(L, "expected from 2 to %d layers", SGBL_DBM_MOST_LAYERS);
    for (size_t layer = 0; layer < dbm.layers; layer++) {
        lua_rawgeti(L, sizes, (lua_Integer)layer + 1);
        dbm.sizes[layer] = bind_check_size(L, -1);
        lua_pop(L, 1);
        if (dbm.sizes[layer] == 0)
            bind_error(L, "a layer has no units");
    }
    if (sgbl_dbm_side_units(&dbm, 0) != sgbl_rbm_inputs(&rbm) ||
        sgbl_dbm_side_units(&dbm, 1) != rbm.hidden)
        bind_error(L, "the layers do not add up to the RBM's units");
    return dbm;
}

static sgbl_dbm_inference check_request(lua_State *L, int options) {
    return (sgbl_dbm_inference){.tolerance =
                                    (float)fabs(bind_number_field(L, options, "tolerance")),
                                .most_rounds = bind_size_field(L, options, "rounds")};
}

/* (model, sizes, data, { tolerance, rounds }) -> the means of each hidden layer */
static int dbm_means(lua_State *L) {
    lua_settop(L, 4);
    sgbl_dbm dbm = check_dbm(L, 1, 2);
    const sgbl_array *data = bind_check_array(L, 3);
    sgbl_dbm_inference request = check_request(L, 4);
    lua_newtable(L);
    for (size_t layer = 1; layer < dbm.layers; layer++) {
        request.means[layer] = bind_new_matrix(L, SGBL_FLOAT, data->rows, dbm.sizes[layer])->data;
        lua_rawseti(L, -2, (lua_Integer)layer);
    }
    bind_finish_rbm_call(
        L, sgbl_dbm_infer(bind_rbm_workspace(L), &dbm, data, &request, bind_stop_flag()));
    return 1;
}

/* (model, sizes, data, { tolerance, rounds, copies, seed, step, weighs }) -> { states, log_chances
 * }
 */
static int dbm_draws(lua_State *L) {
    lua_settop(L, 4);
    sgbl_dbm dbm = check_dbm(L, 1, 2);
    const sgbl_array *data = bind_check_array(L, 3);
    sgbl_dbm_inference request = check_request(L, 4);
    request.copies = bind_size_field(L, 4, "copies");
    request.step = bind_count_field(L, 4, "step");
    bind_push_field(L, 4, "seed");
    request.key = bind_check_seed(L, -1, "mean field");
    bool weighs = bind_push_field(L, 4, "weighs") && lua_toboolean(L, -1);

    size_t count = data->rows * request.copies;
    lua_newtable(L);
    request.draws = bind_new_matrix(L, SGBL_BITS, count, sgbl_dbm_side_units(&dbm, 0));
    lua_setfield(L, -2, "states");
    if (weighs) {
        request.log_chances = bind_new_vector(L, SGBL_DOUBLE, count)->data;
        lua_setfield(L, -2, "log_chances");
    }
    bind_finish_rbm_call(
        L, sgbl_dbm_infer(bind_rbm_workspace(L), &dbm, data, &request, bind_stop_flag()));
    return 1;
}

BIND_MODULE(dbm) {
    BIND_FUNCTIONS(L, "sgbl.native.dbm.", {"means", dbm_means}, {"draws", dbm_draws});
}
