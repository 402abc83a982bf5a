/* What an operation on the tape provides, and what it is given when it runs. */
#pragma once
#include "autodiff/tape.h"

/* A node's memory in one workspace. `rows` follows the current chunk. */
typedef struct {
    double *value;
    double *adjoint; /* NULL if no derivative is wanted */
    size_t rows, cols;
    bool is_scalar;
} sgbl_slot;

/* What all the steps of one replay share. */
typedef struct {
    sgbl_batch chunk;
    size_t batch_rows; /* in all the chunks together */
    double spread[SGBL_MOST_ARGUMENTS][SGBL_CHUNK_ROWS];
    double unwanted[SGBL_MOST_ARGUMENTS + 1][SGBL_CHUNK_ROWS];
} sgbl_replay;

typedef struct {
    const sgbl_node *node;
    sgbl_slot *out;
    sgbl_slot **inputs;
    double *extra; /* node->extra_size doubles, kept from forward to backward */
    sgbl_replay *replay;
} sgbl_step;

struct sgbl_tape_operation {
    const char *name;
    size_t arity; /* 0: any number */
    /* Sets node->extent and node->extra_size, or refuses the inputs. */
    sgbl_status (*measure)(const sgbl_tape *tape, sgbl_node *node);
    void (*forward)(const sgbl_step *step);
    /* Adds to the adjoints of those inputs that have one. Called only if `out` has one. */
    void (*backward)(const sgbl_step *step);
};

/* Each list ends with an entry that has no name. */
extern const sgbl_tape_operation sgbl_shape_operations[], sgbl_reduction_operations[],
    sgbl_matrix_operations[];
extern const sgbl_tape_operation sgbl_map_operation, sgbl_design_operation, sgbl_patterns_operation;

static inline const sgbl_node *sgbl_input(const sgbl_tape *tape, const sgbl_node *node, size_t k) {
    return &tape->nodes[node->inputs[k]];
}

static inline size_t sgbl_slot_size(const sgbl_slot *slot) {
    return slot->rows * slot->cols;
}

static inline bool sgbl_same_rows(sgbl_extent a, sgbl_extent b) {
    return a.rows == b.rows && a.by_row == b.by_row;
}

/* For `measure`. Users get better messages from Lua, which checks shapes first. */
static inline sgbl_status sgbl_require_fit(bool fits, const sgbl_node *node) {
    if (!fits)
        return sgbl_fail(SGBL_EINVAL, "the inputs of %s do not fit", node->operation->name);
    return SGBL_OK;
}

/* The slope of a map by its input `k`: `*is_scalar` if one value stands for all the elements. NULL
 * if there is none. `stored` is where the slope would have been stored. */
const double *sgbl_map_slope(const sgbl_step *step, size_t k, const double *stored,
                             bool *is_scalar);
