/* What the files of this folder share: reading operands and options, carrying labels. */
#pragma once
#include "bind/array/object.h"
#include "ops/op.h"

/* Among the places of a function: its first argument may be a list of arrays. */
enum { ARRAY_OF_PARTS = 8 };

/* Likewise: it only moves elements, out of its first argument or from its last into that. */
enum { ARRAY_SELECTS = 16, ARRAY_WRITES = 32 };

/* A function that makes or changes arrays, and so is no operation of src/ops. */
typedef struct {
    const char *name;
    lua_CFunction run;
    unsigned places;
} array_entry;

/* Each ends with an entry without a name. */
extern const array_entry array_create_entries[], array_index_entries[], array_write_entries[];

/* Makes `index` the top of the stack and checks that it holds nil or a table of known keys. */
void array_check_options(lua_State *L, int index, const char *const keys[]);

/* Pushes an option and returns whether it was given. */
bool array_push_option(lua_State *L, int options, const char *key);
_Noreturn void array_option_error(lua_State *L, const char *key, const char *expected);
bool array_boolean_option(lua_State *L, int options, const char *key);
double array_number_option(lua_State *L, int options, const char *key, double otherwise);
int array_choice_option(lua_State *L, int options, const char *key, const char *const choices[],
                        int otherwise);

/* Checks the value of the option `out`, which is on top. */
sgbl_array *array_check_out(lua_State *L);

/* "double", "float", "bits", "sparse" and NULL, in the order of sgbl_storage. */
extern const char *const array_storage_names[];

/* The array at index 1, which must not be a list. */
sgbl_array *array_check_self(lua_State *L);

#define ARRAY_IS_NOT_OWN                                                                           \
    "a model's function may run several times, so it can change only the arrays that it made, "    \
    "and "                                                                                         \
    "no parameter, data or array from outside: write to A:copy()"

/* Refuses sparse storage, detached rows, and in a model's function an array from outside it. */
void array_check_writable(lua_State *L, sgbl_array *array);

/* A number, an array or a list; a boolean counts as 0 or 1. */
void array_read_operand(lua_State *L, int index, sgbl_value *out);
_Noreturn void array_operand_error(lua_State *L, int index);

/* An array as an operation sees it. */
sgbl_value array_value_of(const sgbl_array *array);

/* Applies a map to operands, which must stretch to `target`, and writes over that. */
void array_map_into(lua_State *L, const sgbl_op *op, sgbl_value *const *inputs, sgbl_value target);

/* Writes a number or an array, stretched as arithmetic would, over all of `target`. */
void array_store(lua_State *L, sgbl_value *value, sgbl_value target);

/* Replaces the array at `index` with a copy in that storage, with its labels and traits. */
sgbl_array *array_convert(lua_State *L, int index, sgbl_storage storage);

/* Labels are never changed once set, so arrays share them. These give the array on top those of
 * the array at `from`: all of them, or those that a call's `labels` name. */
void array_share_labels(lua_State *L, int from);
void array_carry_labels(lua_State *L, int from, const sgbl_call *call);

/* Calls a function of a Lua module with the values on top; gives one result. */
void array_call_module(lua_State *L, const char *module, const char *function, int arguments);
bool array_has_labels(lua_State *L, int index);
bool array_has_label(lua_State *L, int index, const char *key);

/* Whether the value is an array with levels. */
bool array_has_text(lua_State *L, int index);

/* For functions outside the arrays' own, which compute on the value at `index`. */
void array_refuse_text(lua_State *L, int index);

/* Hands the running call to `apply` of a Lua module, with its own name and `run`, which is the
 * function without its dispatch. Returns the count of the results. */
int array_hand_over(lua_State *L, const char *module, const char *name, lua_CFunction run);

/* The modules for calls that meet text, and for those that meet symbols and need more than C. */
#define ARRAY_TEXT_RULES "sgbl.array.text_rules"
#define ARRAY_SYMBOL_RULES "sgbl.trace.rules"

/* Before the element at index 2 of the text at index 1 is read as a number. */
void array_check_own_code(lua_State *L);
