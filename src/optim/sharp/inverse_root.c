/* Reduces the Gram matrix to Q T Q' with T tridiagonal, takes the inverse square root F of T, and
 * returns Q F Q'. */
#include "optim/sharp/inverse_root.h"

#include <cblas.h>
#include <lapacke.h>
#include <string.h>

#include "optim/sharp/tridiagonal.h"

enum { BLOCK = 32 }; /* reflections applied at once */

size_t sgbl_inverse_root_workspace(size_t size) {
    size_t for_reflections = (3 * size + BLOCK) * BLOCK;
    return size * size + 3 * size + for_reflections + sgbl_tridiagonal_workspace(size);
}

/* I - V T V', acting on the last `length` coordinates. Z is V T. */
typedef struct {
    int length, count;
    double *v, *z;
} reflections;

/* Unpacks `count` reflections, the first of which dsytrd left at `packed`, into the workspace. */
static reflections unpack(const double *packed, size_t stride, const double *tau, size_t length,
                          size_t count, double *workspace) {
    reflections block = {(int)length, (int)count, workspace, workspace + length * count};
    for (size_t col = 0; col < count; col++) {
        double *v = block.v + col * length;
        memcpy(v, packed + col * stride, length * sizeof *v);
        memset(v, 0, col * sizeof *v);
        v[col] = 1;
    }
    double *t = block.z + length * count;
    LAPACKE_dlarft_work(LAPACK_COL_MAJOR, 'F', 'C', block.length, block.count, block.v,
                        block.length, tau, t, block.count);
    memcpy(block.z, block.v, length * count * sizeof *block.z);
    cblas_dtrmm(CblasColMajor, CblasRight, CblasUpper, CblasNoTrans, CblasNonUnit, block.length,
                block.count, 1, t, block.count, block.z, block.length);
    return block;
}

/* F becomes H F H' in its lower triangle, for half the work of two one-sided products. */
static void reflect_both_sides(reflections h, double *f, int size, double *work) {
    int length = h.length, count = h.count, before = size - length;
    double *left = f + before, *corner = left + (size_t)before * (size_t)size;
    cblas_dgemm(CblasColMajor, CblasTrans, CblasNoTrans, count, before, length, 1, h.v, length,
                left, size, 0, work, count);
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, length, before, count, -1, h.z, length,
                work, count, 1, left, size);

    /* With Y = F V - Z V'F V / 2, the corner loses Z Y' + Y Z'. */
    double *y = work, *small = work + (size_t)length * (size_t)count;
    cblas_dsymm(CblasColMajor, CblasLeft, CblasLower, length, count, 1, corner, size, h.v, length,
                0, y, length);
    cblas_dgemm(CblasColMajor, CblasTrans, CblasNoTrans, count, count, length, 1, h.v, length, y,
                length, 0, small, count);
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, length, count, count, -0.5, h.z, length,
                small, count, 1, y, length);
    cblas_dsyr2k(CblasColMajor, CblasLower, CblasNoTrans, length, count, -1, h.z, length, y, length,
                 1, corner, size);
}

static void apply_q(const double *packed, const double *tau, size_t size, double *f,
                    double *workspace) {
    for (size_t end = size - 1; end > 0;) {
        size_t count = end < BLOCK ? end : BLOCK, first = end - count, length = size - 1 - first;
        reflections block =
            unpack(packed + first * size + first + 1, size, tau + first, length, count, workspace);
        reflect_both_sides(block, f, (int)size, workspace + 2 * length * count);
        end = first;
    }
}

sgbl_status sgbl_inverse_root(double *gram, size_t size, double cut, double *workspace,
                              double *sum) {
    int n = (int)size;
    double *root = workspace, *tau = root + size * size, *rest = tau + 3 * size;
    sgbl_tridiagonal reduced = {.size = size, .diagonal = tau + size, .beside = tau + 2 * size};
    LAPACKE_dsytrd_work(LAPACK_COL_MAJOR, 'L', n, gram, n, reduced.diagonal, reduced.beside, tau,
                        rest, n * BLOCK);
    reduced.beside[size - 1] = 0;
    sgbl_status status = sgbl_tridiagonal_inverse_root(reduced, cut, rest, root, sum);
    if (status != SGBL_OK)
        return status;
    apply_q(gram, tau, size, root, rest);
    for (size_t col = 0; col < size; col++)
        for (size_t row = col; row < size; row++)
            gram[col * size + row] = gram[row * size + col] = root[col * size + row];
    return SGBL_OK;
}
