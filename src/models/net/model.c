/* A net under the model protocol, its starts and its predictions. */
#include <stdlib.h>
#include <string.h>

#include "core/memory.h"
#include "core/sizes.h"
#include "models/net/pass.h"
#include "sgbl/random.h"
#include "sgbl/stop.h"

static sgbl_status new_scratch(const sgbl_model *model, void **scratch) {
    net_pass *pass;
    sgbl_status status = sgbl_net_pass_new((const sgbl_net *)model, &pass);
    *scratch = pass;
    return status;
}

static void free_scratch(void *scratch) {
    sgbl_net_pass_free(scratch);
}

static size_t row_at(const sgbl_rows *rows, size_t position) {
    return rows ? rows->indices[position] : position;
}

static sgbl_status log_likelihood(const sgbl_model *model, void *scratch, const void *x,
                                  const sgbl_rows *rows, const sgbl_gradient *gradient,
                                  double *value) {
    const sgbl_net *net = (const sgbl_net *)model;
    net_pass *pass = scratch;
    size_t total = rows ? rows->count : model->rows;
    size_t inputs = net_size(net->options.input), outputs = net->options.outputs;
    const float *results = pass->signals[net->layer_count];
    double sum = 0;
    sgbl_status status = SGBL_OK;
    for (size_t first = 0; first < total && status == SGBL_OK; first += pass->capacity) {
        size_t count = sgbl_smaller(pass->capacity, total - first);
        for (size_t i = 0; i < count; i++)
            memcpy(pass->signals[0] + i * inputs, net->inputs + row_at(rows, first + i) * inputs,
                   inputs * sizeof(float));
        status = sgbl_net_forward(pass, x, count);
        for (size_t i = 0; i < count && status == SGBL_OK; i++)
            sum += sgbl_net_row_likelihood(net, x, row_at(rows, first + i), results + i * outputs,
                                           gradient, pass->slopes[0] + i * outputs);
        if (gradient && status == SGBL_OK)
            status = sgbl_net_backward(pass, x, count, gradient->values);
    }
    if (value)
        *value = sum;
    return status;
}

static void free_net(sgbl_model *model) {
    sgbl_net *net = (sgbl_net *)model;
    sgbl_free_aligned(net->inputs);
    sgbl_free_aligned(net->targets);
    free(net);
}

static const sgbl_model_methods METHODS = {.free = free_net,
                                           .new_scratch = new_scratch,
                                           .free_scratch = free_scratch,
                                           .log_prior = sgbl_net_log_prior,
                                           .log_likelihood = log_likelihood};

sgbl_status sgbl_net_new(const sgbl_array *X, const sgbl_array *y, const sgbl_net_options *options,
                         sgbl_model **out) {
    *out = NULL;
    sgbl_net *net = calloc(1, sizeof *net);
    if (!net)
        return sgbl_out_of_memory();
    sgbl_layout layout;
    sgbl_status status = sgbl_net_lay_out(net, options, &layout);
    if (status == SGBL_OK) {
        sgbl_model_init(&net->base, &METHODS, layout);
        net->base.storage = SGBL_FLOAT;
        status = sgbl_check_memory(layout.size, sizeof(double));
    }
    if (status == SGBL_OK && (X || y))
        status = sgbl_net_copy_data(net, X, y);
    if (status == SGBL_OK)
        *out = &net->base;
    else
        free_net(&net->base);
    return status;
}

size_t sgbl_net_prediction_width(const sgbl_model *model) {
    return model->methods == &METHODS ? ((const sgbl_net *)model)->options.outputs : 0;
}

static sgbl_status check_net(const sgbl_model *model) {
    return model->methods == &METHODS
               ? SGBL_OK
               : sgbl_fail(SGBL_EINVAL, "expected a neural net, got another model");
}

sgbl_status sgbl_net_init(const sgbl_model *model, sgbl_key key, float *x) {
    if (check_net(model) != SGBL_OK)
        return SGBL_EINVAL;
    const sgbl_net *net = (const sgbl_net *)model;
    memset(x, 0, model->dimension * sizeof(float));
    for (size_t i = 0; i < net->layer_count; i++) {
        const net_layer *layer = &net->layers[i];
        sgbl_rng rng = sgbl_rng_at(key, i, 0);
        for (size_t j = 0; j < layer->fan_in * layer->out.channels; j++)
            x[layer->weights + j] = (float)(layer->start_sd * sgbl_random_normal(&rng));
    }
    return SGBL_OK;
}

static void write_predictions(const net_pass *pass, size_t count, double *out) {
    const sgbl_net *net = pass->net;
    size_t outputs = net->options.outputs;
    for (size_t i = 0; i < count; i++) {
        const float *row = pass->signals[net->layer_count] + i * outputs;
        double shift = net->options.is_softmax ? sgbl_net_log_sum_exp(row, outputs) : 0;
        for (size_t k = 0; k < outputs; k++)
            out[i * outputs + k] = row[k] - shift;
    }
}

sgbl_status sgbl_net_predict(const sgbl_model *model, const sgbl_array *X, const float *x,
                             const sgbl_stop *stop, double *out) {
    const sgbl_net *net = (const sgbl_net *)model;
    net_pass *pass = NULL;
    sgbl_status status = check_net(model);
    if (status == SGBL_OK)
        status = sgbl_array_check(X, "X");
    if (status == SGBL_OK)
        status = sgbl_net_check_inputs(net, X);
    if (status == SGBL_OK)
        status = sgbl_net_pass_new(net, &pass);
    for (size_t first = 0; status == SGBL_OK && first < X->rows; first += pass->capacity) {
        size_t count = sgbl_smaller(pass->capacity, X->rows - first);
        status = sgbl_net_read_inputs(net, X, first, count, pass->signals[0]);
        if (status == SGBL_OK)
            status = sgbl_net_forward(pass, x, count);
        if (status == SGBL_OK) {
            write_predictions(pass, count, out + first * net->options.outputs);
            status = sgbl_poll(stop);
        }
    }
    sgbl_net_pass_free(pass);
    return status;
}
