#include "bind/rbm/arguments.h"

#include "linalg/array_internal.h"
#include "rbm/rbm_internal.h"
#include "rbm/runs.h"
#include "rbm/units/unit.h"

#define WORKSPACE_TYPE "sgbl.RbmWorkspace"

/* A workspace that a rare, large call has grown past this is not kept. */
static const size_t most_kept_bytes = (size_t)256 << 20;

const sgbl_array *bind_check_rbm_data(lua_State *L, int index, size_t columns) {
    index = lua_absindex(L, index);
    const sgbl_array *rows = bind_check_array(L, index);
    if (!rows->is_vector || rows->rows != columns)
        return rows;
    rows = bind_check_doubles(L, index);
    rows = bind_new_view(L, index, sgbl_matrix_of(rows->data, 1, columns));
    lua_replace(L, index);
    return rows;
}

const sgbl_array *bind_rows_field(lua_State *L, int table, const char *key, size_t columns) {
    return bind_push_field(L, table, key) ? bind_check_rbm_data(L, -1, columns) : NULL;
}

const double *bind_vector_field(lua_State *L, int table, const char *key, size_t count) {
    if (!bind_push_field(L, table, key))
        return NULL;
    const sgbl_array *vector = bind_check_doubles(L, -1);
    if (vector->cols != 1 || vector->rows != count)
        bind_error(L, "expected %zu values as %s, got a %s", count, key,
                   sgbl_array_shape(vector).text);
    return vector->data;
}

static double *writable_field(lua_State *L, int table, const char *key, sgbl_array shape) {
    bind_push_field(L, table, key);
    const sgbl_array *array = bind_test_array(L, -1);
    if (!array || array->storage != SGBL_DOUBLE || !sgbl_array_is_contiguous(array) ||
        array->rows != shape.rows || array->cols != shape.cols)
        bind_error(L, "expected a %s, of contiguous doubles, as %s, got %s",
                   sgbl_array_shape(&shape).text, key, bind_describe(L, -1));
    return array->data;
}

sgbl_rbm_parameters bind_check_rbm_parameters(lua_State *L, int table, const sgbl_rbm *rbm) {
    size_t inputs = sgbl_rbm_inputs(rbm);
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    sgbl_rbm_parameters parameters = {0};
    parameters.weights =
        writable_field(L, table, "weights", sgbl_matrix_of(NULL, inputs, rbm->hidden));
    parameters.visible_bias =
        writable_field(L, table, "visible_bias", sgbl_vector_of(NULL, inputs));
    parameters.hidden_bias =
        writable_field(L, table, "hidden_bias", sgbl_vector_of(NULL, rbm->hidden));
    const rbm_unit *unit = sgbl_rbm_hidden_unit(rbm->hidden_units);
    for (size_t k = 0; k < rbm_count_shapes(unit); k++)
        parameters.hidden_shape[k] =
            writable_field(L, table, unit->shapes[k], sgbl_vector_of(NULL, rbm->hidden));
    return parameters;
}

sgbl_rbm_means bind_check_rbm_means(lua_State *L, int table, const sgbl_rbm *rbm) {
    sgbl_rbm_means means;
    means.visible = writable_field(L, table, "visible", sgbl_vector_of(NULL, sgbl_rbm_inputs(rbm)));
    means.hidden = writable_field(L, table, "hidden", sgbl_vector_of(NULL, rbm->hidden));
    return means;
}

static sgbl_rbm_units units_field(lua_State *L, int table, const char *key) {
    static const char *const names[] = {"binary", "spin", "gaussian", "categorical",
                                        "mixed",  "relu", "drelu",    NULL};
    bind_push_field(L, table, key);
    return (sgbl_rbm_units)bind_check_choice(L, -1, names);
}

static size_t units_count_field(lua_State *L, int table, const char *key) {
    size_t count = bind_push_field(L, table, key) ? bind_check_size(L, -1) : 1;
    if (count == 0)
        bind_error(L, "%s is 0", key);
    return count;
}

/* `runs` has a row for each: its kind, numbered as in sgbl_rbm_units, its columns and categories.
 */
