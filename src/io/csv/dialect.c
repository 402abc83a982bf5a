#include "io/csv/dialect.h"

#include <stdio.h>
#include <string.h>

#include "io/csv/cells.h"

enum { SAMPLE_ROWS = 200, SAMPLE_CELLS = 1 << 18, FEWEST_ROWS = 8 };

typedef struct {
    size_t line, cells, filled, texts, numbers;
    bool starts_with_label;
} row_summary;

/* How many numbers have a mark, and in how many it is surely decimal, unlike in "1,234". */
typedef struct {
    size_t all, sure;
} mark_count;

typedef struct {
    row_summary rows[SAMPLE_ROWS];
    size_t count;
    size_t width, agreeing; /* the commonest number of cells, and how many rows have it */
    size_t other_cells;     /* than numbers */
    mark_count points, commas;
    size_t rounded_line; /* the first with an integer that no double equals, or 0 */
} sample;

static void count_mark(mark_count *count, const char *number, char mark) {
    const char *found = strchr(number, mark);
    if (!found)
        return;
    number += strspn(number, "+-");
    bool may_part_thousands = strlen(found + 1) == 3 && found - number <= 3 && *number != '0';
    count->all++;
    count->sure += !may_part_thousands;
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
        if (kind == SGBL_CELL_NUMBER) {
            count_mark(&self->points, text, '.');
            count_mark(&self->commas, text, ',');
            if (self->rounded_line == 0 && is_rounded_integer(text, value))
                self->rounded_line = row.line;
        }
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
    for (size_t cells = 0; status == SGBL_OK && self->count < SAMPLE_ROWS;
         cells += records->count) {
        if (cells > SAMPLE_CELLS && self->count >= FEWEST_ROWS)
            break;
        status = sgbl_records_next(records);
        if (status != SGBL_OK || records->count == 0)
            break;
        add_row(self, records, options);
    }
    find_width(self);
    return status == SGBL_EFORMAT && !records->input->is_damaged ? SGBL_OK : status;
}

/* In "1,5;2,5" both marks part every row alike, and it is the semicolon that is meant. */
static bool is_better(const sample *rival, const sample *best, char best_delimiter) {
    if (rival->width < 2 || best->width < 2)
        return rival->width >= 2;
    if (rival->agreeing != best->agreeing)
        return rival->agreeing > best->agreeing;
    return best_delimiter == ',' ||
           (best_delimiter == ' ' && rival->other_cells < best->other_cells);
}

static sgbl_status choose_delimiter(sgbl_records *records, const sgbl_csv_options *options,
                                    sample *best) {
    char chosen = records->delimiter = options->delimiters[0];
    sgbl_status status = take_sample(records, options, best);
    for (const char *next = options->delimiters + 1; *next && status == SGBL_OK; next++) {
        sample rival;
        records->delimiter = *next;
        status = take_sample(records, options, &rival);
        if (is_better(&rival, best, chosen)) {
            *best = rival;
            chosen = *next;
        }
    }
    records->delimiter = chosen;
    return status;
}

/* Where the signs conflict or say too little the point stays, and a cell such as "1,234" is then
 * refused with its line. */
static char choose_decimal(const sample *self, char delimiter, char thousands) {
    if (thousands == '.' || thousands == ',')
        return thousands == '.' ? ',' : '.';
    if (delimiter == ';')
        return self->points.all == 0 || self->commas.sure > self->points.sure ? ',' : '.';
    return self->commas.sure > 0 && self->points.all == 0 ? ',' : '.';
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

sgbl_status sgbl_dialect_detect(sgbl_records *records, sgbl_csv_options *options,
                                sgbl_dialect *dialect) {
    sample rows;
    sgbl_status status = choose_delimiter(records, options, &rows);
    if (status != SGBL_OK)
        return status;
    *dialect = (sgbl_dialect){.cells = count_filled(&rows), .rounded_line = rows.rounded_line};
    if (!options->decimal) {
        options->decimal = choose_decimal(&rows, records->delimiter, options->thousands);
        dialect->has_doubtful_points = records->delimiter == ';' && options->decimal == '.' &&
                                       rows.points.sure == 0 && !options->thousands;
    }

    size_t start = 0;
    if (options->header != SGBL_NO) {
        start = find_start(&rows, dialect->cells, records->delimiter);
        dialect->header_lacks_corner = lacks_corner(&rows, start, dialect->cells);
    }
    if (start > 0) {
        dialect->title_lines = rows.rows[start].line - 1 - records->skip;
        records->skip += dialect->title_lines;
    }
    return sgbl_dialect_read_header(records, options, rows.count > 0 ? rows.count - start : 1,
                                    dialect);
}
