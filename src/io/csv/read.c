#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/c_locale.h"
#include "io/csv/column.h"
#include "io/csv/dialect.h"
#include "io/csv/text_list.h"
#include "io/number.h"

struct sgbl_csv {
    sgbl_csv_options options;
    sgbl_records records;
    sgbl_dialect dialect;
    size_t rows, cols;
    size_t first_line; /* of data */
    sgbl_column *columns;
    double *values;     /* of one row */
    bool has_bare_name; /* in the header, without quotes */
    size_t plain_rows;  /* that were read without their columns */
    sgbl_text_list names, row_names, note_list;
    sgbl_csv_labels labels;
    sgbl_texts notes;
};

/* Goes to just before the first row of data. */
static sgbl_status restart(sgbl_csv *csv) {
    sgbl_status status = sgbl_records_restart(&csv->records);
    if (status == SGBL_OK && csv->dialect.has_header)
        status = sgbl_records_next(&csv->records);
    return status;
}

static sgbl_status check_width(const sgbl_csv *csv, size_t expected) {
    const sgbl_records *records = &csv->records;
    if (records->count == expected ||
        (records->count > expected && sgbl_records_filled(records) <= expected))
        return SGBL_OK;
    const char *hint = "";
    if (*sgbl_records_cell(records, 0) == '#')
        hint = "; give comment = \"#\" to pass over such lines";
    else if (csv->columns == NULL)
        hint = "; give skip = to pass over a title, or delimiter = if another mark parts the cells";
    return sgbl_bad_record(records, "expected %zu cell%s as in most rows, got %zu%s", expected,
                           expected == 1 ? "" : "s", records->count, hint);
}

/* A column without a name is called by its place: "column3". */
static sgbl_status read_names(sgbl_csv *csv) {
    const sgbl_dialect *dialect = &csv->dialect;
    size_t cells = dialect->cells - dialect->header_lacks_corner;
    sgbl_status status = restart(csv);
    if (status == SGBL_OK && dialect->has_header)
        status = check_width(csv, cells);
    for (size_t col = 0; col < csv->cols && status == SGBL_OK; col++) {
        const char *name = "";
        if (dialect->has_header && cells + col >= csv->cols) {
            size_t cell = cells + col - csv->cols;
            bool is_bare = !csv->records.cells[cell].is_quoted;
            name = sgbl_cell_unescaped(sgbl_records_cell(&csv->records, cell));
            csv->has_bare_name = csv->has_bare_name || is_bare;
            /* numpy.savetxt writes its header as a comment. */
            if (cell == 0 && is_bare && strncmp(name, "# ", 2) == 0 && !strchr(name + 2, ' '))
                name += 2;
        }
        char place[32];
        (void)snprintf(place, sizeof place, "column%zu", col + 1);
        status = sgbl_text_list_add(&csv->names, *name ? name : place);
    }
    return status == SGBL_OK ? sgbl_text_list_index(&csv->names, &csv->labels.names) : status;
}

static sgbl_status prepare_columns(sgbl_csv *csv) {
    csv->columns = calloc(csv->cols + 1, sizeof *csv->columns);
    csv->labels.levels = calloc(csv->cols + 1, sizeof *csv->labels.levels);
    csv->values = calloc(csv->cols + 1, sizeof *csv->values);
    if (!csv->columns || !csv->labels.levels || !csv->values)
        return sgbl_out_of_memory();
    for (size_t col = 0; col < csv->cols; col++)
        csv->columns[col].name = csv->labels.names.items[col];

    sgbl_status status = SGBL_OK;
    for (size_t i = 0; i < csv->options.text_column_count && status == SGBL_OK; i++) {
        const sgbl_csv_text_column *wanted = &csv->options.text_columns[i];
        size_t col = 0;
        while (col < csv->cols && strcmp(csv->columns[col].name, wanted->name) != 0)
            col++;
        if (col == csv->cols)
            return sgbl_bad_file(csv->records.input, "it has no column \"%s\"", wanted->name);
        status = sgbl_column_declare(&csv->columns[col], wanted->levels);
    }
    return status;
}

