#include "io/ratings.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/c_locale.h"
#include "core/grow.h"
#include "io/csv/cells.h"
#include "io/csv/dialect.h"

typedef struct {
    const char *role;
    const char *usual_names; /* in lower case and only letters, each between spaces */
} field_type;

static const field_type USER = {"user", " user userid uid customer customerid reviewerid "};
static const field_type ITEM = {
    "item", " item itemid iid movie movieid film filmid product productid bookid isbn asin "};
static const field_type RATING = {
    "rating", " rating ratings score stars overall bookrating userrating starrating ratingvalue "
              "reviewscore reviewrating rate vote grade "};
static const field_type TITLE = {"title", " title name movietitle booktitle "};

/* What a list of likes has beside its users and items, if it has a name. */
static const char NO_RATINGS[] = " id index unnamed timestamp time ts date datetime year unixtime "
                                 "created createdat updatedat likedat session sessionid orderid ";

enum { ITEM_FIELD = 1, RATING_FIELD = 2 };
enum { MOST_TOTALS = 3, FEWEST_ABOVE_TOTALS = 3, FEWEST_LIKES_ABOVE_TOTALS = 10 };

struct sgbl_list {
    sgbl_list_options options;
    const field_type *types[SGBL_LIST_FIELDS];
    size_t field_count;
    size_t places[SGBL_LIST_FIELDS];
    bool has_header, doubts_header;
    bool guesses_rating; /* its column has a name that tells nothing */

    sgbl_records records;
    sgbl_csv_options csv;
    sgbl_dialect dialect;
    const char *separator; /* NULL for CSV */
    const char **cells;
    size_t cell_count, cell_capacity;

    size_t rows, rows_read;
    double summed_rows, item_sum, rating_sum; /* the second is NaN if an item is no number */
    char note[SGBL_MESSAGE_SIZE];
};

static sgbl_status add_cell(sgbl_list *list, const char *text) {
    if (list->cell_count == SGBL_CSV_MAX_COLUMNS)
        return sgbl_bad_record(&list->records, "it has over %d cells", SGBL_CSV_MAX_COLUMNS);
    sgbl_status status =
        sgbl_grow(&list->cells, &list->cell_capacity, list->cell_count + 1, sizeof text);
    if (status == SGBL_OK)
        list->cells[list->cell_count++] = text;
    return status;
}

static char *trimmed(char *text) {
    text += strspn(text, " \t");
    size_t length = strlen(text);
    while (length > 0 && strchr(" \t\x1A", text[length - 1]))
        text[--length] = '\0';
    return text;
}

/* The next line that is not blank, or NULL. */
static sgbl_status next_line(sgbl_list *list, char **line) {
    sgbl_status status;
    do
        status = sgbl_input_line(list->records.input, line);
    while (status == SGBL_OK && *line && *trimmed(*line) == '\0');
    list->records.line = list->records.input->line;
    return status;
}

/* Leaves no cells at the end of the file. */
static sgbl_status next_cells(sgbl_list *list) {
    list->cell_count = 0;
    char *rest = NULL;
    sgbl_status status =
        list->separator ? next_line(list, &rest) : sgbl_records_next(&list->records);
    for (size_t i = 0; status == SGBL_OK && !list->separator && i < list->records.count; i++)
        status = add_cell(list, sgbl_cell_unescaped(sgbl_records_cell(&list->records, i)));
    while (status == SGBL_OK && list->separator && rest) {
        char *cell = rest;
        rest = strstr(cell, list->separator);
        if (rest) {
            *rest = '\0';
            rest += strlen(list->separator);
        }
        status = add_cell(list, trimmed(cell));
    }
    return status;
}

/* White space is tried last, since "a, b" would part by it too. Ids may be text, so the table's own
 * test for a header is kept out of it. */
static sgbl_status detect_table(sgbl_list *list) {
    list->csv = (sgbl_csv_options){.delimiters = ",;\t", .header = SGBL_YES};
    sgbl_status status = sgbl_dialect_detect(&list->records, &list->csv, &list->dialect);
    if (status != SGBL_EFORMAT && (status != SGBL_OK || list->dialect.cells > 1))
        return status;
    list->csv = (sgbl_csv_options){.delimiters = " ,;\t", .header = SGBL_YES};
    list->records.skip = 0;
    return sgbl_dialect_detect(&list->records, &list->csv, &list->dialect);
}

