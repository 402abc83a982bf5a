/* IDX, the format of MNIST: two zero bytes, a type, the number of axes, their lengths, the values.
 * All of it is big-endian. */
#include <arpa/inet.h>
#include <stdlib.h>

#include "core/memory.h"
#include "io/elements.h"

typedef struct {
    unsigned char code;
    sgbl_element element;
} idx_type;

enum { BYTES, SIGNED_BYTES, SHORTS, INTEGERS, FLOATS, DOUBLES, TYPE_COUNT };

static const idx_type types[TYPE_COUNT] = {
    [BYTES] = {0x08, {SGBL_UNSIGNED, 1, true}}, [SIGNED_BYTES] = {0x09, {SGBL_SIGNED, 1, true}},
    [SHORTS] = {0x0B, {SGBL_SIGNED, 2, true}},  [INTEGERS] = {0x0C, {SGBL_SIGNED, 4, true}},
    [FLOATS] = {0x0D, {SGBL_REAL, 4, true}},    [DOUBLES] = {0x0E, {SGBL_REAL, 8, true}},
};

static sgbl_status read_header(sgbl_input *input, sgbl_layout *layout) {
    unsigned char magic[4];
    sgbl_status status = sgbl_input_read_exactly(input, magic, sizeof magic);
    if (status != SGBL_OK)
        return status;
    size_t type = 0;
    while (type < TYPE_COUNT && types[type].code != magic[2])
        type++;
    if (magic[0] || magic[1] || type == TYPE_COUNT || magic[3] == 0 || magic[3] > SGBL_MAX_AXES)
        return sgbl_bad_file(input, "this is not an IDX file");

    *layout = (sgbl_layout){.element = types[type].element, .axes = magic[3]};
    for (size_t axis = 0; axis < layout->axes && status == SGBL_OK; axis++) {
        uint32_t length = 0;
        status = sgbl_input_read_exactly(input, &length, sizeof length);
        layout->lengths[axis] = ntohl(length);
    }
    return status;
}

sgbl_status sgbl_idx_read(sgbl_input *input, sgbl_storage storage, sgbl_maker *maker) {
    sgbl_layout layout;
    sgbl_status status = read_header(input, &layout);
    return status == SGBL_OK ? sgbl_layout_read(input, &layout, storage, maker) : status;
}

static void store_image(const sgbl_array *images, size_t row, const unsigned char *bytes,
                        sgbl_pixels pixels, sgbl_key key) {
    if (pixels == SGBL_PIXELS_GRAY) {
        float *gray = (float *)images->data + row * images->stride;
        for (size_t col = 0; col < images->cols; col++)
            gray[col] = (float)bytes[col] / 255;
        return;
    }
    uint64_t *words = (uint64_t *)images->data + row * images->stride;
    sgbl_rng rng = sgbl_rng_at(key, row, 0);
    for (size_t col = 0; col < images->cols; col++) {
        double cut = pixels == SGBL_PIXELS_STOCHASTIC ? sgbl_rng_uniform(&rng) : 0.5;
        words[col / 64] |= (uint64_t)(bytes[col] > 255 * cut) << (col % 64);
    }
}

sgbl_status sgbl_idx_read_images(sgbl_input *input, sgbl_pixels pixels, sgbl_key key,
                                 sgbl_maker *maker) {
    sgbl_layout layout;
    sgbl_status status = read_header(input, &layout);
    if (status != SGBL_OK)
        return status;
    if (layout.axes < 2 || layout.element.kind != SGBL_UNSIGNED)
        return sgbl_bad_file(input, "expected images of unsigned bytes");
    sgbl_array images;
    sgbl_storage storage = pixels == SGBL_PIXELS_GRAY ? SGBL_FLOAT : SGBL_BITS;
    status = sgbl_layout_make(input, &layout, storage, maker, &images);
    if (status != SGBL_OK)
        return status;
    if (sgbl_array_count(&images) == 0)
        return sgbl_bad_file(input, "it holds no pixels");

    unsigned char *bytes = sgbl_allocate(images.cols, 1);
    if (!bytes)
        return SGBL_ENOMEM;
    for (size_t row = 0; row < images.rows && status == SGBL_OK; row++) {
        status = sgbl_input_read_exactly(input, bytes, images.cols);
        if (status == SGBL_OK)
            store_image(&images, row, bytes, pixels, key);
    }
    free(bytes);
    return status == SGBL_OK ? sgbl_input_expect_end(input) : status;
}

static idx_type type_for(const sgbl_array *array) {
    if (sgbl_all_whole_within(array, 0, UINT8_MAX))
        return types[BYTES];
    if (sgbl_all_whole_within(array, INT16_MIN, INT16_MAX))
        return types[SHORTS];
    if (sgbl_all_whole_within(array, INT32_MIN, INT32_MAX))
        return types[INTEGERS];
    return types[array->storage == SGBL_FLOAT ? FLOATS : DOUBLES];
}

sgbl_status sgbl_idx_write(sgbl_output *output, const sgbl_array *array) {
    idx_type type = type_for(array);
    unsigned char axes = array->is_vector ? 1 : 2;
    unsigned char magic[] = {0, 0, type.code, axes};
    uint32_t lengths[] = {htonl((uint32_t)array->rows), htonl((uint32_t)array->cols)};
    sgbl_output_write(output, magic, sizeof magic);
    sgbl_output_write(output, lengths, axes * sizeof *lengths);
    return sgbl_write_elements(output, array, type.element);
}
