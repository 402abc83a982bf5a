#include "io/number.h"

#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/c_locale.h"

enum { MOST_DIGITS = 19, EXACT_TENS = 22, EXACT_FIVES = 27, LONGEST_NUMBER = 1100 };

static const double tens[EXACT_TENS + 1] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                            1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                            1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

/* digits * 10^exponent, unless over MOST_DIGITS of the `count` digits follow the leading zeros */
typedef struct {
    uint64_t digits;
    long count, exponent;
} decimal_number;

static bool is_digit(char letter) {
    return letter >= '0' && letter <= '9';
}

static const char *scan_digits(const char *text, decimal_number *number) {
    const char *start = text;
    uint64_t digits = number->digits;
    for (; is_digit(*text); text++)
        digits = digits * 10 + (uint64_t)(*text - '0');
    number->digits = digits;
    number->count += text - start;
    return text;
}

/* Returns the end of the number that the text starts with, or NULL. */
static inline const char *scan(const char *text, char decimal, decimal_number *number) {
    if (!is_digit(text[*text == decimal]))
        return NULL;
    text = scan_digits(text, number);
    if (*text == decimal) {
        const char *fraction = text + 1;
        text = scan_digits(fraction, number);
        number->exponent = fraction - text;
    }
    if (*text != 'e' && *text != 'E')
        return text;

    long sign = text[1] == '-' ? -1 : 1, power = 0;
    text += text[1] == '-' || text[1] == '+' ? 2 : 1;
    if (!is_digit(*text))
        return NULL;
    for (; is_digit(*text); text++)
        power = power > INT32_MAX ? power : power * 10 + (*text - '0');
    number->exponent += sign * power;
    return text;
}

static uint64_t power_of_five(int exponent) {
    static const uint64_t small[] = {1, 5, 25, 125, 625, 3125, 15625, 78125};
    static const uint64_t eighths[] = {1, 390625, 152587890625, 59604644775390625};
    return small[exponent % 8] * eighths[exponent / 8];
}

static double power_of_two(int exponent) {
    uint64_t bits = (uint64_t)(1023 + exponent) << 52;
    double power;
    memcpy(&power, &bits, sizeof power);
    return power;
}

/* digits / 10^places, rounded once: the quotient by 5^places has over 60 bits, and its last bit
 * tells whether anything remained. */
static double divide_exactly(uint64_t digits, int places) {
    uint64_t divisor = power_of_five(places);
    int up = __builtin_clzll(digits), down = __builtin_clzll(divisor);
    __uint128_t dividend = (__uint128_t)(digits << up) << 62;
    divisor <<= down;
    uint64_t quotient = (uint64_t)(dividend / divisor);
    quotient |= (__uint128_t)quotient * divisor != dividend;
    return (double)(int64_t)quotient * power_of_two(down - up - 62 - places);
}

/* strtod would take most of the time of reading a table, so the usual sizes do without it. */
static inline bool convert_quickly(const char *text, decimal_number number, double *out) {
    for (; number.count > MOST_DIGITS && (*text == '0' || !is_digit(*text)); text++)
        number.count -= *text == '0';
    if (number.count > MOST_DIGITS)
        return false;
    if (number.digits <= (uint64_t)1 << 53 && labs(number.exponent) <= EXACT_TENS) {
        double digits = (double)(int64_t)number.digits;
        *out =
            number.exponent < 0 ? digits / tens[-number.exponent] : digits * tens[number.exponent];
        return true;
    }
    if (number.digits == 0 || number.exponent > 0 || number.exponent < -EXACT_FIVES)
        return false;
    *out = divide_exactly(number.digits, (int)-number.exponent);
    return true;
}

static bool convert_slowly(const char *text, size_t length, char decimal, double *out) {
    char copy[LONGEST_NUMBER];
    if (length >= sizeof copy)
        return false;
    memcpy(copy, text, length);
    copy[length] = '\0';
    char *point = strchr(copy, decimal);
    if (point)
        *point = '.';
    *out = strtod_l(copy, NULL, sgbl_c_locale());
    return isfinite(*out);
}

static bool parse_word(const char *text, double *out) {
    double sign = *text == '-' ? -1 : 1;
    text += *text == '-' || *text == '+';
    if (!strchr("nNiI", *text))
        return false;
    locale_t locale = sgbl_c_locale();
    bool is_nan = strcasecmp_l(text, "nan", locale) == 0;
    if (!is_nan && strcasecmp_l(text, "inf", locale) != 0 &&
        strcasecmp_l(text, "infinity", locale) != 0)
        return false;
    *out = is_nan ? NAN : sign * INFINITY;
    return true;
}

/* Like scan, for a number with a sign. */
static inline const char *read_number(const char *text, char decimal, double *out) {
    bool is_negative = *text == '-';
    text += is_negative + (*text == '+');
    decimal_number number = {0};
    const char *end = scan(text, decimal, &number);
    double size;
    if (!end || !(convert_quickly(text, number, &size) ||
                  convert_slowly(text, (size_t)(end - text), decimal, &size)))
        return NULL;
    *out = size * (1 - 2 * is_negative); /* a branch here would be mispredicted half the time */
    return end;
}

bool sgbl_parse_number(const char *text, char decimal, double *out) {
    double value;
    const char *end = read_number(text, decimal, &value);
    if (!end)
        return parse_word(text, out);
    if (*end == '\0')
        *out = value;
    return *end == '\0';
}

__attribute__((flatten)) bool sgbl_parse_numbers(const char *text, char delimiter, char decimal,
                                                 double *out, size_t count) {
    size_t padded = 0;
    for (size_t index = 0; index < count; index++) {
        while (*text == ' ')
            text++;
        const char *start = text;
        text = read_number(text, decimal, &out[index]);
        if (!text || *text++ != (index + 1 < count ? delimiter : '\0'))
            return false;
        /* A branch here would be mispredicted as often as numbers start with 0. */
        padded += (unsigned)((unsigned char)start[0] * 256 + (unsigned char)start[1] -
                             ('0' * 256 + '0')) < 10;
    }
    return padded == 0;
}

bool sgbl_parse_count(const char *text, size_t *out) {
    double value;
    if (!sgbl_parse_number(text, '.', &value) || !(value >= 0 && value <= 0x1p53))
        return false;
    *out = (size_t)value;
    return (double)*out == value;
}

static void format_fraction(double value, char *text, size_t size) {
    locale_t previous = uselocale(sgbl_c_locale());
    double back = NAN;
    for (int digits = 15; digits <= 17 && back != value; digits++) {
        (void)snprintf(text, size, "%.*g", digits, value);
        sgbl_parse_number(text, '.', &back);
    }
    uselocale(previous);
}

void sgbl_output_number(sgbl_output *output, double value) {
    char text[32];
    if (isnan(value))
        (void)snprintf(text, sizeof text, "NaN");
    else if (isinf(value))
        (void)snprintf(text, sizeof text, "%sInf", value < 0 ? "-" : "");
    else if (value == floor(value) && fabs(value) < 0x1p63)
        (void)snprintf(text, sizeof text, "%s%lld", signbit(value) ? "-" : "",
                       (long long)fabs(value));
    else
        format_fraction(value, text, sizeof text);
    sgbl_output_text(output, text);
}

void sgbl_output_field(sgbl_output *output, double value, const char *after) {
    sgbl_output_number(output, value);
    sgbl_output_text(output, after);
}
