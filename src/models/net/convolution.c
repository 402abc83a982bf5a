/* Convolution as a matrix product. The windows of a band of output pixels are copied into rows,
 * and a band is small enough to stay in the second-level cache. */
#include <cblas.h>
#include <string.h>

#include "core/kernels/clones.h"
#include "models/net/layers.h"

enum { BAND_FLOATS = 65536 };

static size_t band_pixels(const net_layer *layer) {
    size_t pixels = layer->out.height * layer->out.width;
    size_t bands = (pixels * layer->fan_in + BAND_FLOATS - 1) / BAND_FLOATS;
    return (pixels + bands - 1) / bands;
}

static size_t padded_row(const net_layer *layer) {
    return (layer->in.width + 2 * layer->options.padding) * layer->in.channels;
}

static size_t padded_size(const net_layer *layer) {
    return (layer->in.height + 2 * layer->options.padding) * padded_row(layer);
}

/* Where a row of the image lies in its padded copy. */
static size_t inner_row(const net_layer *layer, size_t row) {
    size_t padding = layer->options.padding;
    return (row + padding) * padded_row(layer) + padding * layer->in.channels;
}

static size_t window_corner(const net_layer *layer, size_t pixel) {
    size_t row = pixel / layer->out.width, col = pixel % layer->out.width;
    return layer->options.stride * (row * padded_row(layer) + col * layer->in.channels);
}

typedef struct {
    float *image, *image_slopes, *windows;
} convolution_scratch;

size_t sgbl_net_convolution_scratch(const net_layer *layer) {
    return 2 * padded_size(layer) + band_pixels(layer) * layer->fan_in;
}

/* Cuts the scratch memory into its parts, and pads the image. */
static convolution_scratch prepare(const layer_call *call) {
    const net_layer *layer = call->layer;
    size_t size = padded_size(layer), length = layer->in.width * layer->in.channels;
    float *image = call->scratch;
    memset(image, 0, size * sizeof(float));
    for (size_t row = 0; row < layer->in.height; row++)
        memcpy(image + inner_row(layer, row), call->in + row * length, length * sizeof(float));
    return (convolution_scratch){image, image + size, image + 2 * size};
}

static void copy_windows(const net_layer *layer, const float *image, size_t first, size_t count,
                         float *windows) {
    size_t size = layer->options.size, length = size * layer->in.channels;
    size_t stride = padded_row(layer);
    for (size_t pixel = first; pixel < first + count; pixel++) {
        const float *corner = image + window_corner(layer, pixel);
        for (size_t row = 0; row < size; row++, windows += length)
            memcpy(windows, corner + row * stride, length * sizeof(float));
    }
}

SGBL_VECTORIZED static void add_windows(const net_layer *layer, const float *windows, size_t first,
                                        size_t count, float *image) {
    size_t size = layer->options.size, length = size * layer->in.channels;
    size_t stride = padded_row(layer);
    for (size_t pixel = first; pixel < first + count; pixel++) {
        float *corner = image + window_corner(layer, pixel);
        for (size_t row = 0; row < size; row++, windows += length) {
#pragma omp simd
            for (size_t i = 0; i < length; i++)
                corner[row * stride + i] += windows[i];
        }
    }
}

void sgbl_net_convolve(const layer_call *call) {
    const net_layer *layer = call->layer;
    convolution_scratch scratch = prepare(call);
    size_t pixels = layer->out.height * layer->out.width, band = band_pixels(layer);
    int filters = (int)layer->out.channels, fan_in = (int)layer->fan_in;
    sgbl_net_repeat_row(call->bias, pixels, layer->out.channels, call->out);
    for (size_t first = 0; first < pixels; first += band) {
        size_t count = net_smaller(band, pixels - first);
        copy_windows(layer, scratch.image, first, count, scratch.windows);
        cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, (int)count, filters, fan_in, 1,
                    scratch.windows, fan_in, call->weights, filters, 1,
                    call->out + first * layer->out.channels, filters);
    }
}

void sgbl_net_convolve_back(const layer_call *call, const layer_slopes *slopes) {
    const net_layer *layer = call->layer;
    convolution_scratch scratch = prepare(call);
    size_t pixels = layer->out.height * layer->out.width, band = band_pixels(layer);
    int filters = (int)layer->out.channels, fan_in = (int)layer->fan_in;
    sgbl_net_add_rows(slopes->out, pixels, layer->out.channels, slopes->bias);
    if (slopes->in)
        memset(scratch.image_slopes, 0, padded_size(layer) * sizeof(float));
    for (size_t first = 0; first < pixels; first += band) {
        size_t count = net_smaller(band, pixels - first);
        const float *out = slopes->out + first * layer->out.channels;
        copy_windows(layer, scratch.image, first, count, scratch.windows);
        cblas_sgemm(CblasRowMajor, CblasTrans, CblasNoTrans, fan_in, filters, (int)count, 1,
                    scratch.windows, fan_in, out, filters, 1, slopes->weights, filters);
        if (!slopes->in)
            continue;
        cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, (int)count, fan_in, filters, 1, out,
                    filters, call->weights, filters, 0, scratch.windows, fan_in);
        add_windows(layer, scratch.windows, first, count, scratch.image_slopes);
    }
    size_t length = layer->in.width * layer->in.channels;
    for (size_t row = 0; slopes->in && row < layer->in.height; row++)
        memcpy(slopes->in + row * length, scratch.image_slopes + inner_row(layer, row),
               length * sizeof(float));
}
