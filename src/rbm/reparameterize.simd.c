/* Arithmetic on parameters: the zero-sum gauge, and blends of two models. */
#include <math.h>

#include "rbm/rbm_internal.h"
#include "rbm/units/unit.h"
#include "simd/kernel.h"

SIMD_KERNEL(void, rbm_mix,
            (const double *from, const double *to, const double shares[2], bool keeps_zeros,
             size_t count, double *out),
            (from, to, shares, keeps_zeros, count, out)) {
    double from_share = shares[0], to_share = shares[1];
    SIMD_FOR(k, count) {
        double mixed = from_share * from[k] + to_share * to[k];
        out[k] = keeps_zeros & (to[k] == 0) ? 0 : mixed;
    }
}

#if SIMD_ONCE

/* Subtracts the mean of `count` values that lie `stride` apart, and returns it. */
static double remove_mean(double *values, size_t count, size_t stride) {
    double mean = 0;
    for (size_t a = 0; a < count; a++)
        mean += values[a * stride];
    mean /= (double)count;
    for (size_t a = 0; a < count; a++)
        values[a * stride] -= mean;
    return mean;
}

static void fix_column_gauge(const sgbl_rbm *rbm, size_t first, size_t categories) {
    const sgbl_rbm_parameters *p = &rbm->parameters;
    remove_mean(p->visible_bias + first, categories, 1);
    /* Exactly one category is on, so what all of them share acts as a hidden bias. */
    for (size_t j = 0; j < rbm->hidden; j++)
        p->hidden_bias[j] +=
            remove_mean(p->weights + first * rbm->hidden + j, categories, rbm->hidden);
}

void sgbl_rbm_fix_gauge(const sgbl_rbm *rbm) {
    const sgbl_rbm_run whole = {rbm->visible_units, rbm->visible, rbm->categories};
    const sgbl_rbm_run *run = rbm->runs ? rbm->runs : &whole;
    const sgbl_rbm_run *end = run + (rbm->runs ? rbm->run_count : 1);
    for (size_t first = 0; run < end; run++) {
        if (run->units != SGBL_RBM_CATEGORICAL) {
            first += run->columns;
            continue;
        }
        for (size_t column = 0; column < run->columns; column++, first += run->categories)
            fix_column_gauge(rbm, first, run->categories);
    }
}

void sgbl_rbm_blend(const sgbl_rbm *from, const sgbl_rbm *to, double share, bool keeps_zeros,
                    sgbl_rbm_parameters out, double *out_sd) {
    const sgbl_rbm_parameters *a = &from->parameters, *b = &to->parameters;
    const double plain[2] = {1 - share, share};
    size_t hidden = to->hidden;
    rbm_mix(a->hidden_bias, b->hidden_bias, plain, false, hidden, out.hidden_bias);
    for (size_t k = 0; k < rbm_count_shapes(sgbl_rbm_hidden_unit(to->hidden_units)); k++)
        rbm_mix(a->hidden_shape[k], b->hidden_shape[k], plain, false, hidden, out.hidden_shape[k]);
    for (size_t i = 0, inputs = sgbl_rbm_inputs(to); i < inputs; i++) {
        double shares[2] = {plain[0], plain[1]};
        if (out_sd && from->visible_sd[i] != to->visible_sd[i]) {
            /* The energy is linear in 1 / sd^2, and in each other parameter over the sd. */
            double from_sd = from->visible_sd[i], to_sd = to->visible_sd[i];
            out_sd[i] = 1 / hypot(sqrt(plain[0]) / from_sd, sqrt(plain[1]) / to_sd);
            shares[0] *= out_sd[i] / from_sd;
            shares[1] *= out_sd[i] / to_sd;
        } else if (out_sd) {
            out_sd[i] = to->visible_sd[i];
        }
        out.visible_bias[i] = shares[0] * a->visible_bias[i] + shares[1] * b->visible_bias[i];
        rbm_mix(a->weights + i * hidden, b->weights + i * hidden, shares, keeps_zeros, hidden,
                out.weights + i * hidden);
    }
}

#endif
