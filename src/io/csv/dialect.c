#include "io/csv/dialect.h"

#include <stdio.h>
#include <string.h>

#include "io/csv/cells.h"
#include "io/csv/like.h"

enum { SAMPLE_ROWS = 200, SAMPLE_CELLS = 1 << 18, FEWEST_ROWS = 8 };

typedef struct {
    size_t line, cells, filled, texts, numbers;
    bool starts_with_label;
} row_summary;

typedef struct {
    row_summary rows[SAMPLE_ROWS];
    size_t count;
    size_t width, agreeing; /* the commonest number of cells, and how many rows have it */
    size_t other_cells;     /* than numbers */
    size_t bare_cells;      /* that are filled, and have no quotes */
    size_t comment_line;    /* of the last comment, or 0 */
    size_t rounded_line;    /* the first with an integer that no double equals, or 0 */
} sample;

size_t sgbl_sample_rows(size_t cells) {
    size_t rows = SAMPLE_CELLS / (cells + 1);
    return rows < FEWEST_ROWS ? FEWEST_ROWS : rows < SAMPLE_ROWS ? rows : SAMPLE_ROWS;
}

static bool is_rounded_integer(const char *text, double value) {
    char digits[32];
    if (value < 0x1p53 || *text == '0' || text[strspn(text, "0123456789")] != '\0')
        return false;
    (void)snprintf(digits, sizeof digits, "%.0f", value);
    return strcmp(digits, text) != 0;
}

static void add_row(sample *self, const sgbl_records *records, const sgbl_csv_options *options) {
    row_summary row = {
        .line = records->line, .cells = records->count, .filled = sgbl_records_filled(records)};
    for (size_t index = 0; index < records->count; index++) {
        const char *text = sgbl_records_cell(records, index);
        double value;
        sgbl_cell_kind kind = sgbl_cell_read(text, options, &value);
        row.texts += kind == SGBL_CELL_TEXT;
        row.numbers += kind == SGBL_CELL_NUMBER;
        self->bare_cells += *text && !records->cells[index].is_quoted;
        if (kind == SGBL_CELL_NUMBER && self->rounded_line == 0 && is_rounded_integer(text, value))
            self->rounded_line = row.line;
        if (index == 0)
            row.starts_with_label = kind == SGBL_CELL_TEXT || records->cells[0].is_quoted;
    }
    self->other_cells += row.cells - row.numbers;
    self->rows[self->count++] = row;
}

/* On a tie the wider rows win, since titles are narrow. */
static void find_width(sample *self) {
    for (size_t i = 0; i < self->count; i++) {
        size_t cells = self->rows[i].cells, agreeing = 0;
        for (size_t j = 0; j < self->count; j++)
            agreeing += self->rows[j].cells == cells;
        if (agreeing > self->agreeing || (agreeing == self->agreeing && cells > self->width)) {
            self->agreeing = agreeing;
            self->width = cells;
        }
    }
}

/* A fault in the file just ends the sample, since it may be the delimiter that is wrong. */
static sgbl_status take_sample(sgbl_records *records, const sgbl_csv_options *options,
                               sample *self) {
    *self = (sample){0};
    sgbl_status status = sgbl_records_restart(records);
    while (status == SGBL_OK && self->count < sgbl_sample_rows(records->count)) {
        status = sgbl_records_next(records);
        if (status != SGBL_OK || records->count == 0)
            break;
        add_row(self, records, options);
    }
    find_width(self);
    self->comment_line = records->comment_line;
    return status == SGBL_EFORMAT && !records->input->is_damaged ? SGBL_OK : status;
}

/* In "1,5;2,5" both marks part every row alike, and it is the semicolon that is meant. */
static bool is_better(const sample *rival, char delimiter, const sample *best,
                      char best_delimiter) {
    /* A bar more often parts a list inside a cell, as in "Comedy|Drama". */
    if (delimiter == '|' && rival->width >= 2) {
        if (best->width < 2 && rival->agreeing < rival->count)
            return rival->other_cells < rival->agreeing * rival->width;
        if (best->width >= 2 && rival->agreeing == best->agreeing)
            return rival->width - 1 > best->width || rival->other_cells < best->other_cells;
    }
    if (rival->width < 2 || best->width < 2)
        return rival->width >= 2;
    if (rival->agreeing != best->agreeing)
        return rival->agreeing > best->agreeing;
    return best_delimiter == ',' ||
           (best_delimiter == ' ' && rival->other_cells < best->other_cells);
}

static sgbl_status choose_delimiter(sgbl_records *records, const sgbl_csv_options *options,
                                    const char *delimiters, sample *best) {
    char chosen = records->delimiter = delimiters[0];
    sgbl_status status = take_sample(records, options, best);
    for (const char *next = delimiters + 1; *next && status == SGBL_OK; next++) {
        sample rival;
        records->delimiter = *next;
        status = take_sample(records, options, &rival);
        if (is_better(&rival, *next, best, chosen)) {
            *best = rival;
            chosen = *next;
        }
    }
    records->delimiter = chosen;
    return status;
}

static size_t count_filled(const sample *self) {
    size_t filled = 1;
    for (size_t i = 0; i < self->count; i++)
        if (self->rows[i].cells == self->width && self->rows[i].filled > filled)
            filled = self->rows[i].filled;
    return filled;
}