/* Stands at the first row, which may be a header. */
static sgbl_status find_dialect(sgbl_list *list) {
    char *line = NULL;
    sgbl_status status = next_line(list, &line);
    if (status != SGBL_OK || !line)
        return status == SGBL_OK ? sgbl_bad_file(list->records.input, "it is empty") : status;
    const char *mark = line + strcspn(line, ",;\t|"), *colons = strstr(line, "::");
    if (colons && colons < mark)
        list->separator = "::";
    else if (*mark == '|')
        list->separator = "|";

    if (list->separator)
        list->csv.decimal = '.';
    else
        status = detect_table(list);
    if (status == SGBL_OK)
        status = sgbl_records_restart(&list->records);
    if (status == SGBL_OK)
        status = next_cells(list);
    if (list->separator)
        list->dialect.cells = list->cell_count;
    return status;
}

static bool is_among(const char *cell, const char *names) {
    char word[32] = " ";
    size_t length = 1;
    for (; *cell && length + 2 < sizeof word; cell++)
        if (isalpha_l((unsigned char)*cell, sgbl_c_locale()) || (*cell & 0x80))
            word[length++] = (char)tolower_l((unsigned char)*cell, sgbl_c_locale());
    word[length] = ' ';
    return strstr(names, word) != NULL;
}

/* The column, from 1, that the current cells give this name, or 0. */
static size_t column_called(const sgbl_list *list, const char *name) {
    for (size_t i = 0; name && i < list->cell_count; i++)
        if (strcmp(list->cells[i], name) == 0)
            return i + 1 + list->dialect.header_lacks_corner;
    return 0;
}

/* The same for the name that the field is asked by, or had before, or usually has. */
static size_t named_column(const sgbl_list *list, size_t field) {
    if (list->options.columns[field].name)
        return column_called(list, list->options.columns[field].name);
    size_t number = column_called(list, list->options.earlier[field].name);
    for (size_t i = 0; number == 0 && i < list->cell_count; i++)
        if (!strpbrk(list->cells[i], "0123456789") &&
            is_among(list->cells[i], list->types[field]->usual_names))
            number = i + 1 + list->dialect.header_lacks_corner;
    return number;
}

static bool is_all_text(const sgbl_list *list, size_t least) {
    size_t texts = 0;
    for (size_t i = 0; i < list->cell_count; i++) {
        double value;
        sgbl_cell_kind kind = sgbl_cell_read(list->cells[i], &list->csv, &value);
        if (kind == SGBL_CELL_NUMBER || sgbl_cell_resembles_number(list->cells[i]) ||
            sgbl_cell_is_boolean(list->cells[i]))
            return false;
        texts += kind == SGBL_CELL_TEXT;
    }
    return texts >= least;
}

static bool has_header(sgbl_list *list) {
    const sgbl_list_options *options = &list->options;
    if (options->header != SGBL_DETECT)
        return options->header == SGBL_YES;
    for (size_t field = 0; field < list->field_count; field++)
        if (options->columns[field].name)
            return true;
    if (column_called(list, options->earlier[0].name) &&
        column_called(list, options->earlier[1].name))
        return true;
    if (options->kind == SGBL_TITLE_LIST)
        return is_all_text(list, 0) && named_column(list, 1) > 0;
    if (!is_all_text(list, 2))
        return false;
    if (named_column(list, 0) > 0 || named_column(list, 1) > 0)
        return true;
    if (!options->ignores_ratings && list->dialect.cells > RATING_FIELD)
        return is_all_text(list, SGBL_LIST_FIELDS);
    list->doubts_header = true; /* ids may be words, and no rating tells */
    return false;
}

static bool could_be_rating(const sgbl_list *list, size_t place) {
    size_t cell = place - list->dialect.header_lacks_corner;
    return !list->has_header || (cell < list->cell_count && *list->cells[cell] &&
                                 !is_among(list->cells[cell], NO_RATINGS));
}

