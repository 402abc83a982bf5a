/* Whether a first row of numbers names the columns, as years and pandas' 0, 1, 2 do. */
#pragma once
#include "io/formats.h"

typedef struct {
    double first, second, third, last, least, most;
    size_t count, wholes; /* below the first */
    bool is_first_bare;   /* digits alone, unlike "2.0" */
    bool rises, falls, recurs;
} sgbl_number_column;

/* `first` is NaN where the first cell is no number. */
sgbl_number_column sgbl_number_column_start(double first, bool is_bare);
void sgbl_number_column_add(sgbl_number_column *column, double value);

/* DETECT where it could be either. It reorders the columns. */
sgbl_choice sgbl_judge_number_header(sgbl_number_column *columns, size_t count);
