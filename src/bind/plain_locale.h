/* Keeps the host's locale from sgbl's own Lua, and leaves it in force for all other code. */
#pragma once
#include <lua.h>

/* Wraps the functions of Lua's library that follow the locale. Once a state is enough. */
void bind_keep_locale_out(lua_State *L);

/* luaL_tolstring for a number, with a decimal point. */
const char *bind_push_number_text(lua_State *L, int index);
