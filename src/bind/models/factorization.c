/* sgbl.native.factorization. Users and items are codes from 1, and 0 is one that was not seen. */
#include "models/factorization/factorization.h"

#include <math.h>
#include <string.h>

#include "bind/array/object.h"
#include "bind/runtime/fields.h"
#include "models/factorization/gibbs.h"
#include "sgbl/special.h"

#define CHAIN_TYPE "sgbl.FactorizerHandle"

/* It holds one of the two chains. */
typedef struct {
    sgbl_factorizer *chain;
    sgbl_factor_gibbs *gibbs;
    size_t counts[SGBL_SIDES], rank;
} chain_box;

static const char *const row_keys[] = {"users", "items"};
static const char *const prior_keys[] = {"user_prior", "item_prior"};

static chain_box *check_box(lua_State *L) {
    chain_box *box = bind_check_object(L, 1, CHAIN_TYPE);
    if (!box->chain && !box->gibbs)
        bind_error(L, "the chain has been freed");
    return box;
}

static int chain_gc(lua_State *L) {
    chain_box *box = bind_check_object(L, 1, CHAIN_TYPE);
    sgbl_factorizer_free(box->chain);
    sgbl_factor_gibbs_free(box->gibbs);
    *box = (chain_box){0};
    return 0;
}

/* Pushes the pairs whose codes are arguments 1 and 2. */
static sgbl_rating *check_pairs(lua_State *L, const size_t *counts, size_t *count) {
    const sgbl_array *codes[] = {bind_check_doubles(L, 1), bind_check_doubles(L, 2)};
    *count = sgbl_array_count(codes[SGBL_USERS]);
    if (sgbl_array_count(codes[SGBL_ITEMS]) != *count)
        bind_argument_error(L, 2, "one item for each user");
    sgbl_rating *pairs = bind_new_memory(L, *count, sizeof *pairs, 0);
    for (int side = 0; side < SGBL_SIDES; side++)
        for (size_t i = 0; i < *count; i++) {
            double code = ((const double *)codes[side]->data)[i];
            if (!(code >= 0 && code <= (double)counts[side] && code == floor(code)))
                bind_error(L, "%g is not the code of one of the %zu %s", code, counts[side],
                           row_keys[side]);
            pairs[i].index[side] = code == 0 ? SGBL_UNSEEN : (uint32_t)code - 1;
        }
    return pairs;
}

static sgbl_factorizer_options check_options(lua_State *L, int table) {
    bind_check_table(L, table);
    sgbl_factorizer_options options = {
        .counts = {bind_size_field(L, table, "users"), bind_size_field(L, table, "items")},
        .rank = bind_size_field(L, table, "rank"),
        .batch_size = bind_size_field(L, table, "batch_size"),
        .rate = bind_number_field(L, table, "rate"),
        .decay = bind_number_field(L, table, "decay"),
        .decay_offset = bind_number_field(L, table, "decay_offset"),
        .noise_sd = bind_number_field(L, table, "noise_sd"),
        .bias_sd = bind_number_field(L, table, "bias_sd"),
        .factor_sd = bind_number_field(L, table, "factor_sd"),
        .warmup = (uint64_t)fmin(fmax(bind_number_field(L, table, "warmup"), 0), 0x1p62)};
    lua_getfield(L, table, "is_sampling");
    options.is_sampling = lua_toboolean(L, -1);
    lua_getfield(L, table, "has_noise_by_user");
    options.has_noise_by_user = lua_toboolean(L, -1);
    lua_getfield(L, table, "implicit");
    options.has_feedback = lua_toboolean(L, -1);
    lua_getfield(L, table, "seed");
    options.key = bind_check_seed(L, lua_gettop(L), "factorization");
    lua_settop(L, table);
    return options;
}

/* The chain's own memory. */
typedef struct {
    uint64_t *steps;
    void *values;
    sgbl_storage storage;
    size_t count, bytes;
} chain_memory;

static chain_memory memory_of(const chain_box *box) {
    size_t count = 0;
    if (box->gibbs) {
        float *values = sgbl_factor_gibbs_state(box->gibbs, &count);
        return (chain_memory){sgbl_factor_gibbs_sweeps(box->gibbs), values, SGBL_FLOAT, count,
                              count * sizeof *values};
    }
    double *values = sgbl_factorizer_state(box->chain, &count);
    return (chain_memory){sgbl_factorizer_steps(box->chain), values, SGBL_DOUBLE, count,
                          count * sizeof *values};
}

/* (users, items, ratings, options, is_gibbs) -> chain */
static int chain_new(lua_State *L) {
    bool is_gibbs = lua_toboolean(L, 5);
    lua_settop(L, 4);
    sgbl_factorizer_options options = check_options(L, 4);
    const sgbl_array *values = bind_check_doubles(L, 3);
    size_t count = 0;
    sgbl_rating *ratings = check_pairs(L, options.counts, &count);
    if (sgbl_array_count(values) != count)
        bind_argument_error(L, 3, "one rating for each user");
    for (size_t i = 0; i < count; i++)
        ratings[i].value = ((const double *)values->data)[i];

    chain_box *box = lua_newuserdatauv(L, sizeof *box, 0);
    *box = (chain_box){.counts = {options.counts[0], options.counts[1]}, .rank = options.rank};
    luaL_setmetatable(L, CHAIN_TYPE);
    bind_check_status(L, is_gibbs ? sgbl_factor_gibbs_new(ratings, count, &options, &box->gibbs)
                                  : sgbl_factorizer_new(ratings, count, &options, &box->chain));
    bind_charge_gc(L, count * sizeof *ratings + memory_of(box).bytes);
    return 1;
}