static bool lacks_corner(const sample *self, size_t index, size_t cells) {
    if (index + 1 >= self->count)
        return false;
    const row_summary *row = &self->rows[index], *next = row + 1;
    return row->cells + 1 == cells && next->cells == cells && next->starts_with_label &&
           next->numbers > 0 && row->texts > 0;
}

/* The index of the table's first row. Those above it are titles, and none is a row of numbers. */
static size_t find_start(const sample *self, size_t cells, char delimiter) {
    size_t start = 0;
    for (; start + 1 < self->count; start++) {
        const row_summary *row = &self->rows[start];
        if (row->filled == cells || row->texts == 0 || lacks_corner(self, start, cells))
            break;
    }
    if (start == 0 || lacks_corner(self, start, cells))
        return start;
    const row_summary *first = &self->rows[start], *above = first - 1;
    bool is_header = first->filled == cells && first->numbers == 0;
    for (size_t i = 0; i < start; i++)
        if (self->rows[i].cells == self->width &&
            self->rows[i].texts + self->rows[i].numbers > cells / 2 + 1)
            return i;
    if (is_header)
        return start;
    /* Over numbers, a row may be a header whose last names are empty or missing. One word over two
     * columns may head decimal commas. */
    bool is_title = above->filled == 1 && (cells > 2 || (above->cells == 1 && delimiter != ','));
    return is_title ? start : start - 1;
}

static bool starts_with_numbers(const sample *self) {
    size_t start = self->rows[0].numbers == 0;
    for (size_t i = start; i < self->count; i++)
        if (self->rows[i].starts_with_label && self->rows[i].cells == self->width)
            return false;
    return start < self->count;
}

/* So far, each line with the mark was a comment. Where rows start with text, some may be rows. */
static sgbl_status allow_hash_rows(sgbl_records *records, const sgbl_csv_options *options,
                                   const char *delimiters, sample *rows) {
    if (rows->count == 0) {
        records->comment = 0;
        sgbl_status status = choose_delimiter(records, options, delimiters, rows);
        records->comment = '#';
        if (status != SGBL_OK || rows->count == 0)
            return status;
        rows->comment_line = rows->rows[0].line;
    }
    if (records->delimiter == ' ' || starts_with_numbers(rows))
        return SGBL_OK;
    records->row_width = rows->width;
    records->hash_rows_from = rows->rows[0].numbers == 0 ? rows->rows[0].line : 0;
    return rows->comment_line > 0 ? take_sample(records, options, rows) : SGBL_OK;
}

/* Sets `skip`, and the delimiter too if it finds the earlier table's header. */
static sgbl_status follow_earlier(sgbl_records *records, const sgbl_csv_options *options,
                                  sgbl_dialect *dialect) {
    const sgbl_csv_reading *like = options->like;
    if (like->names.count > 0 && options->header != SGBL_NO)
        return sgbl_like_find_header(records, options, options->delimiters, dialect);
    if (like->names.count > 0 || options->skip > 0)
        return SGBL_OK;
    size_t titles = like->skip;
    sgbl_status status = SGBL_OK;
    if (titles > 0 && !like->skips_rows)
        status = sgbl_like_count_titles(records, options, options->delimiters, like, &titles);
    records->skip = titles;
    return status;
}

sgbl_status sgbl_dialect_detect(sgbl_records *records, const sgbl_csv_options *options,
                                sgbl_dialect *dialect) {
    *dialect = (sgbl_dialect){0};
    records->guesses_comments = !options->comment && !options->has_no_comments;
    records->comment = records->guesses_comments ? '#' : options->comment;
    records->kept_line = records->row_width = 0;
    sgbl_status status = options->like ? follow_earlier(records, options, dialect) : SGBL_OK;
    const char found[] = {records->delimiter, '\0'};
    const char *delimiters = dialect->has_header ? found : options->delimiters;
    sample rows;
    if (status == SGBL_OK)
        status = choose_delimiter(records, options, delimiters, &rows);
    if (status == SGBL_OK && records->guesses_comments)
        status = allow_hash_rows(records, options, delimiters, &rows);
    if (status != SGBL_OK)
        return status;
    dialect->cells = count_filled(&rows);
    dialect->rounded_line = rows.rounded_line;

    size_t start = 0;
    if (options->header != SGBL_NO) {
        start = dialect->has_header ? 0 : find_start(&rows, dialect->cells, records->delimiter);
        dialect->header_lacks_corner = lacks_corner(&rows, start, dialect->cells);
    }
    if (start > 0) {
        dialect->title_lines = rows.rows[start].line - 1 - records->skip;
        records->skip += dialect->title_lines;
    }
    dialect->quotes_all =
        rows.bare_cells == 0 && rows.count > 0 && rows.rows[rows.count - 1].numbers > 0;
    return sgbl_dialect_read_header(records, options, rows.count > 0 ? rows.count - start : 1,
                                    dialect);
}

sgbl_status sgbl_dialect_restart(sgbl_records *records, const sgbl_dialect *dialect) {
    sgbl_status status = sgbl_records_restart(records);
    return status == SGBL_OK && dialect->has_header ? sgbl_records_next(records) : status;
}