static sgbl_status count_rows(sgbl_csv *csv, bool checks_widths) {
    sgbl_records *records = &csv->records;
    sgbl_status status = restart(csv);
    for (csv->rows = 0; status == SGBL_OK; csv->rows++) {
        status = checks_widths ? sgbl_records_next(records) : sgbl_records_pass(records);
        if (status != SGBL_OK || records->count == 0)
            break;
        if (csv->rows == 0)
            csv->first_line = records->line;
        if (checks_widths)
            status = check_width(csv, csv->dialect.cells);
    }
    return status;
}

static sgbl_status read_cells(sgbl_csv *csv) {
    sgbl_records *records = &csv->records;
    if (records->count == 0)
        return sgbl_bad_file(records->input, "it changed while it was read");
    sgbl_status status = sgbl_records_cut(records);
    if (status == SGBL_OK)
        status = check_width(csv, csv->dialect.cells);
    size_t first = csv->dialect.has_row_names;
    if (status == SGBL_OK && first > 0)
        status =
            sgbl_text_list_add(&csv->row_names, sgbl_cell_unescaped(sgbl_records_cell(records, 0)));
    for (size_t col = 0; col < csv->cols && status == SGBL_OK; col++)
        status = sgbl_column_read(&csv->columns[col], records, first + col, &csv->options,
                                  &csv->values[col]);
    return status;
}

/* Most rows of a large table are just numbers, and need not be cut into cells. */
static bool read_plain_row(sgbl_csv *csv, sgbl_status *status) {
    char *line = csv->records.uncut, delimiter = csv->records.delimiter;
    if (!line)
        return false;
    size_t label = csv->dialect.has_row_names ? strspn(line, "0123456789") : 0;
    if (csv->dialect.has_row_names && (label == 0 || line[label] != delimiter))
        return false;
    if (!sgbl_parse_numbers(line + label + (label > 0), delimiter, csv->options.decimal,
                            csv->values, csv->cols))
        return false;
    if (label > 0) {
        line[label] = '\0';
        *status = sgbl_text_list_add(&csv->row_names, line);
    }
    csv->plain_rows++;
    return true;
}

static bool may_have_plain_rows(const sgbl_csv *csv) {
    for (size_t col = 0; col < csv->cols; col++)
        if (csv->columns[col].is_text)
            return false;
    char delimiter = csv->records.delimiter;
    return csv->options.missing.count == 0 && delimiter != csv->options.decimal;
}

static sgbl_status read_rows(sgbl_csv *csv, const sgbl_array *array) {
    /* Each try that fails is time lost, so it is given up where few succeed. */
    enum { FREE_TRIES = 100 };
    bool tries_plain = may_have_plain_rows(csv);
    csv->row_names.size = csv->row_names.count = 0;
    sgbl_status status = restart(csv);
    for (size_t row = 0; row < csv->rows && status == SGBL_OK; row++) {
        tries_plain = tries_plain && row < 2 * csv->plain_rows + FREE_TRIES;
        status = sgbl_records_pass(&csv->records);
        if (status == SGBL_OK && !(tries_plain && read_plain_row(csv, &status)))
            status = read_cells(csv);
        sgbl_array_write_row(array, row, csv->values);
    }
    return status;
}

/* Some programs quote every cell, and R every name; then quotes say nothing about a column. */
static bool mark_quoted_columns(sgbl_csv *csv) {
    bool quotes_sparingly = csv->cols == 1, has_marked = false;
    for (const sgbl_column *column = csv->columns; column < csv->columns + csv->cols; column++)
        quotes_sparingly =
            quotes_sparingly || column->numbers > column->quoted_numbers || column->has_bare_text;
    if (!csv->options.quotes_mark_text || !csv->has_bare_name || !quotes_sparingly)
        return false;
    for (sgbl_column *column = csv->columns; column < csv->columns + csv->cols; column++) {
        column->is_text_by_quotes = sgbl_column_is_quoted_digits(column);
        column->is_text = column->is_text || column->is_text_by_quotes;
        has_marked = has_marked || column->is_text_by_quotes;
    }
    return has_marked;
}

