/* LIBSVM: a row a line, as its label, maybe "qid:" and its query, and then "index:value" for each
 * feature that is not 0. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/grow.h"
#include "io/entries.h"
#include "io/number.h"
#include "io/words.h"
#include "linalg/array_internal.h"

static const char query_mark[] = "qid:";

typedef struct {
    double label, query;
} row_head;

typedef struct {
    sgbl_entries entries; /* with the file's own indices */
    row_head *heads;
    size_t rows, capacity, cols;
    sgbl_choice from_zero;
    bool has_queries;
} examples;

static sgbl_status read_feature(sgbl_input *input, char *word, examples *self) {
    size_t index = 0;
    double value = 0;
    sgbl_status status = sgbl_word_pair(input, word, SGBL_MAX_DIMENSION, &index, &value);
    if (status != SGBL_OK)
        return status;
    if (index == 0 && self->from_zero == SGBL_NO)
        return sgbl_bad_line(input, "there is an index 0, but indices were to count from 1; give "
                                    "zero_based = true for every file that counts from 0");
    if (index == 0)
        self->from_zero = SGBL_YES;
    if (self->cols > 0 && index + (self->from_zero == SGBL_YES) > self->cols)
        return sgbl_bad_line(input,
                             "the index %zu, counted from %d, is past the %zu columns; give the "
                             "same cols and zero_based for the files of one model",
                             index, self->from_zero != SGBL_YES, self->cols);
    return sgbl_entries_add(&self->entries, self->rows, index, value);
}

static sgbl_status read_example(sgbl_input *input, char *line, examples *self) {
    size_t first = self->entries.count;
    sgbl_status status = sgbl_grow(&self->heads, &self->capacity, self->rows + 1, sizeof(row_head));
    if (status != SGBL_OK)
        return status;
    row_head *head = &self->heads[self->rows];
    head->query = NAN;
    status = sgbl_word_number(input, sgbl_words_next(&line), "a number as label", &head->label);
    char *word = sgbl_words_next(&line);
    if (status == SGBL_OK && word && strncmp(word, query_mark, strlen(query_mark)) == 0) {
        self->has_queries = true;
        status =
            sgbl_word_number(input, word + strlen(query_mark), "a number after qid:", &head->query);
        word = sgbl_words_next(&line);
    }
    for (; word && status == SGBL_OK; word = sgbl_words_next(&line))
        status = read_feature(input, word, self);
    self->rows++;
    const sgbl_entry *twice = status == SGBL_OK ? sgbl_entries_sort(&self->entries, first) : NULL;
    return twice ? sgbl_bad_line(input, "index %u occurs twice", twice->col) : status;
}

static sgbl_status make_arrays(sgbl_input *input, examples *self, sgbl_maker *maker) {
    if (self->rows == 0)
        return sgbl_bad_file(input, "it holds no rows");
    size_t used = self->entries.cols, cols = self->cols;
    if (self->from_zero != SGBL_YES && used > 0) {
        used--;
        for (size_t k = 0; k < self->entries.count; k++)
            self->entries.items[k].col--;
    }
    if (cols > 0 && used > cols)
        return sgbl_bad_file(input, "its indices count from 0 and need %zu columns, not %zu", used,
                             cols);
    sgbl_status status =
        sgbl_entries_make(&self->entries, input, self->rows, cols > 0 ? cols : used, maker);
    for (int is_query = 0; is_query <= self->has_queries && status == SGBL_OK; is_query++) {
        sgbl_array made;
        status = sgbl_input_make(input, maker, sgbl_vector_of(NULL, self->rows), 0, &made);
        for (size_t row = 0; row < self->rows && status == SGBL_OK; row++)
            ((double *)made.data)[row] = is_query ? self->heads[row].query : self->heads[row].label;
    }
    return status;
}

sgbl_status sgbl_libsvm_read(sgbl_input *input, size_t cols, sgbl_choice *from_zero,
                             sgbl_maker *maker) {
    examples self = {.cols = cols, .from_zero = *from_zero};
    sgbl_status status = SGBL_OK;
    while (status == SGBL_OK) {
        char *line;
        status = sgbl_words_line(input, '#', &line);
        if (status != SGBL_OK || !line)
            break;
        status = read_example(input, line, &self);
    }
    if (status == SGBL_OK)
        status = make_arrays(input, &self, maker);
    *from_zero = self.from_zero == SGBL_YES ? SGBL_YES : SGBL_NO;
    free(self.entries.items);
    free(self.heads);
    return status;
}

static sgbl_status expect_each_row(const sgbl_array *features, const sgbl_array *values,
                                   const char *what) {
    if (!values || (values->cols == 1 && values->rows == features->rows))
        return SGBL_OK;
    return sgbl_fail(SGBL_EINVAL, "expected a %s for each of %zu rows, got a %s", what,
                     features->rows, sgbl_array_shape(values).text);
}

sgbl_status sgbl_libsvm_write(sgbl_output *output, const sgbl_array *features,
                              const sgbl_array *labels, const sgbl_array *queries) {
    sgbl_status status = expect_each_row(features, labels, "label");
    if (status == SGBL_OK)
        status = expect_each_row(features, queries, "qid");
    if (status == SGBL_OK)
        status = sgbl_expect_sparse(features);
    for (size_t row = 0; row < features->rows && status == SGBL_OK; row++) {
        sgbl_output_number(output, sgbl_array_get(labels, row, 0));
        if (queries && !isnan(sgbl_array_get(queries, row, 0))) {
            sgbl_output_text(output, " qid:");
            sgbl_output_number(output, sgbl_array_get(queries, row, 0));
        }
        status = sgbl_pairs_write(output, features, row, 1);
    }
    return status;
}