/* Once the users and items have been found, and no name has told of ratings. */
static bool lacks_ratings(const sgbl_list *list) {
    sgbl_list_column earlier = list->options.earlier[RATING_FIELD];
    if (list->has_header && earlier.name)
        return true;
    for (size_t place = 0; place < list->dialect.cells; place++)
        if (place != list->places[0] && place != list->places[1] && could_be_rating(list, place))
            return false;
    return true;
}

static sgbl_status refuse_guess(const sgbl_list *list) {
    return sgbl_bad_record(&list->records,
                           "column 3 has no name of ratings, and may hold prices or counts; give "
                           "rating = 3 to take it for them, or rating = false for likes");
}

/* A column of an unknown name is taken by its place only if all the others are in theirs. */
static sgbl_status find_columns(sgbl_list *list, bool is_header) {
    const char *unnamed = NULL;
    bool is_in_order = !is_header || (*list->cells[0] && !list->dialect.header_lacks_corner);
    for (size_t field = 0; field < list->field_count; field++) {
        sgbl_list_column wanted = list->options.columns[field];
        sgbl_list_column earlier = list->options.earlier[field];
        size_t number = wanted.number;
        if (number == 0 && is_header)
            number = named_column(list, field);
        if (number == 0 && !wanted.name && field == RATING_FIELD && lacks_ratings(list)) {
            list->field_count = RATING_FIELD;
            break;
        }
        if (number == 0 && is_header && (wanted.name || earlier.name))
            return sgbl_bad_record(&list->records, "there is no column \"%s\"",
                                   wanted.name ? wanted.name : earlier.name);
        if (number == 0 && wanted.name)
            return sgbl_bad_record(&list->records, "without a header, there is no column \"%s\"",
                                   wanted.name);
        number = number > 0 ? number : earlier.number;
        list->guesses_rating = number == 0 && is_header && field == RATING_FIELD;
        if (number == 0 && !unnamed)
            unnamed = list->types[field]->role;
        list->places[field] = number > 0 ? number - 1 : field;
        is_in_order = is_in_order && list->places[field] == field &&
                      (number > 0 || field != RATING_FIELD || could_be_rating(list, field));
        if (list->places[field] >= list->dialect.cells)
            return sgbl_bad_record(
                &list->records, "expected the %s in column %zu, but there are %zu",
                list->types[field]->role, list->places[field] + 1, list->dialect.cells);
    }
    if (unnamed && !is_in_order)
        return sgbl_bad_record(&list->records,
                               "cannot tell which column is the %s; give its name or number as "
                               "the option %s%s",
                               unnamed, unnamed,
                               unnamed == RATING.role ? ", or rating = false for likes" : "");
    for (size_t field = 0; field < list->field_count; field++)
        if (list->places[field] == list->places[(field + 1) % list->field_count])
            return sgbl_bad_record(&list->records, "column %zu is asked for twice",
                                   list->places[field] + 1);
    if (list->guesses_rating && unnamed == RATING.role && named_column(list, 0) > 0 &&
        named_column(list, ITEM_FIELD) > 0)
        return refuse_guess(list);
    if (unnamed && is_header)
        (void)snprintf(list->note, sizeof list->note,
                       "line %zu was taken for a header, and its first columns for %s",
                       list->records.line,
                       list->options.kind == SGBL_TITLE_LIST ? "item and title"
                       : list->field_count > RATING_FIELD    ? "user, item and rating"
                                                             : "user and item");
    else if (list->dialect.title_lines > 0)
        (void)snprintf(list->note, sizeof list->note,
                       "the table starts at line %zu; what is above was passed over",
                       list->records.line);
    return SGBL_OK;
}

static sgbl_status count_rows(sgbl_list *list, bool is_header) {
    sgbl_status status = SGBL_OK;
    for (bool has_row = true; has_row && status == SGBL_OK; list->rows += has_row) {
        char *line = NULL;
        status = list->separator ? next_line(list, &line) : sgbl_records_pass(&list->records);
        has_row = list->separator ? line != NULL : list->records.count > 0;
    }
    list->rows += !is_header;
    if (status == SGBL_OK && list->rows == 0)
        return sgbl_bad_file(list->records.input, "it has a header but no rows");
    if (status == SGBL_OK && list->rows > SGBL_MAX_DIMENSION)
        return sgbl_too_big(list->records.input, "it has over 2^31 - 1 rows");
    if (status == SGBL_OK)
        status = sgbl_records_restart(&list->records);
    if (status == SGBL_OK && is_header)
        status = next_cells(list);
    list->records.void_rows = 0;
    return status;
}

