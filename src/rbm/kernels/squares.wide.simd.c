#include "rbm/kernels/squares.h"

#include "simd/vector.h"

/* A lone weight may need 32 bits and a sign; sums wrap, so only its low 32 bits matter. */
SGBL_INLINED int32_t low_bits_of_nearest(double value) {
    return (int32_t)(uint32_t)simd_bits(value + 0x1.8p52);
}

SIMD_EXTERN_KERNEL(void, sgbl_rbm_round_square,
                   (const double *weights, size_t stride, size_t rows, size_t columns,
                    double inverse_step, rbm_square *out),
                   (weights, stride, rows, columns, inverse_step, out)) {
    if (rows < RBM_GROUP || columns < RBM_GROUP)
        memset(out, 0, sizeof *out);
    for (size_t i = 0; i < rows; i++, weights += stride) {
        if (columns == RBM_GROUP) {
            SIMD_ACROSS(j, RBM_GROUP)
                out->values[i][j] = low_bits_of_nearest(weights[j] * inverse_step);
        } else {
            SIMD_FOR(j, columns)
                out->values[i][j] = low_bits_of_nearest(weights[j] * inverse_step);
        }
    }
}

SIMD_EXTERN_KERNEL(void, sgbl_rbm_transpose_square, (const rbm_square *square, rbm_square *out),
                   (square, out)) {
#if SIMD_BYTES == 64
    SIMD_NARROWER(sgbl_rbm_transpose_square)(square, out);
#else
    for (size_t i = 0; i < RBM_GROUP; i += SIMD_FLOATS)
        for (size_t j = 0; j < RBM_GROUP; j += SIMD_FLOATS) {
            simd_floats block[SIMD_FLOATS];
            SIMD_UNROLLED(k, SIMD_FLOATS)
                block[k] = SIMD_AT(simd_floats, &square->values[i + k][j]);
            simd_transpose(block);
            SIMD_UNROLLED(k, SIMD_FLOATS)
                SIMD_AT(simd_floats, &out->values[j + k][i]) = block[k];
        }
#endif
}

SIMD_EXTERN_KERNEL(void, sgbl_rbm_store_square,
                   (const rbm_square *square, size_t rows, rbm_format format, char *out,
                    size_t row_bytes),
                   (square, rows, format, out, row_bytes)) {
    for (size_t i = 0; i < rows; i++, out += row_bytes) {
        /* NOLINTNEXTLINE(bugprone-branch-clone): it does not look inside the loops. */
        if (format == RBM_NARROW) {
            SIMD_ACROSS(j, RBM_GROUP)
                ((int16_t *)out)[j] = (int16_t)square->values[i][j];
        } else if (format == RBM_WIDE) {
            memcpy(out, square->values[i], sizeof square->values[i]);
        } else {
            SIMD_ACROSS(j, RBM_GROUP)
                ((float *)out)[j] = (float)square->values[i][j];
        }
    }
}
