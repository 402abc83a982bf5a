#include "bind/modules.h"

#include <stdbool.h>
#include <string.h>

static int run_lua_file(lua_State *L, const bind_lua_file *file) {
    const char *chunk_name = lua_pushfstring(L, "%s%s", BIND_CHUNK_PREFIX, file->path);
    if (luaL_loadbufferx(L, file->source, strlen(file->source), chunk_name, "t") != LUA_OK)
        return lua_error(L);
    lua_call(L, 0, 1);
    return 1;
}

static int load_lua_module(lua_State *L) {
    return run_lua_file(L, &bind_lua_files[lua_tointeger(L, lua_upvalueindex(1))]);
}

/* "sgbl/rbm/init.lua" and "sgbl/rbm.lua" are both "sgbl.rbm". */
static const char *push_module_name(lua_State *L, const char *path) {
    const char *last_part = strrchr(path, '/');
    bool is_folder = last_part && strcmp(last_part, "/init.lua") == 0;
    lua_pushlstring(L, path,
                    is_folder ? (size_t)(last_part - path) : strlen(path) - strlen(".lua"));
    const char *name = luaL_gsub(L, lua_tostring(L, -1), "/", ".");
    lua_remove(L, -2);
    return name;
}

int luaopen_sgbl(lua_State *L) {
    luaL_getsubtable(L, LUA_REGISTRYINDEX, LUA_PRELOAD_TABLE);
    luaL_setfuncs(L, bind_native_modules, 0);

    const bind_lua_file *root = NULL;
    for (const bind_lua_file *file = bind_lua_files; file->path; file++) {
        if (strcmp(push_module_name(L, file->path), "sgbl") == 0)
            root = file;
        lua_pushinteger(L, file - bind_lua_files);
        lua_pushcclosure(L, load_lua_module, 1);
        lua_settable(L, -3);
    }
    return root ? run_lua_file(L, root) : luaL_error(L, "sgbl was built without its Lua modules");
}
