#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "io/csv/cells.h"
#include "io/csv/dialect.h"
#include "io/csv/number_header.h"
#include "io/csv/places.h"
#include "io/csv/totals.h"
#include "io/number.h"
#include "linalg/array_internal.h"

static sgbl_cell_kind kind_of(const char *text) {
    double value;
    return sgbl_cell_read(text, &(sgbl_csv_options){0}, &value);
}

/* Text is quoted unless it reads back as itself under any delimiter that could be detected. */
static bool needs_quotes(const char *text, char delimiter) {
    const char special[] = {'"', ',', ';', '|', '#', '\t', '\r', '\n', delimiter, '\0'};
    size_t length = strlen(text);
    if (length == 0 || kind_of(text) != SGBL_CELL_TEXT || sgbl_cell_is_boolean(text))
        return true;
    /* Readers drop a byte order mark at a file's start, and DOS's ^Z on a line of its own. */
    if (strncmp(text, "\uFEFF", strlen("\uFEFF")) == 0 || *text == '\x1A')
        return true;
    return strpbrk(text, special) || *text == ' ' || text[length - 1] == ' ';
}

static void write_text(sgbl_output *output, const char *text, char delimiter, bool is_quoted) {
    bool is_formula = sgbl_cell_resembles_formula(text) && kind_of(text) != SGBL_CELL_NUMBER;
    const char *quote = is_quoted || needs_quotes(text, delimiter) ? "\"" : "";
    sgbl_output_text(output, quote);
    sgbl_output_text(output, is_formula ? "'" : "");
    for (const char *inner = strchr(text, '"'); inner; inner = strchr(text, '"')) {
        sgbl_output_write(output, text, (size_t)(inner - text));
        sgbl_output_text(output, "\"\"");
        text = inner + 1;
    }
    sgbl_output_text(output, text);
    sgbl_output_text(output, quote);
}

typedef struct {
    sgbl_output *output;
    const sgbl_array *array;
    const sgbl_csv_labels *labels;
    char delimiter;
    bool *may_hold_na;             /* for each column: NA would be read as a text there */
    size_t header_row, totals_row; /* that would pass for such, or SIZE_MAX */
} writer;

static sgbl_texts levels_of(const writer *self, size_t col) {
    return self->labels->levels ? self->labels->levels[col] : (sgbl_texts){0};
}

/* Quotes tell a name from a text of its column. */
static bool is_like_a_level(const char *name, sgbl_texts levels) {
    for (size_t i = 0; i < levels.count; i++)
        if (sgbl_texts_are_alike(name, levels.items[i]))
            return true;
    return false;
}

static void write_header(const writer *self) {
    const sgbl_csv_labels *labels = self->labels;
    if (labels->row_names.count > 0)
        write_text(self->output, "", self->delimiter, true);
    for (size_t col = 0; col < self->array->cols; col++) {
        if (col > 0 || labels->row_names.count > 0)
            sgbl_output_write(self->output, &self->delimiter, 1);
        if (labels->names.count > 0) {
            const char *name = labels->names.items[col];
            write_text(self->output, name, self->delimiter,
                       is_like_a_level(name, levels_of(self, col)));
        } else {
            sgbl_output_text(self->output, "column");
            sgbl_output_number(self->output, (double)col + 1);
        }
    }
    sgbl_output_text(self->output, "\n");
}

static void write_number(const writer *self, double value, bool *needs_mark) {
    sgbl_output_number(self->output, value);
    double size = fabs(value);
    if (*needs_mark && (size == 0 || (size >= 1e-4 && size < 1e15))) {
        sgbl_output_text(self->output, SGBL_DATA_MARK);
        *needs_mark = false;
    } else if (self->delimiter == ';' && size >= 1 && size < 1000 &&
               round(size * 1000) / 1000 == size && round(size * 100) / 100 != size) {
        sgbl_output_text(self->output, "0"); /* or the point could part thousands */
    }
}

