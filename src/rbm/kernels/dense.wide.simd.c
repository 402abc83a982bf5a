/* Real states times packed weights, in floats. Each sum takes its terms in order, so it does not
 * depend on the other chains of its tile. */
#include "rbm/kernels/kernel.h"
#include "simd/vector.h"

/* The sums that stay in registers. */
enum { VECTORS = 2, MOST_CHAINS = SIMD_BYTES == 64 ? 12 : 6 };

SGBL_INLINED void multiply_chains(const rbm_dense *product, size_t unit, size_t first,
                                  size_t chains) {
    const float *weights = product->panels + unit / RBM_GROUP * RBM_GROUP * product->sources;
    weights += unit % RBM_GROUP;
    size_t stride = product->state_stride;
    const float *states = product->states + first * stride;
    simd_floats sums[MOST_CHAINS][VECTORS];
    SIMD_UNROLLED(c, chains)
        SIMD_UNROLLED(v, VECTORS)
            sums[c][v] = (simd_floats){0};
    for (size_t source = 0; source < product->sources; source++, weights += RBM_GROUP) {
        simd_floats row[VECTORS];
        SIMD_UNROLLED(v, VECTORS)
            row[v] = SIMD_AT(simd_floats, weights + v * SIMD_FLOATS);
        SIMD_UNROLLED(c, chains)
            SIMD_UNROLLED(v, VECTORS)
                sums[c][v] = simd_add_scaledf(sums[c][v], states[c * stride + source], row[v]);
    }
    float *out = product->sums + first * product->sum_stride + unit;
    SIMD_UNROLLED(c, chains)
        SIMD_UNROLLED(v, VECTORS)
            SIMD_AT(simd_floats, out + c * product->sum_stride + v * SIMD_FLOATS) = sums[c][v];
}

SIMD_EXTERN_KERNEL(void, sgbl_rbm_multiply_dense, (const rbm_dense *request), (request)) {
    const rbm_dense product = *request;
    for (size_t unit = 0; unit < product.padded_units; unit += (size_t)VECTORS * SIMD_FLOATS) {
        size_t first = 0;
        for (; first + MOST_CHAINS <= product.chains; first += MOST_CHAINS)
            multiply_chains(&product, unit, first, MOST_CHAINS);
        for (; first + 4 <= product.chains; first += 4)
            multiply_chains(&product, unit, first, 4);
        for (; first + 2 <= product.chains; first += 2)
            multiply_chains(&product, unit, first, 2);
        if (first < product.chains)
            multiply_chains(&product, unit, first, 1);
    }
}
