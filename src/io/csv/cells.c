#include "io/csv/cells.h"

#include <math.h>
#include <string.h>

#define IS_LISTED(text, list) is_listed(text, list, sizeof(list) / sizeof *(list))

static bool is_listed(const char *text, const char *const *list, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (*text == *list[i] && strcmp(text, list[i]) == 0)
            return true;
    return false;
}

static bool read_either_way(const char *text, sgbl_numeral *out) {
    return sgbl_numeral_read(text, '.', ',', out) ||
           (strpbrk(text, ".,") && sgbl_numeral_read(text, ',', '.', out));
}

static bool read_number(const char *text, const sgbl_csv_options *options, sgbl_numeral *out) {
    if (options->decimal)
        return sgbl_numeral_read(text, options->decimal, options->thousands, out);
    return read_either_way(text, out);
}

void sgbl_cell_prepare_missing(sgbl_csv_options *options) {
    for (size_t i = 0; i < options->missing.count; i++) {
        const char *text = options->missing.items[i];
        sgbl_numeral code;
        bool is_number = read_number(text, options, &code) || read_either_way(text, &code);
        options->missing_values[i] = is_number ? code.value : NAN;
    }
}

bool sgbl_cell_is_missing_value(double value, const sgbl_csv_options *options) {
    for (size_t i = 0; i < options->missing.count; i++)
        if (value == options->missing_values[i])
            return true;
    return false;
}

static sgbl_cell_meaning gap(sgbl_gap_word word) {
    return (sgbl_cell_meaning){.kind = SGBL_CELL_MISSING, .word = word, .value = NAN};
}

sgbl_cell_meaning sgbl_cell_mean(const char *text, const sgbl_csv_options *options) {
    static const char *const codes[] = {"NA", "N/A", "n/a", "#N/A", "<NA>", "NULL", "null"};
    static const char *const words[] = {"None", "none", "NONE", ".", "na", "n.a.", "Null"};
    if (*text == '\0' || is_listed(text, options->missing.items, options->missing.count))
        return gap(SGBL_TEXT_NEVER);
    char buffer[SGBL_LONGEST_NUMERAL];
    text = options->is_accounting ? sgbl_numeral_with_minus(text, buffer) : text;
    sgbl_numeral number;
    bool is_number = read_number(text, options, &number);
    if ((is_number || (options->missing.count > 0 && read_either_way(text, &number))) &&
        sgbl_cell_is_missing_value(number.value, options))
        return gap(SGBL_TEXT_NEVER);
    if (is_number && !isnan(number.value)) {
        bool is_fraction = number.unit == SGBL_PERCENT && options->percent_as_fraction != SGBL_NO;
        return (sgbl_cell_meaning){.kind = SGBL_CELL_NUMBER,
                                   .unit = number.unit,
                                   .value = is_fraction ? number.fraction : number.value};
    }
    if (is_number || IS_LISTED(text, codes))
        return gap(SGBL_TEXT_IF_QUOTED);
    if (IS_LISTED(text, words))
        return gap(SGBL_TEXT_ALWAYS);
    return (sgbl_cell_meaning){.kind = SGBL_CELL_TEXT, .value = NAN};
}

sgbl_cell_kind sgbl_cell_read(const char *text, const sgbl_csv_options *options, double *value) {
    sgbl_cell_meaning meaning = sgbl_cell_mean(text, options);
    *value = meaning.value;
    return meaning.kind;
}

int sgbl_currency_of_kind(char kind) {
    static const char kinds[] = SGBL_CURRENCY_KINDS;
    const char *found = kind ? strchr(kinds, kind) : NULL;
    return found ? SGBL_PERCENT + 1 + (int)(found - kinds) : 0;
}

bool sgbl_cell_is_true(const char *text) {
    static const char *const words[] = {"TRUE", "True", "true"};
    return IS_LISTED(text, words);
}

bool sgbl_cell_is_boolean(const char *text) {
    static const char *const words[] = {"FALSE", "False", "false"};
    return sgbl_cell_is_true(text) || IS_LISTED(text, words);
}

bool sgbl_cell_resembles_formula(const char *text) {
    text += strspn(text, "'");
    return *text && strchr("=+-@\t\r\n", *text);
}

const char *sgbl_cell_unescaped(const char *text) {
    return text + (*text == '\'' && sgbl_cell_resembles_formula(text));
}