/* Only the ratings say what a point or a comma means, since ids are text. */
static sgbl_status find_marks(sgbl_list *list) {
    if (list->options.decimal)
        list->csv.decimal = list->options.decimal;
    list->csv.thousands = list->options.thousands;
    if (list->separator || list->field_count <= RATING_FIELD)
        return SGBL_OK;
    bool *is_text = malloc(list->dialect.cells * sizeof *is_text);
    if (!is_text)
        return sgbl_out_of_memory();
    for (size_t place = 0; place < list->dialect.cells; place++)
        is_text[place] = place != list->places[RATING_FIELD];
    list->dialect.has_header = list->has_header;
    sgbl_status status =
        sgbl_dialect_read_marks(&list->records, &list->csv, is_text, &list->dialect);
    free(is_text);
    if (status == SGBL_OK)
        status = sgbl_records_restart(&list->records);
    return status == SGBL_OK ? next_cells(list) : status;
}

static sgbl_status prepare(sgbl_list *list) {
    sgbl_status status = find_dialect(list);
    if (status != SGBL_OK)
        return status;
    if (list->cell_count == 0)
        return sgbl_bad_file(list->records.input, "it holds no table");
    list->has_header = has_header(list);
    status = find_columns(list, list->has_header);
    if (status == SGBL_OK)
        status = find_marks(list);
    return status == SGBL_OK ? count_rows(list, list->has_header) : status;
}

sgbl_status sgbl_list_open(sgbl_input *input, const sgbl_list_options *options, sgbl_list **out) {
    *out = NULL;
    sgbl_list *list = malloc(sizeof *list);
    if (!list)
        return sgbl_out_of_memory();
    if (options->kind == SGBL_RATING_LIST)
        *list = (sgbl_list){.types = {&USER, &ITEM, &RATING},
                            .field_count = options->ignores_ratings ? 2 : 3};
    else
        *list = (sgbl_list){.types = {&ITEM, &TITLE}, .field_count = 2};
    list->options = *options;
    list->records.input = input;
    sgbl_status status = prepare(list);
    if (status == SGBL_OK)
        *out = list;
    else
        sgbl_list_free(list);
    return status;
}

void sgbl_list_free(sgbl_list *list) {
    if (!list)
        return;
    sgbl_records_release(&list->records);
    free(list->cells);
    free(list);
}

size_t sgbl_list_rows(const sgbl_list *list) {
    return list->rows;
}

sgbl_list_column sgbl_list_found(const sgbl_list *list, size_t field) {
    if (field >= list->field_count)
        return (sgbl_list_column){0};
    size_t place = list->places[field], cell = place - list->dialect.header_lacks_corner;
    bool is_named = list->has_header && cell < list->cell_count && *list->cells[cell];
    return (sgbl_list_column){.name = is_named ? list->cells[cell] : NULL, .number = place + 1};
}

bool sgbl_list_doubts_header(const sgbl_list *list) {
    return list->doubts_header;
}

const char *sgbl_list_note(const sgbl_list *list) {
    return list->note;
}

/* A column of integers that has been through floats, as in pandas, has 12.0 for 12. */
static void drop_point(char *id) {
    size_t digits = strspn(id, "0123456789");
    if (digits > 0 && strcmp(id + digits, ".0") == 0)
        id[digits] = '\0';
}

/* NaN unless the field of the current row is a number. */
static double number_in(const sgbl_list *list, size_t field) {
    double value = NAN;
    if (field < list->field_count && list->places[field] < list->cell_count)
        sgbl_cell_read(list->cells[list->places[field]], &list->csv, &value);
    return value;
}

/* A spreadsheet shows an average with a decimal or more. */
static bool shows(double value, double exact) {
    return fabs(value - exact) <= 0.05;
}

