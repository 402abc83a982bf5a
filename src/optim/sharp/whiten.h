/* Makes vectors orthonormal, one after another, from their Gram matrix. */
#pragma once
#include <stddef.h>

/* The inverse of the Gram matrix's lower Cholesky factor, by row, and that factor's diagonal. */
typedef struct {
    float *inverse, *diagonal;
} sgbl_whitener;

/* A vector is left out, with zeros in `out`, if those before it leave it a squared norm under
 * `least_pivot` or too small a share of its own for floats. `scratch` has size (size + 1) doubles.
 */
void sgbl_whiten(const float *gram, size_t size, double least_pivot, double *scratch,
                 const sgbl_whitener *out);
