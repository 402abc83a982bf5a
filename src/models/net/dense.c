/* Dense layers: out = in * weights + bias, for many rows at once. */
#include "linalg/product.h"
#include "models/net/layers.h"
#include "models/net/sparse.h"

static sgbl_array floats(const float *values, size_t rows, size_t cols) {
    return (sgbl_array){
        .storage = SGBL_FLOAT, .rows = rows, .cols = cols, .stride = cols, .data = (float *)values};
}

/* out += in * right, or with the input transposed. Both have a column for each unit. */
static sgbl_status add_product(const layer_call *call, bool is_transposed, const float *right,
                               float *out) {
    size_t inputs = call->layer->fan_in, units = call->layer->out.channels;
    sparse_axis by_row = {call->count, inputs, NULL, units}, by_input = {inputs, 1, NULL, units};
    sparse_axis rows = is_transposed ? by_input : by_row, cols = is_transposed ? by_row : by_input;
    if (sgbl_sparse_pays(call->in, call->count * inputs, units)) {
        sparse_factor factor = sgbl_sparse_list(call->in, rows, cols, call->scratch);
        sgbl_sparse_add_on_threads(&factor, right, units, out);
        return SGBL_OK;
    }
    sgbl_array a = floats(call->in, call->count, inputs), b = floats(right, cols.count, units);
    sgbl_array sum = floats(out, rows.count, units);
    sgbl_product_terms terms = {&a, &b, .transpose_a = is_transposed, .alpha = 1, .beta = 1};
    return sgbl_product(&terms, &sum, NULL);
}

sgbl_status sgbl_net_dense(const layer_call *call) {
    sgbl_net_repeat_row(call->bias, call->count, call->layer->out.channels, call->out);
    return add_product(call, false, call->weights, call->out);
}

sgbl_status sgbl_net_dense_back(const layer_call *call, const layer_slopes *slopes) {
    size_t inputs = call->layer->fan_in, units = call->layer->out.channels;
    sgbl_net_add_rows(slopes->out, call->count, units, slopes->bias);
    sgbl_status status = add_product(call, true, slopes->out, slopes->weights);
    if (status != SGBL_OK || !slopes->in)
        return status;

    sgbl_array out_slopes = floats(slopes->out, call->count, units);
    sgbl_array weights = floats(call->weights, inputs, units);
    sgbl_array in_slopes = floats(slopes->in, call->count, inputs);
    sgbl_product_terms terms = {&out_slopes, &weights, .transpose_b = true, .alpha = 1};
    return sgbl_product(&terms, &in_slopes, NULL);
}
