#include "io/entries.h"

#include <math.h>
#include <stdlib.h>

#include "core/grow.h"
#include "io/number.h"
#include "io/words.h"
#include "linalg/array_internal.h"

sgbl_status sgbl_entries_add(sgbl_entries *entries, size_t row, size_t col, double value) {
    sgbl_status status =
        sgbl_grow(&entries->items, &entries->capacity, entries->count + 1, sizeof(sgbl_entry));
    if (status != SGBL_OK)
        return status;
    entries->items[entries->count++] = (sgbl_entry){(uint32_t)row, (uint32_t)col, value};
    if (col >= entries->cols)
        entries->cols = col + 1;
    return SGBL_OK;
}

static int compare_places(const void *first, const void *second) {
    const sgbl_entry *a = first, *b = second;
    if (a->row != b->row)
        return a->row < b->row ? -1 : 1;
    return (a->col > b->col) - (a->col < b->col);
}

static const sgbl_entry *find_disorder(const sgbl_entries *entries, size_t first) {
    for (size_t k = first + 1; k < entries->count; k++)
        if (compare_places(&entries->items[k - 1], &entries->items[k]) >= 0)
            return &entries->items[k];
    return NULL;
}

const sgbl_entry *sgbl_entries_sort(sgbl_entries *entries, size_t first) {
    if (!find_disorder(entries, first))
        return NULL;
    qsort(entries->items + first, entries->count - first, sizeof(sgbl_entry), compare_places);
    return find_disorder(entries, first);
}

void sgbl_entries_merge(sgbl_entries *entries, size_t first) {
    sgbl_entries_sort(entries, first);
    size_t kept = first;
    for (size_t k = first; k < entries->count;) {
        sgbl_entry sum = entries->items[k++];
        while (k < entries->count && compare_places(&sum, &entries->items[k]) == 0)
            sum.value += entries->items[k++].value;
        if (sum.value != 0)
            entries->items[kept++] = sum;
    }
    entries->count = kept;
}

sgbl_status sgbl_entries_make(sgbl_entries *entries, const sgbl_input *input, size_t rows,
                              size_t cols, sgbl_maker *maker) {
    sgbl_entries_merge(entries, 0);
    sgbl_array matrix, shape = {.storage = SGBL_SPARSE, .rows = rows, .cols = cols};
    sgbl_status status = sgbl_input_make(input, maker, shape, entries->count, &matrix);
    if (status != SGBL_OK)
        return status;
    for (size_t k = 0; k < entries->count; k++) {
        matrix.row_start[entries->items[k].row + 1]++;
        matrix.columns[k] = entries->items[k].col;
        ((double *)matrix.data)[k] = entries->items[k].value;
    }
    for (size_t row = 0; row < rows; row++)
        matrix.row_start[row + 1] += matrix.row_start[row];
    return SGBL_OK;
}

sgbl_status sgbl_coordinates_line(sgbl_input *input, char *line, const sgbl_coordinates *header,
                                  sgbl_entries *entries) {
    size_t row = 0, col = 0;
    double value = 1;
    sgbl_status status =
        sgbl_word_count(input, sgbl_words_next(&line), "a row", 1, header->rows, &row);
    if (status == SGBL_OK)
        status = sgbl_word_count(input, sgbl_words_next(&line), "a column", 1, header->cols, &col);
    if (status == SGBL_OK && !header->lacks_values)
        status = sgbl_word_number(input, sgbl_words_next(&line), "a number", &value);
    if (status == SGBL_OK && header->holds_counts)
        status = sgbl_check_count(input, value);
    if (status == SGBL_OK)
        status = sgbl_words_end(input, line);
    if (status == SGBL_OK)
        status = sgbl_entries_add(entries, row - 1, col - 1, value);
    if (status == SGBL_OK && header->mirror != 0 && row != col)
        status = sgbl_entries_add(entries, col - 1, row - 1, header->mirror * value);
    return status;
}

sgbl_status sgbl_coordinates_read(sgbl_input *input, const sgbl_coordinates *header,
                                  sgbl_maker *maker) {
    sgbl_entries entries = {0};
    sgbl_status status = SGBL_OK;
    size_t count = 0;
    for (; status == SGBL_OK; count++) {
        char *line;
        status = sgbl_words_line(input, header->comment, &line);
        if (status != SGBL_OK || !line)
            break;
        status = sgbl_coordinates_line(input, line, header, &entries);
    }
    if (status == SGBL_OK && count != header->count)
        status = sgbl_bad_file(input, "the header promises %zu entries, but there are %zu",
                               header->count, count);
    /* A file that lists both halves would have them doubled. */
    const sgbl_entry *twice =
        status == SGBL_OK && header->mirror != 0 ? sgbl_entries_sort(&entries, 0) : NULL;
    if (twice)
        status = sgbl_bad_file(input, "row %u, column %u of a symmetric matrix is given twice",
                               twice->row + 1, twice->col + 1);
    if (status == SGBL_OK)
        status = sgbl_entries_make(&entries, input, header->rows, header->cols, maker);
    free(entries.items);
    return status;
}

sgbl_status sgbl_coordinates_write(sgbl_output *output, const sgbl_array *matrix,
                                   const char *between) {
    sgbl_output_field(output, (double)matrix->rows, between);
    sgbl_output_field(output, (double)matrix->cols, between);
    sgbl_output_field(output, (double)(matrix->row_start[matrix->rows] - matrix->row_start[0]),
                      "\n");
    for (size_t row = 0; row < matrix->rows && sgbl_output_status(output) == SGBL_OK; row++) {
        for (size_t k = matrix->row_start[row]; k < matrix->row_start[row + 1]; k++) {
            sgbl_output_field(output, (double)row + 1, " ");
            sgbl_output_field(output, (double)matrix->columns[k] + 1, " ");
            sgbl_output_field(output, ((const double *)matrix->data)[k], "\n");
        }
    }
    return sgbl_output_status(output);
}

sgbl_status sgbl_pairs_write(sgbl_output *output, const sgbl_array *matrix, size_t row,
                             size_t first_index) {
    for (size_t k = matrix->row_start[row]; k < matrix->row_start[row + 1]; k++) {
        sgbl_output_text(output, " ");
        sgbl_output_field(output, (double)(first_index + matrix->columns[k]), ":");
        sgbl_output_number(output, ((const double *)matrix->data)[k]);
    }
    sgbl_output_text(output, "\n");
    return sgbl_output_status(output);
}

sgbl_status sgbl_expect_sparse(const sgbl_array *matrix) {
    if (matrix->storage != SGBL_SPARSE)
        return sgbl_fail(SGBL_EINVAL, "expected a sparse matrix, got a %s",
                         sgbl_array_shape(matrix).text);
    return SGBL_OK;
}

static bool is_count(double value) {
    return value >= 0 && isfinite(value);
}

sgbl_status sgbl_check_count(const sgbl_input *input, double value) {
    return is_count(value) ? SGBL_OK : sgbl_bad_line(input, "a word cannot occur %g times", value);
}

sgbl_status sgbl_expect_counts(const sgbl_array *matrix) {
    sgbl_status status = sgbl_expect_sparse(matrix);
    for (size_t row = 0; row < matrix->rows && status == SGBL_OK; row++) {
        for (size_t k = matrix->row_start[row]; k < matrix->row_start[row + 1]; k++) {
            double value = ((const double *)matrix->data)[k];
            if (!is_count(value))
                return sgbl_fail(SGBL_EINVAL, "row %zu, column %u holds %g, which is no word count",
                                 row + 1, matrix->columns[k] + 1, value);
        }
    }
    return status;
}