static sgbl_status read_values(sgbl_csv *csv, const sgbl_array *array) {
    bool is_stale = false;
    sgbl_status status = read_rows(csv, array);
    for (size_t col = 0; col < csv->cols && status == SGBL_OK; col++) {
        csv->columns[col].numbers += csv->plain_rows;
        status = sgbl_column_judge(&csv->columns[col], csv->records.input, &is_stale);
        if (status != SGBL_OK && csv->columns[col].first_text_line == csv->first_line &&
            csv->columns[col].texts == 1)
            sgbl_set_error("%s; if this line is the header, give skip = %zu", sgbl_last_error(),
                           csv->first_line - 1);
    }
    if (status == SGBL_OK && (mark_quoted_columns(csv) || is_stale))
        status = read_rows(csv, array);
    for (size_t col = 0; col < csv->cols && status == SGBL_OK; col++) {
        status = sgbl_column_finish(&csv->columns[col], array, col);
        csv->labels.levels[col] = csv->columns[col].levels;
    }
    return status;
}

/* Labels that are empty, or only count the rows from 0 or 1, would cost memory and say nothing. */
static bool are_telling(const sgbl_text_list *labels) {
    if (labels->size == labels->count)
        return false;
    const char *text = labels->bytes;
    size_t first = *text == '1', value;
    for (size_t row = 0; row < labels->count; row++, text += strlen(text) + 1)
        if (!sgbl_parse_count(text, &value) || value != first + row)
            return true;
    return false;
}

