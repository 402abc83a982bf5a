/* One column of a table being read: whether it is numbers or text, and the codes of its texts. */
#pragma once
#include "io/csv/cells.h"
#include "io/csv/records.h"

/* Starts zeroed, but for its name. */
typedef struct {
    const char *name;
    bool is_text;  /* even where a cell looks like a number */
    bool is_fixed; /* no levels may be added */
    bool has_bare_text, is_text_by_quotes;
    bool has_comma; /* in a quoted number, which is a reason for its quotes */
    size_t numbers, texts, quoted_numbers, quoted_missing, first_text_line;
    sgbl_texts levels; /* in order of arrival, until the column is finished */
    size_t level_capacity;
    void *tree;          /* of tsearch, from text to code; it owns the texts */
    const char **recent; /* NULL, or a cache that spares most searches of the tree */
} sgbl_column;

/* Makes the column text, with these levels if there are any. */
sgbl_status sgbl_column_declare(sgbl_column *column, sgbl_texts levels);

/* *value is the cell's number, its provisional code, or NaN. */
sgbl_status sgbl_column_read(sgbl_column *column, const sgbl_records *records, size_t cell,
                             const sgbl_csv_options *options, double *value);

/* Whether all its values are numbers in quotes that they do not need. */
bool sgbl_column_is_quoted_digits(const sgbl_column *column);

/* After a pass over the file: refuses numbers with stray text among them. Sets *is_stale if cells
 * were taken for numbers, or for missing, in what has turned out to be text. */
sgbl_status sgbl_column_judge(sgbl_column *column, const sgbl_input *input, bool *is_stale);

/* Sorts the levels and renumbers column `col` to match. TRUE and FALSE become 1 and 0. */
sgbl_status sgbl_column_finish(sgbl_column *column, const sgbl_array *array, size_t col);

void sgbl_column_release(sgbl_column *column);
