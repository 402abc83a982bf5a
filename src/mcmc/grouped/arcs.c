/* With r = tanh(t / 2), the precision of two correlated values is cosh(t / 2) exp(-t J / 2), where
 * J exchanges them. A triangular generator follows that only to first order. One that is symmetric
 * in the precision's metric, with an arc for the cosh, is exact. */
#include <string.h>

#include "mcmc/grouped/probe.h"
#include "mcmc/grouped/small.h"

/* Nudges to a shared coordinate: for derivatives, and for the test of a fit. */
static const double NEAR = 0.003, FAR = 1.5;

/* Other generators get only rounding above their diagonal. */
static const double LEAST_MIXING = 1e-3;

/* The new fit must miss by under this share of what the first does. */
static const double CLEAR_GAIN = 0.1;

static double log_cosh_half(double t) {
    return fabs(t) / 2 + log1p(exp(-fabs(t)));
}

sgbl_curve sgbl_curve_at(double origin, double offset) {
    double t = origin + offset, tangent = tanh(origin / 2) / 2;
    return (sgbl_curve){log_cosh_half(t) - log_cosh_half(origin) - tangent * offset,
                        tanh(t / 2) / 2 - tangent};
}

/* The prior's precision, summed over the groups, with shared coordinate j moved. */
static void read_precision(sgbl_probe *probe, size_t f, size_t j, double offset, double *sum) {
    const sgbl_factor_stand_in *factor = &probe->stand_in->factors[f];
    size_t k = factor->size, dimension = probe->stand_in->dimension;
    sgbl_arena arena = {0};
    double *point = sgbl_arena_doubles(&arena, dimension);
    double *slopes = sgbl_arena_doubles(&arena, factor->groups * k);
    double *precisions = sgbl_arena_doubles(&arena, factor->groups * k * k);
    memset(sum, 0, k * k * sizeof *sum);
    if (sgbl_probe_note(probe, &arena)) {
        memcpy(point, probe->x, dimension * sizeof *point);
        point[probe->stand_in->shared[j]] += offset;
        sgbl_probe_gradients(probe, f, SGBL_GROUP_PRIORS, point, slopes);
        sgbl_probe_precisions(probe, f, SGBL_GROUP_PRIORS, point, slopes, 1, precisions);
        for (size_t g = 0; g < factor->groups; g++)
            sgbl_long_add(sum, 1, precisions + g * k * k, k * k);
    }
    sgbl_arena_free(arena);
}

/* The squared relative error of A' before A, with A = exp(exponent), as a guess of `after`. */
static double miss_of(size_t k, const double *before, const double *exponent, const double *after) {
    double multiplier[SMALL_SQUARE], root[SMALL_SQUARE], whole[SMALL_SQUARE], half[SMALL_SQUARE];
    double ratio[SMALL_SQUARE];
    sgbl_small_exp(k, exponent, multiplier);
    small_inverse_root(k, after, root);
    small_multiply(k, multiplier, AS_IS, root, AS_IS, whole);
    small_multiply(k, before, AS_IS, whole, AS_IS, half);
    small_multiply(k, whole, TRANSPOSED, half, AS_IS, ratio);
    for (size_t i = 0; i < k; i++)
        ratio[i * k + i] -= 1;
    return small_dot(k * k, ratio, ratio);
}

/* With Q the precision, Q' = 2 Q generator and Q'' = 4 Q generator^2 + 2 curve'' Q arc. */
static void fit_arc(sgbl_probe *probe, size_t f, size_t j, const double *here, double *generator,
                    double *arc) {
    size_t k = probe->stand_in->factors[f].size;
    double ahead[SMALL_SQUARE], behind[SMALL_SQUARE], root[SMALL_SQUARE], inverse[SMALL_SQUARE];
    double first[SMALL_SQUARE] = {0}, second[SMALL_SQUARE] = {0}, square[SMALL_SQUARE];
    read_precision(probe, f, j, NEAR, ahead);
    read_precision(probe, f, j, -NEAR, behind);
    for (size_t i = 0; i < k * k; i++) {
        first[i] = (ahead[i] - behind[i]) / (4 * NEAR);
        second[i] = (ahead[i] + behind[i] - 2 * here[i]) / (2 * NEAR * NEAR);
    }
    small_inverse_root(k, here, root);
    small_multiply(k, root, AS_IS, root, TRANSPOSED, inverse);
    small_multiply(k, inverse, AS_IS, first, AS_IS, generator);
    small_multiply(k, inverse, AS_IS, second, AS_IS, arc);
    small_multiply(k, generator, AS_IS, generator, AS_IS, square);
    double width = 2 * cosh(probe->stand_in->origin[j] / 2);
    for (size_t i = 0; i < k * k; i++)
        arc[i] = (arc[i] - 2 * square[i]) * width * width;
}

void sgbl_probe_follow_correlation(sgbl_probe *probe, size_t f, size_t j) {
    const sgbl_factor_stand_in *factor = &probe->stand_in->factors[f];
    size_t k = factor->size;
    double *triangular = factor->sides[PRIOR_SIDE].generators + j * k * k, mixing = 0;
    for (size_t i = 0; i < k * k; i++)
        mixing = fmax(mixing, i % (k + 1) != 0 ? fabs(triangular[i]) : 0);
    if (mixing < LEAST_MIXING)
        return;
    double here[SMALL_SQUARE] = {0}, generator[SMALL_SQUARE] = {0}, arc[SMALL_SQUARE] = {0};
    read_precision(probe, f, j, 0, here);
    fit_arc(probe, f, j, here, generator, arc);
    double straight_miss = 0, curved_miss = 0;
    for (int sign = -1; sign <= 1; sign += 2) {
        double there[SMALL_SQUARE] = {0}, straight[SMALL_SQUARE] = {0}, curved[SMALL_SQUARE] = {0};
        double offset = sign * FAR, curve = sgbl_curve_at(probe->stand_in->origin[j], offset).value;
        for (size_t i = 0; i < k * k; i++) {
            straight[i] = offset * triangular[i];
            curved[i] = offset * generator[i] + curve * arc[i];
        }
        read_precision(probe, f, j, offset, there);
        straight_miss += miss_of(k, here, straight, there);
        curved_miss += miss_of(k, here, curved, there);
    }
    if (curved_miss < CLEAR_GAIN * straight_miss) {
        memcpy(triangular, generator, k * k * sizeof *generator);
        memcpy(factor->sides[PRIOR_SIDE].arcs + j * k * k, arc, k * k * sizeof *arc);
    }
}
