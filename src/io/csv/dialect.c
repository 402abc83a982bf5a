#include "io/csv/dialect.h"

#include <stdlib.h>
#include <string.h>

#include "io/csv/cells.h"
#include "io/number.h"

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
    size_t points, commas, sure_commas; /* numbers with each mark; "1,234" is not sure */
} sample;

static void note_marks(sample *self, const char *number) {
    const char *comma = strchr(number, ',');
    self->points += strchr(number, '.') != NULL;
    if (!comma)
        return;
    number += strspn(number, "+-");
    bool may_part_thousands = strlen(comma + 1) == 3 && comma - number <= 3 && *number != '0';
    self->commas++;
    self->sure_commas += !may_part_thousands;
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
        if (kind == SGBL_CELL_NUMBER)
            note_marks(self, text);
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
    return status == SGBL_EFORMAT ? SGBL_OK : status;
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
        return self->points == 0 || self->sure_commas > self->points ? ',' : '.';
    return self->sure_commas > 0 && self->points == 0 ? ',' : '.';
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
    bool is_title = above->cells < cells && above->cells == 1 && (cells > 2 || delimiter != ',');
    return is_title ? start : start - 1;
}

/* One cell of the first row, and what stands below it. */
typedef struct {
    char *text;
    sgbl_cell_kind kind;
    bool is_quoted, recurs;
    size_t texts, numbers, quoted;
} column_summary;

static sgbl_status summarize_columns(sgbl_records *records, const sgbl_csv_options *options,
                                     size_t rows, column_summary *columns, size_t count) {
    sgbl_status status = SGBL_OK;
    for (size_t row = 0; row < rows && status == SGBL_OK; row++) {
        status = row == 0 ? SGBL_OK : sgbl_records_next(records);
        for (size_t index = 0; status == SGBL_OK && index < count && index < records->count;
             index++) {
            column_summary *column = &columns[index];
            const char *text = sgbl_records_cell(records, index);
            double value;
            sgbl_cell_kind kind = sgbl_cell_read(text, options, &value);
            bool is_quoted = records->cells[index].is_quoted;
            if (row == 0) {
                *column =
                    (column_summary){.text = strdup(text), .kind = kind, .is_quoted = is_quoted};
                status = column->text ? SGBL_OK : sgbl_out_of_memory();
                continue;
            }
            column->texts += kind == SGBL_CELL_TEXT;
            column->numbers += kind == SGBL_CELL_NUMBER;
            column->quoted += is_quoted;
            column->recurs = column->recurs || strcmp(text, column->text) == 0;
        }
    }
    return status;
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

static sgbl_status read_first_row(sgbl_records *records, const sgbl_csv_options *options,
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

sgbl_status sgbl_dialect_detect(sgbl_records *records, sgbl_csv_options *options,
                                sgbl_dialect *dialect) {
    sample rows;
    sgbl_status status = choose_delimiter(records, options, &rows);
    if (status != SGBL_OK)
        return status;
    if (!options->decimal)
        options->decimal = choose_decimal(&rows, records->delimiter, options->thousands);

    *dialect = (sgbl_dialect){.cells = count_filled(&rows)};
    size_t start = 0;
    if (options->header != SGBL_NO) {
        start = find_start(&rows, dialect->cells, records->delimiter);
        dialect->header_lacks_corner = lacks_corner(&rows, start, dialect->cells);
    }
    if (start > 0) {
        dialect->title_lines = rows.rows[start].line - 1 - records->skip;
        records->skip += dialect->title_lines;
    }
    return read_first_row(records, options, rows.count > 0 ? rows.count - start : 1, dialect);
}
