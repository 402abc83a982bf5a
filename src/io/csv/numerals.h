/* Numbers as people and spreadsheets write them: "1,234.5", "1 234,5", "12%", "$5". */
#pragma once
#include <stdbool.h>

enum { SGBL_LONGEST_NUMERAL = 64 };

enum { SGBL_NO_UNIT, SGBL_PERCENT /* and one value for each currency */ };

typedef struct {
    double value;    /* 12 for "12%" */
    double fraction; /* 0.12; only for a percentage */
    int unit;
} sgbl_numeral;

/* Spaces and apostrophes may always part thousands, and so may `thousands` unless it is 0. */
bool sgbl_numeral_read(const char *text, char decimal, char thousands, sgbl_numeral *out);

/* An accountant's "(5)" or "5-" as "-5", in `buffer`. Any other text is returned as it is. */
const char *sgbl_numeral_with_minus(const char *text, char buffer[SGBL_LONGEST_NUMERAL]);

/* Whether a person would see a number, though its marks may be out of place, as in "(1,23.4)". */
bool sgbl_cell_resembles_number(const char *text);

static inline char sgbl_other_mark(char mark) {
    return mark == '.' ? ',' : '.';
}
