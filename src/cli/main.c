#include <lauxlib.h>
#include <lualib.h>
#include <stdio.h>

#include "bind/modules.h"

int main(int argc, char **argv) {
    lua_State *L = luaL_newstate();
    luaL_openlibs(L);
    luaL_requiref(L, "sgbl", luaopen_sgbl, 1);
    lua_newtable(L);
    for (int i = 0; i < argc; i++) {
        lua_pushstring(L, argv[i]);
        lua_rawseti(L, -2, i - 1);
    }
    lua_setglobal(L, "arg");
    int failed = luaL_dofile(L, argv[1]);
    if (failed)
        (void)fprintf(stderr, "sgbl: %s\n", lua_tostring(L, -1));
    lua_close(L);
    return failed;
}
