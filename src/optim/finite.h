#pragma once
#include "sgbl/array.h"

bool sgbl_optim_all_finite(const double *values, size_t count);

/* For a double or float array. */
bool sgbl_optim_array_is_finite(const sgbl_array *array);

/* EINVAL, with a message such as "has NaN at row 2, column 3", unless the array is finite. */
sgbl_status sgbl_optim_check_finite(const sgbl_array *array);
