/* A stand-in for sharp whose cost grows as the matrix does. It follows the leading right singular
 * vectors from step to step, makes the singular values along them equal, and scales the rest as a
 * whole. */
#pragma once
#include "sgbl/array.h"

/* How many vectors it follows in an array of this shape: a multiple of 16, or 0 where sharp itself
 * is as cheap. */
size_t sgbl_tracked_rank(const sgbl_array *shape, size_t wanted);

/* Doubles of workspace, for such a rank. */
size_t sgbl_tracked_workspace(const sgbl_array *shape, size_t rank);

/* out += scale * direction(gradient + the penalties on out), for contiguous doubles of one shape.
 */
typedef struct {
    sgbl_array gradient;
    double *out;
    double decay, l1, scale;
    size_t rank;
    double *basis; /* cols x rank, kept between steps. A column of zeros is drawn afresh */
    uint64_t step; /* keys those draws */
} sgbl_tracked_step;

typedef enum {
    SGBL_TRACKED_DONE,
    SGBL_TRACKED_NOT_FINITE,  /* `out` has overflowed */
    SGBL_TRACKED_OUT_OF_RANGE /* floats cannot hold this gradient, and nothing has changed */
} sgbl_tracked_outcome;

sgbl_tracked_outcome sgbl_add_tracked_sharp(const sgbl_tracked_step *step, double *workspace);
