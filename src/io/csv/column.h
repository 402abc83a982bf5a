/* One column of a table being read: whether it is numbers or text, and the codes of its texts. */
#pragma once
#include "io/csv/cells.h"
#include "io/csv/records.h"

/* Starts zeroed, but for its name and maybe `earlier_kind`. */
typedef struct {
    const char *name;
    char earlier_kind; /* in the file that this one is like, or 0 */
    bool is_text;      /* even where a cell looks like a number */
    bool is_numbers;   /* even where a cell looks like a code */
    bool is_fixed;     /* no levels may be added */
    bool is_mask, na_is_text;
    bool doubts_na, doubts_zeros;
    bool has_bare_text, is_text_by_quotes, is_text_by_zeros;
    bool has_comma; /* in a quoted number, which is a reason for its quotes */
    bool has_thousands;
    bool has_last_zero;      /* among decimals. This and the next are only for padded numbers */
    uint32_t decimal_counts; /* bit k is set if a number has k decimals */
    size_t numbers, texts, quoted_numbers, percents;
    size_t padded;                      /* numbers with a leading zero */
    size_t quoted_gaps, gap_words, nas; /* missing cells, which may yet be texts */
    size_t first_text_line;
    int currency;
    size_t other_currency_line;
    sgbl_texts levels; /* in order of arrival, until the column is finished */
    size_t level_capacity;
    void *tree;          /* of tsearch, from text to code; it owns the texts */
    const char **recent; /* NULL, or a cache that spares most searches of the tree */
} sgbl_column;

/* Makes the column text, with these levels if there are any. */
sgbl_status sgbl_column_declare(sgbl_column *column, sgbl_texts levels);

/* *value is the cell's number, its provisional code, or NaN. */
sgbl_status sgbl_column_read(sgbl_column *column, const sgbl_records *records, const char *text,
                             bool is_quoted, const sgbl_csv_options *options, double *value);

/* 0 if there is no such level. */
size_t sgbl_column_code(const sgbl_column *column, const char *text);

/* Sorts the levels and renumbers column `col` to match. TRUE and FALSE become 1 and 0. */
sgbl_status sgbl_column_finish(sgbl_column *column, const sgbl_array *array, size_t col);

void sgbl_column_release(sgbl_column *column);

/* The rest is for after a pass over the file, and stands in column_kind.c. */

/* Whether it has 038.9, say, which is a code or a measurement. If so, each number is to be
 * measured before the column is classified. */
bool sgbl_column_has_padded_fractions(const sgbl_column *column, const sgbl_array *array,
                                      size_t col);
void sgbl_column_measure(sgbl_column *column, const char *text, char decimal);

/* Settles whether it is text. Returns whether cells were taken for numbers, or for missing, that
 * are texts after all. `quotes_tell` in a file that quotes only what it must. */
bool sgbl_column_classify(sgbl_column *column, const sgbl_array *array, size_t col,
                          bool quotes_tell);

/* Refuses numbers that have stray text among them, or are in different units. */
sgbl_status sgbl_column_check(const sgbl_column *column, const sgbl_input *input,
                              const sgbl_csv_options *options);

/* One of the SGBL_KIND letters. */
char sgbl_column_kind(const sgbl_column *column);
