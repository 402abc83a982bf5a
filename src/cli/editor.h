#pragma once
#include <lua.h>

/* The module sgbl.native.editor: line editing, history and completion through readline. */
int cli_open_editor(lua_State *L);