/* Does nothing once *status is a failure. */
__attribute__((format(printf, 3, 4))) static void add_note(sgbl_csv *csv, sgbl_status *status,
                                                           const char *format, ...) {
    char note[SGBL_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(note, sizeof note, format, arguments);
    va_end(arguments);
    if (*status == SGBL_OK)
        *status = sgbl_text_list_add(&csv->note_list, note);
}

/* The records still stand at the last row. One that was not cut holds only numbers. */
static bool ends_with_totals(const sgbl_records *records) {
    static const char *const labels[] = {"total", "totals", "grand total", "sum"};
    if (records->count < 2 || records->uncut)
        return false;
    for (size_t i = 0; i < sizeof labels / sizeof *labels; i++)
        if (strcasecmp_l(sgbl_records_cell(records, 0), labels[i], sgbl_c_locale()) == 0)
            return true;
    return false;
}

static sgbl_status write_notes(sgbl_csv *csv) {
    const sgbl_dialect *dialect = &csv->dialect;
    sgbl_status status = SGBL_OK;
    if (dialect->title_lines > 0)
        add_note(csv, &status, "the table starts at line %zu; what is above was passed over",
                 csv->records.skip + 1);
    if (dialect->has_doubtful_points)
        add_note(csv, &status,
                 "points, as in 1.234, were read as decimal; give thousands = \".\" if they part "
                 "thousands");
    if (dialect->starts_by_counting)
        add_note(csv, &status,
                 "the first row, 0, 1, 2, ..., was read as data; give header = true if it names "
                 "the columns");
    if (csv->rows > 1 && ends_with_totals(&csv->records))
        add_note(csv, &status,
                 "line %zu looks like a row of totals, and was read as data; X:slice(1, -2) leaves "
                 "it out",
                 csv->records.line);
    if (dialect->rounded_line > 0 && csv->options.text_column_count == 0)
        add_note(csv, &status,
                 "line %zu has an integer too long for a double; list its column in the text "
                 "option to keep every digit",
                 dialect->rounded_line);
    for (size_t col = 0; col < csv->cols; col++) {
        const sgbl_column *column = &csv->columns[col];
        if (column->is_text_by_quotes)
            add_note(
                csv, &status,
                "column \"%s\" has its numbers in quotes, and was read as text; give text = {} "
                "to read them as numbers",
                column->name);
        else if (column->is_text && column->numbers > 0)
            add_note(csv, &status,
                     "column \"%s\" has both numbers and text (line %zu), and was read as text",
                     column->name, column->first_text_line);
    }
    return status == SGBL_OK ? sgbl_text_list_index(&csv->note_list, &csv->notes) : status;
}

static sgbl_status read_table(sgbl_csv *csv, sgbl_maker *maker) {
    sgbl_input *input = csv->records.input;
    sgbl_status status = sgbl_dialect_detect(&csv->records, &csv->options, &csv->dialect);
    if (status != SGBL_OK)
        return status;
    csv->cols = csv->dialect.cells - csv->dialect.has_row_names;
    if (csv->cols == 0)
        return sgbl_bad_file(input, "it has only one column, so row_names = true leaves none");
    status = read_names(csv);
    if (status == SGBL_OK)
        status = prepare_columns(csv);
    if (status == SGBL_OK)
        status = count_rows(csv, false);
    /* With more cells than bytes some row is short: find it before memory is spent. */
    if (status == SGBL_OK && csv->rows * csv->cols > input->position)
        status = count_rows(csv, true);
    if (status != SGBL_OK)
        return status;

    bool is_bare = !csv->dialect.has_header && !csv->dialect.has_row_names &&
                   csv->options.text_column_count == 0;
    sgbl_array array,
        shape = {.storage = csv->options.storage,
                 .is_vector = csv->cols == 1 && is_bare && csv->options.header == SGBL_DETECT,
                 .rows = csv->rows,
                 .cols = csv->cols};
    status = sgbl_input_make(input, maker, shape, 0, &array);
    if (status == SGBL_OK)
        status = read_values(csv, &array);
    if (status == SGBL_OK && are_telling(&csv->row_names))
        status = sgbl_text_list_index(&csv->row_names, &csv->labels.row_names);

    /* Levels are looked up by name, so text keeps the made-up names alive. */
    bool needs_names = csv->dialect.has_header;
    for (size_t col = 0; col < csv->cols; col++)
        needs_names = needs_names || csv->columns[col].levels.count > 0;
    if (!needs_names)
        csv->labels.names.count = 0;
    return status == SGBL_OK ? write_notes(csv) : status;
}

sgbl_status sgbl_csv_read(sgbl_input *input, const sgbl_csv_options *options, sgbl_maker *maker,
                          sgbl_csv **out) {
    *out = NULL;
    if (!options->delimiters || !*options->delimiters || strpbrk(options->delimiters, "\"\r\n"))
        return sgbl_fail(SGBL_EINVAL, "a delimiter must be given, and is no quote or line end");
    if (options->decimal && options->decimal == options->thousands)
        return sgbl_fail(SGBL_EINVAL, "decimal and thousands must differ");
    sgbl_csv *csv = calloc(1, sizeof *csv);
    if (!csv)
        return sgbl_out_of_memory();
    csv->options = *options;
    csv->records =
        (sgbl_records){.input = input, .comment = options->comment, .skip = options->skip};
    sgbl_status status = read_table(csv, maker);
    if (status == SGBL_OK)
        *out = csv;
    else
        sgbl_csv_free(csv);
    return status;
}

const sgbl_csv_labels *sgbl_csv_get_labels(const sgbl_csv *csv) {
    return &csv->labels;
}

sgbl_texts sgbl_csv_notes(const sgbl_csv *csv) {
    return csv->notes;
}

void sgbl_csv_free(sgbl_csv *csv) {
    if (!csv)
        return;
    for (size_t col = 0; csv->columns && col < csv->cols; col++)
        sgbl_column_release(&csv->columns[col]);
    sgbl_records_release(&csv->records);
    free(csv->columns);
    free(csv->values);
    free(csv->names.bytes);
    free(csv->row_names.bytes);
    free(csv->note_list.bytes);
    free(csv->labels.names.items);
    free(csv->labels.row_names.items);
    free(csv->labels.levels);
    free(csv->notes.items);
    free(csv);
}
