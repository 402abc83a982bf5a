/* Rows of totals or averages at the edges of a table, found by their values. */
#pragma once
#include "io/csv/csv.h"

typedef enum {
    SGBL_NO_TOTALS,
    SGBL_LIKELY_TOTALS,
    SGBL_SURE_TOTALS,
    SGBL_SUBTOTALS /* of a part of the rows above, so that there must be more of them */
} sgbl_totals_kind;

typedef struct {
    sgbl_totals_kind kind;
    size_t row;        /* from 0 */
    size_t first, end; /* the rows of data */
} sgbl_totals;

sgbl_totals sgbl_totals_find(const sgbl_array *array, const sgbl_csv_labels *labels);

/* What a writer puts after a number to say that its row is data. */
#define SGBL_DATA_MARK "e0"
