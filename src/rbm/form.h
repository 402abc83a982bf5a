/* Every RBM in one form: hidden units are 0 or 1 or real, and inputs are 0 or 1 or have unit
 * variance. Spins and temperatures are folded into the parameters, so no algorithm sees them. */
#pragma once
#include "rbm/kernels/kernel.h"
#include "rbm/units/unit.h"
#include "rbm/workspace.h"

typedef struct {
    const sgbl_rbm *rbm;
    sgbl_rbm_workspace *work;
    const sgbl_stop *stop;
    rbm_layer visible, hidden;
    const double *weights, *visible_bias, *hidden_bias;
    const double *lone_visible_bias; /* as if there were no weights, which hidden spins fold in */
    double constant;                 /* the user's -E is this form's plus the constant */
    bool allows_holes;               /* the lists of its data leave out what is NaN */
} rbm_form;

/* Starts a public call: checks the model and makes the whole workspace available. */
sgbl_status sgbl_rbm_begin(sgbl_rbm_workspace *work, const sgbl_rbm *rbm, double temperature,
                           const sgbl_stop *stop, rbm_form *form);

static inline double rbm_sd(const rbm_form *form, size_t unit) {
    return rbm_layer_sd(&form->visible, unit);
}

/* What to add to this form's log Z to get the user's. */
double sgbl_rbm_log_z_offset(const rbm_form *form);

/* The weights as hidden x inputs, in the workspace; NULL if there is no memory. */
const double *sgbl_rbm_transposed_weights(const rbm_form *form);

/* Applies the unit's slope and intercept. */
void sgbl_rbm_to_user_means(const rbm_layer *layer, double *means, size_t count);

/* Turns a gradient in this form into the gradient of the user's parameters. */
void sgbl_rbm_to_user_gradient(const rbm_form *form, sgbl_rbm_parameters gradient);
