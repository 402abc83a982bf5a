#pragma once
#include <lua.h>

/* Sets up Ctrl-C, SIGTERM and SIGPIPE for the program. The standard libraries must be open. */
void cli_handle_signals(lua_State *L);
