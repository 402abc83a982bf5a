/* A function marked SGBL_PROB_VECTORIZED is built twice, and the loader picks the copy for this
 * processor. In its `omp simd` loops, the functions declared here become glibc's vector versions,
 * which GCC would otherwise use only under -ffast-math. A call under a condition stays scalar, so
 * such loops compute both sides and then choose. */
#pragma once
#include <math.h>

#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__)
#define SGBL_PROB_VECTORIZED __attribute__((target_clones("avx2", "default")))

#pragma omp declare simd notinbranch
double exp(double x);
#pragma omp declare simd notinbranch
double log(double x);
#pragma omp declare simd notinbranch
double pow(double x, double y);

#if __GLIBC_PREREQ(2, 35)
#pragma omp declare simd notinbranch
double log1p(double x);
#pragma omp declare simd notinbranch
double expm1(double x);
#pragma omp declare simd notinbranch
double tanh(double x);
#endif

#else
#define SGBL_PROB_VECTORIZED
#endif

#define SGBL_PROB_INLINE static inline __attribute__((always_inline))
