/* Linux promises more memory than it has and kills the process later, so large requests are
 * checked against the machine first. */
#pragma once
#include <stddef.h>

#include "sgbl/status.h"

/* ENOMEM, naming both sizes, if count * size bytes exceed the machine's memory, or what ulimit or a
 * cgroup allows. */
sgbl_status sgbl_check_memory(size_t count, size_t size);

/* count * size bytes, not cleared; release them with free. NULL, with the cause recorded, on
 * failure. */
void *sgbl_allocate(size_t count, size_t size);
void *sgbl_allocate_zeros(size_t count, size_t size);

/* The same, aligned to a cache line; release them with sgbl_free_aligned. This is not aligned_alloc
 * because glibc cannot reuse the hole that such a block leaves: in a loop, the heap would grow by a
 * block each time, until Lua's collector frees the small objects between the holes. */
void *sgbl_allocate_aligned(size_t count, size_t size);
void sgbl_free_aligned(void *memory); /* accepts NULL */
