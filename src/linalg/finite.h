#pragma once
#include "sgbl/array.h"

/* For doubles or floats. EINVAL, with a message such as "has NaN at row 2, column 3", unless the
 * array is finite. */
sgbl_status sgbl_array_check_finite(const sgbl_array *array);

static inline bool sgbl_array_is_finite(const sgbl_array *array) {
    return sgbl_array_check_finite(array) == SGBL_OK;
}
