/* sgbl.native.lda_chain. Most functions start with (weights, alpha, eta, chain). */
#include "bind/models/lda_arguments.h"
#include "models/lda/collapsed.h"

#define CHAIN_TYPE "sgbl.LdaChain"

static int chain_close(lua_State *L) {
    sgbl_lda_chain **chain = bind_check_object(L, 1, CHAIN_TYPE);
    sgbl_lda_chain_free(*chain);
    *chain = NULL;
    return 0;
}

static sgbl_lda_chain *check_chain(lua_State *L, int index) {
    sgbl_lda_chain **chain = bind_check_object(L, index, CHAIN_TYPE);
    if (!*chain)
        bind_error(L, "the chain is closed");
    return *chain;
}

/* Argument 4. */
static sgbl_lda_chain *check_chain_of(lua_State *L, const sgbl_lda *lda) {
    sgbl_lda_chain *chain = check_chain(L, 4);
    sgbl_lda_chain_sizes sizes = sgbl_lda_chain_measure(chain);
    if (sizes.words != lda->words || sizes.topics != lda->topics)
        bind_error(L, "the chain has %zu words and %zu topics, but the model %zu and %zu",
                   sizes.words, sizes.topics, lda->words, lda->topics);
    return chain;
}

/* (weights, alpha, eta, documents, blocks or nil) */
static int chain_new(lua_State *L) {
    sgbl_lda lda = check_lda(L);
    const sgbl_array *documents = check_sparse(L, 4);
    size_t blocks = lua_isnoneornil(L, 5) ? 0 : bind_check_size(L, 5);
    sgbl_lda_chain **chain = bind_new_memory(L, 1, sizeof(sgbl_lda_chain *), 0);
    *chain = NULL;
    luaL_setmetatable(L, CHAIN_TYPE);
    bind_check_status(L, sgbl_lda_chain_new(&lda, documents, blocks, chain));
    bind_charge_gc(L, sgbl_lda_chain_measure(*chain).bytes);
    return 1;
}

/* (chain) gives each token's topic. */
static int chain_get(lua_State *L) {
    size_t tokens = sgbl_lda_chain_measure(check_chain(L, 1)).tokens;
    float *topics = bind_new_vector(L, SGBL_FLOAT, tokens)->data;
    sgbl_lda_chain_get(check_chain(L, 1), topics);
    return 1;
}

/* (chain, topics) */
static int chain_set(lua_State *L) {
    sgbl_lda_chain *chain = check_chain(L, 1);
    const float *topics = check_vector(L, 2, SGBL_FLOAT, sgbl_lda_chain_measure(chain).tokens);
    bind_check_status(L, sgbl_lda_chain_set(chain, topics));
    return 0;
}

/* (..., sweeps, seed) */
static int chain_start(lua_State *L) {
    sgbl_lda lda = check_lda(L);
    size_t sweeps = bind_check_size(L, 5);
    sgbl_key key = bind_check_seed(L, 6, "lda chain start");
    sgbl_lda_chain *chain = check_chain_of(L, &lda);
    bind_check_status(L, sgbl_lda_chain_start(chain, &lda, sweeps, key, bind_stop_flag()));
    return 0;
}

/* (..., seed) */
static int chain_sweep(lua_State *L) {
    sgbl_lda lda = check_lda(L);
    sgbl_key key = bind_check_seed(L, 5, "lda chain sweep");
    sgbl_lda_chain *chain = check_chain_of(L, &lda);
    bind_check_status(L, sgbl_lda_chain_sweep(chain, &lda, key, bind_stop_flag()));
    return 0;
}

/* (..., usual_alpha) gives the next alpha. */
static int chain_next_alpha(lua_State *L) {
    sgbl_lda lda = check_lda(L);
    double usual = bind_check_number(L, 5);
    double *alpha = bind_new_vector(L, SGBL_DOUBLE, lda.topics)->data;
    bind_check_status(L, sgbl_lda_chain_next_alpha(check_chain_of(L, &lda), &lda, usual, alpha));
    return 1;
}

/* (..., usual_eta) gives the next eta. */
static int chain_next_eta(lua_State *L) {
    sgbl_lda lda = check_lda(L);
    double usual = bind_check_number(L, 5), eta;
    bind_check_status(L, sgbl_lda_chain_next_eta(check_chain_of(L, &lda), &lda, usual, &eta));
    lua_pushnumber(L, eta);
    return 1;
}

/* (..., share, totals, variance, proportions) */
static int chain_average(lua_State *L) {
    sgbl_lda lda = check_lda(L);
    const sgbl_lda_chain *chain = check_chain_of(L, &lda);
    size_t documents = sgbl_lda_chain_measure(chain).documents;
    sgbl_lda_moments moments = {.share = bind_check_number(L, 5),
                                .totals = check_vector(L, 6, SGBL_DOUBLE, lda.topics),
                                .variance = check_like_weights(L, 7, &lda),
                                .proportions =
                                    check_shaped(L, 8, SGBL_DOUBLE, documents, lda.topics)};
    bind_check_status(L, sgbl_lda_chain_average(chain, &lda, moments));
    return 0;
}

BIND_MODULE(lda_chain) {
    BIND_FUNCTIONS(L, "sgbl.native.lda_chain.", {"new", chain_new}, {"get", chain_get},
                   {"set", chain_set}, {"start", chain_start}, {"sweep", chain_sweep},
                   {"next_alpha", chain_next_alpha}, {"next_eta", chain_next_eta},
                   {"average", chain_average});
    bind_push_hidden_class(L, CHAIN_TYPE, chain_close);
    lua_pop(L, 1);
}
