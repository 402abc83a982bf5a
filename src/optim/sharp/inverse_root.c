#include "optim/sharp/inverse_root.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

size_t sgbl_inverse_root_workspace(size_t size) {
    return 3 * size * size + 80 * size + 8;
}

sgbl_status sgbl_inverse_root(double *gram, size_t size, double cut, double *workspace,
                              double *sum) {
    int n = (int)size;
    double *vectors = workspace, *values = vectors + size * size;
    double *integers = values + size, *work = integers + 5 * size + 3;
    memcpy(vectors, gram, size * size * sizeof *gram);
    if (LAPACKE_dsyevd_work(LAPACK_COL_MAJOR, 'V', 'L', n, vectors, n, values, work,
                            2 * n * n + 70 * n + 1, (int *)integers, 5 * n + 3) != 0)
        return sgbl_fail(SGBL_ENUMERIC, "the singular values did not converge");
    size_t first = size;
    *sum = 0;
    while (first > 0 && values[first - 1] > cut * cut * values[size - 1]) {
        double singular = sqrt(values[--first]);
        *sum += singular;
        cblas_dscal(n, 1 / sqrt(singular), vectors + first * size, 1);
    }
    cblas_dsyrk(CblasColMajor, CblasLower, CblasNoTrans, n, (int)(size - first), 1,
                vectors + first * size, n, 0, gram, n);
    for (size_t col = 0; col < size; col++)
        for (size_t row = 0; row < col; row++)
            gram[col * size + row] = gram[row * size + col];
    return SGBL_OK;
}
