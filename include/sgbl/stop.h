/* Long calls take a `const sgbl_stop *`, which may be NULL, and poll it. */
#pragma once
#include <stdbool.h>

#include "sgbl/status.h"

SGBL_BEGIN_DECLS

/* An atomic bool. Any thread or signal handler may set it; only its owner clears it. */
typedef SGBL_ATOMIC(bool) sgbl_stop;

/* ESTOPPED if *stop is set, else OK. */
static inline sgbl_status sgbl_poll(const sgbl_stop *stop) {
    if (stop && *stop)
        return sgbl_fail(SGBL_ESTOPPED, "interrupted");
    return SGBL_OK;
}

SGBL_END_DECLS
