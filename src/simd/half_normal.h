/* The weight exp(z y - y^2 / 2) on y > 0: a normal law of mean z, cut off at 0. Nothing here
 * cancels or overflows, however far in a tail the cut lies. */
#pragma once
#include "simd/float_series.h"
#include "simd/math.h"

#define SIMD_SQRT_TWO_PI 2.5066282746310005

/* The integrals of the weight times 1, y and y^2. */
typedef struct {
    double mass, first, second;
} simd_half_moments;

/* Those for z = -t, with t at least 0. The mass is Mills's ratio, sqrt(pi / 2) erfcx(t / sqrt(2)).
 * Its continued fraction is 1 / (t + 1 / (t + rest)), and the rest is a minimax rational function,
 * within 3e-15. */
SGBL_INLINED simd_half_moments simd_normal_tail_moments(double t) {
    static const double above[] = {
        7.837688086761623e-07, 2.2143003665180685e-05, 0.0003176914698461006, 0.002968847626790939,
        0.019714351315484567,  0.09609468370430162,    0.3441175012802873,    0.8779652086669011,
        1.466057096560356,     1.2533141373154977};
    static const double below[] = {1.1071501832587868e-05, 0.00016002138813726066,
                                   0.0015176383186700415,  0.010329010271246754,
                                   0.05236775401056319,    0.19976650101348312,
                                   0.5665059380127168,     1.1475787480138355,
                                   1.5121993068909303,     1};
    t = t > 1e25 ? 1e25 : t;
    double numerator = above[0], denominator = simd_fma(t, 3.9188440433808195e-07, below[0]);
#pragma GCC unroll 9
    for (int k = 1; k < 10; k++) {
        numerator = simd_fma(numerator, t, above[k]);
        denominator = simd_fma(denominator, t, below[k]);
    }
    double middle = simd_fma(t, denominator, numerator);
    double inverse = 1 / simd_fma(t, middle, denominator);
    return (simd_half_moments){middle * inverse, denominator * inverse, numerator * inverse};
}

/* The log of the weight's highest value. */
SGBL_INLINED double simd_half_normal_peak(double z) {
    return z > 0 ? z * z / 2 : 0;
}

/* exp(-x) for x of at least 0, or 0 where its products would be subnormal, and slow. */
SGBL_INLINED double simd_fading(double x) {
    double value = simd_decay(x);
    return x > 400 ? 0 : value;
}

/* The moments for any z, on a scale where the weight is `at_zero` at y = 0 and `at_peak` at its
 * highest. */
SGBL_INLINED simd_half_moments simd_half_normal(double z, double at_zero, double at_peak) {
    simd_half_moments tail = simd_normal_tail_moments(fabs(z));
    double tail_mass = tail.mass * at_zero;
    double tail_first = tail.first * at_zero, tail_second = tail.second * at_zero;
    double mass = simd_fma(SIMD_SQRT_TWO_PI, at_peak, -tail_mass);
    double first = simd_fma(z, mass, at_zero), second = simd_fma(z, first, mass);
    return (simd_half_moments){z > 0 ? mass : tail_mass, z > 0 ? first : tail_first,
                               z > 0 ? second : tail_second};
}

/* The mass alone, in floats. Mills's ratio is 1 / (t + rest) here, with the rest within 1e-7. */
SGBL_INLINED float simd_half_normal_massf(float z, float at_zero, float at_peak) {
    static const float above[] = {0.004521069F, 0.045037532F, 0.21982745F, 0.59571434F,
                                  0.79788463F};
    static const float below[] = {0.045037731F, 0.22885298F, 0.68631229F, 1.2020507F, 1};
    float size = fabsf(z), t = size < 1e4F ? size : 1e4F;
    float numerator = above[0], denominator = simd_fmaf(t, 0.0045210687F, below[0]);
#pragma GCC unroll 4
    for (int k = 1; k < 5; k++) {
        numerator = simd_fmaf(numerator, t, above[k]);
        denominator = simd_fmaf(denominator, t, below[k]);
    }
    float tail = at_zero * (denominator / simd_fmaf(size, denominator, numerator));
    float bulk = simd_fmaf((float)SIMD_SQRT_TWO_PI, at_peak, -tail);
    return z > 0 ? bulk : tail;
}
