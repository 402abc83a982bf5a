/* CIFAR-10's binary batches: for each image a byte of class, then 1,024 each of red, green, blue.
 */
#include "io/elements.h"
#include "linalg/array_internal.h"

enum { PIXELS = 3 * 32 * 32, RECORD = 1 + PIXELS, LAST_CLASS = 9 };

/* There is no header, and a gzipped file does not tell its length. */
static sgbl_status count_images(sgbl_input *input, size_t *images) {
    for (*images = 0;; ++*images) {
        unsigned char record[RECORD];
        size_t count;
        sgbl_status status = sgbl_input_read(input, record, RECORD, &count);
        if (status != SGBL_OK)
            return status;
        if (count == 0 && *images > 0)
            return sgbl_input_rewind(input);
        if (count < RECORD)
            return sgbl_bad_file(input, "image %zu has %zu bytes, not CIFAR-10's %d", *images + 1,
                                 count, RECORD);
        if (record[0] > LAST_CLASS)
            return sgbl_bad_file(input, "image %zu has class %d, but CIFAR-10 has 0 to %d",
                                 *images + 1, record[0], LAST_CLASS);
    }
}

sgbl_status sgbl_cifar10_read(sgbl_input *input, sgbl_storage storage, sgbl_maker *maker) {
    sgbl_array images, classes, shape = {.storage = storage, .cols = PIXELS};
    sgbl_status status = count_images(input, &shape.rows);
    if (status == SGBL_OK)
        status = sgbl_input_make(input, maker, shape, 0, &images);
    if (status == SGBL_OK)
        status = sgbl_input_make(input, maker, sgbl_vector_of(NULL, shape.rows), 0, &classes);
    for (size_t row = 0; row < shape.rows && status == SGBL_OK; row++) {
        unsigned char record[RECORD] = {0};
        double pixels[PIXELS];
        status = sgbl_input_read_exactly(input, record, RECORD);
        for (size_t col = 0; col < PIXELS; col++)
            pixels[col] = record[1 + col];
        sgbl_array_write_row(&images, row, pixels);
        sgbl_array_set(&classes, row, 0, record[0]);
    }
    return status;
}

sgbl_status sgbl_cifar10_write(sgbl_output *output, const sgbl_array *images,
                               const sgbl_array *classes) {
    if (images->cols != PIXELS || classes->cols != 1 || classes->rows != images->rows)
        return sgbl_fail(SGBL_EINVAL, "expected n x %d images and n classes, got a %s and a %s",
                         PIXELS, sgbl_array_shape(images).text, sgbl_array_shape(classes).text);
    if (!sgbl_all_whole_within(images, 0, UINT8_MAX) ||
        !sgbl_all_whole_within(classes, 0, LAST_CLASS))
        return sgbl_fail(SGBL_EINVAL,
                         "expected whole numbers: pixels from 0 to 255, classes from 0 to %d",
                         LAST_CLASS);
    const sgbl_element byte = {SGBL_UNSIGNED, 1, false};
    for (size_t row = 0; row < images->rows && sgbl_output_status(output) == SGBL_OK; row++) {
        unsigned char record[RECORD];
        sgbl_encode_elements(classes, row, 1, byte, record);
        sgbl_encode_elements(images, row * PIXELS, PIXELS, byte, record + 1);
        sgbl_output_write(output, record, RECORD);
    }
    return sgbl_output_status(output);
}
