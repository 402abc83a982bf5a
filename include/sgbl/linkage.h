/* What lets every other header serve both C and C++. */
#pragma once

/* Functions declared between these two have C linkage, and are what libsgbl.so exports. */
#ifdef __cplusplus
#define SGBL_BEGIN_DECLS _Pragma("GCC visibility push(default)") extern "C" {
#define SGBL_END_DECLS                                                                             \
    }                                                                                              \
    _Pragma("GCC visibility pop")
#else
#define SGBL_BEGIN_DECLS _Pragma("GCC visibility push(default)")
#define SGBL_END_DECLS _Pragma("GCC visibility pop")
#endif

/* GCC and Clang lay the two forms out alike. */
#ifdef __cplusplus
#include <atomic>
#define SGBL_ATOMIC(type) std::atomic<type>
#else
#include <stdatomic.h>
#define SGBL_ATOMIC(type) _Atomic(type)
#endif
