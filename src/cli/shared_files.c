#include "cli/shared_files.h"

#include <lauxlib.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool cli_find_shared(const char *name, char path[PATH_MAX]) {
    static const char *const steps[] = {"share/sgbl", SGBL_PROGRAM_TO_SHARE};
    char program[PATH_MAX], candidate[2 * PATH_MAX];
    if (!realpath("/proc/self/exe", program))
        return false;
    const char *folder = dirname(program);
    for (size_t i = 0; i < sizeof steps / sizeof *steps; i++) {
        (void)snprintf(candidate, sizeof candidate, "%s/%s/%s", folder, steps[i], name);
        if (realpath(candidate, path))
            return true;
    }
    return false;
}

static int search_script_library(lua_State *L) {
    static const char prefix[] = "lib.";
    const char *name = luaL_checkstring(L, 1);
    char folder[PATH_MAX];
    if (strncmp(name, prefix, strlen(prefix)) != 0 || !cli_find_shared("scripts", folder))
        return 0;
    const char *path = lua_pushfstring(L, "%s/lib/%s.lua", folder, name + strlen(prefix));
    if (access(path, F_OK) != 0) {
        lua_pushfstring(L, "no file '%s'", path);
        return 1;
    }
    if (luaL_loadfilex(L, path, "t") != LUA_OK)
        return lua_error(L);
    lua_insert(L, -2);
    return 2;
}

void cli_add_script_library(lua_State *L) {
    lua_getglobal(L, "package");
    lua_getfield(L, -1, "searchers");
    lua_pushcfunction(L, search_script_library);
    lua_rawseti(L, -2, luaL_len(L, -2) + 1);
    lua_pop(L, 2);
}
