/* Random streams. A key names a stream by seed, purpose, chain and step, never by thread, so work
 * can be split in any way without changing its result. Keys are derived by Philox-4x64; a stream
 * is an SFC64 generator started from its key. */
#pragma once
#include <stddef.h>
#include <stdint.h>

#include "sgbl/linkage.h"

SGBL_BEGIN_DECLS

typedef struct {
    uint64_t words[2];
} sgbl_key;

/* The whole state: copy it to save a stream's position. */
typedef struct {
    uint64_t a, b, c, counter;
} sgbl_rng;

sgbl_key sgbl_key_from_seed(uint64_t seed);

/* Children are independent of their parent and of each other. */
sgbl_key sgbl_key_child(sgbl_key parent, uint64_t index);
sgbl_key sgbl_key_named(sgbl_key parent, const char *purpose);

/* The stream that `key` gives to one chain at one step. A stream is for one thread at a time. */
sgbl_rng sgbl_rng_at(sgbl_key key, uint64_t chain, uint64_t step);

static inline uint64_t sgbl_rng_next(sgbl_rng *rng) {
    uint64_t result = rng->a + rng->b + rng->counter++;
    rng->a = rng->b ^ (rng->b >> 11);
    rng->b = rng->c + (rng->c << 3);
    rng->c = ((rng->c << 24) | (rng->c >> 40)) + result;
    return result;
}

/* Uniform on the open interval (0, 1), so its logarithm is finite. */
static inline double sgbl_rng_uniform(sgbl_rng *rng) {
    return ((double)(int64_t)(sgbl_rng_next(rng) >> 12) + 0.5) * 0x1p-52;
}

/* Uniform on 0 .. limit - 1, without bias. `limit` is at least 1. */
uint64_t sgbl_rng_below(sgbl_rng *rng, uint64_t limit);

/* The same values as `count` single draws. */
void sgbl_rng_fill_below(sgbl_rng *rng, uint64_t limit, size_t count, size_t *out);

SGBL_END_DECLS