static sgbl_status write_row(const writer *self, size_t row) {
    const sgbl_csv_labels *labels = self->labels;
    sgbl_output *output = self->output;
    bool needs_mark = row == self->header_row || row == self->totals_row;
    if (labels->row_names.count > 0)
        write_text(output, labels->row_names.items[row], self->delimiter, false);
    for (size_t col = 0; col < self->array->cols; col++) {
        if (col > 0 || labels->row_names.count > 0)
            sgbl_output_write(output, &self->delimiter, 1);
        double value = sgbl_array_get(self->array, row, col);
        sgbl_texts levels = levels_of(self, col);
        if (labels->masks && labels->masks[col] && (value == 0 || value == 1))
            sgbl_output_text(output, value == 1 ? "TRUE" : "FALSE");
        else if (levels.count == 0)
            write_number(self, value, &needs_mark);
        else if (isnan(value))
            sgbl_output_text(output, self->may_hold_na[col] ? "NaN" : "NA");
        else if (value >= 1 && value <= (double)levels.count && value == floor(value))
            write_text(output, levels.items[(size_t)value - 1], self->delimiter, false);
        else
            return sgbl_fail(SGBL_EINVAL,
                             "row %zu, column %zu holds %g, but its levels are 1 to %zu", row + 1,
                             col + 1, value, levels.count);
    }
    sgbl_output_text(output, "\n");
    return sgbl_output_status(output);
}

static sgbl_status check_first_row(writer *self) {
    const sgbl_array *array = self->array;
    size_t rows = sgbl_sample_rows(array->cols);
    sgbl_number_column *columns = calloc(array->cols + 1, sizeof *columns);
    if (!columns)
        return sgbl_out_of_memory();
    for (size_t col = 0; col < array->cols; col++) {
        double first = sgbl_array_get(array, 0, col);
        columns[col] = sgbl_number_column_start(first, first == floor(first));
        for (size_t row = 1; row < rows && row < array->rows; row++)
            sgbl_number_column_add(&columns[col], sgbl_array_get(array, row, col));
    }
    self->header_row = sgbl_judge_number_header(columns, array->cols) == SGBL_NO ? SIZE_MAX : 0;
    free(columns);
    return SGBL_OK;
}

static sgbl_status write_table(writer *self) {
    const sgbl_csv_labels *labels = self->labels;
    for (size_t col = 0; col < self->array->cols; col++) {
        sgbl_texts levels = levels_of(self, col);
        self->may_hold_na[col] = sgbl_count_places(levels) > 0;
        for (size_t i = 0; i < levels.count; i++)
            self->may_hold_na[col] |= strcmp(levels.items[i], "NA") == 0;
    }
    sgbl_totals totals = sgbl_totals_find(self->array, labels);
    self->totals_row = totals.kind == SGBL_NO_TOTALS ? SIZE_MAX : totals.row;
    sgbl_status status = SGBL_OK;
    if (labels->names.count > 0 || labels->row_names.count > 0)
        write_header(self);
    else if (self->array->rows > 0)
        status = check_first_row(self);
    for (size_t row = 0; row < self->array->rows && status == SGBL_OK; row++)
        status = write_row(self, row);
    return status == SGBL_OK ? sgbl_output_status(self->output) : status;
}

sgbl_status sgbl_csv_write(sgbl_output *output, const sgbl_array *array,
                           const sgbl_csv_labels *labels, char delimiter) {
    size_t names = labels->names.count, row_names = labels->row_names.count;
    if ((names > 0 && names != array->cols) || (row_names > 0 && row_names != array->rows))
        return sgbl_fail(SGBL_EINVAL, "%zu names and %zu row names do not fit a %s", names,
                         row_names, sgbl_array_shape(array).text);
    writer self = {output,   array,   labels, delimiter, calloc(array->cols + 1, sizeof(bool)),
                   SIZE_MAX, SIZE_MAX};
    sgbl_status status = self.may_hold_na ? write_table(&self) : sgbl_out_of_memory();
    free(self.may_hold_na);
    return status;
}
