/* Generators like sgbl_rng_next, side by side in vectors. A step gives a word of each in turn,
 * whatever the width. Define SIMD_STREAMS as 4 or 8 before including this. */
#pragma once
#include "simd/vector.h"

#if SIMD_BYTES < 8 * SIMD_STREAMS
#define STREAM_BYTES SIMD_BYTES
#else
#define STREAM_BYTES (8 * SIMD_STREAMS)
#endif

enum { STREAM_FIELD_BYTES = 8 * SIMD_STREAMS, STREAM_PARTS = STREAM_FIELD_BYTES / STREAM_BYTES };

typedef uint64_t stream_words __attribute__((vector_size(STREAM_BYTES)));
typedef uint8_t stream_bytes __attribute__((vector_size(STREAM_BYTES)));

typedef struct {
    stream_words a[STREAM_PARTS], b[STREAM_PARTS], c[STREAM_PARTS], counter[STREAM_PARTS];
} simd_streams;

/* In memory they are the values of each field in turn. A copy of the whole struct would pass
 * through wider vectors, and wait for the stores that they span. */
SGBL_INLINED simd_streams simd_streams_load(const void *memory) {
    simd_streams state;
    SIMD_UNROLLED(part, STREAM_PARTS) {
        const char *bytes = (const char *)memory + part * STREAM_BYTES;
        state.a[part] = SIMD_AT(stream_words, bytes);
        state.b[part] = SIMD_AT(stream_words, bytes + STREAM_FIELD_BYTES);
        state.c[part] = SIMD_AT(stream_words, bytes + 2 * STREAM_FIELD_BYTES);
        state.counter[part] = SIMD_AT(stream_words, bytes + 3 * STREAM_FIELD_BYTES);
    }
    return state;
}

SGBL_INLINED void simd_streams_store(const simd_streams *state, void *memory) {
    SIMD_UNROLLED(part, STREAM_PARTS) {
        char *bytes = (char *)memory + part * STREAM_BYTES;
        SIMD_AT(stream_words, bytes) = state->a[part];
        SIMD_AT(stream_words, bytes + STREAM_FIELD_BYTES) = state->b[part];
        SIMD_AT(stream_words, bytes + 2 * STREAM_FIELD_BYTES) = state->c[part];
        SIMD_AT(stream_words, bytes + 3 * STREAM_FIELD_BYTES) = state->counter[part];
    }
}

SGBL_INLINED stream_words simd_streams_step(simd_streams *state, size_t part) {
    stream_words b = state->b[part], c = state->c[part];
    stream_words result = (state->a[part] + state->counter[part]) + b;
#if SIMD_BYTES == 32 /* it has no rotation, but a shuffle of bytes is as quick */
#define ROTATED(at) (at) + 5, (at) + 6, (at) + 7, (at), (at) + 1, (at) + 2, (at) + 3, (at) + 4
    stream_words rotated = (stream_words)__builtin_shufflevector(
        (stream_bytes)c, (stream_bytes)c, ROTATED(0), ROTATED(8), ROTATED(16), ROTATED(24));
#else
    stream_words rotated = (c << 24) | (c >> 40);
#endif
    state->counter[part] += 1;
    state->a[part] = b ^ (b >> 11);
    state->b[part] = c + (c << 3);
    state->c[part] = rotated + result;
    return result;
}

/* Each 64 bytes are taken as vectors 0, 1 and so on, in that order. */
SGBL_INLINED simd_u64s simd_streams_next(simd_streams *state, size_t vector) {
    stream_words words = simd_streams_step(state, vector % STREAM_PARTS);
#if STREAM_BYTES < SIMD_BYTES
    return __builtin_shufflevector(words, simd_streams_step(state, 0), 0, 1, 2, 3, 4, 5, 6, 7);
#else
    return words;
#endif
}
