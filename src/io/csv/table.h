/* A table while it is being read. */
#pragma once
#include "io/csv/column.h"
#include "io/csv/dialect.h"
#include "io/csv/text_list.h"
#include "io/csv/totals.h"

struct sgbl_csv {
    sgbl_csv_options options;
    sgbl_records records;
    sgbl_dialect dialect;
    size_t rows, cols;
    size_t passed_rows; /* of totals, above the data */
    size_t first_line;  /* of data */
    sgbl_column *columns;
    double *values;                    /* of one row */
    bool has_bare_name;                /* in the header, without quotes */
    size_t plain_rows;                 /* that were read without their columns */
    size_t hash_rows, first_hash_line; /* those that start as comments do */
    size_t totals_line, totals_rows;   /* that were left out */
    sgbl_row_shift *shifts;
    size_t shift_count, shift_capacity;
    sgbl_text_list names, row_names, note_list;
    sgbl_csv_labels labels;
    sgbl_texts notes;
    sgbl_csv_reading reading;
    char *kinds;
};

/* Refuses a file whose first lines are those of another format. */
sgbl_status sgbl_table_check_format(sgbl_input *input);

sgbl_status sgbl_table_check_width(const sgbl_csv *csv, size_t expected);
sgbl_status sgbl_table_count_rows(sgbl_csv *csv);

/* Fills the array and the columns from the rows. It may pass over the file twice. */
sgbl_status sgbl_table_read_values(sgbl_csv *csv, const sgbl_array *array);

sgbl_status sgbl_table_write_notes(sgbl_csv *csv);
