#include "bind/model/layout.h"

#include <string.h>

#include "bind/runtime/fields.h"
#include "core/memory.h"

enum { NAME_SIZE = 1001 };

/* What a block points to. */
typedef struct {
    sgbl_shape shape;
    char name[NAME_SIZE];
} block_parts;

sgbl_shape bind_check_block_shape(lua_State *L, int table) {
    bind_check_table(L, table);
    int top = lua_gettop(L);
    size_t rank = bind_size_field(L, table, "rank");
    sgbl_shape shape = {0};
    if (rank > 2) {
        lua_getfield(L, table, "shape");
        shape = bind_check_sizes(L, &(int){lua_gettop(L)});
        bind_check_status(L, sgbl_check_axes(&shape));
    }
    for (; rank <= 2 && shape.rank < rank; shape.rank++)
        shape.sizes[shape.rank] = (uint32_t)bind_size_field(L, table, shape.rank ? "cols" : "rows");
    lua_settop(L, top);
    return shape;
}

sgbl_shape bind_shape_of_block(const sgbl_block *block) {
    sgbl_shape shape = {.rank = (uint8_t)block->rank};
    for (int axis = 0; axis < block->rank; axis++)
        shape.sizes[axis] = block->rank > 2 ? block->sizes[axis]
                                            : (uint32_t)(axis == 0 ? block->rows : block->cols);
    return shape;
}

/* Reads the table on top. */
static sgbl_block read_block(lua_State *L, block_parts *parts) {
    int table = lua_gettop(L);
    bind_check_table(L, table);
    lua_getfield(L, -1, "name");
    const char *text = bind_check_string(L, lua_gettop(L));
    size_t length = strlen(text);
    if (length >= NAME_SIZE)
        bind_error(L, "the name \"%.20s...\" is longer than %d bytes", text, NAME_SIZE - 1);
    memcpy(parts->name, text, length + 1);
    lua_pop(L, 1);

    sgbl_shape shape = parts->shape = bind_check_block_shape(L, table);
    return (sgbl_block){parts->name, shape.rank, sgbl_rows_in(&shape), sgbl_cols_in(&shape),
                        .sizes = parts->shape.sizes};
}

sgbl_layout bind_check_layout(lua_State *L, int index, sgbl_block **owner) {
    bind_check_table(L, index);
    size_t count = lua_rawlen(L, index);
    sgbl_block *blocks = *owner = sgbl_allocate(count + 1, sizeof *blocks + sizeof(block_parts));
    if (!blocks)
        bind_fail(L, SGBL_ENOMEM, "%s", sgbl_last_error());

    block_parts *parts = (block_parts *)(blocks + count);
    size_t size = 0;
    for (size_t i = 0; i < count; i++) {
        lua_rawgeti(L, index, (lua_Integer)i + 1);
        blocks[i] = read_block(L, &parts[i]);
        lua_pop(L, 1);
        size += blocks[i].rows * blocks[i].cols;
        if (size > SGBL_MAX_DIMENSION)
            bind_error(L, "a model has at most %zu values", SGBL_MAX_DIMENSION);
    }
    return sgbl_layout_of(blocks, count);
}
