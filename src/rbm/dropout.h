/* Which hidden units a row or chain leaves out. The data and the chains call this alike. */
#pragma once
#include <stdbool.h>

#include "sgbl/rng.h"
#include "sgbl/status.h"

static inline sgbl_status rbm_check_dropout(double dropout) {
    return dropout >= 0 && dropout < 1
               ? SGBL_OK
               : sgbl_fail(SGBL_EINVAL, "dropout must be at least 0 and below 1");
}

static inline sgbl_rng rbm_dropout_stream(sgbl_key key, size_t row, uint64_t step) {
    return sgbl_rng_at(sgbl_key_child(key, 0), row, step);
}

/* Call it once for each hidden unit, in order. */
static inline bool rbm_is_dropped(sgbl_rng *stream, double dropout) {
    return sgbl_rng_uniform(stream) < dropout;
}
