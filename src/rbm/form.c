#include "rbm/form.h"

#include <math.h>

#include "core/sizes.h"
#include "linalg/finite.h"
#include "rbm/runs.h"
#include "rbm/units/reals.h"

static const rbm_unit *const units[] = {[SGBL_RBM_BINARY] = &sgbl_rbm_binary,
                                        [SGBL_RBM_SPIN] = &sgbl_rbm_spin,
                                        [SGBL_RBM_GAUSSIAN] = &sgbl_rbm_gaussian,
                                        [SGBL_RBM_CATEGORICAL] = &sgbl_rbm_categorical,
                                        [SGBL_RBM_MIXED] = &sgbl_rbm_mixed};

static bool is_known(sgbl_rbm_units kind) {
    return (unsigned)kind < sizeof units / sizeof(const rbm_unit *);
}

const rbm_unit *sgbl_rbm_hidden_unit(sgbl_rbm_units kind) {
    static const rbm_unit *const hidden[] = {[SGBL_RBM_BINARY] = &sgbl_rbm_binary,
                                             [SGBL_RBM_SPIN] = &sgbl_rbm_spin,
                                             [SGBL_RBM_GAUSSIAN] = &sgbl_rbm_hidden_gaussian,
                                             [SGBL_RBM_RELU] = &sgbl_rbm_relu,
                                             [SGBL_RBM_DRELU] = &sgbl_rbm_drelu};
    return (unsigned)kind < sizeof hidden / sizeof(const rbm_unit *) ? hidden[kind] : NULL;
}

static sgbl_status check_shape(const sgbl_rbm *rbm) {
    if (rbm->visible == 0 || rbm->hidden == 0)
        return sgbl_fail(SGBL_EINVAL, "an RBM needs at least one unit in each layer");
    if (!rbm->parameters.weights || !rbm->parameters.visible_bias || !rbm->parameters.hidden_bias)
        return sgbl_fail(SGBL_EINVAL, "an RBM needs weights, visible_bias and hidden_bias");
    if (!is_known(rbm->visible_units))
        return sgbl_fail(SGBL_EINVAL,
                         "visible units are binary, spin, Gaussian, categorical or mixed");
    if (units[rbm->visible_units]->kind == RBM_ONE_HOT ? rbm->categories < 2 : rbm->categories > 1)
        return sgbl_fail(SGBL_EINVAL, "categorical units need 2 or more categories, others 1");
    if (!sgbl_rbm_hidden_unit(rbm->hidden_units))
        return sgbl_fail(SGBL_EINVAL, "hidden units are binary, spin, Gaussian, ReLU or dReLU");
    if (rbm->hidden > SGBL_MAX_DIMENSION ||
        rbm->visible > SGBL_MAX_DIMENSION / sgbl_larger(rbm->categories, 1))
        return sgbl_fail(SGBL_ETOOBIG, "a layer has at most %zu units", SGBL_MAX_DIMENSION);
    sgbl_status status = sgbl_rbm_check_runs(rbm);
    if (status != SGBL_OK)
        return status;
    for (size_t i = 0, sds = rbm->visible_sd ? sgbl_rbm_inputs(rbm) : 0; i < sds; i++)
        if (!(rbm->visible_sd[i] > 0 && isfinite(rbm->visible_sd[i])))
            return sgbl_fail(SGBL_EINVAL, "visible_sd[%zu] is %g, not a positive number", i + 1,
                             rbm->visible_sd[i]);
    return SGBL_OK;
}

/* The index of the first value that is not finite, or count. */
static size_t find_not_finite(double *values, size_t count) {
    sgbl_array run = sgbl_vector_of(values, count);
    size_t i = sgbl_array_is_finite(&run) ? count : 0;
    while (i < count && isfinite(values[i]))
        i++;
    return i;
}

static sgbl_status check_finite(const sgbl_rbm *rbm) {
    const sgbl_rbm_parameters *p = &rbm->parameters;
    size_t inputs = sgbl_rbm_inputs(rbm), i = find_not_finite(p->weights, inputs * rbm->hidden);
    if (i < inputs * rbm->hidden)
        return sgbl_fail(SGBL_ENUMERIC, "weights[%zu][%zu] is %g", i / rbm->hidden + 1,
                         i % rbm->hidden + 1, p->weights[i]);
    i = find_not_finite(p->visible_bias, inputs);
    if (i < inputs)
        return sgbl_fail(SGBL_ENUMERIC, "visible_bias[%zu] is %g", i + 1, p->visible_bias[i]);
    i = find_not_finite(p->hidden_bias, rbm->hidden);
    if (i < rbm->hidden)
        return sgbl_fail(SGBL_ENUMERIC, "hidden_bias[%zu] is %g", i + 1, p->hidden_bias[i]);
    return SGBL_OK;
}

/* A user's unit is slope * x + intercept, for this form's x. */
typedef struct {
    double slope, intercept;
} substitution;

static substitution substitution_for(const rbm_layer *layer) {
    return (substitution){layer->unit->slope, layer->unit->intercept};
}

