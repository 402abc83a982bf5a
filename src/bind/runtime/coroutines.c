#include "bind/runtime/coroutines.h"

#include <lauxlib.h>

#include "bind/runtime/interrupt.h"

/* Lua's hooks belong to one coroutine each and Lua does not tell which one runs, so both ways of
 * resuming are wrapped. This calls the original, upvalue 1, with signals aimed at `coroutine`. */
static int call_inside(lua_State *L, lua_State *coroutine) {
    lua_pushvalue(L, lua_upvalueindex(1));
    lua_insert(L, 1);
    lua_State *resumer = bind_switch_coroutine(coroutine);
    int status = lua_pcall(L, lua_gettop(L) - 1, LUA_MULTRET, 0);
    bind_switch_coroutine(resumer);
    return status == LUA_OK ? lua_gettop(L) : lua_error(L);
}

static int coroutine_resume(lua_State *L) {
    luaL_checktype(L, 1, LUA_TTHREAD);
    return call_inside(L, lua_tothread(L, 1));
}

static int resume_wrapped(lua_State *L) {
    return call_inside(L, lua_tothread(L, lua_upvalueindex(2)));
}

static int coroutine_wrap(lua_State *L) {
    luaL_checktype(L, 1, LUA_TFUNCTION);
    lua_pushvalue(L, lua_upvalueindex(1));
    lua_pushvalue(L, 1);
    lua_call(L, 1, 1);
    lua_getupvalue(L, -1, 1); /* the new coroutine */
    lua_pushcclosure(L, resume_wrapped, 2);
    return 1;
}

static void wrap_field(lua_State *L, const char *name, lua_CFunction wrapper) {
    lua_getfield(L, -1, name);
    lua_pushcclosure(L, wrapper, 1);
    lua_setfield(L, -2, name);
}

void bind_follow_coroutines(lua_State *L) {
    lua_getglobal(L, "coroutine");
    wrap_field(L, "resume", coroutine_resume);
    wrap_field(L, "wrap", coroutine_wrap);
    lua_pop(L, 1);
}
