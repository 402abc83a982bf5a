/* Arrays whose memory the library makes, and the check of those that a caller describes. */
#include <stdlib.h>

#include "core/memory.h"
#include "linalg/arrange.h"
#include "linalg/array_internal.h"

static sgbl_status check_shape(sgbl_storage storage, size_t rows, size_t cols, const char *name) {
    if ((unsigned)storage > SGBL_SPARSE)
        return sgbl_fail(SGBL_EINVAL, "%s has the unknown storage %d", name, (int)storage);
    if (rows > SGBL_MAX_DIMENSION || cols > SGBL_MAX_DIMENSION)
        return sgbl_fail(SGBL_ETOOBIG, "%s is %zu x %zu, and a side is at most %zu", name, rows,
                         cols, SGBL_MAX_DIMENSION);
    return SGBL_OK;
}

sgbl_status sgbl_array_check(const sgbl_array *array, const char *name) {
    if (!array)
        return sgbl_fail(SGBL_EINVAL, "%s is NULL", name);
    sgbl_status status = check_shape(array->storage, array->rows, array->cols, name);
    if (status != SGBL_OK)
        return status;
    if (array->is_vector && (array->cols != 1 || !sgbl_array_is_dense(array)))
        return sgbl_fail(SGBL_EINVAL, "%s is a vector, so it needs one column of doubles or floats",
                         name);
    if (array->storage == SGBL_SPARSE) {
        bool is_whole = array->row_start &&
                        (sgbl_array_nonzeros(array) == 0 || (array->data && array->columns));
        return is_whole ? SGBL_OK
                        : sgbl_fail(SGBL_EINVAL,
                                    "%s is sparse, so it needs row_start, columns and data", name);
    }
    if (sgbl_array_count(array) > 0 && !array->data)
        return sgbl_fail(SGBL_EINVAL, "%s has no data", name);
    if (array->rows > 1 && array->stride < sgbl_row_units(array->storage, array->cols))
        return sgbl_fail(SGBL_EINVAL, "the stride of %s, %zu, is shorter than a row", name,
                         array->stride);
    return SGBL_OK;
}

sgbl_status sgbl_array_new(sgbl_storage storage, size_t rows, size_t cols, size_t nonzeros,
                           sgbl_array *out) {
    *out = (sgbl_array){0};
    sgbl_status status = check_shape(storage, rows, cols, "the new array");
    if (status != SGBL_OK)
        return status;
    *out = (sgbl_array){.storage = storage, .rows = rows, .cols = cols};
    if (storage != SGBL_SPARSE) {
        out->stride = sgbl_row_units(storage, cols);
        out->data = sgbl_allocate_zeros(rows * out->stride, sgbl_unit_bytes(storage));
        return out->data ? SGBL_OK : SGBL_ENOMEM;
    }
    out->data = sgbl_allocate(nonzeros, sizeof(double));
    out->columns = sgbl_allocate(nonzeros, sizeof(uint32_t));
    out->row_start = sgbl_allocate_zeros(rows + 1, sizeof(size_t));
    if (out->data && out->columns && out->row_start)
        return SGBL_OK;
    sgbl_array_free(out);
    return SGBL_ENOMEM;
}

void sgbl_array_free(sgbl_array *array) {
    if (!array)
        return;
    free(array->data);
    free(array->columns);
    free(array->row_start);
    *array = (sgbl_array){0};
}

sgbl_status sgbl_array_to(const sgbl_array *array, sgbl_storage storage, sgbl_array *out) {
    sgbl_array copy = {0};
    sgbl_status status = sgbl_array_check(array, "the array");
    if (status == SGBL_OK && storage == SGBL_BITS)
        status = sgbl_array_check_binary(array);
    if (status == SGBL_OK) {
        size_t nonzeros = storage == SGBL_SPARSE ? sgbl_array_nonzeros(array) : 0;
        status = sgbl_array_new(storage, array->rows, array->cols, nonzeros, &copy);
    }
    if (status == SGBL_OK) {
        copy.is_vector = array->is_vector && sgbl_array_is_dense(&copy);
        sgbl_array_copy(array, &copy);
    }
    *out = copy;
    return status;
}

sgbl_status sgbl_array_take(const sgbl_array *array, const size_t *rows, size_t count,
                            sgbl_array *out) {
    sgbl_array copy = {0};
    size_t nonzeros = 0;
    sgbl_status status = sgbl_array_check(array, "the array");
    for (size_t i = 0; i < count && status == SGBL_OK; i++) {
        if (rows[i] >= array->rows)
            status = sgbl_fail(SGBL_EINVAL, "row %zu is past the array's %zu rows", rows[i] + 1,
                               array->rows);
        else if (array->storage == SGBL_SPARSE)
            nonzeros += array->row_start[rows[i] + 1] - array->row_start[rows[i]];
    }
    if (status == SGBL_OK)
        status = sgbl_array_new(array->storage, count, array->cols, nonzeros, &copy);
    if (status == SGBL_OK) {
        copy.is_vector = array->is_vector;
        sgbl_array_gather_rows(array, rows, &copy);
    }
    *out = copy;
    return status;
}
