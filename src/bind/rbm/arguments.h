/* Reading an RBM and its options from the plain tables that lua/sgbl/rbm keeps. Whatever these
 * read stays on the stack, which keeps it alive for the call. `table` is an absolute index. */
#pragma once
#include "bind/runtime/fields.h"
#include "sgbl/rbm.h"

sgbl_rbm bind_check_rbm(lua_State *L, int table);

/* The three writable arrays of a table of parameters or of gradients. */
sgbl_rbm_parameters bind_check_rbm_parameters(lua_State *L, int table, const sgbl_rbm *rbm);

/* Writable vectors under the keys "visible" and "hidden". */
sgbl_rbm_means bind_check_rbm_means(lua_State *L, int table, const sgbl_rbm *rbm);

/* Data with `columns` columns. A vector of that length counts as one row. */
const sgbl_array *bind_check_rbm_data(lua_State *L, int index, size_t columns);

/* These give NULL for a missing field. */
const sgbl_array *bind_rows_field(lua_State *L, int table, const char *key, size_t columns);
const double *bind_vector_field(lua_State *L, int table, const char *key, size_t count);

/* Reads seed, step, sweeps, temperature, dropout, init and clamp. */
sgbl_rbm_gibbs_options bind_check_gibbs_options(lua_State *L, int table, const sgbl_rbm *rbm);

/* The main thread's workspace. End each use with bind_finish_rbm_call, which may raise. */
sgbl_rbm_workspace *bind_rbm_workspace(lua_State *L);
void bind_finish_rbm_call(lua_State *L, sgbl_status status);

/* units.c. Adds its functions to the module that is being filled. */
void bind_add_rbm_unit_functions(lua_State *L);
