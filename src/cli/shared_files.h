/* The plain files that come with the program: scripts, examples, the manual and annotations. */
#pragma once
#include <limits.h>
#include <lua.h>
#include <stdbool.h>

/* Finds a file or folder of share/sgbl from the real place of this program, installed or not. */
bool cli_find_shared(const char *name, char path[PATH_MAX]);

/* Lets `require` fall back on the scripts' lib/, so that a script still runs when it is copied. */
void cli_add_script_library(lua_State *L);
