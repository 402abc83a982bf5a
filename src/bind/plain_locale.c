/* After os.setlocale(""), "%g" may give a comma and "I" have no lower case. All strings share one
 * set of methods, so sgbl's modules cannot be given their own: each function looks at its caller.
 */
#include "bind/plain_locale.h"

#include <langinfo.h>
#include <lauxlib.h>
#include <lualib.h>
#include <stdbool.h>
#include <string.h>

#include "bind/modules.h"
#include "core/c_locale.h"

static bool is_locale_plain(void) {
    return strcmp(nl_langinfo(NL_LOCALE_NAME(LC_NUMERIC)), "C") == 0 &&
           strcmp(nl_langinfo(NL_LOCALE_NAME(LC_CTYPE)), "C") == 0 &&
           strcmp(nl_langinfo(NL_LOCALE_NAME(LC_COLLATE)), "C") == 0;
}

/* Looks past functions in C, such as pcall and gsub. */
static bool is_called_by_sgbl(lua_State *L) {
    lua_Debug frame;
    for (int level = 1; lua_getstack(L, level, &frame) && lua_getinfo(L, "S", &frame); level++)
        if (strcmp(frame.what, "C") != 0)
            return strncmp(frame.source, BIND_CHUNK_PREFIX, strlen(BIND_CHUNK_PREFIX)) == 0;
    return false;
}

/* lua_call in the C locale. The host's is back even after an error. */
static void call_plainly(lua_State *L, int arguments, int results) {
    locale_t previous = uselocale(sgbl_c_locale());
    int status = lua_pcall(L, arguments, results, 0);
    uselocale(previous);
    if (status != LUA_OK)
        lua_error(L);
}

/* The original, upvalue 1, usually runs in this very frame, so that its messages stay the same. */
static int call_original(lua_State *L) {
    if (is_locale_plain() || !is_called_by_sgbl(L))
        return lua_tocfunction(L, lua_upvalueindex(1))(L);
    lua_pushvalue(L, lua_upvalueindex(1));
    lua_insert(L, 1);
    call_plainly(L, lua_gettop(L) - 1, LUA_MULTRET);
    return lua_gettop(L);
}

/* Lua's own have no upvalues. Any other function is the host's, or has been wrapped already. */
static bool is_stock_function(lua_State *L, int index) {
    return lua_iscfunction(L, index) && !lua_getupvalue(L, index, 1);
}

void bind_keep_locale_out(lua_State *L) {
    static const struct {
        const char *library, *name;
    } functions[] = {{LUA_GNAME, "tostring"},    {LUA_GNAME, "tonumber"},
                     {LUA_STRLIBNAME, "format"}, {LUA_STRLIBNAME, "lower"},
                     {LUA_STRLIBNAME, "upper"},  {LUA_TABLIBNAME, "concat"},
                     {LUA_TABLIBNAME, "sort"}};
    int top = lua_gettop(L);
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++) {
        if (lua_getglobal(L, functions[i].library) == LUA_TTABLE) {
            lua_getfield(L, -1, functions[i].name);
            if (is_stock_function(L, -1)) {
                lua_pushcclosure(L, call_original, 1);
                lua_setfield(L, -2, functions[i].name);
            }
        }
        lua_settop(L, top);
    }
}

static int push_text(lua_State *L) {
    luaL_tolstring(L, 1, NULL);
    return 1;
}

const char *bind_push_number_text(lua_State *L, int index) {
    lua_pushvalue(L, index);
    lua_pushcfunction(L, push_text);
    lua_insert(L, -2);
    call_plainly(L, 1, 1);
    return lua_tostring(L, -1);
}
