/* Finds out, from the start of a file, what the options leave open. */
#pragma once
#include "io/csv/csv.h"
#include "io/csv/records.h"

typedef struct {
    size_t cells;        /* in a row, with its label and without empty ones at the end */
    size_t title_lines;  /* passed over, besides those that the options skip */
    size_t rounded_line; /* one with an integer that no double equals, or 0 */
    bool has_header, has_row_names;
    bool header_lacks_corner; /* as R's write.table leaves out the cell above the row labels */
    bool starts_by_counting;  /* the first row is 0, 1, 2, ..., as is pandas' default header */
    bool has_doubtful_points; /* all are as in "1.234", between semicolons */
} sgbl_dialect;

/* Settles the delimiter and `skip` of `records`, and the decimal mark of `options`. */
sgbl_status sgbl_dialect_detect(sgbl_records *records, sgbl_csv_options *options,
                                sgbl_dialect *dialect);

/* Its last step, which weighs the first row against the `rows` - 1 below it. */
sgbl_status sgbl_dialect_read_header(sgbl_records *records, const sgbl_csv_options *options,
                                     size_t rows, sgbl_dialect *dialect);