/* Whatever its label, such a row has no item of its own: the cell is empty, or is summed too. */
static bool is_row_of_totals(const sgbl_list *list) {
    double above = list->summed_rows, item = number_in(list, ITEM_FIELD);
    if (list->rows - list->rows_read >= MOST_TOTALS || above < FEWEST_ABOVE_TOTALS)
        return false;
    bool has_item_sum = item == list->item_sum && item > 0;
    bool has_item_mean = item != floor(item) && shows(item, list->item_sum / above);
    if (list->field_count <= RATING_FIELD)
        return above >= FEWEST_LIKES_ABOVE_TOTALS && (has_item_sum || has_item_mean);
    size_t place = list->places[ITEM_FIELD];
    bool lacks_item = place < list->cell_count && *list->cells[place] == '\0';
    double rating = number_in(list, RATING_FIELD);
    return ((lacks_item || has_item_sum) && shows(rating, list->rating_sum)) ||
           ((lacks_item || has_item_mean) && shows(rating, list->rating_sum / above));
}

/* As stars and marks are, but not prices. */
static bool is_on_a_scale(double rating) {
    return fabs(rating) <= 10 && 2 * rating == floor(2 * rating);
}

static sgbl_status read_fields(const sgbl_list *list, sgbl_list_row *row) {
    size_t width = list->dialect.cells, filled = list->cell_count;
    while (filled > width && *list->cells[filled - 1] == '\0')
        filled--;
    if (filled != width)
        return sgbl_bad_record(&list->records, "expected %zu cells, got %zu", width, filled);
    for (size_t field = 0; field < list->field_count; field++) {
        row->fields[field] = list->cells[list->places[field]];
        bool may_be_empty =
            list->types[field] == &TITLE || (field == RATING_FIELD && list->options.keeps_unrated);
        if (*row->fields[field] == '\0' && !may_be_empty)
            return sgbl_bad_record(&list->records, "the %s is empty", list->types[field]->role);
        if (list->types[field] == &USER || list->types[field] == &ITEM)
            drop_point((char *)row->fields[field]); /* the cells are this reader's own memory */
    }
    const char *rating = row->fields[RATING_FIELD];
    double value;
    if (rating && list->options.keeps_unrated &&
        sgbl_cell_read(rating, &list->csv, &value) == SGBL_CELL_MISSING)
        row->rating = NAN;
    else if (rating && sgbl_cell_is_boolean(rating))
        row->rating = sgbl_cell_is_true(rating);
    else if (rating && (sgbl_cell_read(rating, &list->csv, &row->rating) != SGBL_CELL_NUMBER ||
                        !isfinite(row->rating)))
        return sgbl_bad_record(&list->records, "the rating \"%.60s\" is not a finite number%s",
                               rating,
                               list->summed_rows > 0 ? "" : "; for likes, give rating = false");
    return list->guesses_rating && !is_on_a_scale(row->rating) ? refuse_guess(list) : SGBL_OK;
}

static sgbl_status next_row(sgbl_list *list) {
    sgbl_status status = next_cells(list);
    if (status == SGBL_OK && list->cell_count > 0 && list->rows_read++ == list->rows)
        return sgbl_bad_file(list->records.input, "it changed while it was read");
    return status;
}

sgbl_status sgbl_list_next(sgbl_list *list, sgbl_list_row *row) {
    sgbl_status status = next_row(list);
    while (status == SGBL_OK && list->options.kind == SGBL_RATING_LIST && is_row_of_totals(list)) {
        (void)snprintf(list->note, sizeof list->note,
                       "line %zu holds totals or averages, and was left out", list->records.line);
        status = next_row(list);
    }
    *row = (sgbl_list_row){
        .rating = 1, .line = list->records.line, .void_rows = list->records.void_rows};
    if (status != SGBL_OK || list->cell_count == 0)
        return status;
    status = read_fields(list, row);
    list->summed_rows++;
    list->rating_sum += isnan(row->rating) ? 0 : row->rating;
    if (!isnan(list->item_sum))
        list->item_sum += number_in(list, ITEM_FIELD);
    return status;
}
