#include "io/csv/records.h"

#include <stdlib.h>
#include <string.h>

#include "core/grow.h"
#include "io/csv/csv.h"

static bool is_padding(const sgbl_records *records, char letter) {
    return letter == ' ' || (letter == '\t' && records->delimiter != '\t');
}

static size_t skip_padding(const sgbl_records *records, size_t at) {
    while (is_padding(records, records->text[at]))
        at++;
    return at;
}

static sgbl_status append_line(sgbl_records *records, const char *line) {
    size_t size = strlen(line) + 1;
    sgbl_status status =
        sgbl_grow(&records->text, &records->text_capacity, records->text_size + size, 1);
    if (status != SGBL_OK)
        return status;
    memcpy(records->text + records->text_size, line, size);
    records->text_size += size;
    return SGBL_OK;
}

static sgbl_status continue_quoted_cell(sgbl_records *records) {
    char *line;
    sgbl_status status = sgbl_input_line(records->input, &line);
    if (status != SGBL_OK)
        return status;
    if (!line || records->text_size > SGBL_MAX_LINE)
        return sgbl_bad_record(records, "a quote is never closed");
    records->text[records->text_size - 1] = '\n';
    return append_line(records, line);
}

/* Unquotes the cell at *at in place, and moves *at past its closing quote. */
static sgbl_status cut_quoted(sgbl_records *records, size_t *at, size_t *end) {
    *end = *at;
    for (size_t from = *at + 1;; from++) {
        if (records->text[from] == '\0') {
            sgbl_status status = continue_quoted_cell(records);
            if (status != SGBL_OK)
                return status;
        }
        if (records->text[from] == '"' && records->text[++from] != '"') {
            *at = from;
            break;
        }
        records->text[(*end)++] = records->text[from];
    }
    if (records->delimiter != ' ')
        *at = skip_padding(records, *at);
    char next = records->text[*at];
    if (next != '\0' && next != records->delimiter && !is_padding(records, next))
        return sgbl_bad_record(records, "text follows the closing quote of cell %zu",
                               records->count);
    return SGBL_OK;
}

/* Moves *at to the delimiter or the end of the line, and returns where the cell's text ends. */
static size_t cut_plain(const sgbl_records *records, size_t *at) {
    const char *start = records->text + *at;
    const char *end = records->delimiter == ' ' ? start + strcspn(start, " \t")
                                                : strchrnul(start, records->delimiter);
    *at = (size_t)(end - records->text);
    while (end > start && is_padding(records, end[-1]))
        end--;
    return (size_t)(end - records->text);
}

static sgbl_status add_cell(sgbl_records *records, sgbl_cell cell) {
    if (records->count == SGBL_CSV_MAX_COLUMNS)
        return sgbl_too_big(records->input, "line %zu has over %d cells", records->line,
                            SGBL_CSV_MAX_COLUMNS);
    if (records->count == records->cell_capacity) {
        sgbl_status status =
            sgbl_grow(&records->cells, &records->cell_capacity, records->count + 1, sizeof cell);
        if (status != SGBL_OK)
            return status;
    }
    records->cells[records->count++] = cell;
    return SGBL_OK;
}

