/* Tables in text: CSV, TSV, and columns parted by white space. */
#pragma once
#include "io/formats.h"

enum { SGBL_CSV_MAX_COLUMNS = 1 << 21 };

typedef struct {
    const char **items;
    size_t count;
} sgbl_texts;

/* Makes a column text. With `levels`, they fix its codes and any other text is an error. */
typedef struct {
    const char *name;
    sgbl_texts levels;
} sgbl_csv_text_column;

typedef struct {
    sgbl_storage storage;   /* double or float */
    const char *delimiters; /* to choose from, the usual one first; ' ' is any run of white space */
    char decimal;           /* 0 to detect it */
    char thousands, comment; /* 0 for none */
    size_t skip;             /* lines to pass over */
    sgbl_choice header, row_names;
    sgbl_texts missing; /* besides the empty cell, NA and their like */
    const sgbl_csv_text_column *text_columns;
    size_t text_column_count;
    bool quotes_mark_text; /* in a file that quotes only where it must, as sgbl_csv_write does */
} sgbl_csv_options;

/* What a table has beside its numbers. A list is empty where it has no such thing. */
typedef struct {
    sgbl_texts names, row_names;
    sgbl_texts *levels; /* NULL or a list per column, where code k stands for items[k - 1] */
} sgbl_csv_labels;

typedef struct sgbl_csv sgbl_csv;

/* Makes a matrix, or a vector for one column of numbers with no header. The file is read twice, so
 * that the values need no memory but the array's. The caller owns *out, NULL on failure. */
sgbl_status sgbl_csv_read(sgbl_input *input, const sgbl_csv_options *options, sgbl_maker *maker,
                          sgbl_csv **out);
void sgbl_csv_free(sgbl_csv *csv); /* accepts NULL */

/* These last as long as `csv`. Notes tell of choices that the user should know about. */
const sgbl_csv_labels *sgbl_csv_get_labels(const sgbl_csv *csv);
sgbl_texts sgbl_csv_notes(const sgbl_csv *csv);

/* Text that a spreadsheet would run as a formula gets an apostrophe, which reading removes. */
sgbl_status sgbl_csv_write(sgbl_output *output, const sgbl_array *array,
                           const sgbl_csv_labels *labels, char delimiter);
