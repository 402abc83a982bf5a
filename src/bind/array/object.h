/* Arrays as Lua values. An array is one userdata, an sgbl_array followed by its elements, with no
 * finalizer, so the collector sees its true size. Its shape and memory never change, and its data
 * is only 8-byte aligned.
 *
 * One of more than two axes is contiguous doubles or floats, described as the matrix of its first
 * axis by the rest. Only the functions with `any` in their name let it through. */
#pragma once
#include "bind/bind.h"
#include "ops/shape.h"

#define BIND_ARRAY_TYPE "sgbl.Array"

/* User values: the array that a view looks into, and its table of labels. */
enum { BIND_ARRAY_PARENT = 1, BIND_ARRAY_LABELS, BIND_ARRAY_USER_VALUES = BIND_ARRAY_LABELS };

/* Pushes the metatable of arrays, for the module to fill. */
void bind_new_array_metatable(lua_State *L);

/* These push a contiguous array of zeros. */
sgbl_array *bind_new_vector(lua_State *L, sgbl_storage storage, size_t count);
sgbl_array *bind_new_matrix(lua_State *L, sgbl_storage storage, size_t rows, size_t cols);
sgbl_array *bind_new_like(lua_State *L, sgbl_storage storage, const sgbl_array *shape);

/* Pushes an array that is not cleared, for a caller that writes all of it. Not for sparse. */
sgbl_array *bind_new_unfilled(lua_State *L, sgbl_storage storage, const sgbl_array *shape);

/* The same for a shape of one or more axes. */
sgbl_array *bind_new_shaped(lua_State *L, sgbl_storage storage, const sgbl_shape *shape);

/* Pushes a sparse matrix with empty rows and room for `nonzeros`; the caller fills it. */
sgbl_array *bind_new_sparse(lua_State *L, size_t rows, size_t cols, size_t nonzeros);

/* Pushes `view`, which looks into memory that the value at `owner` keeps alive. */
sgbl_array *bind_new_view(lua_State *L, int owner, sgbl_array view);

typedef struct {
    bool is_mask;     /* the result of a comparison: it selects rows, where numbers are indices */
    bool is_detached; /* looks like a view but is a copy, so a write to it would be lost */
    bool is_lent_to_read; /* the host's read-only memory, or a copy that was made of its array */
} bind_array_traits;

/* What a model's recording knows of the memory of an array, which its views share. */
typedef struct {
    uint64_t birth;     /* the last serial that had been given out when it was made */
    uint64_t recording; /* the one to whose nodes its elements may refer, or 0 */
    uint32_t writes;
} bind_history;

typedef struct {
    sgbl_array array;
    bind_array_traits traits;
    sgbl_shape axes; /* all zeros, unless there are more than two */
    bind_history *history, own_history;
} bind_array_object;

/* These five are only for a pointer that one of the functions of this header returned. */
static inline bind_array_traits *bind_traits(sgbl_array *array) {
    return &((bind_array_object *)array)->traits;
}

static inline bind_history *bind_history_of(const sgbl_array *array) {
    return ((const bind_array_object *)array)->history;
}

static inline bool bind_has_more_axes(const sgbl_array *array) {
    return ((const bind_array_object *)array)->axes.rank > 0;
}

static inline sgbl_shape bind_shape_of(const sgbl_array *array) {
    return bind_has_more_axes(array) ? ((const bind_array_object *)array)->axes
                                     : sgbl_shape_of(array);
}

/* For an array that was just made, as the matrix of that shape. */
static inline sgbl_array *bind_give_shape(sgbl_array *array, const sgbl_shape *shape) {
    if (shape->rank > 2)
        ((bind_array_object *)array)->axes = *shape;
    return array;
}

/* Raises if the host has lent the array only to be read. */
void bind_refuse_lent(lua_State *L, sgbl_array *array);

/* Recordings are numbered in the order in which they open. */
uint64_t bind_new_serial(void);

/* That of the innermost recording, or of a branch or loop within it, or 0. Arrays from before it
 * cannot be changed. */
uint64_t bind_open_serial(lua_State *L);
void bind_set_open_serial(lua_State *L, uint64_t serial);

/* Reads the sizes from *index on, which are numbers or one list, and moves it past them. */
sgbl_shape bind_check_sizes(lua_State *L, int *index);

void bind_push_shape(lua_State *L, const sgbl_shape *shape); /* as a list */

/* A table of names, such as a data set, must not pass for an empty list. */
bool bind_is_list(lua_State *L, int index);

/* NULL unless the value is an array. The first refuses more than two axes, and symbolic elements.
 */
sgbl_array *bind_test_array(lua_State *L, int index);
sgbl_array *bind_test_any_array(lua_State *L, int index);

/* An array of any storage. A list of numbers, or of rows, is replaced on the stack by a copy. */
sgbl_array *bind_check_array(lua_State *L, int index);
sgbl_array *bind_check_any_array(lua_State *L, int index);

/* The same, replaced by a copy unless it is contiguous doubles already. For reading only. */
const sgbl_array *bind_check_doubles(lua_State *L, int index);
