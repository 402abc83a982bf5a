#include "sgbl/array.h"

#include <stdio.h>
#include <string.h>

sgbl_array sgbl_vector_of(double *values, size_t count) {
    sgbl_array vector = sgbl_matrix_of(values, count, 1);
    vector.is_vector = true;
    return vector;
}

sgbl_array sgbl_matrix_of(double *values, size_t rows, size_t cols) {
    sgbl_array matrix = {.storage = SGBL_DOUBLE, .rows = rows, .cols = cols, .stride = cols};
    matrix.data = values;
    return matrix;
}

static double sparse_get(const sgbl_array *array, size_t row, size_t col) {
    size_t low = array->row_start[row], high = array->row_start[row + 1];
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (array->columns[middle] == col)
            return ((const double *)array->data)[middle];
        if (array->columns[middle] < col)
            low = middle + 1;
        else
            high = middle;
    }
    return 0;
}

double sgbl_array_get(const sgbl_array *array, size_t row, size_t col) {
    size_t start = row * array->stride;
    switch (array->storage) {
    case SGBL_DOUBLE:
        return ((const double *)array->data)[start + col];
    case SGBL_FLOAT:
        return ((const float *)array->data)[start + col];
    case SGBL_BITS:
        return (double)(((const uint64_t *)array->data)[start + col / 64] >> (col % 64) & 1);
    case SGBL_SPARSE:
        break;
    }
    return sparse_get(array, row, col);
}

void sgbl_array_set(const sgbl_array *array, size_t row, size_t col, double value) {
    size_t start = row * array->stride;
    if (array->storage == SGBL_DOUBLE) {
        ((double *)array->data)[start + col] = value;
    } else if (array->storage == SGBL_FLOAT) {
        ((float *)array->data)[start + col] = (float)value;
    } else if (array->storage == SGBL_BITS) {
        uint64_t *word = (uint64_t *)array->data + start + col / 64;
        uint64_t bit = (uint64_t)1 << (col % 64);
        *word = value != 0 ? *word | bit : *word & ~bit;
    }
}

void sgbl_array_read_row(const sgbl_array *array, size_t row, double *out) {
    size_t start = row * array->stride, cols = array->cols;
    if (array->storage == SGBL_DOUBLE) {
        memmove(out, (const double *)array->data + start, cols * sizeof *out);
    } else if (array->storage == SGBL_FLOAT) {
        const float *values = (const float *)array->data + start;
        for (size_t col = 0; col < cols; col++)
            out[col] = values[col];
    } else if (array->storage == SGBL_BITS) {
        const uint64_t *words = (const uint64_t *)array->data + start;
        memset(out, 0, cols * sizeof *out);
        for (size_t word = 0; word < sgbl_words_for_bits(cols); word++)
            for (uint64_t bits = words[word]; bits; bits &= bits - 1)
                out[word * 64 + (size_t)__builtin_ctzll(bits)] = 1;
    } else {
        memset(out, 0, cols * sizeof *out);
        for (size_t k = array->row_start[row]; k < array->row_start[row + 1]; k++)
            out[array->columns[k]] = ((const double *)array->data)[k];
    }
}

void sgbl_array_write_row(const sgbl_array *array, size_t row, const double *values) {
    size_t start = row * array->stride, cols = array->cols;
    if (array->storage == SGBL_DOUBLE) {
        memmove((double *)array->data + start, values, cols * sizeof *values);
    } else if (array->storage == SGBL_FLOAT) {
        float *out = (float *)array->data + start;
        for (size_t col = 0; col < cols; col++)
            out[col] = (float)values[col];
    } else if (array->storage == SGBL_BITS) {
        uint64_t *words = (uint64_t *)array->data + start;
        memset(words, 0, sgbl_words_for_bits(cols) * sizeof *words);
        for (size_t col = 0; col < cols; col++)
            words[col / 64] |= (uint64_t)(values[col] != 0) << (col % 64);
    }
}

sgbl_array sgbl_array_row_range(const sgbl_array *array, size_t first, size_t count) {
    sgbl_array view = *array;
    view.rows = count;
    size_t width = array->storage == SGBL_FLOAT ? sizeof(float) : sizeof(double);
    if (array->storage == SGBL_SPARSE)
        view.row_start += first;
    else if (count > 0)
        view.data = (char *)array->data + first * array->stride * width;
    return view;
}

sgbl_shape sgbl_array_shape(const sgbl_array *array) {
    sgbl_shape shape;
    if (array->is_vector)
        (void)snprintf(shape.text, sizeof shape.text, "vector of %zu", array->rows);
    else
        (void)snprintf(shape.text, sizeof shape.text, "%zu x %zu matrix", array->rows, array->cols);
    return shape;
}
