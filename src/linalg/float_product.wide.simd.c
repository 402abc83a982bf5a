#include "linalg/float_product.h"

#include "simd/vector.h"

/* The sums of a tile fill most of the registers. */
enum { TILE_ROWS = SIMD_BYTES == 64 ? 8 : 6, TILE_VECTORS = 2 };

/* A tile that runs past the last row repeats it, and does not store the repeats. */
SGBL_INLINED void multiply_tile(const sgbl_float_product *product, size_t row, size_t col,
                                size_t vectors) {
    size_t cols = product->cols, last = product->rows - 1 - row;
    size_t out_step = product->out_step ? product->out_step : cols;
    float *out = product->out + row * out_step + col;
    const float *left[TILE_ROWS], *right = product->right + col;
    simd_floats sums[TILE_ROWS][TILE_VECTORS];
    SIMD_UNROLLED(i, TILE_ROWS) {
        left[i] = product->left.data + (row + (i < last ? i : last)) * product->left.row_step;
        SIMD_UNROLLED(v, vectors)
            sums[i][v] = product->accumulates && i <= last
                             ? SIMD_AT(simd_floats, out + i * out_step + v * SIMD_FLOATS)
                             : (simd_floats){0};
    }
    size_t step = product->left.col_step;
    for (size_t k = 0, place = 0; k < product->inner; k++, place += step, right += cols) {
        SIMD_UNROLLED(i, TILE_ROWS) {
            SIMD_UNROLLED(v, vectors)
                sums[i][v] = simd_add_scaledf(sums[i][v], left[i][place],
                                              SIMD_AT(simd_floats, right + v * SIMD_FLOATS));
        }
    }
    SIMD_UNROLLED(i, TILE_ROWS) {
        SIMD_UNROLLED(v, vectors)
            if (i <= last)
                SIMD_AT(simd_floats, out + i * out_step + v * SIMD_FLOATS) = sums[i][v];
    }
}

SIMD_EXTERN_KERNEL(void, sgbl_multiply_floats, (const sgbl_float_product *request), (request)) {
    const sgbl_float_product product = *request;
    for (size_t col = 0; col < product.cols; col += TILE_VECTORS * SIMD_FLOATS)
        for (size_t row = 0; row < product.rows; row += TILE_ROWS) {
            if (SIMD_BYTES == 64 && col + SIMD_FLOATS == product.cols)
                multiply_tile(&product, row, col, 1);
            else
                multiply_tile(&product, row, col, TILE_VECTORS);
        }
}
