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

static bool is_negative(double value) {
    return value < 0;
}

static bool is_fraction(double value) {
    return value > floor(value);
}

static bool holds_any(const sgbl_array *array, size_t col, bool (*is_such)(double)) {
    for (size_t row = 0; row < array->rows; row++)
        if (is_such(sgbl_array_get(array, row, col)))
            return true;
    return false;
}

static bool may_hold_codes(const sgbl_column *column, const sgbl_array *array, size_t col) {
    return column->padded > 0 && column->percents == 0 && column->texts == 0 &&
           !column->is_numbers && !holds_any(array, col, is_negative);
}

bool sgbl_column_has_padded_fractions(const sgbl_column *column, const sgbl_array *array,
                                      size_t col) {
    return may_hold_codes(column, array, col) && holds_any(array, col, is_fraction);
}

void sgbl_column_measure(sgbl_column *column, const char *text, char decimal) {
    const char *mark = strchr(text, decimal);
    size_t decimals = mark ? strspn(mark + 1, "0123456789") : 0;
    column->decimal_counts |= UINT32_C(1) << (decimals < 31 ? decimals : 31);
    column->has_last_zero = column->has_last_zero || (decimals > 0 && mark[decimals] == '0');
}

/* A measurement of fixed width has the same decimals throughout, and one of free width has no need
 * of the zeros in 250.00. */
static bool is_text_by_zeros(sgbl_column *column, const sgbl_array *array, size_t col) {
    if (!may_hold_codes(column, array, col))
        return false;
    bool decimals_vary = (column->decimal_counts & (column->decimal_counts - 1)) != 0;
    bool is_text = !holds_any(array, col, is_fraction) || (decimals_vary && column->has_last_zero);
    column->doubts_zeros = !is_text && decimals_vary;
    return is_text;
}

static bool is_text(sgbl_column *column, const sgbl_array *array, size_t col, bool quotes_tell) {
    column->is_mask =
        column->texts > 0 && column->numbers == 0 && all_levels(column, sgbl_cell_is_boolean);
    if (column->is_mask && !column->is_numbers && quotes_tell && !column->has_bare_text) {
        column->is_mask = false;
        return true;
    }
    if (column->is_numbers || column->is_mask)
        return false;
    if (column->texts > 0)
        return !all_levels(column, sgbl_cell_resembles_number) && !has_stray_text(column);
    column->is_text_by_quotes = quotes_tell && has_needless_quotes(column);
    column->is_text_by_zeros = !column->is_text_by_quotes && is_text_by_zeros(column, array, col);
    return column->is_text_by_quotes || column->is_text_by_zeros;
}

/* A file that quotes its texts, as R's do, or the text NA, leaves a bare NA to mean missing. */
static bool is_na_text(sgbl_column *column) {
    if (column->nas == 0 || sgbl_column_code(column, "NA") > 0 ||
        (column->texts > 0 && !column->has_bare_text))
        return false;
    if (column->earlier_kind == SGBL_KIND_TEXT || column->earlier_kind == SGBL_KIND_TEXT_WITH_NA)
        return column->earlier_kind == SGBL_KIND_TEXT_WITH_NA;
    sgbl_choice places = sgbl_judge_places(column->name, column->levels);
    column->doubts_na = places == SGBL_DETECT;
    return places == SGBL_YES;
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
    int earlier_currency = sgbl_currency_of_kind(column->earlier_kind);
    if (earlier_currency && column->currency && column->currency != earlier_currency)
        return bad_column(
            0,
            "column \"%s\" has another currency than in the file that it is like; "
            "convert it, or give numbers = { \"%s\" } to take the amounts as they are",
            column->name, column->name);
    bool has_percents = column->percents > 0 || column->earlier_kind == SGBL_KIND_PERCENTS;
    bool has_plain = column->numbers > column->percents ||
                     column->earlier_kind == SGBL_KIND_NUMBERS || earlier_currency;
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
    const char *name = column->name;
    if (column->doubts_na)
        return bad_column(0,
                          "NA in column \"%s\" could be Namibia, or a gap among states; give "
                          "missing = { \"NA\" }, or list it in the column's levels",
                          name);
    if (column->is_text || column->is_mask)
        return SGBL_OK;
    if (column->doubts_zeros)
        return bad_column(0,
                          "column \"%s\" has both leading zeros and decimals; give text = { \"%s\" "
                          "} if they are codes, or numbers = { \"%s\" }",
                          name, name, name);
    if (column->texts == 0)
        return check_units(column, input, options);
    const char *first = column->levels.items[0];
    char buffer[SGBL_LONGEST_NUMERAL];
    if (!options->is_accounting && sgbl_cell_resembles_number(first) &&
        sgbl_numeral_with_minus(first, buffer) != first)
        return bad_column(
            column->first_text_line,
            "\"%.40s\" in column \"%s\" could be a negative number; give accounting = "
            "true if it is, or text = { \"%s\" } if it is a label",
            first, name, name);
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
        bool may_hold_na =
            column->earlier_kind == SGBL_KIND_TEXT_WITH_NA || sgbl_column_code(column, "NA") > 0 ||
            (column->nas == 0 && sgbl_judge_places(column->name, column->levels) == SGBL_YES);
        return may_hold_na ? SGBL_KIND_TEXT_WITH_NA : SGBL_KIND_TEXT;
    }
    if (column->is_mask)
        return SGBL_KIND_MASK;
    if (column->currency && column->percents == 0)
        return SGBL_CURRENCY_KINDS[column->currency - SGBL_PERCENT - 1];
    if (column->numbers > 0)
        return column->percents > 0 ? SGBL_KIND_PERCENTS : SGBL_KIND_NUMBERS;
    return column->earlier_kind ? column->earlier_kind : SGBL_KIND_UNKNOWN;
}
