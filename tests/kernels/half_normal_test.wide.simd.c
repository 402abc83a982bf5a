/* The half normal's moments against quadrature, and its draws against its tail function. */
#include "simd/half_normal.h"
#include "simd/kernel.h"

SIMD_KERNEL(void, tested_moments, (const double *z, size_t count, simd_half_moments *out),
            (z, count, out)) {
    SIMD_FOR(i, count)
        out[i] = simd_half_normal(z[i], simd_fading(simd_half_normal_peak(z[i])), 1);
}

SIMD_KERNEL(float, tested_mass, (float z), (z)) {
    return simd_half_normal_massf(z, simd_decayf(z > 0 ? z * z / 2 : 0), 1);
}

#if SIMD_ONCE
#include "check.h"
#include "rbm/kernels/kernel.h"

static const double MEANS[] = {-1e12, -1e6, -300, -38,  -9,  -4, -2.5, -1, -0.2,
                               0,     1e-9, 0.46, 0.48, 1.3, 3,  7,    30, 1e4};

/* From `cut` on, where the weight's peak is 1. It takes the trapezoid rule in t, for a distance of
 * exp(t - exp(-t)) from the cut or from a peak that is far from it. */
static simd_half_moments integrate(double z, double cut) {
    long double sums[3] = {0}, scale = z < -1 ? -1 / z : 1;
    bool is_whole = z > cut + 12;
    for (int point = -180; point <= 200; point++) {
        long double t = point / 40.0L, distance = scale * expl(t - expl(-t));
        for (int sign = is_whole ? -1 : 1; sign <= 1; sign += 2) {
            long double y = is_whole ? z + sign * distance : cut + distance;
            long double gap = is_whole ? distance : y - z;
            long double weight = expl(z > 0 ? -gap * gap / 2 : y * (z - y / 2));
            weight *= distance * (1 + expl(-t)) / 40;
            for (int power = 0; power < 3; power++) {
                sums[power] += weight;
                weight *= y;
            }
        }
    }
    return (simd_half_moments){(double)sums[0], (double)sums[1], (double)sums[2]};
}

static void check_moments(void) {
    simd_half_moments found[COUNT_OF(MEANS)];
    tested_moments(MEANS, COUNT_OF(MEANS), found);
    for (size_t i = 0; i < COUNT_OF(MEANS); i++) {
        simd_half_moments truth = integrate(MEANS[i], 0);
        CHECK(fabs(found[i].mass / truth.mass - 1) < 1e-14, "z = %g", MEANS[i]);
        CHECK(fabs(tested_mass((float)MEANS[i]) / truth.mass - 1) < 1e-6, "z = %g", MEANS[i]);
        CHECK(fabs(found[i].first / truth.first - 1) < 1e-14, "z = %g", MEANS[i]);
        CHECK(fabs(found[i].second / truth.second - 1) < 1e-14, "z = %g", MEANS[i]);
    }
}

/* Blocks of every size take turns, so that draws fall in every lane and past every edge. */
static void check_draws(double z, sgbl_rng *rng) {
    enum { CUTS = 5, ROUNDS = 4 };
    static const double sds[CUTS] = {-0.9, -0.4, 0.3, 1.5, 3};
    simd_half_moments whole = integrate(z, 0);
    double mean = whole.first / whole.mass;
    double sd = z > 12 ? 1 : sqrt(whole.second / whole.mass - mean * mean);
    double above[CUTS] = {0}, total = 0;
    for (size_t block = 0; block < (size_t)ROUNDS * RBM_REAL_BLOCK; block++) {
        size_t count = block % RBM_REAL_BLOCK + 1;
        float means[RBM_REAL_BLOCK] = {0}, values[RBM_REAL_BLOCK];
        for (size_t k = 0; k < count; k++) {
            means[k] = (float)z;
            values[k] = 1;
        }
        sgbl_rbm_draw_truncated(&(rbm_truncated){rng, means, values}, 1, count);
        total += (double)count;
        for (size_t k = 0; k < count; k++) {
            CHECK(values[k] >= 0, "z = %g gave %g", z, values[k]);
            for (size_t c = 0; c < CUTS; c++)
                above[c] += values[k] > mean + sds[c] * sd;
        }
    }
    for (size_t c = 0; c < CUTS; c++) {
        double chance = integrate(z, mean + sds[c] * sd).mass / whole.mass;
        double error = sqrt(chance * (1 - chance) / total);
        CHECK(fabs(above[c] / total - chance) < 5 * error, "z = %g, at %g sds", z, sds[c]);
    }
}

static void test(void) {
    sgbl_rng rng = test_stream(1);
    check_moments();
    for (size_t i = 0; i < COUNT_OF(MEANS); i++)
        check_draws(MEANS[i], &rng);
}

int main(void) {
    return on_every_target(test);
}

#endif
