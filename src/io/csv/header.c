/* Whether a table's first row names its columns. */
#include <stdlib.h>
#include <string.h>

#include "io/csv/cells.h"
#include "io/csv/dialect.h"
#include "io/number.h"

/* One cell of the first row, and what stands below it. */
typedef struct {
    char *text;
    sgbl_cell_kind kind;
    bool is_quoted, recurs;
    size_t texts, numbers, quoted;
} column_summary;

static sgbl_cell_kind kind_at(const sgbl_records *records, size_t index,
                              const sgbl_csv_options *options) {
    double value;
    return sgbl_cell_read(sgbl_records_cell(records, index), options, &value);
}

/* Starts from the current record, which has `count` cells or more. */
static sgbl_status summarize_columns(sgbl_records *records, const sgbl_csv_options *options,
                                     size_t rows, column_summary *columns, size_t count) {
    for (size_t index = 0; index < count; index++) {
        columns[index].kind = kind_at(records, index, options);
        columns[index].is_quoted = records->cells[index].is_quoted;
        columns[index].text = strdup(sgbl_records_cell(records, index));
        if (!columns[index].text)
            return sgbl_out_of_memory();
    }
    for (size_t row = 1; row < rows; row++) {
        sgbl_status status = sgbl_records_next(records);
        if (status != SGBL_OK)
            return status;
        for (size_t index = 0; index < count && index < records->count; index++) {
            column_summary *column = &columns[index];
            sgbl_cell_kind kind = kind_at(records, index, options);
            column->texts += kind == SGBL_CELL_TEXT;
            column->numbers += kind == SGBL_CELL_NUMBER;
            column->quoted += records->cells[index].is_quoted;
            column->recurs |= strcmp(sgbl_records_cell(records, index), column->text) == 0;
        }
    }
    return SGBL_OK;
}

static bool counts_from_zero(const column_summary *columns, size_t count) {
    for (size_t index = 0; index < count; index++) {
        size_t value;
        if (strchr(columns[index].text, '.') || !sgbl_parse_count(columns[index].text, &value) ||
            value != index)
            return false;
    }
    return count > 0;
}

/* DETECT if the signs conflict. */
static sgbl_choice judge_header(const column_summary *columns, size_t count) {
    size_t texts = 0, numbers = 0, names = 0, recurring = 0;
    for (size_t index = 0; index < count; index++) {
        const column_summary *column = &columns[index];
        bool is_text = column->kind == SGBL_CELL_TEXT && !sgbl_cell_resembles_number(column->text);
        bool stands_out = column->is_quoted && column->quoted == 0 && !strchr(column->text, ',');
        texts += is_text || stands_out;
        numbers += column->kind != SGBL_CELL_MISSING && !is_text && !stands_out;
        names += (is_text || stands_out) && column->numbers > column->texts;
        recurring += is_text && column->recurs;
    }
    bool has_empty_corner = count > 1 && *columns[0].text == '\0';
    if (has_empty_corner && (columns[0].texts > 0 || counts_from_zero(columns + 1, count - 1)))
        return SGBL_YES;
    if (texts == 0)
        return SGBL_NO;
    if (numbers == 0)
        return SGBL_YES;
    return names == 0 && recurring > 0 ? SGBL_NO : SGBL_DETECT;
}

sgbl_status sgbl_dialect_read_header(sgbl_records *records, const sgbl_csv_options *options,
                                     size_t rows, sgbl_dialect *dialect) {
    sgbl_status status = sgbl_records_restart(records);
    if (status == SGBL_OK)
        status = sgbl_records_next(records);
    if (status != SGBL_OK)
        return status;
    if (records->count == 0)
        return sgbl_bad_file(records->input, "it holds no table");
    const char *corner = sgbl_records_cell(records, 0);
    bool has_no_corner =
        dialect->header_lacks_corner || *corner == '\0' || strcmp(corner, "Unnamed: 0") == 0;
    size_t line = records->line,
           count = records->count < dialect->cells ? records->count : dialect->cells;
    column_summary *columns = calloc(count, sizeof *columns);
    if (!columns)
        return sgbl_out_of_memory();

    sgbl_choice header = dialect->header_lacks_corner ? SGBL_YES : options->header;
    status = summarize_columns(records, options, rows, columns, count);
    if (status == SGBL_OK && header == SGBL_DETECT) {
        header = judge_header(columns, count);
        dialect->starts_by_counting =
            header == SGBL_NO && count > 2 && counts_from_zero(columns, count);
    }
    for (size_t index = 0; index < count; index++)
        free(columns[index].text);
    free(columns);
    if (status == SGBL_OK && header == SGBL_DETECT) {
        records->line = line;
        return sgbl_bad_record(records, "this row has both text and numbers; give header = true if "
                                        "it names the columns, or header = false");
    }
    dialect->has_header = header == SGBL_YES;
    dialect->has_row_names = options->row_names == SGBL_DETECT
                                 ? dialect->has_header && has_no_corner && dialect->cells > 1
                                 : options->row_names == SGBL_YES;
    return status;
}
