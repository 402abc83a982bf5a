/* What the text of one cell means. */
#pragma once
#include "io/csv/csv.h"
#include "io/csv/numerals.h"

typedef enum { SGBL_CELL_MISSING, SGBL_CELL_NUMBER, SGBL_CELL_TEXT } sgbl_cell_kind;

/* When a missing cell is a text after all, in a column of texts. */
typedef enum { SGBL_TEXT_NEVER, SGBL_TEXT_IF_QUOTED, SGBL_TEXT_ALWAYS } sgbl_gap_word;

typedef struct {
    sgbl_cell_kind kind;
    sgbl_gap_word word;
    int unit;
    double value; /* NaN unless it is a number */
} sgbl_cell_meaning;

/* A decimal mark of 0 accepts either. */
sgbl_cell_meaning sgbl_cell_mean(const char *text, const sgbl_csv_options *options);
sgbl_cell_kind sgbl_cell_read(const char *text, const sgbl_csv_options *options, double *value);

/* Fills `missing_values`, which has room for each of `missing`, for the marks as they now are. */
void sgbl_cell_prepare_missing(sgbl_csv_options *options);
bool sgbl_cell_is_missing_value(double value, const sgbl_csv_options *options);

/* The unit of a column of this SGBL_KIND, or 0 if it holds no money. */
int sgbl_currency_of_kind(char kind);

bool sgbl_cell_is_true(const char *text);
bool sgbl_cell_is_boolean(const char *text);

/* Whether the text, after any apostrophes, starts as a spreadsheet's formula does. */
bool sgbl_cell_resembles_formula(const char *text);

/* Without the apostrophe that was put before a formula. */
const char *sgbl_cell_unescaped(const char *text);
