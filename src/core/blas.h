/* BLAS and LAPACKE, with the same result from any thread under each build of OpenBLAS. The serial
 * build hands out its buffers without a lock, so there one thread at a time may be inside. The
 * OpenMP build asks each calling thread how many threads to use, and their number changes the sums.
 *
 * Include this in place of <cblas.h> and <lapacke.h>, and list here every function that is called.
 */
#pragma once
#include <cblas.h>
#include <lapacke.h>

/* Returns the calling thread's own OpenMP setting, which leaving puts back. */
int sgbl_enter_blas(void);
void sgbl_leave_blas(const int *openmp_threads);

#define SGBL_IN_BLAS(function, ...)                                                                \
    __extension__({                                                                                \
        __attribute__((cleanup(sgbl_leave_blas))) const int inside_##function = sgbl_enter_blas(); \
        (function)(__VA_ARGS__);                                                                   \
    })

#define LAPACKE_dgecon_work(...) SGBL_IN_BLAS(LAPACKE_dgecon_work, __VA_ARGS__)
#define LAPACKE_dgeequb_work(...) SGBL_IN_BLAS(LAPACKE_dgeequb_work, __VA_ARGS__)
#define LAPACKE_dgelqf_work(...) SGBL_IN_BLAS(LAPACKE_dgelqf_work, __VA_ARGS__)
#define LAPACKE_dgelsd(...) SGBL_IN_BLAS(LAPACKE_dgelsd, __VA_ARGS__)
#define LAPACKE_dgeqrf_work(...) SGBL_IN_BLAS(LAPACKE_dgeqrf_work, __VA_ARGS__)
#define LAPACKE_dgesdd_work(...) SGBL_IN_BLAS(LAPACKE_dgesdd_work, __VA_ARGS__)
#define LAPACKE_dgetrf_work(...) SGBL_IN_BLAS(LAPACKE_dgetrf_work, __VA_ARGS__)
#define LAPACKE_dlacpy_work(...) SGBL_IN_BLAS(LAPACKE_dlacpy_work, __VA_ARGS__)
#define LAPACKE_dlange(...) SGBL_IN_BLAS(LAPACKE_dlange, __VA_ARGS__)
#define LAPACKE_dlarfg_work(...) SGBL_IN_BLAS(LAPACKE_dlarfg_work, __VA_ARGS__)
#define LAPACKE_dlarft_work(...) SGBL_IN_BLAS(LAPACKE_dlarft_work, __VA_ARGS__)
#define LAPACKE_dorglq_work(...) SGBL_IN_BLAS(LAPACKE_dorglq_work, __VA_ARGS__)
#define LAPACKE_dorgqr_work(...) SGBL_IN_BLAS(LAPACKE_dorgqr_work, __VA_ARGS__)
#define LAPACKE_dpotrf(...) SGBL_IN_BLAS(LAPACKE_dpotrf, __VA_ARGS__)
#define LAPACKE_dpotrf_work(...) SGBL_IN_BLAS(LAPACKE_dpotrf_work, __VA_ARGS__)
#define LAPACKE_dpotri_work(...) SGBL_IN_BLAS(LAPACKE_dpotri_work, __VA_ARGS__)
#define LAPACKE_dpstrf_work(...) SGBL_IN_BLAS(LAPACKE_dpstrf_work, __VA_ARGS__)
#define LAPACKE_dstedc_work(...) SGBL_IN_BLAS(LAPACKE_dstedc_work, __VA_ARGS__)
#define LAPACKE_dsyevd_work(...) SGBL_IN_BLAS(LAPACKE_dsyevd_work, __VA_ARGS__)
#define LAPACKE_dtrtri(...) SGBL_IN_BLAS(LAPACKE_dtrtri, __VA_ARGS__)
#define cblas_dasum(...) SGBL_IN_BLAS(cblas_dasum, __VA_ARGS__)
#define cblas_daxpy(...) SGBL_IN_BLAS(cblas_daxpy, __VA_ARGS__)
#define cblas_dcopy(...) SGBL_IN_BLAS(cblas_dcopy, __VA_ARGS__)
#define cblas_ddot(...) SGBL_IN_BLAS(cblas_ddot, __VA_ARGS__)
#define cblas_dgemm(...) SGBL_IN_BLAS(cblas_dgemm, __VA_ARGS__)
#define cblas_dgemv(...) SGBL_IN_BLAS(cblas_dgemv, __VA_ARGS__)
#define cblas_dnrm2(...) SGBL_IN_BLAS(cblas_dnrm2, __VA_ARGS__)
#define cblas_domatcopy(...) SGBL_IN_BLAS(cblas_domatcopy, __VA_ARGS__)
#define cblas_dscal(...) SGBL_IN_BLAS(cblas_dscal, __VA_ARGS__)
#define cblas_dswap(...) SGBL_IN_BLAS(cblas_dswap, __VA_ARGS__)
#define cblas_dsymm(...) SGBL_IN_BLAS(cblas_dsymm, __VA_ARGS__)
#define cblas_dsyr2k(...) SGBL_IN_BLAS(cblas_dsyr2k, __VA_ARGS__)
#define cblas_dsyrk(...) SGBL_IN_BLAS(cblas_dsyrk, __VA_ARGS__)
#define cblas_dtrmm(...) SGBL_IN_BLAS(cblas_dtrmm, __VA_ARGS__)
#define cblas_dtrsm(...) SGBL_IN_BLAS(cblas_dtrsm, __VA_ARGS__)
#define cblas_idamax(...) SGBL_IN_BLAS(cblas_idamax, __VA_ARGS__)
#define cblas_sasum(...) SGBL_IN_BLAS(cblas_sasum, __VA_ARGS__)
#define cblas_sgemv(...) SGBL_IN_BLAS(cblas_sgemv, __VA_ARGS__)
#define cblas_somatcopy(...) SGBL_IN_BLAS(cblas_somatcopy, __VA_ARGS__)
#define cblas_sscal(...) SGBL_IN_BLAS(cblas_sscal, __VA_ARGS__)
