/* A categorical draw by rejection from small integer odds.
 *
 * A category whose coarse field is d below the largest is proposed with odds of coin_decay(d) / 32,
 * plus 1. Given the errors in coin.h, its true odds on the scale of DIE_SCALE lie between
 * DIE_SURE_SHARE (odds - 1) and those odds. So 29 proposals in 30 are accepted without an exp. */
#pragma once
#include <stdint.h>

#include "rbm/kernels/coin.h"

#define DIE_SCALE (0.985 * 1024)
#define DIE_SURE_SHARE 0.97

enum { DIE_FACES = 32, DIE_SHIFT = 5, DICE_AT_ONCE = 32 };

typedef struct {
    /* 0, then the running totals of the odds, which stay below 2^15. Spare faces add nothing. */
    int16_t edges[1 + DIE_FACES];
    int16_t largest_field;
} rbm_die;

/* A proposed face, which stands if its true odds are above this uniform share of its own. */
typedef struct {
    size_t face;
    double height;
} rbm_roll;
