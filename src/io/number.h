/* Numbers in text, exactly and whatever the locale. */
#pragma once
#include <stdbool.h>

#include "io/stream.h"

/* Whether all of `text` is a decimal number, "inf", "infinity" or "nan". `decimal` is '.' or ','.
 * A number too large for a double is none. */
bool sgbl_parse_number(const char *text, char decimal, double *out);

/* Whether `text` is just `count` finite numbers with the delimiter, and maybe spaces, between them.
 * None may have a leading zero, as codes such as 007 do. */
bool sgbl_parse_numbers(const char *text, char delimiter, char decimal, double *out, size_t count);

/* Whether all of `text` is a whole number from 0 to 2^53. */
bool sgbl_parse_count(const char *text, size_t *out);

/* Writes up to 17 digits, as few as read back the same, and no point in a whole number. */
void sgbl_output_number(sgbl_output *output, double value);

/* The same, followed by `after`. */
void sgbl_output_field(sgbl_output *output, double value, const char *after);
