/* How a sampler or an optimizer shows its state, to be saved and restored. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* One part of a state, in the object's own memory. */
typedef struct {
    const char *name;
    uint64_t *integer; /* either this, which must not exceed `limit`, */
    uint64_t limit;
    double *values; /* or `count` of these, for each stored draw if `is_per_draw` */
    size_t count;
    bool is_per_draw;
} sgbl_field;