static void read_runs(lua_State *L, int table, sgbl_rbm *rbm) {
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    if (bind_push_field(L, table, "runs")) {
        const sgbl_array *given = bind_check_doubles(L, -1);
        const double *numbers = given->data;
        for (size_t k = 0; k < sgbl_array_count(given); k++)
            if (given->cols != 3 || !(numbers[k] >= 0 && numbers[k] <= SGBL_MAX_DIMENSION))
                bind_error(L, "expected three counts for each run");
        sgbl_rbm_run *runs = lua_newuserdatauv(L, given->rows * sizeof *runs, 0);
        rbm->run_count = sgbl_array_count(given) / 3;
        for (size_t k = 0; k < rbm->run_count; k++, numbers += 3)
            runs[k] =
                (sgbl_rbm_run){(sgbl_rbm_units)numbers[0], (size_t)numbers[1], (size_t)numbers[2]};
        rbm->runs = runs;
    }
    bind_check_status(L, sgbl_rbm_check_runs(rbm));
}

sgbl_rbm bind_check_rbm(lua_State *L, int table) {
    sgbl_rbm rbm = {0};
    rbm.visible = units_count_field(L, table, "visible");
    rbm.hidden = units_count_field(L, table, "hidden");
    rbm.categories = units_count_field(L, table, "categories");
    rbm.visible_units = units_field(L, table, "visible_units");
    rbm.hidden_units = units_field(L, table, "hidden_units");
    if (!sgbl_rbm_hidden_unit(rbm.hidden_units))
        bind_error(L, "these units cannot be hidden");
    read_runs(L, table, &rbm);
    rbm.visible_sd = bind_vector_field(L, table, "visible_sd", sgbl_rbm_inputs(&rbm));
    bind_push_field(L, table, "parameters");
    rbm.parameters = bind_check_rbm_parameters(L, lua_gettop(L), &rbm);
    return rbm;
}

sgbl_rbm_gibbs_options bind_check_gibbs_options(lua_State *L, int table, const sgbl_rbm *rbm) {
    sgbl_rbm_gibbs_options options;
    bind_push_field(L, table, "seed");
    options.key = bind_check_seed(L, -1, "gibbs");
    options.step = bind_count_field(L, table, "step");
    options.gibbs_steps = bind_count_field(L, table, "sweeps");
    options.temperature = bind_number_field(L, table, "temperature");
    options.dropout = bind_number_field(L, table, "dropout");
    options.init = bind_rows_field(L, table, "init", rbm->visible);
    options.clamp = bind_rows_field(L, table, "clamp", rbm->visible);
    return options;
}

static int workspace_close(lua_State *L) {
    sgbl_rbm_workspace **box = bind_check_object(L, 1, WORKSPACE_TYPE);
    sgbl_rbm_workspace_free(*box);
    *box = NULL;
    return 0;
}

static sgbl_rbm_workspace **workspace_box(lua_State *L) {
    static const char key = 0;
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    if (lua_rawgetp(L, LUA_REGISTRYINDEX, &key) == LUA_TUSERDATA)
        return lua_touserdata(L, -1);

    sgbl_rbm_workspace **box = lua_newuserdatauv(L, sizeof(sgbl_rbm_workspace *), 0);
    *box = NULL;
    bind_push_hidden_class(L, WORKSPACE_TYPE, workspace_close);
    lua_setmetatable(L, -2);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &key);
    return box;
}

sgbl_rbm_workspace *bind_rbm_workspace(lua_State *L) {
    sgbl_rbm_workspace **box = workspace_box(L);
    lua_pop(L, 1);
    if (!*box)
        bind_check_status(L, sgbl_rbm_workspace_new(box));
    return *box;
}

void bind_finish_rbm_call(lua_State *L, sgbl_status status) {
    sgbl_rbm_workspace **box = workspace_box(L);
    lua_pop(L, 1);
    if (*box && sgbl_rbm_workspace_bytes(*box) > most_kept_bytes) {
        sgbl_rbm_workspace_free(*box);
        *box = NULL;
    }
    bind_check_status(L, status);
}
