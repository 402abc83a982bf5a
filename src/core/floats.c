#include "core/floats.h"

#include "core/kernels/clones.h"

SGBL_VECTORIZED double *sgbl_widen(const float *values, size_t count, double *out) {
#pragma omp simd
    for (size_t i = 0; i < count; i++)
        out[i] = values[i];
    return out;
}
