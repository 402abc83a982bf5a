#include "optim/sharp/reduce.h"

#include <string.h>

#include "core/blas.h"
#include "core/kernels/clones.h"

/* The matrix is padded with zeros to whole tiles of LANES x LANES, and holds those on and below the
 * diagonal in full. */
enum { LANES = 4, VECTORS = 6 };
typedef double lanes __attribute__((vector_size(LANES * sizeof(double)), may_alias));

static size_t padded_size(size_t size) {
    return (size + LANES - 1) / LANES * LANES;
}

size_t sgbl_reduction_memory(size_t size) {
    return padded_size(size) * (padded_size(size) + VECTORS) + LANES;
}

/* One pass over the columns from `first` on: A -= v w' + w v', and then y += A u. */
typedef struct {
    double *matrix;
    size_t stride, first;
    const double *v, *w, *u;
    double *y;
} pass;

SGBL_VECTORIZED static void update_and_multiply(pass p) {
    size_t tiles = p.stride / LANES;
    const lanes *v = (const lanes *)p.v, *w = (const lanes *)p.w, *u = (const lanes *)p.u;
    lanes *y = (lanes *)p.y;
    for (size_t done = 0; done < tiles - p.first / LANES; done++) {
        /* Every other pass runs backward, to begin with what is still in the cache. */
        size_t tile = p.first % 2 ? p.first / LANES + done : tiles - 1 - done;
        lanes *columns = (lanes *)(p.matrix + tile * LANES * p.stride);
        lanes own_v = v[tile], own_w = w[tile], own_u = u[tile], dots[LANES];
        for (size_t k = 0; k < LANES; k++) {
            columns[k * tiles + tile] -= own_v * own_w[k] + own_w * own_v[k];
            dots[k] = columns[k * tiles + tile] * own_u;
        }
        for (size_t row = tile + 1; row < tiles; row++) {
            lanes row_v = v[row], row_w = w[row], row_u = u[row], sum = y[row];
            for (size_t k = 0; k < LANES; k++) {
                lanes entry = columns[k * tiles + row] - (row_v * own_w[k] + row_w * own_v[k]);
                columns[k * tiles + row] = entry;
                dots[k] += entry * row_u;
                sum += entry * own_u[k];
            }
            y[row] = sum;
        }
        for (size_t k = 0; k < LANES; k++)
            p.y[tile * LANES + k] += (dots[k][0] + dots[k][1]) + (dots[k][2] + dots[k][3]);
    }
}

static void copy_padded(const double *matrix, size_t size, double *out) {
    size_t stride = padded_size(size);
    for (size_t col = 0; col < size; col++) {
        for (size_t row = col / LANES * LANES; row < col; row++)
            out[col * stride + row] = matrix[row * size + col];
        memcpy(out + col * stride + col, matrix + col * size + col, (size - col) * sizeof *out);
    }
}

/* Each reflection's update of the matrix is put off until the pass for the next one. */
sgbl_reduction sgbl_reduce(const double *matrix, size_t size, double *memory) {
    size_t stride = padded_size(size);
    memset(memory, 0, sgbl_reduction_memory(size) * sizeof *memory);
    double *a = memory + -(uintptr_t)memory % sizeof(lanes) / sizeof *memory;
    double *tau = a + stride * stride, *diagonal = tau + stride, *beside = diagonal + stride;
    double *u = beside + stride, *w = u + stride, *y = w + stride;
    copy_padded(matrix, size, a);

    for (size_t k = 0; k < size; k++) {
        const double *v = k > 0 ? a + (k - 1) * stride : w; /* at first, all zeros */
        double *column = a + k * stride;
        memset(u, 0, (k + 1) * sizeof *u);
        diagonal[k] = column[k] - 2 * v[k] * w[k];
        for (size_t row = k + 1; row < size; row++)
            u[row] = column[row] - (v[row] * w[k] + w[row] * v[k]);
        int length = (int)(size - k - 1);
        if (length == 0)
            break;
        LAPACKE_dlarfg_work(length, u + k + 1, u + k + 2, 1, tau + k);
        beside[k] = u[k + 1];
        u[k + 1] = 1;

        /* Finished columns in the pass's first tile keep their values: v and w are 0 there. */
        memset(y, 0, stride * sizeof *y);
        update_and_multiply((pass){a, stride, k + 1, v, w, u, y});
        double along = tau[k] / 2 * cblas_ddot(length, y + k + 1, 1, u + k + 1, 1);
        memset(w, 0, (k + 1) * sizeof *w);
        for (size_t row = k + 1; row < size; row++)
            w[row] = tau[k] * (y[row] - along * u[row]);
        memcpy(column, u, stride * sizeof *u);
    }
    return (sgbl_reduction){{size, diagonal, beside}, {a, tau, stride}};
}
