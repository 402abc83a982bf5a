/* Other ways to write the same distribution: centered units, and the zero-sum gauge. */
#include <cblas.h>

#include "rbm/rbm_internal.h"
#include "sgbl/rbm.h"

void sgbl_rbm_center_gradient(const sgbl_rbm *rbm, sgbl_rbm_means offsets,
                              sgbl_rbm_parameters gradient, double *centered_weights) {
    size_t hidden = rbm->hidden;
    for (size_t i = 0; i < sgbl_rbm_inputs(rbm); i++) {
        double offset = offsets.visible[i], bias_gradient = gradient.visible_bias[i];
        for (size_t j = 0; j < hidden; j++)
            centered_weights[i * hidden + j] = gradient.weights[i * hidden + j] -
                                               offset * gradient.hidden_bias[j] -
                                               bias_gradient * offsets.hidden[j];
    }
}

void sgbl_rbm_centering_shift(const sgbl_rbm *rbm, sgbl_rbm_means offsets, sgbl_rbm_means shift) {
    int inputs = (int)sgbl_rbm_inputs(rbm), hidden = (int)rbm->hidden;
    const double *weights = rbm->parameters.weights;
    cblas_dgemv(CblasRowMajor, CblasNoTrans, inputs, hidden, 1, weights, hidden, offsets.hidden, 1,
                0, shift.visible, 1);
    cblas_dgemv(CblasRowMajor, CblasTrans, inputs, hidden, 1, weights, hidden, offsets.visible, 1,
                0, shift.hidden, 1);
}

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

void sgbl_rbm_fix_gauge(const sgbl_rbm *rbm) {
    if (rbm->visible_units != SGBL_RBM_CATEGORICAL)
        return;
    const sgbl_rbm_parameters *p = &rbm->parameters;
    for (size_t first = 0; first < sgbl_rbm_inputs(rbm); first += rbm->categories) {
        remove_mean(p->visible_bias + first, rbm->categories, 1);
        /* Exactly one category is on, so what all of them share acts as a hidden bias. */
        for (size_t j = 0; j < rbm->hidden; j++)
            p->hidden_bias[j] +=
                remove_mean(p->weights + first * rbm->hidden + j, rbm->categories, rbm->hidden);
    }
}
