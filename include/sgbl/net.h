/* Neural networks as models in floats. Convolutions and pooling come first, then dense layers, and
 * a last dense layer is added to give the outputs.
 *
 * The k-th layer that has parameters owns `weights_k`, inputs x outputs, and `bias_k`. The inputs
 * of a filter, and those of a dense layer that follows an image, run by row, then column, then
 * channel. Unknown noise is `log_noise_sd`, one for each output. All priors are independent normals
 * with mean 0. */
#pragma once
#include "sgbl/array.h"
#include "sgbl/model.h"
#include "sgbl/rng.h"
#include "sgbl/stop.h"

SGBL_BEGIN_DECLS

enum { SGBL_NET_MAX_LAYERS = 64, SGBL_NET_MAX_CLASSES = 100000 };

typedef enum {
    SGBL_LAYER_DENSE,
    SGBL_LAYER_CONVOLUTION,
    SGBL_LAYER_MAX_POOL,
    SGBL_LAYER_MEAN_POOL
} sgbl_layer_kind;

typedef enum {
    SGBL_ACTIVATION_IDENTITY,
    SGBL_ACTIVATION_RELU,
    SGBL_ACTIVATION_TANH
} sgbl_activation;

typedef struct {
    sgbl_layer_kind kind;
    sgbl_activation activation;
    size_t units; /* of a dense layer, or the filters of a convolution */
    /* A square window. Only convolutions are padded, with zeros. Windows that would pass the edge
     * are left out. */
    size_t size, stride, padding;
} sgbl_layer;

typedef struct {
    size_t channels, height, width;
} sgbl_image_shape;

typedef struct {
    sgbl_image_shape input; /* a row of X holds one channel after another, each by row */
    const sgbl_layer *layers;
    size_t layer_count;
    bool is_softmax; /* y is a class from 1 to `outputs`; otherwise `outputs` numbers a row */
    size_t outputs;
    double noise_sd; /* of Gaussian outputs; 0 makes it a parameter */
    double prior_sd; /* 0 for the sds of sgbl_net_init on the weights, and 1 on the biases */
} sgbl_net_options;

/* Copies X, of any storage, and y. With both NULL the net has no rows, and serves to predict.
 * EINVAL names the first bad layer or row. The caller releases *out, which is NULL on failure. */
sgbl_status sgbl_net_new(const sgbl_array *X, const sgbl_array *y, const sgbl_net_options *options,
                         sgbl_model **out);

/* The outputs for each row; 0 for a model that sgbl_net_new did not make. */
size_t sgbl_net_prediction_width(const sgbl_model *model);

/* Writes normal weights that keep the size of a signal from layer to layer, and zeros elsewhere. */
sgbl_status sgbl_net_init(const sgbl_model *model, sgbl_key key, float *x);

/* Writes X->rows x outputs values: the log probability of each class, or the means. */
sgbl_status sgbl_net_predict(const sgbl_model *model, const sgbl_array *X, const float *x,
                             const sgbl_stop *stop, double *out);

SGBL_END_DECLS
