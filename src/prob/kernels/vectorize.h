/* In the `omp simd` loops of an SGBL_VECTORIZED function, the functions declared here become
 * glibc's vector versions, which GCC would otherwise use only under -ffast-math. A call under a
 * condition stays scalar, so such loops compute both sides and then choose. */
#pragma once
#include <math.h>

#include "core/kernels/clones.h"

#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__)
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
#pragma omp declare simd notinbranch
float tanhf(float x);
#endif

#endif
