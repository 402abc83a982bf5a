/* Whether a column that has been read is numbers, text or a mask. */
#include <math.h>
#include <string.h>

#include "io/csv/column.h"
#include "io/csv/places.h"

static bool all_levels(const sgbl_column *column, bool (*holds)(const char *)) {
    for (size_t i = 0; i < column->levels.count; i++)
        if (!holds(column->levels.items[i]))
            return false;
    return true;
}

/* Codes such as ticket numbers mix digits and letters, often and in many ways. Typing errors and
 * marks for missing values are few or alike. */
static bool has_stray_text(const sgbl_column *column) {
    enum { FEWEST_KINDS = 3, NUMBERS_PER_TEXT = 5 };
    bool is_varied =
        column->levels.count >= FEWEST_KINDS && column->texts * NUMBERS_PER_TEXT >= column->numbers;
    bool is_mostly_text = column->levels.count > 1 && column->texts > column->numbers;
    return column->numbers > column->quoted_numbers && !is_varied && !is_mostly_text;
}

static bool has_needless_quotes(const sgbl_column *column) {
    size_t quoted = column->numbers > 0 ? column->numbers : column->quoted_gaps;
    return quoted > 0 && column->quoted_numbers == column->numbers && !column->has_comma;
}

/* 007 beside 12.5 is a measurement of fixed width. */
static bool holds_only_digits(const sgbl_array *array, size_t col) {
    for (size_t row = 0; row < array->rows; row++) {
        double value = sgbl_array_get(array, row, col);
        if (value < 0 || value > floor(value))
            return false;
    }
    return true;
}

static bool is_text(sgbl_column *column, const sgbl_array *array, size_t col, bool quotes_tell) {
    column->is_mask =
        column->texts > 0 && column->numbers == 0 && all_levels(column, sgbl_cell_is_boolean);
    if (column->is_numbers || column->is_mask)
        return false;
    if (column->texts > 0)
        return !all_levels(column, sgbl_cell_resembles_number) && !has_stray_text(column);
    column->is_text_by_quotes = quotes_tell && has_needless_quotes(column);
    column->is_text_by_zeros = !column->is_text_by_quotes && column->padded > 0 &&
                               column->percents == 0 && holds_only_digits(array, col);
    return column->is_text_by_quotes || column->is_text_by_zeros;
}

/* A file that quotes its texts, as R's do, or the text NA, leaves a bare NA to mean missing. */
static bool is_na_text(const sgbl_column *column) {
    if (column->nas == 0 || sgbl_column_code(column, "NA") > 0 ||
        (column->texts > 0 && !column->has_bare_text))
        return false;
    if (column->earlier_kind == SGBL_KIND_TEXT || column->earlier_kind == SGBL_KIND_TEXT_WITH_NA)
        return column->earlier_kind == SGBL_KIND_TEXT_WITH_NA;
    return sgbl_are_places(column->levels);
}

bool sgbl_column_classify(sgbl_column *column, const sgbl_array *array, size_t col,
                          bool quotes_tell) {
    bool was_text = column->is_text;
    column->is_text = was_text || is_text(column, array, col, quotes_tell);
    column->na_is_text = column->is_text && is_na_text(column);
    size_t misread = column->numbers + column->quoted_gaps + column->gap_words;
    return column->na_is_text || (column->is_text && !was_text && misread > 0);
}

#define bad_column(line, ...) (sgbl_input_set_error(input, line, __VA_ARGS__), SGBL_EFORMAT)

static sgbl_status check_units(const sgbl_column *column, const sgbl_input *input,
                               const sgbl_csv_options *options) {
    if (column->other_currency_line > 0)
        return bad_column(column->other_currency_line,
                          "column \"%s\" changes its currency; give text = { \"%s\" } to read it "
                          "as labels",
                          column->name, column->name);
    bool has_percents = column->percents > 0 || column->earlier_kind == SGBL_KIND_PERCENTS;
    bool has_plain =
        column->numbers > column->percents || column->earlier_kind == SGBL_KIND_NUMBERS;
    if (!has_percents || !has_plain || options->percent_as_fraction != SGBL_DETECT)
        return SGBL_OK;
    return bad_column(0,
                      "column \"%s\" has numbers both with and without %%%s; give percent = "
                      "\"fraction\" if 12%% is 0.12, or percent = \"number\" if it is 12",
                      column->name,
                      column->earlier_kind ? ", counting the file that it is like" : "");
}

sgbl_status sgbl_column_check(const sgbl_column *column, const sgbl_input *input,
                              const sgbl_csv_options *options) {
    if (column->is_text || column->is_mask)
        return SGBL_OK;
    if (column->texts == 0)
        return check_units(column, input, options);
    const char *first = column->levels.items[0], *name = column->name;
    if (all_levels(column, sgbl_cell_resembles_number))
        return bad_column(column->first_text_line,
                          "\"%.40s\" in column \"%s\" is not a plain number; give decimal = or "
                          "thousands = for its marks, or text = { \"%s\" } if it is a label",
                          first, name, name);
    return bad_column(column->first_text_line,
                      "\"%.40s\" stands among the numbers of column \"%s\"; give missing = "
                      "{ \"%.40s\" } if it marks a gap, or text = { \"%s\" } if they are labels",
                      first, name, first, name);
}

char sgbl_column_kind(const sgbl_column *column) {
    if (column->is_text) {
        bool may_hold_na = column->earlier_kind == SGBL_KIND_TEXT_WITH_NA ||
                           sgbl_column_code(column, "NA") > 0 ||
                           (column->nas == 0 && sgbl_are_places(column->levels));
        return may_hold_na ? SGBL_KIND_TEXT_WITH_NA : SGBL_KIND_TEXT;
    }
    if (column->is_mask)
        return SGBL_KIND_MASK;
    if (column->numbers > 0)
        return column->percents > 0 ? SGBL_KIND_PERCENTS : SGBL_KIND_NUMBERS;
    return column->earlier_kind ? column->earlier_kind : SGBL_KIND_UNKNOWN;
}
