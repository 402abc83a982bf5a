/* OpenBLAS maps 128 MiB for each thread that is inside it, and if the system refuses, it tries
 * again for ever. It keeps a buffer once it has it. So under ulimit -v the buffers are mapped
 * beforehand, and no more threads compute than there are buffers. Without such a limit, all this
 * does nothing.
 */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#include "sgbl/status.h"

/* ENOMEM if not even the main thread has a buffer. */
sgbl_status sgbl_check_blas_buffer(void);

/* How many threads, of `wanted`, can compute at once, the main one included. It is kept so low that
 * half of the address space is left for data, unless that would be fewer than `needed`. */
size_t sgbl_reserve_blas_buffers(size_t needed, size_t wanted);

/* For other threads than the main one, around their work. False if none is free and not `waits`. */
bool sgbl_borrow_blas_buffer(bool waits);
void sgbl_return_blas_buffer(void);
