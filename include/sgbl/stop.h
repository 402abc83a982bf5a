/* Long calls take a `const atomic_bool *stop`, which may be NULL, and poll it. */
#pragma once
#include <stdatomic.h>
#include <stdbool.h>

#include "sgbl/status.h"

/* ESTOPPED if *stop is set, else OK. */
static inline sgbl_status sgbl_poll(const atomic_bool *stop) {
    if (stop && atomic_load_explicit(stop, memory_order_relaxed))
        return sgbl_fail(SGBL_ESTOPPED, "interrupted");
    return SGBL_OK;
}
