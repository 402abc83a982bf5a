#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "io/csv/like.h"
#include "io/csv/table.h"
#include "io/number.h"

/* A column without a name is called by its place: "column3". */
static sgbl_status read_names(sgbl_csv *csv) {
    const sgbl_dialect *dialect = &csv->dialect;
    size_t cells = dialect->cells - dialect->header_lacks_corner;
    sgbl_status status = sgbl_dialect_restart(&csv->records, dialect);
    if (status == SGBL_OK && dialect->has_header)
        status = sgbl_table_check_width(csv, cells);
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

/* Columns are matched by name, or by place if either table has no header. */
static sgbl_status recall_kinds(sgbl_csv *csv, const sgbl_csv_reading *like) {
    sgbl_name_index index;
    sgbl_status status = sgbl_name_index_new(like->names, &index);
    size_t cols = strlen(like->kinds);
    bool are_named = like->names.count > 0 && csv->dialect.has_header;
    for (size_t col = 0; col < csv->cols && status == SGBL_OK; col++) {
        sgbl_column *column = &csv->columns[col];
        size_t earlier = are_named ? sgbl_name_index_find(&index, column->name, col) : col;
        if (are_named && earlier < like->names.count) /* its accents may be stored otherwise */
            column->name = csv->labels.names.items[col] = like->names.items[earlier];
        if (earlier >= cols || (!are_named && cols != csv->cols) ||
            like->kinds[earlier] == SGBL_KIND_UNKNOWN)
            continue;
        char kind = column->earlier_kind = like->kinds[earlier];
        column->is_text = kind == SGBL_KIND_TEXT || kind == SGBL_KIND_TEXT_WITH_NA;
        column->is_numbers = !column->is_text;
    }
    free(index.sorted);
    return status;
}

static sgbl_status declare_column(sgbl_csv *csv, const sgbl_csv_column *wanted) {
    for (sgbl_column *column = csv->columns; column < csv->columns + csv->cols; column++) {
        if (strcmp(column->name, wanted->name) != 0)
            continue;
        column->is_numbers = wanted->is_numbers;
        column->is_text = false;
        if (wanted->is_numbers && sgbl_currency_of_kind(column->earlier_kind))
            column->earlier_kind = SGBL_KIND_NUMBERS;
        return wanted->is_numbers ? SGBL_OK : sgbl_column_declare(column, wanted->levels);
    }
    if (wanted->may_be_absent)
        return SGBL_OK;
    return sgbl_bad_file(csv->records.input, "it has no column \"%s\"", wanted->name);
}

static sgbl_status reset_columns(sgbl_csv *csv) {
    for (size_t col = 0; col < csv->cols; col++) {
        sgbl_column_release(&csv->columns[col]);
        csv->columns[col] = (sgbl_column){.name = csv->labels.names.items[col]};
    }
    sgbl_status status = csv->options.like ? recall_kinds(csv, csv->options.like) : SGBL_OK;
    for (size_t i = 0; i < csv->options.column_count && status == SGBL_OK; i++)
        status = declare_column(csv, &csv->options.columns[i]);
    return status;
}

static sgbl_status prepare_columns(sgbl_csv *csv) {
    csv->columns = calloc(csv->cols + 1, sizeof *csv->columns);
    csv->labels.levels = calloc(csv->cols + 1, sizeof *csv->labels.levels);
    csv->labels.masks = calloc(csv->cols + 1, sizeof *csv->labels.masks);
    csv->values = calloc(csv->cols + 1, sizeof *csv->values);
    csv->kinds = calloc(csv->cols + 1, 1);
    bool *is_text = calloc(csv->dialect.cells, sizeof *is_text);
    bool has_all = csv->columns && csv->labels.levels && csv->labels.masks && csv->values &&
                   csv->kinds && is_text;
    sgbl_status status = has_all ? reset_columns(csv) : sgbl_out_of_memory();
    for (size_t col = 0; col < csv->cols && status == SGBL_OK; col++)
        is_text[col + csv->dialect.has_row_names] = csv->columns[col].is_text;
    if (status == SGBL_OK)
        status = sgbl_dialect_read_marks(&csv->records, &csv->options, is_text, &csv->dialect);
    free(is_text);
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

static void label_columns(sgbl_csv *csv) {
    for (size_t col = 0; col < csv->cols; col++) {
        csv->labels.levels[col] = csv->columns[col].levels;
        csv->labels.masks[col] = csv->columns[col].is_mask;
    }
}

/* The codes are still those of arrival, and the columns have not been checked. */
static sgbl_status fill_array(sgbl_csv *csv, sgbl_maker *maker, sgbl_array *array) {
    bool is_bare =
        !csv->dialect.has_header && !csv->dialect.has_row_names && csv->options.column_count == 0;
    sgbl_array shape = {.storage = csv->options.storage,
                        .is_vector =
                            csv->cols == 1 && is_bare && csv->options.header == SGBL_DETECT,
                        .rows = csv->rows,
                        .cols = csv->cols};
    free(csv->labels.row_names.items);
    csv->labels.row_names = (sgbl_texts){0};
    sgbl_status status = sgbl_input_make(csv->records.input, maker, shape, 0, array);
    if (status == SGBL_OK)
        status = sgbl_table_read_values(csv, array);
    if (status == SGBL_OK && are_telling(&csv->row_names))
        status = sgbl_text_list_index(&csv->row_names, &csv->labels.row_names);
    label_columns(csv);
    return status;
}

/* Leaves the records at that row. */
static sgbl_status is_marked_as_data(sgbl_csv *csv, size_t row, bool *out) {
    sgbl_records *records = &csv->records;
    sgbl_status status = sgbl_dialect_restart(records, &csv->dialect);
    for (size_t passed = 0; passed <= row && status == SGBL_OK; passed++)
        status = sgbl_records_pass(records);
    if (status == SGBL_OK)
        status = sgbl_records_cut(records);
    *out = false;
    for (size_t i = 0; i < records->count && status == SGBL_OK; i++) {
        const char *text = sgbl_records_cell(records, i);
        *out = *out || strcmp(text + strspn(text, "-.0123456789"), SGBL_DATA_MARK) == 0;
    }
    return status;
}

static sgbl_status leave_out_totals(sgbl_csv *csv, sgbl_maker *maker, sgbl_array *array) {
    sgbl_totals totals = sgbl_totals_find(array, &csv->labels);
    bool is_data = totals.kind == SGBL_NO_TOTALS;
    sgbl_status status = is_data ? SGBL_OK : is_marked_as_data(csv, totals.row, &is_data);
    if (status != SGBL_OK || is_data)
        return status;
    if (totals.kind == SGBL_SUBTOTALS)
        return sgbl_bad_record(&csv->records,
                               "this row holds the sums of a group above it; delete "
                               "the subtotals, or give totals = false if it is data");
    csv->totals_line = csv->records.line;
    csv->totals_rows = csv->rows - (totals.end - totals.first);
    if (totals.kind == SGBL_LIKELY_TOTALS && csv->options.totals == SGBL_DETECT)
        return sgbl_bad_record(&csv->records,
                               "this row looks like the totals or averages of the others; give "
                               "totals = true to leave it out%s, or totals = false if it is data",
                               csv->totals_rows > 1 ? " with the rows below it" : "");
    csv->passed_rows = totals.first;
    csv->rows -= csv->totals_rows;
    status = reset_columns(csv);
    return status == SGBL_OK ? fill_array(csv, maker, array) : status;
}

/* A few rows with the mark may have been struck out by it. */
static sgbl_status check_hash_rows(sgbl_csv *csv) {
    const sgbl_csv_reading *like = csv->options.like;
    if (csv->hash_rows == 0 || csv->hash_rows * 2 > csv->rows || (like && like->has_hash_rows))
        return SGBL_OK;
    csv->records.line = csv->first_hash_line;
    return sgbl_bad_record(&csv->records, "this could be a row or a comment; give comment = \"#\" "
                                          "to pass over such lines, or comment = false");
}

static sgbl_status finish_columns(sgbl_csv *csv, const sgbl_array *array) {
    sgbl_status status = check_hash_rows(csv);
    for (size_t col = 0; col < csv->cols && status == SGBL_OK; col++) {
        sgbl_column *column = &csv->columns[col];
        status = sgbl_column_check(column, csv->records.input, &csv->options);
        if (status != SGBL_OK && column->first_text_line == csv->first_line && column->texts == 1 &&
            csv->rows > 1)
            sgbl_set_error("%s; if this line is the header, give skip = %zu", sgbl_last_error(),
                           csv->first_line - 1);
        csv->kinds[col] = sgbl_column_kind(column);
        if (status == SGBL_OK)
            status = sgbl_column_finish(column, array, col);
    }
    label_columns(csv);
    return status;
}

static sgbl_status record_reading(sgbl_csv *csv, bool was_told_thousands) {
    const sgbl_csv_reading *like = csv->options.like;
    bool has_thousands = was_told_thousands ||
                         (like && like->has_thousands && like->decimal == csv->options.decimal);
    for (size_t col = 0; col < csv->cols; col++)
        has_thousands |= csv->columns[col].has_thousands && !csv->columns[col].is_text;
    sgbl_csv_reading *reading = &csv->reading;
    *reading =
        (sgbl_csv_reading){.delimiter = csv->records.delimiter,
                           .decimal = csv->dialect.is_decimal_known ? csv->options.decimal : 0,
                           .has_thousands = has_thousands,
                           .has_row_names = csv->dialect.has_row_names,
                           .has_hash_rows = csv->hash_rows > 0,
                           .skip = csv->records.skip,
                           .names = csv->dialect.has_header ? csv->labels.names : (sgbl_texts){0},
                           .kinds = csv->kinds};
    if (reading->skip == 0 || csv->dialect.has_header)
        return SGBL_OK;
    size_t titles;
    const char delimiters[] = {reading->delimiter, '\0'};
    sgbl_status status =
        sgbl_like_count_titles(&csv->records, &csv->options, delimiters, reading, &titles);
    reading->skips_rows = titles < reading->skip;
    return status;
}

static sgbl_status read_table(sgbl_csv *csv, sgbl_maker *maker) {
    bool was_told_thousands = csv->options.thousands != 0;
    sgbl_cell_prepare_missing(&csv->options);
    sgbl_status status = SGBL_OK;
    if (csv->options.header == SGBL_DETECT && csv->options.skip == 0)
        status = sgbl_table_check_format(csv->records.input);
    if (status == SGBL_OK)
        status = sgbl_dialect_detect(&csv->records, &csv->options, &csv->dialect);
    if (status != SGBL_OK)
        return status;
    csv->cols = csv->dialect.cells - csv->dialect.has_row_names;
    if (csv->cols == 0)
        return sgbl_bad_file(csv->records.input,
                             "it has only one column, so row_names = true leaves none");
    sgbl_array array;
    status = read_names(csv);
    if (status == SGBL_OK)
        status = prepare_columns(csv);
    if (status == SGBL_OK)
        status = sgbl_table_count_rows(csv);
    if (status == SGBL_OK)
        status = fill_array(csv, maker, &array);
    if (status == SGBL_OK && csv->options.totals != SGBL_NO)
        status = leave_out_totals(csv, maker, &array);
    if (status == SGBL_OK)
        status = finish_columns(csv, &array);
    if (status == SGBL_OK)
        status = sgbl_table_write_notes(csv);
    if (status == SGBL_OK)
        status = record_reading(csv, was_told_thousands);

    /* Levels and masks are looked up by name, so they keep the made-up names alive. */
    bool needs_names = csv->dialect.has_header;
    for (size_t col = 0; col < csv->cols && status == SGBL_OK; col++)
        needs_names =
            needs_names || csv->columns[col].levels.count > 0 || csv->columns[col].is_mask;
    if (!needs_names)
        csv->labels.names.count = 0;
    return status;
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
    csv->options.missing_values = calloc(options->missing.count + 1, sizeof(double));
    csv->records = (sgbl_records){.input = input, .skip = options->skip};
    sgbl_status status =
        csv->options.missing_values ? read_table(csv, maker) : sgbl_out_of_memory();
    if (status == SGBL_OK)
        *out = csv;
    else
        sgbl_csv_free(csv);
    return status;
}

const sgbl_csv_labels *sgbl_csv_get_labels(const sgbl_csv *csv) {
    return &csv->labels;
}

const sgbl_csv_reading *sgbl_csv_get_reading(const sgbl_csv *csv) {
    return &csv->reading;
}

sgbl_texts sgbl_csv_notes(const sgbl_csv *csv) {
    return csv->notes;
}

const sgbl_row_shift *sgbl_csv_shifts(const sgbl_csv *csv, size_t *count) {
    *count = csv->shift_count;
    return csv->shifts;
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
    free(csv->labels.masks);
    free(csv->kinds);
    free(csv->shifts);
    free(csv->options.missing_values);
    free(csv->notes.items);
    free(csv);
}