/* Such as #N/A, #DIV/0! and #NAME? */
static bool is_spreadsheet_error(const sgbl_records *records, const char *line) {
    const char *end = line + 1 + strspn(line + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ/0");
    bool is_marked = end > line + 1 && (*end == '!' || *end == '?');
    if (!is_marked && strncmp(line, "#N/A", strlen("#N/A")) != 0)
        return false;
    return !end[is_marked] || end[is_marked] == records->delimiter;
}

static sgbl_status split(sgbl_records *records, const char *line) {
    records->count = records->text_size = 0;
    sgbl_status status = append_line(records, line);
    for (size_t at = 0; status == SGBL_OK; at++) {
        at = skip_padding(records, at);
        char first = records->text[at];
        bool is_remark = first && first == records->comment &&
                         !is_spreadsheet_error(records, records->text + at);
        if (records->delimiter == ' ' && (first == '\0' || is_remark))
            break;
        size_t end = at;
        status = add_cell(records, (sgbl_cell){(uint32_t)at, first == '"'});
        if (status == SGBL_OK && first == '"')
            status = cut_quoted(records, &at, &end);
        else
            end = cut_plain(records, &at);
        bool is_last = records->text[at] == '\0';
        records->text[end] = '\0';
        if (is_last)
            break;
    }
    return status;
}

/* As "#ff0000,3" and "# 12,Ann,3" are, unlike "# made by hand, in May". */
static bool is_shaped_as_row(const sgbl_records *records, const char *line) {
    const char *second = strchr(line, records->delimiter);
    if (!strchr(" #", line[1]))
        return second || records->row_width == 1;
    size_t cells = 1;
    bool has_number = false;
    for (const char *at = second; at; at = strchr(at + 1, records->delimiter), cells++)
        has_number = has_number || strspn(at + 1 + strspn(at + 1, " -"), "0123456789") > 0;
    return has_number && cells == records->row_width;
}

static bool is_comment(sgbl_records *records, const char *line) {
    while (is_padding(records, *line))
        line++;
    records->starts_as_comment = false;
    if (!records->comment || *line != records->comment)
        return false;
    if (records->guesses_comments) {
        if (records->line == records->kept_line || is_spreadsheet_error(records, line))
            return false;
        records->starts_as_comment = records->row_width > 0 &&
                                     records->line >= records->hash_rows_from &&
                                     is_shaped_as_row(records, line);
    }
    if (!records->starts_as_comment)
        records->comment_line = records->line;
    return !records->starts_as_comment;
}

/* A spreadsheet writes an empty row as its delimiters alone. */
static bool is_void(const sgbl_records *records, const char *line) {
    if ((unsigned char)*line > ' ' && *line != records->delimiter)
        return false;
    const char blanks[] = {' ', '\t', '\x1A', records->delimiter, '\0'}; /* DOS ends with ^Z */
    return line[strspn(line, blanks)] == '\0';
}

static sgbl_status advance(sgbl_records *records, bool needs_cells) {
    for (;;) {
        char *line;
        records->count = 0;
        records->uncut = NULL;
        sgbl_status status = sgbl_input_line(records->input, &line);
        if (status != SGBL_OK || !line)
            return status;
        records->line = records->input->line;
        if (records->line <= records->skip)
            continue;
        if (is_void(records, line)) {
            bool has_cells = records->delimiter != ' ' && strchr(line, records->delimiter);
            records->void_rows += has_cells;
            records->blank_lines += !has_cells;
            continue;
        }
        if (is_comment(records, line))
            continue;
        if (!needs_cells && !strchr(line, '"')) {
            records->count = 1;
            records->uncut = line;
            return SGBL_OK;
        }
        status = split(records, line);
        /* A lone "" is how pandas writes a missing value in a table of one column. */
        if (status != SGBL_OK || records->count == 1 || sgbl_records_filled(records) > 0)
            return status;
        records->void_rows++;
    }
}

sgbl_status sgbl_records_next(sgbl_records *records) {
    return advance(records, true);
}

sgbl_status sgbl_records_pass(sgbl_records *records) {
    return advance(records, false);
}

sgbl_status sgbl_records_cut(sgbl_records *records) {
    const char *line = records->uncut;
    records->uncut = NULL;
    return line ? split(records, line) : SGBL_OK;
}

sgbl_status sgbl_records_restart(sgbl_records *records) {
    records->count = records->comment_line = records->void_rows = records->blank_lines = 0;
    return sgbl_input_rewind(records->input);
}

size_t sgbl_records_filled(const sgbl_records *records) {
    size_t filled = records->count;
    while (filled > 0 && *sgbl_records_cell(records, filled - 1) == '\0')
        filled--;
    return filled;
}

void sgbl_records_release(sgbl_records *records) {
    free(records->cells);
    free(records->text);
}
