/* Hints for memory that the processor cannot foresee, or that another core may hold. */
#pragma once
#include <stddef.h>

enum { SGBL_CACHE_LINE = 64 };

static inline void sgbl_will_read(const void *memory, size_t bytes) {
    for (size_t byte = 0; byte < bytes; byte += SGBL_CACHE_LINE)
        __builtin_prefetch((const char *)memory + byte, 0);
    __builtin_prefetch((const char *)memory + bytes - 1, 0);
}

/* Without this, a store waits for other cores to give up their copies, one line at a time. */
static inline void sgbl_will_write(const void *memory, size_t bytes) {
    for (size_t byte = 0; byte < bytes; byte += SGBL_CACHE_LINE)
        __builtin_prefetch((const char *)memory + byte, 1);
    __builtin_prefetch((const char *)memory + bytes - 1, 1);
}
