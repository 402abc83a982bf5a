#include "io/csv/cells.h"

#include <math.h>
#include <string.h>

#include "io/number.h"

enum { LONGEST_DRESSED_NUMBER = 64 };

static const char digits[] = "0123456789";
static const char minus_sign[] = "\u2212", no_break_space[] = "\u00A0";

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

static bool is_listed(const char *text, const char *const *list, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (*text == *list[i] && strcmp(text, list[i]) == 0)
            return true;
    return false;
}

static bool parse(const char *text, char decimal, double *value) {
    if (decimal)
        return sgbl_parse_number(text, decimal, value);
    return sgbl_parse_number(text, '.', value) || sgbl_parse_number(text, ',', value);
}

/* A number with marks between its thousands, or with the signs and spaces of typeset text. */
static bool parse_dressed(const char *text, const sgbl_csv_options *options, double *value) {
    char plain[LONGEST_DRESSED_NUMBER];
    size_t length = 0;
    for (const char *at = text; *at; at++) {
        if (length + 1 == sizeof plain)
            return false;
        bool is_padding = starts_with(at, no_break_space) && (length == 0 || at[2] == '\0');
        if (is_padding) {
            at += strlen(no_break_space) - 1;
        } else if (starts_with(at, minus_sign)) {
            plain[length++] = '-';
            at += strlen(minus_sign) - 1;
        } else if (*at != options->thousands || length == 0 || strspn(at + 1, digits) != 3) {
            plain[length++] = *at;
        }
    }
    plain[length] = '\0';
    return parse(plain, options->decimal, value);
}

sgbl_cell_kind sgbl_cell_read(const char *text, const sgbl_csv_options *options, double *value) {
    static const char *const missing[] = {"", "NA", "N/A", "n/a", "#N/A", "<NA>", "NULL", "null"};
    *value = NAN;
    if (is_listed(text, options->missing.items, options->missing.count))
        return SGBL_CELL_MISSING;
    if (parse(text, options->decimal, value))
        return isnan(*value) ? SGBL_CELL_MISSING : SGBL_CELL_NUMBER;
    if (is_listed(text, missing, sizeof missing / sizeof *missing))
        return SGBL_CELL_MISSING;
    bool may_be_dressed = options->thousands || strpbrk(text, "\xC2\xE2");
    return may_be_dressed && parse_dressed(text, options, value) ? SGBL_CELL_NUMBER
                                                                 : SGBL_CELL_TEXT;
}

bool sgbl_cell_resembles_number(const char *text) {
    /* The bytes of the euro, pound and yen signs, of the minus sign and of narrow spaces. */
    static const char dress[] = "$%,'() \u20AC\u00A3\u00A5\u2212\u00A0\u202F\u2019";
    char plain[LONGEST_DRESSED_NUMBER];
    size_t length = 0;
    for (const char *at = text; *at; at++) {
        if (length + 1 == sizeof plain)
            return false;
        bool parts_thousands =
            *at == '.' && strspn(at + 1, digits) == 3 && at[4] && strchr(".,", at[4]);
        if (!strchr(dress, *at) && !parts_thousands)
            plain[length++] = *at;
    }
    plain[length] = '\0';
    double value;
    return strpbrk(plain, digits) && sgbl_parse_number(plain, '.', &value);
}

bool sgbl_cell_resembles_formula(const char *text) {
    text += strspn(text, "'");
    return *text && strchr("=+-@\t\r\n", *text);
}

const char *sgbl_cell_unescaped(const char *text) {
    return text + (*text == '\'' && sgbl_cell_resembles_formula(text));
}
