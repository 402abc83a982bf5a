/* The passes over a table's rows. */
#include <math.h>
#include <string.h>

#include "core/grow.h"
#include "io/csv/table.h"
#include "io/number.h"

/* Goes to just before the first row that is kept. */
static sgbl_status restart(sgbl_csv *csv) {
    sgbl_status status = sgbl_dialect_restart(&csv->records, &csv->dialect);
    csv->records.void_rows = csv->records.blank_lines = 0;
    for (size_t row = 0; row < csv->passed_rows && status == SGBL_OK; row++)
        status = sgbl_records_pass(&csv->records);
    return status;
}

sgbl_status sgbl_table_check_width(const sgbl_csv *csv, size_t expected) {
    const sgbl_records *records = &csv->records;
    if (records->count == expected ||
        (records->count > expected && sgbl_records_filled(records) <= expected))
        return SGBL_OK;
    const char *hint = "";
    if (*sgbl_records_cell(records, 0) == '#')
        hint = "; give comment = \"#\" to pass over such lines";
    else if (records->delimiter == ',' && records->count + expected == 3 &&
             (csv->first_line == 0 || expected == 1))
        hint = "; give delimiter = \";\" if this is one column with decimal commas, or skip = to "
               "pass over a title";
    else if (csv->first_line == 0)
        hint = "; give skip = to pass over a title, or delimiter = if another mark parts the cells";
    return sgbl_bad_record(records, "expected %zu cell%s as in most rows, got %zu%s", expected,
                           expected == 1 ? "" : "s", records->count, hint);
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
            status = sgbl_table_check_width(csv, csv->dialect.cells);
    }
    return status;
}

sgbl_status sgbl_table_count_rows(sgbl_csv *csv) {
    sgbl_status status = count_rows(csv, false);
    /* With more cells than bytes some row is short: find it before memory is spent. */
    if (status == SGBL_OK && csv->rows * csv->cols > csv->records.input->text_position)
        status = count_rows(csv, true);
    return status;
}

static sgbl_status read_cells(sgbl_csv *csv) {
    sgbl_records *records = &csv->records;
    if (records->count == 0)
        return sgbl_bad_file(records->input, "it changed while it was read");
    sgbl_status status = sgbl_records_cut(records);
    if (status == SGBL_OK)
        status = sgbl_table_check_width(csv, csv->dialect.cells);
    size_t first = csv->dialect.has_row_names;
    if (status == SGBL_OK && first > 0)
        status =
            sgbl_text_list_add(&csv->row_names, sgbl_cell_unescaped(sgbl_records_cell(records, 0)));
    if (records->starts_as_comment && csv->hash_rows++ == 0)
        csv->first_hash_line = records->line;
    for (size_t col = 0; col < csv->cols && status == SGBL_OK; col++) {
        bool is_quoted = records->cells[first + col].is_quoted && !csv->dialect.quotes_all;
        status =
            sgbl_column_read(&csv->columns[col], records, sgbl_records_cell(records, first + col),
                             is_quoted, &csv->options, &csv->values[col]);
    }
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
    for (size_t col = 0; csv->options.missing.count > 0 && col < csv->cols; col++)
        if (sgbl_cell_is_missing_value(csv->values[col], &csv->options))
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
    return delimiter != csv->options.decimal;
}

/* In a table of one column, a blank line is how a spreadsheet writes an empty row. */
static sgbl_status note_shift(sgbl_csv *csv, size_t row) {
    size_t by = csv->passed_rows + csv->records.void_rows +
                (csv->dialect.cells == 1 ? csv->records.blank_lines : 0);
    if (by == (csv->shift_count > 0 ? csv->shifts[csv->shift_count - 1].by : 0))
        return SGBL_OK;
    sgbl_status status =
        sgbl_grow(&csv->shifts, &csv->shift_capacity, csv->shift_count + 1, sizeof *csv->shifts);
    if (status == SGBL_OK)
        csv->shifts[csv->shift_count++] = (sgbl_row_shift){row, by};
    return status;
}

static sgbl_status read_rows(sgbl_csv *csv, const sgbl_array *array) {
    /* Each try that fails is time lost, so it is given up where few succeed. */
    enum { FREE_TRIES = 100 };
    bool tries_plain = may_have_plain_rows(csv);
    csv->row_names.size = csv->row_names.count = csv->plain_rows = csv->hash_rows = 0;
    csv->shift_count = 0;
    sgbl_status status = restart(csv);
    for (size_t row = 0; row < csv->rows && status == SGBL_OK; row++) {
        tries_plain = tries_plain && row < 2 * csv->plain_rows + FREE_TRIES;
        status = sgbl_records_pass(&csv->records);
        if (status == SGBL_OK)
            status = note_shift(csv, row);
        if (status == SGBL_OK && !(tries_plain && read_plain_row(csv, &status)))
            status = read_cells(csv);
        sgbl_array_write_row(array, row, csv->values);
    }
    return status;
}

/* Plain rows are not looked at cell by cell, so this takes a pass of its own. */
static sgbl_status measure_decimals(sgbl_csv *csv, const sgbl_array *array) {
    bool is_needed = false;
    for (size_t col = 0; col < csv->cols; col++)
        is_needed |= sgbl_column_has_padded_fractions(&csv->columns[col], array, col);
    sgbl_status status = is_needed ? restart(csv) : SGBL_OK;
    for (size_t row = 0; is_needed && row < csv->rows && status == SGBL_OK; row++) {
        status = sgbl_records_next(&csv->records);
        size_t first = csv->dialect.has_row_names;
        for (size_t col = 0; status == SGBL_OK && col < csv->cols; col++)
            if (first + col < csv->records.count && csv->columns[col].padded > 0 &&
                isfinite(sgbl_array_get(array, row, col)))
                sgbl_column_measure(&csv->columns[col],
                                    sgbl_records_cell(&csv->records, first + col),
                                    csv->options.decimal);
    }
    return status;
}

/* Some programs quote every cell, and R every name; then quotes say nothing about a column. */
static bool do_quotes_tell(const sgbl_csv *csv) {
    bool quotes_sparingly = csv->cols == 1;
    for (const sgbl_column *column = csv->columns; column < csv->columns + csv->cols; column++)
        quotes_sparingly =
            quotes_sparingly || column->numbers > column->quoted_numbers || column->has_bare_text;
    return csv->options.quotes_mark_text && csv->has_bare_name && quotes_sparingly;
}

/* A second pass finds what the first did, but for the cells that have turned out to be texts. */
sgbl_status sgbl_table_read_values(sgbl_csv *csv, const sgbl_array *array) {
    sgbl_status status = read_rows(csv, array);
    if (status != SGBL_OK)
        return status;
    for (size_t col = 0; col < csv->cols; col++) {
        csv->columns[col].numbers += csv->plain_rows;
        csv->columns[col].padded *= csv->options.zeros_mark_text;
    }
    status = measure_decimals(csv, array);
    if (status != SGBL_OK)
        return status;
    bool quotes_tell = do_quotes_tell(csv), is_stale = false;
    for (size_t col = 0; col < csv->cols; col++)
        is_stale |= sgbl_column_classify(&csv->columns[col], array, col, quotes_tell);
    return is_stale ? read_rows(csv, array) : SGBL_OK;
}
