/* The guest's thread: one Lua state, which hands each request to lua/sgbl/guest. */
#include <lualib.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "bind/bind.h"
#include "bind/parallel/job.h"
#include "bind/runtime/coroutines.h"
#include "bind/runtime/interrupt.h"
#include "bind/runtime/modules.h"
#include "bind/runtime/traceback.h"
#include "core/c_locale.h"
#include "guest/arrays.h"
#include "guest/guest.h"
#include "guest/turns.h"

/* Keys of the registry: the two functions that sgbl.guest gives. */
static const char ANSWER, EXPLAIN;

static lua_State *state;

static guest_message refusal(const char *reason) {
    static char text[SGBL_MESSAGE_SIZE];
    (void)snprintf(text, sizeof text, "%c%s", GUEST_REFUSAL, reason);
    return (guest_message){text, strlen(text)};
}

static int answer_message(lua_State *L) {
    const guest_message *request = lua_touserdata(L, 1);
    lua_rawgetp(L, LUA_REGISTRYINDEX, &ANSWER);
    lua_pushlstring(L, request->bytes, request->size);
    lua_call(L, 1, 1);
    return 1;
}

static int explain_problem(lua_State *L) {
    lua_rawgetp(L, LUA_REGISTRYINDEX, &EXPLAIN);
    lua_insert(L, 1);
    lua_call(L, 1, 1);
    return 1;
}

static guest_message string_on_top(lua_State *L) {
    guest_message message;
    message.bytes = lua_tolstring(L, -1, &message.size);
    return message;
}

/* Answers a request, and returns the host's next message. One that comes from within a callback
 * leaves signals as they are, since a loop may have deferred them. */
static guest_message answer(lua_State *L, guest_message request, bool is_outermost) {
    int top = lua_gettop(L);
    lua_pushcfunction(L, explain_problem);
    lua_pushcfunction(L, bind_add_traceback);
    lua_pushcfunction(L, answer_message);
    lua_pushlightuserdata(L, &request);
    int status = is_outermost ? bind_call_interruptibly(L, 1, 1) : lua_pcall(L, 1, 1, top + 2);
    if (status != LUA_OK) {
        lua_remove(L, top + 2);
        status = lua_pcall(L, 1, 1, 0);
    }
    guest_send(status == LUA_OK ? string_on_top(L) : refusal(lua_tostring(L, -1)));
    guest_message next = guest_receive();
    lua_settop(L, top);
    return next;
}

/* ask(request) gives the host's result or failure. */
static int ask(lua_State *L) {
    luaL_checktype(L, 1, LUA_TSTRING);
    guest_send(string_on_top(L));
    guest_message message = guest_receive();
    while (message.bytes[0] == GUEST_REQUEST)
        message = answer(L, message, false);
    lua_pushlstring(L, message.bytes, message.size);
    return 1;
}

static int open_guest(lua_State *L) {
    luaL_openlibs(L);
    bind_stay_alone();
    luaL_requiref(L, "sgbl", luaopen_sgbl, 1);
    bind_follow_coroutines(L);
    lua_getglobal(L, "require");
    lua_pushliteral(L, "sgbl.guest");
    lua_call(L, 1, 1);
    lua_newtable(L);
    BIND_FUNCTIONS(L, "sgbl.", {"ask", ask}, {"borrow", guest_borrow}, {"locate", guest_locate});
    lua_call(L, 1, 2);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &EXPLAIN);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &ANSWER);
    bind_aim_signals(L);
    bind_defer_signals(true);
    return 0;
}

/* Gives the reason for which there is no state, or NULL. The failed one is kept for that text. */
static const char *open_state(void) {
    lua_State *L = luaL_newstate();
    if (!L)
        return "out of memory";
    lua_pushcfunction(L, open_guest);
    if (lua_pcall(L, 0, 0, 0) != LUA_OK)
        return lua_tostring(L, -1);
    state = L;
    return NULL;
}

_Noreturn static void *serve(void *unused) {
    (void)unused;
    sigset_t nudges;
    sigemptyset(&nudges);
    sigaddset(&nudges, SIGURG);
    pthread_sigmask(SIG_UNBLOCK, &nudges, NULL);
    uselocale(sgbl_c_locale());
    const char *problem = state ? NULL : open_state();
    while (problem) {
        guest_receive();
        guest_send(refusal(problem));
    }
    for (guest_message request = guest_receive();;)
        request = answer(state, request, true);
}

__attribute__((constructor)) static void prepare(void) {
    guest_prepare(serve);
}
