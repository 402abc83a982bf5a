/* Reads arrays from the fields of a table that the Lua side of a binding keeps. Nothing is
 * converted, and no metamethod runs. */
#pragma once
#include "bind/rbm_arguments.h" /* bind_push_field and bind_number_field */

/* An array of contiguous doubles, which stays on the stack. It may be written to. */
const sgbl_array *bind_array_field(lua_State *L, int table, const char *name);

/* The values of such an array, which must be `count` in number. */
double *bind_values_field(lua_State *L, int table, const char *name, size_t count);
