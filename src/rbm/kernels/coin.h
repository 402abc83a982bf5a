/* A Bernoulli draw in 16-bit integers that knows when it might be wrong.
 *
 * With e = exp(-|x|), a unit takes its less likely value when u < e (1 - u), for a uniform u. Both
 * sides are computed from 16 bits of u and a coarse x. If they differ by more than their worst
 * error, the exact draw would give the same answer. If not, as for about 1 unit in 1,000, the
 * caller draws more bits of u and decides in double precision. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

/* Coarse fields count in ln(2) / 128, so that exp(-|x|) is a power of two times a short series. */
#define COIN_UNITS_PER_NAT (128 / 0.69314718055994531)

enum {
    COIN_LARGEST_FIELD = 2047, /* beyond it, e is below the last bit */
    /* 65536 * 2^-f is C0 - f (C1 - f C2) on [0, 1), within 0.18%. */
    COIN_C0 = 65422,
    COIN_C1 = 43647,
    COIN_C2 = 11049,
    /* The field is off by up to 1.5 units, or 0.82% of e. With the series that is under 700 /
     * 65536; the constant covers the bits that are cut off. */
    COIN_RELATIVE_ERROR = 700,
    COIN_ABSOLUTE_ERROR = 4
};

static inline int16_t coin_field(int16_t sum, int16_t gain, int16_t offset) {
    int32_t field = ((sum * gain + 0x4000) >> 15) + offset;
    return (int16_t)(field > INT16_MAX ? INT16_MAX : field < INT16_MIN ? INT16_MIN : field);
}

typedef struct {
    bool on, unsure;
} coin_toss;

/* 32768 exp(-x), for a coarse x of at least 0. */
static inline uint32_t coin_decay(uint32_t magnitude) {
    magnitude = magnitude < COIN_LARGEST_FIELD ? magnitude : COIN_LARGEST_FIELD;
    uint32_t fraction = (magnitude & 127) << 9;
    uint32_t series = COIN_C0 - (fraction * (COIN_C1 - (fraction * COIN_C2 >> 16)) >> 16);
    return series >> ((magnitude >> 7) + 1);
}

static inline coin_toss coin_quick_toss(int16_t field, uint16_t uniform) {
    uint32_t e = coin_decay((uint32_t)(field < 0 ? -field : field));
    int32_t threshold = (int32_t)(e * (0xFFFFU - uniform) >> 16);
    int32_t margin = (uniform >> 1) - threshold;
    int32_t error = (threshold * COIN_RELATIVE_ERROR >> 16) + COIN_ABSOLUTE_ERROR;
    return (coin_toss){.on = (field < 0) == (margin < 0),
                       .unsure = (margin < 0 ? -margin : margin) < error};
}
