#include "core/memory.h"

#include <limits.h>

#include "bind/bind.h"

void *bind_new_memory(lua_State *L, size_t count, size_t size, int user_values) {
    bind_check_status(L, sgbl_check_memory(count, size));
    return lua_newuserdatauv(L, count * size, user_values);
}

void bind_charge_gc(lua_State *L, size_t bytes) {
    size_t kibibytes = bytes / 1024;
    if (kibibytes > 0 && lua_gc(L, LUA_GCISRUNNING) == 1)
        lua_gc(L, LUA_GCSTEP, kibibytes < INT_MAX ? (int)kibibytes : INT_MAX);
}
