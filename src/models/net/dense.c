/* Dense layers: out = in * weights + bias, for many rows at once. */
#include "models/net/layers.h"
#include "sgbl/product.h"

static sgbl_array floats(const float *values, size_t rows, size_t cols) {
    return (sgbl_array){
        .storage = SGBL_FLOAT, .rows = rows, .cols = cols, .stride = cols, .data = (float *)values};
}

sgbl_status sgbl_net_dense(const layer_call *call) {
    size_t inputs = call->layer->fan_in, units = call->layer->out.channels;
    sgbl_array in = floats(call->in, call->count, inputs);
    sgbl_array weights = floats(call->weights, inputs, units);
    sgbl_array out = floats(call->out, call->count, units);
    sgbl_net_repeat_row(call->bias, call->count, units, call->out);
    return sgbl_product(&(sgbl_product_terms){&in, &weights, .alpha = 1, .beta = 1}, &out, NULL);
}

sgbl_status sgbl_net_dense_back(const layer_call *call, const layer_slopes *slopes) {
    size_t inputs = call->layer->fan_in, units = call->layer->out.channels;
    sgbl_array in = floats(call->in, call->count, inputs);
    sgbl_array out_slopes = floats(slopes->out, call->count, units);
    sgbl_array weight_slopes = floats(slopes->weights, inputs, units);
    sgbl_net_add_rows(slopes->out, call->count, units, slopes->bias);
    sgbl_product_terms terms = {&in, &out_slopes, .transpose_a = true, .alpha = 1, .beta = 1};
    sgbl_status status = sgbl_product(&terms, &weight_slopes, NULL);
    if (status != SGBL_OK || !slopes->in)
        return status;

    sgbl_array weights = floats(call->weights, inputs, units);
    sgbl_array in_slopes = floats(slopes->in, call->count, inputs);
    terms = (sgbl_product_terms){&out_slopes, &weights, .transpose_b = true, .alpha = 1};
    return sgbl_product(&terms, &in_slopes, NULL);
}
