/* Takes a chunk of rows through a net, and their slopes back. */
#pragma once
#include "models/net/net.h"

/* Images are dealt into at most this many groups. Each is a thread's task and has sums of its own,
 * so the result does not depend on the number of threads. */
enum { NET_GROUPS = 16 };

typedef struct {
    float *slopes[2]; /* of one image, before and after a layer */
    float *scratch;
    float *sums; /* the gradient of each convolution, last first: transposed weights, then bias */
} net_group;

typedef struct {
    const sgbl_net *net;
    size_t capacity;                         /* rows in a chunk */
    float *signals[SGBL_NET_MAX_LAYERS + 2]; /* what enters each layer, then the outputs */
    float *slopes[2];                        /* of the chunk, before and after a dense layer */
    float *scratch;
    float *filters; /* transposed weights, laid out like the sums of a group */
    net_group groups[NET_GROUPS];
    float *memory;
} net_pass;

/* *out is NULL on failure. */
sgbl_status sgbl_net_pass_new(const sgbl_net *net, net_pass **out);
void sgbl_net_pass_free(net_pass *pass); /* accepts NULL */

/* The caller has put `count` rows in signals[0]. */
sgbl_status sgbl_net_forward(net_pass *pass, const float *x, size_t count);

/* Follows a forward pass. The caller has put the slopes of the outputs in slopes[0]. */
sgbl_status sgbl_net_backward(net_pass *pass, const float *x, size_t count, float *gradient);
