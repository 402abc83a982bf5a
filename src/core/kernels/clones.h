#pragma once

/* Compiles a loop a second time with wider vectors, to be chosen at load time. That choice
 * would come before ThreadSanitizer is ready, and crash it. */
#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__)
#define SGBL_VECTORIZED __attribute__((target_clones("avx2", "default")))
#else
#define SGBL_VECTORIZED
#endif

/* Inlined even where the compiler would not, as into each clone or for constant arguments. */
#define SGBL_INLINED static inline __attribute__((always_inline))
