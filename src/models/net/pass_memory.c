/* The memory of a pass: one allocation, cut into parts. */
#include <stdlib.h>

#include "core/memory.h"
#include "core/sizes.h"
#include "models/net/layers.h"
#include "models/net/pass.h"
#include "models/net/sparse.h"

enum { MOST_ROWS = 256, MOST_SIGNAL_FLOATS = 1 << 24, LINE_FLOATS = 16 };

/* Hands out parts of the memory; while that is NULL, only counts them. */
static float *take(const net_pass *pass, size_t *used, size_t count) {
    float *part = pass->memory ? pass->memory + *used : NULL;
    *used += (count + LINE_FLOATS - 1) / LINE_FLOATS * LINE_FLOATS;
    return part;
}

static void cut_groups(net_pass *pass, size_t *used) {
    const sgbl_net *net = pass->net;
    size_t widest = 0, scratch = 0, sums = 0;
    for (size_t i = 0; i < net->image_layers; i++) {
        const net_layer *layer = &net->layers[i];
        widest = sgbl_larger(widest, net_size(layer->out));
        if (layer->fan_in > 0) {
            scratch = sgbl_larger(scratch, sgbl_net_convolution_scratch(layer));
            sums += (layer->fan_in + 1) * layer->out.channels;
        }
    }
    pass->filters = take(pass, used, sums);
    for (size_t i = 0; i < sgbl_smaller(NET_GROUPS, pass->capacity); i++) {
        net_group *group = &pass->groups[i];
        group->slopes[0] = take(pass, used, widest);
        group->slopes[1] = take(pass, used, widest);
        group->scratch = take(pass, used, scratch);
        group->sums = take(pass, used, sums);
    }
}

static size_t cut_memory(net_pass *pass) {
    const sgbl_net *net = pass->net;
    size_t used = 0, widest = 0, lists = 0;
    pass->signals[0] = take(pass, &used, pass->capacity * net_size(net->options.input));
    for (size_t i = 0; i < net->layer_count; i++) {
        size_t size = net_size(net->layers[i].out);
        pass->signals[i + 1] = take(pass, &used, pass->capacity * size);
        if (i + 1 >= net->image_layers)
            widest = sgbl_larger(widest, size);
        if (i >= net->image_layers)
            lists = sgbl_larger(lists, sgbl_sparse_memory(pass->capacity, net->layers[i].fan_in));
    }
    pass->slopes[0] = take(pass, &used, pass->capacity * widest);
    pass->slopes[1] = take(pass, &used, pass->capacity * widest);
    pass->scratch = take(pass, &used, lists);
    cut_groups(pass, &used);
    return used;
}

sgbl_status sgbl_net_pass_new(const sgbl_net *net, net_pass **out) {
    *out = NULL;
    net_pass *pass = calloc(1, sizeof *pass);
    if (!pass)
        return sgbl_out_of_memory();
    size_t row_floats = net_size(net->options.input);
    for (size_t i = 0; i < net->layer_count; i++)
        row_floats += net_size(net->layers[i].out);
    pass->net = net;
    pass->capacity = sgbl_smaller(MOST_ROWS, MOST_SIGNAL_FLOATS / sgbl_larger(row_floats, 1) + 1);
    pass->memory = sgbl_allocate_aligned(cut_memory(pass), sizeof(float));
    if (!pass->memory) {
        free(pass);
        return SGBL_ENOMEM;
    }
    cut_memory(pass);
    *out = pass;
    return SGBL_OK;
}

void sgbl_net_pass_free(net_pass *pass) {
    if (pass)
        sgbl_free_aligned(pass->memory);
    free(pass);
}
