/* sgbl.native.idx */
#include "bind/io.h"

static int idx_read(lua_State *L) {
    bind_maker maker = bind_io_maker(L);
    bind_io_check(&maker, sgbl_idx_read(bind_io_input(L, 1), &maker.base));
    return 1;
}

/* (path, pixels, seed) */
static int idx_read_images(lua_State *L) {
    static const char *const names[] = {"gray", "threshold", "stochastic", NULL};
    sgbl_pixels pixels = (sgbl_pixels)bind_check_choice(L, 2, names);
    sgbl_key key = {{0}};
    if (pixels == SGBL_PIXELS_STOCHASTIC)
        key = bind_check_seed(L, 3, "binarize");
    bind_maker maker = bind_io_maker(L);
    bind_io_check(&maker, sgbl_idx_read_images(bind_io_input(L, 1), pixels, key, &maker.base));
    return 1;
}

static int idx_write(lua_State *L) {
    const sgbl_array *array = bind_check_array(L, 2);
    sgbl_output *output = bind_io_output(L, 1);
    return bind_io_commit(L, output, sgbl_idx_write(output, array));
}

int luaopen_sgbl_native_idx(lua_State *L);
int luaopen_sgbl_native_idx(lua_State *L) {
    lua_newtable(L);
    bind_io_set_functions(L, "sgbl.load", (luaL_Reg[]){{"read", idx_read}, {NULL, NULL}});
    bind_io_set_functions(L, "sgbl.save", (luaL_Reg[]){{"write", idx_write}, {NULL, NULL}});
    bind_io_set_functions(
        L, "sgbl.datasets",
        (luaL_Reg[]){{"read_images", idx_read_images}, {"read_labels", idx_read}, {NULL, NULL}});
    return 1;
}
