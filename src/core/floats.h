#pragma once
#include <stddef.h>

/* Copies floats to doubles, and returns `out`. */
double *sgbl_widen(const float *values, size_t count, double *out);
