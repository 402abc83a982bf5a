/* Tells whether a column is a combination of earlier ones, as a price is of a quantity. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

enum { SGBL_SPAN_ROWS = 16 };

/* Starts zeroed. */
typedef struct {
    double basis[SGBL_SPAN_ROWS][SGBL_SPAN_ROWS]; /* orthonormal */
    size_t count;
} sgbl_span;

/* Takes in a column's first values, which it overwrites. Returns false if the span had them
 * already, but for noise of a fiftieth of their spread. */
bool sgbl_span_add(sgbl_span *span, double *values, size_t rows);