static sgbl_status substitute(rbm_form *form, double temperature) {
    const sgbl_rbm_parameters *user = &form->rbm->parameters;
    size_t inputs = form->visible.units, hidden = form->hidden.units;
    double *weights =
        sgbl_rbm_take(form->work, inputs * hidden + 2 * inputs + hidden, sizeof *weights);
    if (!weights)
        return SGBL_ENOMEM;
    double *visible_bias = weights + inputs * hidden, *hidden_bias = visible_bias + inputs;
    double *lone_visible_bias = hidden_bias + hidden;

    substitution v = substitution_for(&form->visible);
    substitution h = substitution_for(&form->hidden);

    double constant = 0;
    for (size_t j = 0; j < hidden; j++) {
        hidden_bias[j] = user->hidden_bias[j] * h.slope / temperature;
        constant += user->hidden_bias[j] * h.intercept;
    }
    for (size_t i = 0; i < inputs; i++) {
        const double *row = user->weights + i * hidden;
        double field = user->visible_bias[i];
        v.slope =
            rbm_is_real(&form->visible, i) ? form->visible.sd_scale : form->visible.unit->slope;
        for (size_t j = 0; j < hidden; j++) {
            weights[i * hidden + j] = row[j] * (v.slope * h.slope / temperature);
            hidden_bias[j] += row[j] * (v.intercept * h.slope / temperature);
            field += row[j] * h.intercept;
        }
        visible_bias[i] = field * v.slope / temperature;
        lone_visible_bias[i] = user->visible_bias[i] * v.slope / temperature;
        constant += field * v.intercept;
    }
    form->weights = weights;
    form->visible_bias = visible_bias;
    form->hidden_bias = hidden_bias;
    form->lone_visible_bias = lone_visible_bias;
    form->constant = constant / temperature;
    if (find_not_finite(visible_bias, 2 * inputs + hidden) < 2 * inputs + hidden)
        return sgbl_fail(SGBL_ENUMERIC, "the biases overflow at temperature %g", temperature);
    return SGBL_OK;
}

sgbl_status sgbl_rbm_begin(sgbl_rbm_workspace *work, const sgbl_rbm *rbm, double temperature,
                           const sgbl_stop *stop, rbm_form *form) {
    work->taken = 0;
    *form = (rbm_form){.rbm = rbm,
                       .work = work,
                       .stop = stop,
                       .weights = rbm->parameters.weights,
                       .visible_bias = rbm->parameters.visible_bias,
                       .hidden_bias = rbm->parameters.hidden_bias,
                       .lone_visible_bias = rbm->parameters.visible_bias};
    sgbl_status status = check_shape(rbm);
    if (status != SGBL_OK)
        return status;
    const rbm_unit *visible = units[rbm->visible_units];
    const rbm_unit *hidden = sgbl_rbm_hidden_unit(rbm->hidden_units);
    form->visible = (rbm_layer){.unit = visible,
                                .kind = visible->kind,
                                .is_visible = true,
                                .units = sgbl_rbm_inputs(rbm),
                                .categories = sgbl_larger(rbm->categories, 1),
                                .sd = rbm->visible_sd};
    form->hidden =
        (rbm_layer){.unit = hidden, .kind = hidden->kind, .units = rbm->hidden, .categories = 1};

    status = sgbl_rbm_lay_out_runs(work, rbm, sqrt(temperature), &form->visible);
    if (status == SGBL_OK)
        status = check_finite(rbm);
    if (status == SGBL_OK)
        status =
            sgbl_rbm_read_shape(work, rbm->parameters.hidden_shape, temperature, &form->hidden);
    if (status == SGBL_OK && (visible->slope != 1 || hidden->slope != 1 || temperature != 1))
        status = substitute(form, temperature);
    return status;
}

double sgbl_rbm_log_z_offset(const rbm_form *form) {
    double offset = form->constant;
    for (size_t i = 0; form->visible.reals > 0 && i < form->visible.units; i++)
        offset += rbm_is_real(&form->visible, i) ? log(rbm_sd(form, i)) : 0;
    return offset;
}

const double *sgbl_rbm_transposed_weights(const rbm_form *form) {
    size_t inputs = form->visible.units, hidden = form->hidden.units;
    double *transposed = sgbl_rbm_take(form->work, inputs * hidden, sizeof *transposed);
    for (size_t i = 0; transposed && i < inputs; i++)
        for (size_t j = 0; j < hidden; j++)
            transposed[j * inputs + i] = form->weights[i * hidden + j];
    return transposed;
}

void sgbl_rbm_to_user_means(const rbm_layer *layer, double *means, size_t count) {
    substitution to_user = substitution_for(layer);
    for (size_t i = 0; to_user.slope != 1 && i < count; i++)
        means[i] = to_user.slope * means[i] + to_user.intercept;
}

void sgbl_rbm_to_user_gradient(const rbm_form *form, sgbl_rbm_parameters gradient) {
    substitution v = substitution_for(&form->visible);
    substitution h = substitution_for(&form->hidden);
    if (v.slope == 1 && h.slope == 1)
        return;
    size_t hidden = form->hidden.units;
    for (size_t j = 0; j < hidden; j++)
        gradient.hidden_bias[j] *= h.slope;
    for (size_t i = 0; i < form->visible.units; i++) {
        gradient.visible_bias[i] *= v.slope;
        double *row = gradient.weights + i * hidden;
        for (size_t j = 0; j < hidden; j++)
            row[j] = v.slope * h.slope * row[j] + v.intercept * gradient.hidden_bias[j] +
                     h.intercept * gradient.visible_bias[i];
    }
}
