#pragma once
#include <lua.h>

/* Lets an interruption reach code that runs in a coroutine. Call it before bind_aim_signals. */
void bind_follow_coroutines(lua_State *L);
