#include "sgbl/rng.h"

#include <Random123/philox.h>

/* Keeps the three uses of a key from ever sharing a Philox counter. */
enum { FOR_CHILD = 1, FOR_NAME, FOR_STREAM };

static philox4x64_ctr_t scramble(sgbl_key key, uint64_t use, uint64_t first, uint64_t second) {
    philox4x64_ctr_t counter = {{first, second, use, 0}};
    philox4x64_key_t philox_key = {{key.words[0], key.words[1]}};
    return philox4x64(counter, philox_key);
}

static sgbl_key derive(sgbl_key parent, uint64_t use, uint64_t index) {
    philox4x64_ctr_t block = scramble(parent, use, index, 0);
    return (sgbl_key){{block.v[0], block.v[1]}};
}

sgbl_key sgbl_key_from_seed(uint64_t seed) {
    return sgbl_key_child((sgbl_key){{0, 0}}, seed);
}

sgbl_key sgbl_key_child(sgbl_key parent, uint64_t index) {
    return derive(parent, FOR_CHILD, index);
}

sgbl_key sgbl_key_named(sgbl_key parent, const char *purpose) {
    for (; *purpose; purpose++)
        parent = derive(parent, FOR_NAME, (unsigned char)*purpose);
    return derive(parent, FOR_NAME, 0);
}

sgbl_rng sgbl_rng_at(sgbl_key key, uint64_t chain, uint64_t step) {
    philox4x64_ctr_t block = scramble(key, FOR_STREAM, chain, step);
    return (sgbl_rng){block.v[0], block.v[1], block.v[2], block.v[3]};
}

static inline uint64_t draw_below(sgbl_rng *rng, uint64_t limit) {
    /* Lemire's method: the high word of a product, redrawn when the low word marks a surplus. */
    __uint128_t product = (__uint128_t)sgbl_rng_next(rng) * limit;
    if ((uint64_t)product < limit) {
        uint64_t surplus = -limit % limit;
        while ((uint64_t)product < surplus)
            product = (__uint128_t)sgbl_rng_next(rng) * limit;
    }
    return (uint64_t)(product >> 64);
}

uint64_t sgbl_rng_below(sgbl_rng *rng, uint64_t limit) {
    return draw_below(rng, limit);
}

/* A local copy of the stream stays in registers. */
void sgbl_rng_fill_below(sgbl_rng *rng, uint64_t limit, size_t count, size_t *out) {
    sgbl_rng local = *rng;
    for (size_t i = 0; i < count; i++)
        out[i] = draw_below(&local, limit);
    *rng = local;
}
