#pragma once
#include <stddef.h>

enum { SGBL_CACHE_LINE = 64 };

static inline size_t sgbl_smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

static inline size_t sgbl_larger(size_t a, size_t b) {
    return a > b ? a : b;
}

static inline size_t sgbl_divide_up(size_t total, size_t part) {
    return (total + part - 1) / part;
}

static inline size_t sgbl_round_up(size_t total, size_t part) {
    return sgbl_divide_up(total, part) * part;
}
