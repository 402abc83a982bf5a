#include "io/csv/numerals.h"

#include <string.h>

#include "io/number.h"

enum { LONGEST = SGBL_LONGEST_NUMERAL };

static const char digits[] = "0123456789";
static const char *const spaces[] = {" ", "\u00A0", "\u202F", "\u2009", NULL};
static const char *const apostrophes[] = {"'", "\u2019", NULL};
static const char *const signs[] = {"+", "-", "\u2212", NULL};
static const char *const units[] = {"%", "$", "\u20AC", "\u00A3", "\u00A5", NULL};

/* Moves past one of the marks, and returns its place from 1, or 0. */
static int take(const char **text, const char *const *marks) {
    for (int i = 0; marks[i]; i++) {
        if (**text == *marks[i] && strncmp(*text, marks[i], strlen(marks[i])) == 0) {
            *text += strlen(marks[i]);
            return i + 1;
        }
    }
    return 0;
}

/* Copies the digits before the decimal mark. Groups have three, or two as in India's 1,23,456. */
static char *copy_whole_part(const char **text, char thousands, char *out) {
    const char *const given[] = {(const char[]){thousands, '\0'}, NULL};
    size_t size = strspn(*text, digits);
    bool may_be_grouped = size >= 1 && size <= 3 && **text != '0';
    for (;;) {
        out = mempcpy(out, *text, size);
        const char *next = *text += size;
        if (!may_be_grouped ||
            !((thousands && take(&next, given)) || take(&next, spaces) || take(&next, apostrophes)))
            return out;
        size = strspn(next, digits);
        bool is_pair = size == 2 && **text == ',' && next[2] == ',';
        if (size != 3 && !is_pair)
            return out;
        *text = next;
    }
}

static bool read_dressed(const char *text, char decimal, char thousands, sgbl_numeral *out) {
    if (strnlen(text, LONGEST) == LONGEST)
        return false;
    char plain[LONGEST + sizeof "e-2"], *end = plain;
    take(&text, spaces);
    int sign = take(&text, signs);
    out->unit = take(&text, units);
    if (out->unit) {
        take(&text, spaces);
        sign = sign ? sign : take(&text, signs);
    }
    if (sign > 1)
        *end++ = '-';
    if (!*text || !(strchr(digits, *text) || *text == decimal))
        return false;
    end = copy_whole_part(&text, thousands, end);
    while (*text && (*text == decimal || strchr("0123456789eE+-", *text)))
        *end++ = *text++;
    *end = '\0';
    take(&text, spaces);
    out->unit = out->unit ? out->unit : take(&text, units);
    take(&text, spaces);
    if (*text || !sgbl_parse_number(plain, decimal, &out->value))
        return false;
    /* A division would round twice. */
    memcpy(end, "e-2", sizeof "e-2");
    if (out->unit == SGBL_PERCENT && !sgbl_parse_number(plain, decimal, &out->fraction))
        out->fraction = out->value / 100;
    return true;
}

bool sgbl_numeral_read(const char *text, char decimal, char thousands, sgbl_numeral *out) {
    out->unit = SGBL_NO_UNIT;
    if (sgbl_parse_number(text, decimal, &out->value))
        return true;
    bool starts_as_word = (*text | 0x20) >= 'a' && (*text | 0x20) <= 'z';
    return !starts_as_word && read_dressed(text, decimal, thousands, out);
}

const char *sgbl_numeral_with_minus(const char *text, char buffer[SGBL_LONGEST_NUMERAL]) {
    const char *first = strpbrk(text, digits), *open = strchr(text, '(');
    const char *close = strchr(text, open ? ')' : '-');
    if (!first || !close || (open && open > first) || strpbrk(close, digits) ||
        strnlen(text, LONGEST) == LONGEST)
        return text;
    if (!open && strchr(".,", close[-1])) /* "12,-" is a price without cents */
        return text;
    char *end = buffer;
    *end++ = '-';
    for (const char *at = text; *at; at++)
        if (at != open && at != close && (*at != ' ' || end > buffer + 1))
            *end++ = *at;
    *end = '\0';
    return buffer;
}

bool sgbl_cell_resembles_number(const char *text) {
    /* The bytes of the euro, pound and yen signs, of the minus sign and of narrow spaces. */
    static const char dress[] = "$%,'() \u20AC\u00A3\u00A5\u2212\u00A0\u202F\u2019";
    char plain[LONGEST];
    size_t length = 0;
    for (const char *at = text; *at; at++) {
        if (length + 1 == sizeof plain)
            return false;
        bool parts_thousands =
            *at == '.' && strspn(at + 1, digits) == 3 && at[4] && strchr(".,", at[4]);
        if (!strchr(dress, *at) && !parts_thousands)
            plain[length++] = *at;
    }
    length -= length > 0 && plain[length - 1] == '-';
    plain[length] = '\0';
    double value;
    return strpbrk(plain, digits) && sgbl_parse_number(plain, '.', &value);
}
