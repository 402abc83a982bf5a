/* An image goes through all the image layers while it is in the cache. Dense layers take the whole
 * chunk at once. */
#include "models/net/pass.h"

#include <string.h>

#include "core/blas.h"
#include "core/sizes.h"
#include "models/net/layers.h"
#include "sgbl/threads.h"

/* Below this many values in a chunk's first image layer, threads cost more than they save. */
enum { LEAST_GROUP_VALUES = 8192 };

typedef struct {
    const net_pass *pass;
    const float *x;
    size_t count, groups;
    float *slopes; /* of what leaves the last image layer */
} image_job;

static layer_call call_of(const net_pass *pass, const float *x, size_t index, size_t first,
                          size_t count, float *scratch) {
    const net_layer *layer = &pass->net->layers[index];
    return (layer_call){.layer = layer,
                        .count = count,
                        .weights = x + layer->weights,
                        .bias = x + layer->bias,
                        .in = pass->signals[index] + first * net_size(layer->in),
                        .out = pass->signals[index + 1] + first * net_size(layer->out),
                        .scratch = scratch};
}

static image_job deal_images(const net_pass *pass, const float *x, size_t count) {
    const sgbl_net *net = pass->net;
    size_t groups = count * net_size(net->layers[0].out) / LEAST_GROUP_VALUES + 1;
    groups = sgbl_smaller(sgbl_smaller(groups, count), NET_GROUPS);
    return (image_job){pass, x, count, net->image_layers > 0 ? groups : 0, NULL};
}

static size_t first_image(const image_job *job, size_t group) {
    return group * job->count / job->groups;
}

static sgbl_status forward_group(void *context, size_t index, size_t slot) {
    (void)slot;
    const image_job *job = context;
    const net_pass *pass = job->pass;
    for (size_t image = first_image(job, index); image < first_image(job, index + 1); image++) {
        for (size_t i = 0; i < pass->net->image_layers; i++) {
            layer_call call = call_of(pass, job->x, i, image, 1, pass->groups[index].scratch);
            if (call.layer->fan_in > 0)
                sgbl_net_convolve(&call);
            else
                sgbl_net_pool(&call);
            sgbl_net_activate(call.layer->options.activation, call.out, net_size(call.layer->out));
        }
    }
    return SGBL_OK;
}

sgbl_status sgbl_net_forward(net_pass *pass, const float *x, size_t count) {
    const sgbl_net *net = pass->net;
    image_job job = deal_images(pass, x, count);
    sgbl_status status = sgbl_parallel_for(job.groups, forward_group, &job);
    for (size_t i = net->image_layers; i < net->layer_count && status == SGBL_OK; i++) {
        layer_call call = call_of(pass, x, i, 0, count, pass->scratch);
        status = sgbl_net_dense(&call);
        sgbl_net_activate(call.layer->options.activation, call.out,
                          count * call.layer->out.channels);
    }
    return status;
}

static size_t weight_count(const net_layer *layer) {
    return layer->fan_in * layer->out.channels;
}

static size_t parameter_count(const net_layer *layer) {
    return layer->fan_in > 0 ? weight_count(layer) + layer->out.channels : 0;
}

static void backward_image(const image_job *job, const net_group *group, size_t image,
                           bool is_first) {
    const sgbl_net *net = job->pass->net;
    float *out = job->slopes + image * net_size(net->layers[net->image_layers].in);
    size_t offset = 0;
    for (size_t i = net->image_layers; i-- > 0;) {
        layer_call call = call_of(job->pass, job->x, i, image, 1, group->scratch);
        const net_layer *layer = call.layer;
        call.weights = job->pass->filters + offset;
        float *sums = group->sums + offset;
        layer_slopes slopes = {out, i > 0 ? group->slopes[i % 2] : NULL, sums,
                               sums + weight_count(layer)};
        if (is_first)
            memset(sums, 0, parameter_count(layer) * sizeof(float));
        sgbl_net_deactivate(layer->options.activation, call.out, out, net_size(layer->out));
        if (layer->fan_in > 0)
            sgbl_net_convolve_back(&call, &slopes);
        else
            sgbl_net_pool_back(&call, &slopes);
        offset += parameter_count(layer);
        out = slopes.in;
    }
}

static sgbl_status backward_group(void *context, size_t index, size_t slot) {
    (void)slot;
    const image_job *job = context;
    size_t first = first_image(job, index);
    for (size_t image = first; image < first_image(job, index + 1); image++)
        backward_image(job, &job->pass->groups[index], image, image == first);
    return SGBL_OK;
}

static void transpose_filters(const net_pass *pass, const float *x) {
    float *filters = pass->filters;
    for (size_t i = pass->net->image_layers; i-- > 0;) {
        const net_layer *layer = &pass->net->layers[i];
        if (layer->fan_in > 0)
            cblas_somatcopy(CblasRowMajor, CblasTrans, (int)layer->fan_in, (int)layer->out.channels,
                            1, x + layer->weights, (int)layer->out.channels, filters,
                            (int)layer->fan_in);
        filters += parameter_count(layer);
    }
}

static void add_groups(const image_job *job, float *gradient) {
    const net_pass *pass = job->pass;
    size_t offset = 0;
    for (size_t i = pass->net->image_layers; i-- > 0;) {
        const net_layer *layer = &pass->net->layers[i];
        if (layer->fan_in == 0)
            continue;
        size_t filters = layer->out.channels;
        float *sums = pass->groups[0].sums + offset;
        for (size_t group = 1; group < job->groups; group++)
            sgbl_net_add_rows(pass->groups[group].sums + offset, 1, parameter_count(layer), sums);
        for (size_t input = 0; input < layer->fan_in; input++)
            for (size_t filter = 0; filter < filters; filter++)
                gradient[layer->weights + input * filters + filter] +=
                    sums[filter * layer->fan_in + input];
        sgbl_net_add_rows(sums + weight_count(layer), 1, filters, gradient + layer->bias);
        offset += parameter_count(layer);
    }
}

sgbl_status sgbl_net_backward(net_pass *pass, const float *x, size_t count, float *gradient) {
    const sgbl_net *net = pass->net;
    sgbl_status status = SGBL_OK;
    size_t turn = 0;
    for (size_t i = net->layer_count; i-- > net->image_layers && status == SGBL_OK; turn ^= 1) {
        layer_call call = call_of(pass, x, i, 0, count, pass->scratch);
        const net_layer *layer = call.layer;
        layer_slopes slopes = {pass->slopes[turn], i > 0 ? pass->slopes[turn ^ 1] : NULL,
                               gradient + layer->weights, gradient + layer->bias};
        sgbl_net_deactivate(layer->options.activation, call.out, slopes.out,
                            count * layer->out.channels);
        status = sgbl_net_dense_back(&call, &slopes);
    }

    image_job job = deal_images(pass, x, count);
    job.slopes = pass->slopes[turn];
    transpose_filters(pass, x);
    if (status == SGBL_OK)
        status = sgbl_parallel_for(job.groups, backward_group, &job);
    if (status == SGBL_OK)
        add_groups(&job, gradient);
    return status;
}
