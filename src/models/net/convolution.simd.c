/* Convolution as a matrix product. The windows of a band of output pixels are copied into rows,
 * and a band is small enough to stay in the second-level cache. */
#include <string.h>

#include "core/sizes.h"
#include "linalg/float_product.h"
#include "models/net/layers.h"
#include "models/net/sparse.h"
#include "simd/kernel.h"

enum { BAND_FLOATS = 65536 };

static size_t padded_row(const net_layer *layer) {
    return (layer->in.width + 2 * layer->options.padding) * layer->in.channels;
}

static size_t window_corner(const net_layer *layer, size_t pixel) {
    size_t row = pixel / layer->out.width, col = pixel % layer->out.width;
    return layer->options.stride * (row * padded_row(layer) + col * layer->in.channels);
}

SIMD_KERNEL(void, add_windows,
            (const net_layer *layer, const float *windows, size_t first, size_t count,
             float *image),
            (layer, windows, first, count, image)) {
    size_t size = layer->options.size, length = size * layer->in.channels;
    size_t stride = padded_row(layer);
    for (size_t pixel = first; pixel < first + count; pixel++) {
        float *corner = image + window_corner(layer, pixel);
        for (size_t row = 0; row < size; row++, windows += length) {
            SIMD_FOR(i, length)
                corner[row * stride + i] += windows[i];
        }
    }
}

#if SIMD_ONCE

static size_t band_pixels(const net_layer *layer) {
    size_t pixels = layer->out.height * layer->out.width;
    size_t bands = (pixels * layer->fan_in + BAND_FLOATS - 1) / BAND_FLOATS;
    return (pixels + bands - 1) / bands;
}

static size_t padded_size(const net_layer *layer) {
    return (layer->in.height + 2 * layer->options.padding) * padded_row(layer);
}

/* Where a row of the image lies in its padded copy. */
static size_t inner_row(const net_layer *layer, size_t row) {
    size_t padding = layer->options.padding;
    return (row + padding) * padded_row(layer) + padding * layer->in.channels;
}

typedef struct {
    float *image, *image_slopes;
    float *windows; /* or the lists of slopes that are mostly zeros */
} convolution_scratch;

size_t sgbl_net_convolution_scratch(const net_layer *layer) {
    size_t pixels = layer->out.height * layer->out.width;
    size_t lists = pixels + sgbl_sparse_memory(pixels, layer->out.channels);
    return 2 * padded_size(layer) + sgbl_larger(band_pixels(layer) * layer->fan_in, lists);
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

/* out = left right + beta out, where the last two are contiguous. */
static void multiply(sgbl_float_view left, const float *right, float *out, size_t rows,
                     size_t inner, size_t cols, float beta) {
    sgbl_multiply_float_views(
        &(sgbl_float_terms){left, {right, cols, 1}, out, cols, rows, inner, cols, 1, beta});
}

void sgbl_net_convolve(const layer_call *call) {
    const net_layer *layer = call->layer;
    convolution_scratch scratch = prepare(call);
    size_t pixels = layer->out.height * layer->out.width, band = band_pixels(layer);
    size_t filters = layer->out.channels, fan_in = layer->fan_in;
    sgbl_net_repeat_row(call->bias, pixels, layer->out.channels, call->out);
    for (size_t first = 0; first < pixels; first += band) {
        size_t count = sgbl_smaller(band, pixels - first);
        copy_windows(layer, scratch.image, first, count, scratch.windows);
        multiply((sgbl_float_view){scratch.windows, fan_in, 1}, call->weights,
                 call->out + first * filters, count, fan_in, filters, 1);
    }
}

static void back_by_bands(const layer_call *call, const layer_slopes *slopes,
                          convolution_scratch scratch) {
    const net_layer *layer = call->layer;
    size_t pixels = layer->out.height * layer->out.width, band = band_pixels(layer);
    size_t filters = layer->out.channels, fan_in = layer->fan_in;
    for (size_t first = 0; first < pixels; first += band) {
        size_t count = sgbl_smaller(band, pixels - first);
        const float *out = slopes->out + first * layer->out.channels;
        copy_windows(layer, scratch.image, first, count, scratch.windows);
        multiply((sgbl_float_view){out, 1, filters}, scratch.windows, slopes->weights, filters,
                 count, fan_in, 1);
        if (!slopes->in)
            continue;
        multiply((sgbl_float_view){out, filters, 1}, call->weights, scratch.windows, count, filters,
                 fan_in, 0);
        add_windows(layer, scratch.windows, first, count, scratch.image_slopes);
    }
}

/* Each row of a window is read, or added to, where it lies in the image. */
static void back_by_lists(const layer_call *call, const layer_slopes *slopes,
                          convolution_scratch scratch) {
    const net_layer *layer = call->layer;
    size_t pixels = layer->out.height * layer->out.width, filters = layer->out.channels;
    size_t size = layer->options.size, length = size * layer->in.channels;
    uint32_t *corners = (void *)scratch.windows;
    for (size_t pixel = 0; pixel < pixels; pixel++)
        corners[pixel] = (uint32_t)window_corner(layer, pixel);
    sparse_axis by_pixel = {pixels, filters, corners, 0};
    sparse_axis by_filter = {filters, 1, NULL, layer->fan_in};

    sparse_factor factor = sgbl_sparse_list(slopes->out, by_filter, by_pixel, corners + pixels);
    for (size_t row = 0; row < size; row++)
        sgbl_sparse_add(&factor, scratch.image + row * padded_row(layer), length,
                        slopes->weights + row * length);
    if (!slopes->in)
        return;
    factor = sgbl_sparse_list(slopes->out, by_pixel, by_filter, corners + pixels);
    for (size_t row = 0; row < size; row++)
        sgbl_sparse_add(&factor, call->weights + row * length, length,
                        scratch.image_slopes + row * padded_row(layer));
}

void sgbl_net_convolve_back(const layer_call *call, const layer_slopes *slopes) {
    const net_layer *layer = call->layer;
    convolution_scratch scratch = prepare(call);
    size_t pixels = layer->out.height * layer->out.width, filters = layer->out.channels;
    sgbl_net_add_rows(slopes->out, pixels, filters, slopes->bias);
    if (slopes->in)
        memset(scratch.image_slopes, 0, padded_size(layer) * sizeof(float));
    if (sgbl_sparse_pays(slopes->out, pixels * filters, layer->options.size * layer->in.channels))
        back_by_lists(call, slopes, scratch);
    else
        back_by_bands(call, slopes, scratch);
    size_t length = layer->in.width * layer->in.channels;
    for (size_t row = 0; slopes->in && row < layer->in.height; row++)
        memcpy(slopes->in + row * length, scratch.image_slopes + inner_row(layer, row),
               length * sizeof(float));
}

#endif
