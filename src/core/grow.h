#pragma once
#include <stddef.h>

#include "sgbl/status.h"

/* Makes room for `count` items in the malloc'ed block that `pointer` holds the address of. On
 * failure the block stays as it was. */
sgbl_status sgbl_grow(void *pointer, size_t *capacity, size_t count, size_t item_size);
