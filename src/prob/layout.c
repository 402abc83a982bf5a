/* The named blocks of a flat buffer. */
#include <stdio.h>

#include "sgbl/model.h"

sgbl_layout sgbl_layout_of(sgbl_block *blocks, size_t count) {
    size_t size = 0;
    for (size_t i = 0; i < count; i++) {
        blocks[i].offset = size;
        size += blocks[i].rows * blocks[i].cols;
    }
    return (sgbl_layout){.blocks = blocks, .count = count, .size = size};
}

sgbl_name sgbl_layout_name(const sgbl_layout *layout, size_t index) {
    if (index >= layout->size)
        return (sgbl_name){""};
    const sgbl_block *block = layout->blocks;
    while (index >= block->offset + block->rows * block->cols)
        block++;
    size_t row = (index - block->offset) / block->cols + 1;
    size_t col = (index - block->offset) % block->cols + 1;

    sgbl_name name;
    if (block->rank == 0)
        (void)snprintf(name.text, sizeof name.text, "%.100s", block->name);
    else if (block->rank == 1)
        (void)snprintf(name.text, sizeof name.text, "%.100s[%zu]", block->name, row);
    else
        (void)snprintf(name.text, sizeof name.text, "%.100s[%zu,%zu]", block->name, row, col);
    return name;
}
