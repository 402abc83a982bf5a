/* What the text of one cell means. */
#pragma once
#include "io/csv/csv.h"

typedef enum { SGBL_CELL_MISSING, SGBL_CELL_NUMBER, SGBL_CELL_TEXT } sgbl_cell_kind;

/* *value is NaN unless the cell is a number. A decimal mark of 0 accepts either. */
sgbl_cell_kind sgbl_cell_read(const char *text, const sgbl_csv_options *options, double *value);

/* Whether a person would see a number, as in "$5", "12%" or "1,234.5". */
bool sgbl_cell_resembles_number(const char *text);

/* Whether the text, after any apostrophes, starts as a spreadsheet's formula does. */
bool sgbl_cell_resembles_formula(const char *text);

/* Without the apostrophe that was put before a formula. */
const char *sgbl_cell_unescaped(const char *text);
