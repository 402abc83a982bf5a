#include "optim/sharp/whiten.h"

#include <stdbool.h>

#include "simd/kernel.h"

static const double least_own_share = 1e-4;

SIMD_EXTERN_KERNEL(void, sgbl_whiten,
                   (const float *gram, size_t size, double least_pivot, double *scratch,
                    const sgbl_whitener *out),
                   (gram, size, least_pivot, scratch, out)) {
    /* Elimination turns each row, up to its diagonal, into that of the inverse. */
    double *rows = scratch, *pivot_row = scratch + size * size;
    SIMD_FOR(k, size * size)
        rows[k] = gram[k];
    for (size_t k = 0; k < size; k++) {
        double pivot = rows[k * size + k];
        bool is_kept = pivot > least_own_share * gram[k * size + k] + least_pivot;
        double scale = is_kept ? 1 / sqrt(pivot) : 0;
        float *inverse = out->inverse + k * size;
        out->diagonal[k] = (float)(scale * pivot);
        rows[k * size + k] = 1;
        SIMD_FOR(j, size) {
            pivot_row[j] = scale * rows[k * size + j];
            inverse[j] = j <= k ? (float)pivot_row[j] : 0;
        }
        for (size_t i = k + 1; is_kept && i < size; i++) {
            double factor = pivot_row[i], *row = rows + i * size;
            SIMD_FOR(j, size)
                row[j] = (j == k ? 0 : row[j]) - factor * pivot_row[j];
        }
    }
}
