/* Householder reduction of a symmetric matrix to tridiagonal form. Unlike LAPACK's dsytrd it
 * updates and multiplies in one pass, which pays at the small sizes that sharp meets most. */
#pragma once
#include "optim/sharp/tridiagonal.h"

/* Reflection k is I - tau[k] v v', where v is column k of `vectors`: 0 down to row k, then 1. */
typedef struct {
    const double *vectors, *tau;
    size_t stride;
} sgbl_reflections;

typedef struct {
    sgbl_tridiagonal tridiagonal;
    sgbl_reflections reflections; /* size - 1 of them, whose product is Q in Q T Q' */
} sgbl_reduction;

size_t sgbl_reduction_memory(size_t size);

/* Reads the lower triangle of a column-major matrix. The result lives in `memory`. */
sgbl_reduction sgbl_reduce(const double *matrix, size_t size, double *memory);
