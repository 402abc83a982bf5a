/* Standard streams that are closed or cannot be written. */
#pragma once
#include <lua.h>

/* Call it before any file is opened. However the process then exits, it fails if output was lost.
 */
void cli_guard_streams(void);

/* Makes `print` report the first output that is lost. The script goes on. */
void cli_watch_print(lua_State *L);