/* (chain, steps) */
static int chain_run(lua_State *L) {
    size_t steps = bind_check_size(L, 2);
    const chain_box *box = check_box(L);
    bind_check_status(L, box->gibbs ? sgbl_factor_gibbs_run(box->gibbs, steps, bind_stop_flag())
                                    : sgbl_factorizer_run(box->chain, steps, bind_stop_flag()));
    return 0;
}

/* (chain) -> steps, values */
static int chain_state(lua_State *L) {
    chain_memory memory = memory_of(check_box(L));
    lua_pushinteger(L, (lua_Integer)*memory.steps);
    void *copy = bind_new_vector(L, memory.storage, memory.count)->data;
    memcpy(copy, memory_of(check_box(L)).values, memory.bytes);
    return 2;
}

/* (chain, steps, values) */
static int chain_restore(lua_State *L) {
    lua_Integer steps = bind_check_integer(L, 2);
    const sgbl_array *values = bind_test_array(L, 3);
    chain_memory memory = memory_of(check_box(L));
    if (steps < 0 || !values || values->storage != memory.storage ||
        !sgbl_array_is_contiguous(values) || sgbl_array_count(values) != memory.count)
        bind_error(L, "the state is that of another chain");
    *memory.steps = (uint64_t)steps;
    memcpy(memory.values, values->data, memory.bytes);
    return 0;
}

static float *add_matrix(lua_State *L, const char *key, size_t rows, size_t cols) {
    float *values = bind_new_matrix(L, SGBL_FLOAT, rows, cols)->data;
    lua_setfield(L, -2, key);
    return values;
}

/* (chain) -> { users, items, user_prior, item_prior, noise_sds } */
static int chain_read(lua_State *L) {
    const chain_box *box = check_box(L);
    sgbl_factor_draw draw;
    lua_newtable(L);
    for (int side = 0; side < SGBL_SIDES; side++) {
        draw.rows[side] = add_matrix(L, row_keys[side], box->counts[side], 1 + box->rank);
        draw.priors[side] = add_matrix(L, prior_keys[side], 2, 1 + box->rank);
    }
    draw.noise_sds = bind_new_vector(L, SGBL_FLOAT, 1 + box->counts[SGBL_USERS])->data;
    lua_setfield(L, -2, "noise_sds");
    if (check_box(L)->gibbs)
        sgbl_factor_gibbs_read(box->gibbs, &draw);
    else
        sgbl_factorizer_read(box->chain, &draw);
    return 1;
}

/* Leaves the matrix on the stack. A `cols` of 0 is any width. */
static const sgbl_array *matrix_field(lua_State *L, int table, const char *key, size_t cols) {
    lua_getfield(L, table, key);
    const sgbl_array *matrix = bind_test_array(L, -1);
    if (!matrix || matrix->storage != SGBL_FLOAT || !sgbl_array_is_contiguous(matrix) ||
        matrix->cols == 0 || (cols > 0 && matrix->cols != cols))
        bind_error(L, "a draw's %s is not a matrix of floats of the model's rank", key);
    return matrix;
}

/* (users, items, draw) -> means, variances */
static int draw_predict(lua_State *L) {
    lua_settop(L, 3);
    bind_check_table(L, 3);
    sgbl_factor_draw draw;
    size_t counts[SGBL_SIDES], width = 0, count = 0;
    for (int side = 0; side < SGBL_SIDES; side++) {
        const sgbl_array *rows = matrix_field(L, 3, row_keys[side], width);
        const sgbl_array *prior = matrix_field(L, 3, prior_keys[side], width = rows->cols);
        if (prior->rows != 2)
            bind_error(L, "a draw's %s does not have two rows", prior_keys[side]);
        counts[side] = rows->rows;
        draw.rows[side] = rows->data;
        draw.priors[side] = prior->data;
    }
    const sgbl_rating *pairs = check_pairs(L, counts, &count);
    double *means = bind_new_vector(L, SGBL_DOUBLE, count)->data;
    double *variances = bind_new_vector(L, SGBL_DOUBLE, count)->data;
    sgbl_factor_predict(&draw, width - 1, pairs, count, means, variances);
    return 2;
}

/* (level) -> the z for which a standard normal lies within z of 0 with that probability */
static int interval_reach(lua_State *L) {
    lua_pushnumber(L, -sgbl_normal_quantile((1 - bind_check_number(L, 1)) / 2));
    return 1;
}

BIND_MODULE(factorization) {
    BIND_FUNCTIONS(L, "Factorization:", {"fit", chain_new}, {"run", chain_run},
                   {"state", chain_state}, {"restore", chain_restore}, {"read", chain_read},
                   {"reach", interval_reach}, {"predict", draw_predict});
    bind_push_hidden_class(L, CHAIN_TYPE, chain_gc);
}
