/* sgbl.native.runtime: what the Lua modules need from the process. */
#include <malloc.h>
#include <sys/random.h>
#include <unistd.h>

#include "bind/array/object.h"
#include "bind/parallel/job.h"
#include "bind/runtime/chunk_prefix.h"
#include "core/blas_buffers.h"
#include "core/clock.h"
#include "core/jobs.h"
#include "sgbl/threads.h"
#include "sgbl/version.h"

static int runtime_threads(lua_State *L) {
    if (!lua_isnoneornil(L, 1)) {
        /* A running worker has sized its scratch memory by the present count. */
        if (sgbl_jobs_are_running())
            bind_error(L, "cannot change the threads while workers run");
        bind_check_status(L, sgbl_set_threads(bind_check_size(L, 1)));
    }
    lua_pushinteger(L, (lua_Integer)sgbl_threads());
    return 1;
}

static int runtime_trim_heap(lua_State *L) {
    (void)L;
#ifdef __GLIBC__
    malloc_trim(0);
#endif
    return 0;
}

static int runtime_clock(lua_State *L) {
    lua_pushnumber(L, sgbl_seconds());
    return 1;
}

static int runtime_fresh_seed(lua_State *L) {
    uint32_t seed = 0;
    if (getentropy(&seed, sizeof seed) != 0)
        bind_fail(L, SGBL_EIO, "the system gave no random bytes: pass a seed");
    lua_pushinteger(L, seed);
    return 1;
}

static int runtime_is_terminal(lua_State *L) {
    lua_pushboolean(L, bind_is_terminal((int)bind_check_size(L, 1)));
    return 1;
}

static int runtime_user_line(lua_State *L) {
    bind_push_user_line(L);
    return 1;
}

/* (level): whether the function at that level of the stack is Lua code that is not ours. */
static int runtime_is_user_at(lua_State *L) {
    lua_Debug frame;
    bool exists =
        lua_getstack(L, (int)bind_check_size(L, 1), &frame) && lua_getinfo(L, "S", &frame);
    lua_pushboolean(L,
                    exists && *frame.what != 'C' &&
                        strncmp(frame.source, BIND_CHUNK_PREFIX, strlen(BIND_CHUNK_PREFIX)) != 0);
    return 1;
}

static int runtime_describe(lua_State *L) {
    bind_describe(L, 1);
    return 1;
}

/* (text, keeps_lines) */
static int runtime_printable(lua_State *L) {
    if (lua_type(L, 1) != LUA_TSTRING)
        bind_argument_error(L, 1, "a string");
    bind_push_printable(L, lua_tostring(L, 1), lua_rawlen(L, 1), lua_toboolean(L, 2));
    return 1;
}

static int runtime_is_array(lua_State *L) {
    lua_pushboolean(L, bind_test_any_array(L, 1) != NULL);
    return 1;
}

BIND_MODULE(runtime) {
    if (sgbl_check_blas_buffer() != SGBL_OK)
        luaL_error(L, "%s", sgbl_last_error());
    BIND_FUNCTIONS(L, "sgbl.", {"threads", runtime_threads}, {"clock", runtime_clock},
                   {"fresh_seed", runtime_fresh_seed}, {"is_terminal", runtime_is_terminal},
                   {"user_line", runtime_user_line}, {"describe", runtime_describe},
                   {"is_array", runtime_is_array}, {"printable", runtime_printable},
                   {"trim_heap", runtime_trim_heap}, {"is_user_at", runtime_is_user_at});
    lua_pushstring(L, sgbl_version());
    lua_setfield(L, -2, "version");
}
