/* Lists of the bits that are set. */
#pragma once
#include "simd/vector.h"

/* For each byte, the positions of its set bits, one to a byte. */
extern const uint64_t sgbl_simd_set_positions[256] __attribute__((visibility("hidden")));

/* Appends `first` plus the position of each set bit, and returns the new end of the list. It may
 * write 32 entries past that: a loop over the set bits alone would mispredict its end. */
SGBL_INLINED uint32_t *simd_list_bits(uint64_t word, uint32_t first, uint32_t *end) {
    if (SIMD_BYTES < 64 && word == 0)
        return end;
#if SIMD_BYTES == 64
    const simd_u64s eights = (simd_u64s){0, 1, 2, 3, 4, 5, 6, 7} * 0x0808080808080808;
    __m512i positions = (__m512i)(eights + 0x0706050403020100);
    positions = _mm512_mask_compress_epi8(positions, word, positions);
    int count = __builtin_popcountll(word);
    SIMD_UNROLLED(part, 4) {
        if (part == 2 && count <= 32)
            break;
        SIMD_AT(simd_u32s, end + 16 * part) =
            first + (simd_u32s)_mm512_cvtepu8_epi32(_mm512_castsi512_si128(positions));
        positions = _mm512_alignr_epi32(positions, positions, 4);
    }
    end += count;
#elif SIMD_BYTES == 32 || defined(SIMD_NEON)
    simd_u32s base = (simd_u32s){0} + first;
    SIMD_UNROLLED(part, 8) {
        const void *positions = &sgbl_simd_set_positions[word & 0xFF];
#ifdef SIMD_NEON
        uint16x8_t widened = vmovl_u8(vld1_u8(positions));
        vst1q_u32(end, vaddw_u16(base, vget_low_u16(widened)));
        vst1q_u32(end + 4, vaddw_high_u16(base, widened));
#else
        SIMD_AT(simd_u32s, end) =
            base + (simd_u32s)_mm256_cvtepu8_epi32(_mm_loadl_epi64(positions));
#endif
        base += 8;
        end += __builtin_popcountll(word & 0xFF);
        word >>= 8;
    }
#else
    for (; word; word &= word - 1)
        *end++ = first + (uint32_t)__builtin_ctzll(word);
#endif
    return end;
}
