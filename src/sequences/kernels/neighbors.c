/* Each lane has a binary counter of differences, stored one bit to a vector. Carry-save adders feed
 * it at five logical operations a site, and it starts so that it overflows at one too many. */
#include "sequences/kernels/neighbors.h"

#include "core/kernels/clones.h"

enum { LOW_BITS = 4, MOST_BITS = 32 };

/* Adds two bits to `sum`. Vectors go by pointer, since the two clones pass them differently. */
SGBL_INLINED void add_pair(sgbl_lanes *sum, sgbl_lanes *carry, const sgbl_lanes *first,
                           const sgbl_lanes *second) {
    sgbl_lanes odd = *first ^ *second;
    *carry = (*first & *second) | (odd & *sum);
    *sum ^= odd;
}

SGBL_INLINED void add_four_sites(sgbl_lanes *low, sgbl_lanes *fours, const sgbl_lanes *differs,
                                 size_t categories, const uint8_t *codes) {
    sgbl_lanes twos[2];
    add_pair(&low[0], &twos[0], differs + codes[0], differs + categories + codes[1]);
    differs += 2 * categories;
    add_pair(&low[0], &twos[1], differs + codes[2], differs + categories + codes[3]);
    add_pair(&low[1], fours, &twos[0], &twos[1]);
}

SGBL_INLINED void add_eight_sites(sgbl_lanes *low, sgbl_lanes *eights, const sgbl_lanes *differs,
                                  size_t categories, const uint8_t *codes) {
    sgbl_lanes fours[2];
    add_four_sites(low, &fours[0], differs, categories, codes);
    add_four_sites(low, &fours[1], differs + 4 * categories, categories, codes + 4);
    add_pair(&low[2], eights, &fours[0], &fours[1]);
}

SGBL_VECTORIZED size_t sgbl_find_neighbors(const sgbl_lane_block *block, const uint8_t *codes,
                                           sgbl_lanes *near) {
    size_t categories = block->categories, high_bits = 0;
    uint64_t start = ~(uint64_t)block->most_differences;
    sgbl_lanes low[LOW_BITS], high[MOST_BITS], far = block->unused;
    for (size_t bit = 0; bit < LOW_BITS; bit++)
        low[bit] = (sgbl_lanes){0} - (start >> bit & 1);
    for (; block->most_differences >> (LOW_BITS + high_bits) != 0; high_bits++)
        high[high_bits] = (sgbl_lanes){0} - (start >> (LOW_BITS + high_bits) & 1);

    for (size_t site = 0; site < block->sites; site += SGBL_SITE_GROUP) {
        const sgbl_lanes *differs = block->differs + site * categories;
        sgbl_lanes eights[2], carry;
        add_eight_sites(low, &eights[0], differs, categories, codes + site);
        add_eight_sites(low, &eights[1], differs + 8 * categories, categories, codes + site + 8);
        add_pair(&low[3], &carry, &eights[0], &eights[1]);
        for (size_t bit = 0; bit < high_bits; bit++) {
            sgbl_lanes before = high[bit];
            high[bit] ^= carry;
            carry &= before;
        }
        far |= carry;
        if ((far[0] & far[1] & far[2] & far[3]) == UINT64_MAX)
            return 0;
    }

    *near = ~far;
    size_t count = 0;
    for (size_t word = 0; word < SGBL_LANE_WORDS; word++)
        count += (size_t)__builtin_popcountll((*near)[word]);
    return count;
}
