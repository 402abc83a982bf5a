/* Products of floats of any size: the right side is copied a panel at a time into the cache. */
#include <string.h>

#include "core/sizes.h"
#include "linalg/float_product.h"
#include "simd/vector.h"

enum { PANEL_COLS = 32, PANEL_DEPTH = 192, BAND_ROWS = 504, EDGE_ROWS = 48 };

/* `right` is stored by column. Returns how many columns were copied. */
SGBL_INLINED size_t pack_transposed(sgbl_float_view right, size_t depth, size_t cols, size_t width,
                                    float scale, float *panel) {
    size_t col = 0;
    for (; col + SIMD_FLOATS <= cols && depth >= SIMD_FLOATS; col += SIMD_FLOATS)
        for (size_t next = 0; next < depth; next += SIMD_FLOATS) {
            size_t k = sgbl_smaller(next, depth - SIMD_FLOATS);
            simd_floats square[SIMD_FLOATS];
            SIMD_UNROLLED(i, SIMD_FLOATS)
                square[i] = SIMD_AT(simd_floats, right.data + (col + i) * right.col_step + k);
            simd_transpose(square);
            SIMD_UNROLLED(i, SIMD_FLOATS)
                SIMD_AT(simd_floats, panel + (k + i) * width + col) = scale * square[i];
        }
    return col;
}

SIMD_KERNEL(void, pack_float_panel,
            (sgbl_float_view right, size_t depth, size_t cols, size_t width, float scale,
             float *panel),
            (right, depth, cols, width, scale, panel)) {
    size_t done = 0;
    if (right.col_step == 1) {
        done = cols / SIMD_FLOATS * SIMD_FLOATS;
        for (size_t k = 0; k < depth; k++)
            for (size_t col = 0; col < done; col += SIMD_FLOATS)
                SIMD_AT(simd_floats, panel + k * width + col) =
                    scale * SIMD_AT(simd_floats, right.data + k * right.row_step + col);
    } else if (right.row_step == 1) {
        done = pack_transposed(right, depth, cols, width, scale, panel);
    }
    for (size_t col = done; col < width; col++)
        for (size_t k = 0; k < depth; k++)
            panel[k * width + col] =
                col < cols ? scale * right.data[k * right.row_step + col * right.col_step] : 0;
}

#if SIMD_ONCE
static sgbl_float_view view_from(sgbl_float_view view, size_t row, size_t col) {
    view.data += row * view.row_step + col * view.col_step;
    return view;
}

/* The kernel writes whole vectors, so a panel of fewer `cols` goes through a copy. */
static void multiply_edge(const sgbl_float_product *whole, size_t cols) {
    _Alignas(64) float sums[EDGE_ROWS * PANEL_COLS] = {0};
    sgbl_float_product part = *whole;
    part.out = sums;
    part.out_step = 0;
    for (size_t row = 0; row < whole->rows; row += EDGE_ROWS) {
        part.left = view_from(whole->left, row, 0);
        part.rows = sgbl_smaller(EDGE_ROWS, whole->rows - row);
        float *out = whole->out + row * whole->out_step;
        for (size_t i = 0; i < part.rows && part.accumulates; i++)
            memcpy(sums + i * part.cols, out + i * whole->out_step, cols * sizeof *sums);
        sgbl_multiply_floats(&part);
        for (size_t i = 0; i < part.rows; i++)
            memcpy(out + i * whole->out_step, sums + i * part.cols, cols * sizeof *sums);
    }
}

static void multiply_band(const sgbl_float_terms *terms, size_t row, size_t k) {
    _Alignas(64) float panel[PANEL_DEPTH * PANEL_COLS];
    sgbl_float_product part = {.left = view_from(terms->left, row, k),
                               .right = panel,
                               .rows = sgbl_smaller(BAND_ROWS, terms->rows - row),
                               .inner = sgbl_smaller(PANEL_DEPTH, terms->inner - k),
                               .accumulates = k > 0 || terms->beta != 0,
                               .out_step = terms->out_step};
    for (size_t col = 0; col < terms->cols; col += PANEL_COLS) {
        size_t cols = sgbl_smaller(PANEL_COLS, terms->cols - col);
        part.cols = sgbl_divide_up(cols, SGBL_FLOAT_PRODUCT_COLS) * SGBL_FLOAT_PRODUCT_COLS;
        part.out = terms->out + row * terms->out_step + col;
        pack_float_panel(view_from(terms->right, k, col), part.inner, cols, part.cols, terms->alpha,
                         panel);
        if (part.cols == cols)
            sgbl_multiply_floats(&part);
        else
            multiply_edge(&part, cols);
    }
}

void sgbl_multiply_float_views(const sgbl_float_terms *terms) {
    bool is_scaled = terms->beta != 0 && terms->beta != 1;
    for (size_t row = 0; row < terms->rows && is_scaled; row++)
        for (size_t col = 0; col < terms->cols; col++)
            terms->out[row * terms->out_step + col] *= terms->beta;
    for (size_t row = 0; row < terms->rows; row += BAND_ROWS)
        for (size_t k = 0; k < terms->inner; k += PANEL_DEPTH)
            multiply_band(terms, row, k);
}
#endif
