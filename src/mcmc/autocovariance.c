/* Autocovariances by Fourier transform, so that a long chain that never mixed costs no more than
 * one that did. */
#include <complex.h>
#include <math.h>
#include <stdlib.h>

#include "core/memory.h"
#include "sgbl/array.h"
#include "sgbl/diagnostics.h"

static void reverse_bit_order(double complex *values, size_t size) {
    size_t mirror = 0;
    for (size_t i = 1; i < size; i++) {
        size_t bit = size / 2;
        for (; mirror & bit; bit /= 2)
            mirror ^= bit;
        mirror |= bit;
        if (i < mirror) {
            double complex held = values[i];
            values[i] = values[mirror];
            values[mirror] = held;
        }
    }
}

/* `size` is a power of two, and `roots` holds the first half of the roots of unity. */
static void transform(double complex *values, const double complex *roots, size_t size) {
    reverse_bit_order(values, size);
    for (size_t half = 1; half < size; half *= 2) {
        size_t spacing = size / (2 * half);
        for (size_t start = 0; start < size; start += 2 * half) {
            for (size_t k = 0; k < half; k++) {
                double complex turned = roots[k * spacing] * values[start + half + k];
                values[start + half + k] = values[start + k] - turned;
                values[start + k] += turned;
            }
        }
    }
}

static void add_centered(const double *chain, size_t draws, double complex unit,
                         double complex *out) {
    double total = 0;
    for (size_t i = 0; i < draws; i++)
        total += chain[i];
    for (size_t i = 0; i < draws; i++)
        out[i] += unit * (chain[i] - total / (double)draws);
}

sgbl_status sgbl_autocovariance(const double *values, size_t chains, size_t draws, double *out) {
    if (chains == 0 || draws > SGBL_MAX_DIMENSION)
        return sgbl_fail(SGBL_EINVAL, "expected at least one chain, of under 2^31 draws");
    size_t size = 2;
    while (size < 2 * draws)
        size *= 2;
    double complex *signal = sgbl_allocate(size, 3 * sizeof *signal);
    if (!signal)
        return SGBL_ENOMEM;
    double complex *power = signal + size, *roots = power + size;
    for (size_t k = 0; k < size / 2; k++)
        roots[k] = cexp(-2 * M_PI * I * (double)k / (double)size);
    for (size_t k = 0; k < size; k++)
        power[k] = 0;

    /* Two chains share a transform: the real part of the autocovariance of a + ib is their sum. */
    for (size_t chain = 0; chain < chains; chain += 2) {
        for (size_t k = 0; k < size; k++)
            signal[k] = 0;
        add_centered(values + chain * draws, draws, 1, signal);
        if (chain + 1 < chains)
            add_centered(values + (chain + 1) * draws, draws, I, signal);
        transform(signal, roots, size);
        for (size_t k = 0; k < size; k++)
            power[k] += signal[k] * conj(signal[k]);
    }
    transform(power, roots, size);
    for (size_t lag = 0; lag < draws; lag++)
        out[lag] = creal(power[lag]) / ((double)size * (double)draws * (double)chains);
    free(signal);
    return SGBL_OK;
}
