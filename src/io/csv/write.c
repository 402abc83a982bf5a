#include <math.h>
#include <string.h>

#include "io/csv/cells.h"
#include "io/number.h"
#include "linalg/array_internal.h"

static sgbl_cell_kind kind_of(const char *text) {
    double value;
    return sgbl_cell_read(text, &(sgbl_csv_options){0}, &value);
}

/* Text is quoted unless it reads back as itself under any delimiter that could be detected. */
static bool needs_quotes(const char *text, char delimiter) {
    const char special[] = {'"', ',', ';', '#', '\t', '\r', '\n', delimiter, '\0'};
    size_t length = strlen(text);
    if (length == 0 || kind_of(text) != SGBL_CELL_TEXT)
        return true;
    /* Readers drop a byte order mark at a file's start, and DOS's ^Z on a line of its own. */
    if (strncmp(text, "\uFEFF", strlen("\uFEFF")) == 0 || *text == '\x1A')
        return true;
    return strpbrk(text, special) || *text == ' ' || text[length - 1] == ' ';
}

static void write_text(sgbl_output *output, const char *text, char delimiter) {
    bool is_formula = sgbl_cell_resembles_formula(text) && kind_of(text) != SGBL_CELL_NUMBER;
    const char *quote = needs_quotes(text, delimiter) ? "\"" : "";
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

static void write_header(sgbl_output *output, const sgbl_csv_labels *labels, size_t cols,
                         char delimiter) {
    if (labels->row_names.count > 0)
        write_text(output, "", delimiter);
    for (size_t col = 0; col < cols; col++) {
        if (col > 0 || labels->row_names.count > 0)
            sgbl_output_write(output, &delimiter, 1);
        if (labels->names.count > 0) {
            write_text(output, labels->names.items[col], delimiter);
        } else {
            sgbl_output_text(output, "column");
            sgbl_output_number(output, (double)col + 1);
        }
    }
    sgbl_output_text(output, "\n");
}

static sgbl_status write_row(sgbl_output *output, const sgbl_array *array, size_t row,
                             const sgbl_csv_labels *labels, char delimiter) {
    if (labels->row_names.count > 0)
        write_text(output, labels->row_names.items[row], delimiter);
    for (size_t col = 0; col < array->cols; col++) {
        if (col > 0 || labels->row_names.count > 0)
            sgbl_output_write(output, &delimiter, 1);
        double value = sgbl_array_get(array, row, col);
        sgbl_texts levels = labels->levels ? labels->levels[col] : (sgbl_texts){0};
        if (levels.count == 0)
            sgbl_output_number(output, value);
        else if (isnan(value))
            sgbl_output_text(output, "NA");
        else if (value >= 1 && value <= (double)levels.count && value == floor(value))
            write_text(output, levels.items[(size_t)value - 1], delimiter);
        else
            return sgbl_fail(SGBL_EINVAL,
                             "row %zu, column %zu holds %g, but its levels are 1 to %zu", row + 1,
                             col + 1, value, levels.count);
    }
    sgbl_output_text(output, "\n");
    return sgbl_output_status(output);
}

sgbl_status sgbl_csv_write(sgbl_output *output, const sgbl_array *array,
                           const sgbl_csv_labels *labels, char delimiter) {
    size_t names = labels->names.count, row_names = labels->row_names.count;
    if ((names > 0 && names != array->cols) || (row_names > 0 && row_names != array->rows))
        return sgbl_fail(SGBL_EINVAL, "%zu names and %zu row names do not fit a %s", names,
                         row_names, sgbl_array_shape(array).text);
    if (names > 0 || row_names > 0)
        write_header(output, labels, array->cols, delimiter);
    sgbl_status status = sgbl_output_status(output);
    for (size_t row = 0; row < array->rows && status == SGBL_OK; row++)
        status = write_row(output, array, row, labels, delimiter);
    return status;
}
