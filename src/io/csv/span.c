#include "io/csv/span.h"

#include <math.h>

static double dot(const double *a, const double *b, size_t rows) {
    double sum = 0;
    for (size_t row = 0; row < rows; row++)
        sum += a[row] * b[row];
    return sum;
}

bool sgbl_span_add(sgbl_span *span, double *values, size_t rows) {
    double sum = 0, squares = dot(values, values, rows);
    for (size_t row = 0; row < rows; row++)
        sum += values[row];
    double spread = sqrt(fmax(0, squares - sum * sum / (double)rows));
    for (size_t i = 0; i < span->count; i++) {
        double part = dot(values, span->basis[i], rows);
        for (size_t row = 0; row < rows; row++)
            values[row] -= part * span->basis[i][row];
    }
    double rest = sqrt(dot(values, values, rows));
    if (span->count == rows || !(rest > spread / 50 + 1e-9 * sqrt(squares)))
        return false;
    for (size_t row = 0; row < rows; row++)
        span->basis[span->count][row] = values[row] / rest;
    span->count++;
    return true;
}
