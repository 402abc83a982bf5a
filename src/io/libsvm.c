/* LIBSVM: a row a line, as its label and then "index:value" for each feature that is not 0. */
#include <stdlib.h>
#include <string.h>

#include "core/grow.h"
#include "io/entries.h"
#include "io/number.h"
#include "io/words.h"
#include "linalg/array_internal.h"

typedef struct {
    sgbl_entries entries; /* with the file's own indices */
    double *labels;
    size_t rows, capacity;
    bool from_zero;
} examples;

static sgbl_status read_example(sgbl_input *input, char *line, size_t most, examples *self) {
    size_t first = self->entries.count;
    sgbl_status status = sgbl_grow(&self->labels, &self->capacity, self->rows + 1, sizeof(double));
    if (status == SGBL_OK)
        status = sgbl_word_number(input, sgbl_words_next(&line), "a number as label",
                                  &self->labels[self->rows]);
    for (char *word = sgbl_words_next(&line); word && status == SGBL_OK;
         word = sgbl_words_next(&line)) {
        size_t index = 0;
        double value = 0;
        status = sgbl_word_pair(input, word, most, &index, &value);
        if (status == SGBL_OK)
            status = sgbl_entries_add(&self->entries, self->rows, index, value);
        self->from_zero = self->from_zero || index == 0;
    }
    self->rows++;
    const sgbl_entry *twice = status == SGBL_OK ? sgbl_entries_sort(&self->entries, first) : NULL;
    return twice ? sgbl_bad_line(input, "index %u occurs twice", twice->col) : status;
}

static sgbl_status make_arrays(sgbl_input *input, examples *self, size_t cols, sgbl_maker *maker) {
    if (self->rows == 0)
        return sgbl_bad_file(input, "it holds no rows");
    size_t used = self->entries.cols;
    if (!self->from_zero && used > 0) {
        used--;
        for (size_t k = 0; k < self->entries.count; k++)
            self->entries.items[k].col--;
    }
    if (cols > 0 && used > cols)
        return sgbl_bad_file(input, "its indices count from 0 and need %zu columns, not %zu", used,
                             cols);
    sgbl_status status =
        sgbl_entries_make(&self->entries, input, self->rows, cols > 0 ? cols : used, maker);
    sgbl_array labels;
    if (status == SGBL_OK)
        status = sgbl_input_make(input, maker, sgbl_vector_of(NULL, self->rows), 0, &labels);
    if (status == SGBL_OK)
        memcpy(labels.data, self->labels, self->rows * sizeof(double));
    return status;
}

sgbl_status sgbl_libsvm_read(sgbl_input *input, size_t cols, bool from_zero, sgbl_maker *maker) {
    examples self = {.from_zero = from_zero};
    sgbl_status status = SGBL_OK;
    while (status == SGBL_OK) {
        char *line;
        status = sgbl_words_line(input, '#', &line);
        if (status != SGBL_OK || !line)
            break;
        status = read_example(input, line, cols > 0 ? cols : SGBL_MAX_DIMENSION, &self);
    }
    if (status == SGBL_OK)
        status = make_arrays(input, &self, cols, maker);
    free(self.entries.items);
    free(self.labels);
    return status;
}

sgbl_status sgbl_libsvm_write(sgbl_output *output, const sgbl_array *features,
                              const sgbl_array *labels) {
    if (labels->cols != 1 || labels->rows != features->rows)
        return sgbl_fail(SGBL_EINVAL, "expected a label for each of %zu rows, got a %s",
                         features->rows, sgbl_array_shape(labels).text);
    sgbl_status status = sgbl_expect_sparse(features);
    for (size_t row = 0; row < features->rows && status == SGBL_OK; row++) {
        sgbl_output_number(output, sgbl_array_get(labels, row, 0));
        status = sgbl_pairs_write(output, features, row, 1);
    }
    return status;
}
