/* Linux promises more memory than it has and kills the process later, so large requests are
 * checked against the machine first. */
#pragma once
#include <stddef.h>

#include "sgbl/status.h"

/* ENOMEM, naming both sizes, if count * size bytes exceed the machine's memory, or what ulimit or a
 * cgroup allows. */
sgbl_status sgbl_check_memory(size_t count, size_t size);

/* count * size bytes, not cleared, aligned to a cache line; release them with free. NULL, with the
 * cause recorded, on failure. */
void *sgbl_allocate(size_t count, size_t size);
void *sgbl_allocate_zeros(size_t count, size_t size);
