/* Reduces the Gram matrix to Q T Q' with T tridiagonal, takes the inverse square root F of T, and
 * returns Q F Q'. */
#include "optim/sharp/inverse_root.h"

#include <string.h>

#include "core/blas.h"
#include "optim/sharp/reduce.h"

enum { BLOCK = 32 }; /* reflections applied at once */

size_t sgbl_inverse_root_workspace(size_t size) {
    size_t for_reflections = (3 * size + BLOCK) * BLOCK;
    return sgbl_reduction_memory(size) + for_reflections + sgbl_tridiagonal_workspace(size);
}

/* I - V T V', acting on the last `length` coordinates. Z is V T. */
typedef struct {
    int length, count;
    double *v, *z;
} reflections;

/* Joins `count` reflections, from `first` on, in the workspace. */
static reflections join(sgbl_reflections all, size_t first, size_t count, size_t length,
                        double *workspace) {
    reflections block = {(int)length, (int)count, workspace, workspace + length * count};
    for (size_t k = 0; k < count; k++)
        memcpy(block.v + k * length, all.vectors + (first + k) * all.stride + first + 1,
               length * sizeof *block.v);
    double *t = block.z + length * count;
    LAPACKE_dlarft_work(LAPACK_COL_MAJOR, 'F', 'C', block.length, block.count, block.v,
                        block.length, all.tau + first, t, block.count);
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

static void apply_q(sgbl_reflections all, size_t size, double *f, double *workspace) {
    size_t block_size = size < 256 ? BLOCK / 4 : BLOCK;
    for (size_t end = size - 1; end > 0;) {
        size_t count = end < block_size ? end : block_size;
        size_t first = end - count, length = size - 1 - first;
        reflections block = join(all, first, count, length, workspace);
        reflect_both_sides(block, f, (int)size, workspace + 2 * length * count);
        end = first;
    }
}

sgbl_status sgbl_inverse_root(double *gram, size_t size, double cut, double *workspace,
                              double *sum) {
    sgbl_reduction reduced = sgbl_reduce(gram, size, workspace);
    double *rest = workspace + sgbl_reduction_memory(size);
    sgbl_status status = sgbl_tridiagonal_inverse_root(reduced.tridiagonal, cut, rest, gram, sum);
    if (status != SGBL_OK)
        return status;
    apply_q(reduced.reflections, size, gram, rest);
    for (size_t col = 0; col < size; col++)
        for (size_t row = col + 1; row < size; row++)
            gram[row * size + col] = gram[col * size + row];
    return SGBL_OK;
}
