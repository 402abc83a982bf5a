/* Ctrl-C and SIGTERM. A signal sets the stop flag for C loops and raises a Lua error, which runs
 * `<close>` handlers on its way up and which the user's pcall cannot swallow. Ctrl-C while a
 * signal is being served kills the process. */
#pragma once
#include <lua.h>
#include <stdbool.h>

/* Makes bind_take_signal stop the main thread L, and installs no handler. */
void bind_aim_signals(lua_State *L);

/* Takes over both signals for the main thread L. Only a program that owns the process calls it. */
void bind_catch_signals(lua_State *L);

/* The handler of both. Any other signal given to it ends the run as SIGTERM does. */
void bind_take_signal(int number);

/* The signal that has come and has not been dismissed, or 0. */
int bind_pending_signal(void);

/* Forgets a Ctrl-C. SIGTERM stays pending, since the process has to end. */
void bind_dismiss_interrupt(void);

/* While deferred, a signal is only noted. Returns the previous setting. */
bool bind_defer_signals(bool defer);

/* Tells signals which coroutine to stop from now on. Returns the one before. */
lua_State *bind_switch_coroutine(lua_State *next);

/* lua_pcall with signals let through, and with a message and a traceback as the error value. */
int bind_call_interruptibly(lua_State *L, int arguments, int results);

/* Ends the process as this signal does by default, so that a shell or scheduler sees the cause. */
_Noreturn void bind_die_by_signal(int number);
