#include "variational/natural_step.h"
#include "core/kernels/clones.h"

SGBL_VECTORIZED
static void move_toward(double *restrict natural, const double *restrict statistics, size_t count,
                        double kept, double base, double weight) {
    if (statistics) {
#pragma omp simd
        for (size_t i = 0; i < count; i++)
            natural[i] = kept * natural[i] + base + weight * statistics[i];
    } else {
#pragma omp simd
        for (size_t i = 0; i < count; i++)
            natural[i] = kept * natural[i] + base;
    }
}

void sgbl_natural_step(double *natural, const double *statistics, size_t count, double prior,
                       double scale, double rate) {
    move_toward(natural, statistics, count, 1 - rate, rate * prior, rate * scale);
}
