/* Cuts lines into cells. libcsv is not used: it has no white-space mode, and tells neither a
 * record's line nor whether a cell was quoted. */
#pragma once
#include "io/input.h"

typedef struct {
    uint32_t offset;
    bool is_quoted;
} sgbl_cell;

typedef struct {
    sgbl_input *input;
    char delimiter, comment;
    size_t skip;

    /* Where the comment mark is a guess, some lines that start with it are rows. */
    bool guesses_comments;
    size_t kept_line;                 /* a header */
    size_t hash_rows_from, row_width; /* from this line on, any that is shaped as a row; or 0 */
    size_t comment_line;              /* of the latest comment */
    bool starts_as_comment;           /* the current record */

    /* Passed over since the start. A void row has delimiters or quotes, and a blank line has none.
     */
    size_t void_rows, blank_lines;

    size_t line;  /* where the current record starts */
    size_t count; /* of its cells; 0 at the end of the file */
    char *uncut;  /* its text, while it has not been cut into cells */
    sgbl_cell *cells;
    char *text;
    size_t cell_capacity, text_capacity, text_size;
} sgbl_records;

sgbl_status sgbl_records_restart(sgbl_records *records);

/* Moves to the next record that is neither blank nor a comment. Cells come trimmed and unquoted. */
sgbl_status sgbl_records_next(sgbl_records *records);

/* The same, but a record without quotes stays uncut, with a `count` of 1, until it is asked for. */
sgbl_status sgbl_records_pass(sgbl_records *records);
sgbl_status sgbl_records_cut(sgbl_records *records);

void sgbl_records_release(sgbl_records *records);

static inline const char *sgbl_records_cell(const sgbl_records *records, size_t index) {
    return records->text + records->cells[index].offset;
}

/* The number of cells up to the last that is not empty. */
size_t sgbl_records_filled(const sgbl_records *records);

#define sgbl_bad_record(records, ...)                                                              \
    (sgbl_input_set_error((records)->input, (records)->line, __VA_ARGS__), SGBL_EFORMAT)
