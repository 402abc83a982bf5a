#include "core/grow.h"

#include <stdlib.h>
#include <string.h>

#include "core/memory.h"

sgbl_status sgbl_grow(void *pointer, size_t *capacity, size_t count, size_t item_size) {
    if (count <= *capacity)
        return SGBL_OK;
    size_t wanted = count + count / 2;
    sgbl_status status = sgbl_check_memory(wanted, item_size);
    if (status != SGBL_OK)
        return status;

    void *block;
    memcpy(&block, pointer, sizeof block);
    block = realloc(block, wanted * item_size);
    if (!block)
        return sgbl_out_of_memory();
    memcpy(pointer, &block, sizeof block);
    *capacity = wanted;
    return SGBL_OK;
}
