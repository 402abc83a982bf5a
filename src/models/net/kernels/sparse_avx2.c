/* Adds up listed rows with AVX2 and FMA. Other processors leave every product to BLAS. */
#include "models/net/sparse.h"

#ifndef __x86_64__

bool sgbl_sparse_has_kernel(void) {
    return false;
}

void sgbl_sparse_kernel(const sparse_factor *factor, size_t first, size_t end, const float *right,
                        size_t width, float *out) {
    (void)factor, (void)first, (void)end, (void)right, (void)width, (void)out;
}

#else

#include <immintrin.h>

#include "core/kernels/clones.h"

enum { LANES = SPARSE_NARROWEST, MOST_VECTORS = SPARSE_WIDEST / LANES };

bool sgbl_sparse_has_kernel(void) {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
}

#define FOR_AVX2 __attribute__((target("avx2,fma")))

typedef struct {
    const sparse_factor *factor;
    size_t first, end, width;
    const float *right;
    float *out;
} tile;

/* Inlined with a constant count of vectors, so that the sums live in registers. The last vector
 * ends with the row; where it overlaps its neighbor, both come to the same sums. */
FOR_AVX2 SGBL_INLINED void add_rows(tile t, size_t vectors) {
    size_t last = vectors - 1, last_start = t.width - LANES;
    for (size_t row = t.first; row < t.end; row++) {
        const sparse_entry *entry = t.factor->entries + t.factor->starts[row];
        const sparse_entry *end = t.factor->entries + t.factor->starts[row + 1];
        if (entry == end)
            continue;
        float *out = t.out + sparse_place(t.factor->rows, row);
        __m256 sums[MOST_VECTORS];
#pragma GCC unroll 10
        for (size_t v = 0; v < vectors; v++)
            sums[v] = _mm256_loadu_ps(out + (v == last ? last_start : v * LANES));
        for (; entry < end; entry++) {
            const float *right = t.right + entry->place;
            __m256 value = _mm256_set1_ps(entry->value);
#pragma GCC unroll 10
            for (size_t v = 0; v < vectors; v++) {
                __m256 term = _mm256_loadu_ps(right + (v == last ? last_start : v * LANES));
                sums[v] = _mm256_fmadd_ps(value, term, sums[v]);
            }
        }
#pragma GCC unroll 10
        for (size_t v = 0; v < vectors; v++)
            _mm256_storeu_ps(out + (v == last ? last_start : v * LANES), sums[v]);
    }
}

FOR_AVX2 void sgbl_sparse_kernel(const sparse_factor *factor, size_t first, size_t end,
                                 const float *right, size_t width, float *out) {
    tile t = {factor, first, end, width, right, out};
    size_t vectors = (width + LANES - 1) / LANES;
#pragma GCC unroll 10
    for (size_t constant = 1; constant <= MOST_VECTORS; constant++)
        if (vectors == constant)
            add_rows(t, constant);
}

#endif
