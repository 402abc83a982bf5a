#pragma once

/* Compiles a loop a second time with wider vectors, to be chosen at load time. */
#if defined(__x86_64__)
#define SGBL_VECTORIZED __attribute__((target_clones("avx2", "default")))
#else
#define SGBL_VECTORIZED
#endif
