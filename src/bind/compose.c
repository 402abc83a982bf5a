/* sgbl.native.compose: a text with its accents composed (NFC). */
#include <stdint.h>
#include <unicode/unorm2.h>
#include <unicode/ustring.h>

#include "bind/bind.h"

/* Unicode bounds the first, and UTF-8 the second. */
enum { MOST_GROWTH = 3, MOST_BYTES_IN_UNIT = 3, LONGEST = 1 << 24 };

/* Bytes that are not UTF-8 stay as they are. */
static int compose(lua_State *L) {
    if (lua_type(L, 1) != LUA_TSTRING)
        bind_argument_error(L, 1, "a string");
    const char *text = lua_tostring(L, 1);
    lua_settop(L, 1);
    if (lua_rawlen(L, 1) > LONGEST)
        return 1;
    int32_t size = (int32_t)lua_rawlen(L, 1), room = MOST_GROWTH * size + 1, count = 0;
    UChar *units = bind_new_memory(L, (size_t)room, 2 * sizeof *units, 0), *composed = units + room;
    char *bytes = bind_new_memory(L, (size_t)room, MOST_BYTES_IN_UNIT, 0);

    UErrorCode error = U_ZERO_ERROR;
    u_strFromUTF8(units, room, &count, text, size, &error);
    count = unorm2_normalize(unorm2_getNFCInstance(&error), units, count, composed, room, &error);
    u_strToUTF8(bytes, MOST_BYTES_IN_UNIT * room, &size, composed, count, &error);
    if (error == U_INVALID_CHAR_FOUND)
        lua_pushvalue(L, 1);
    else if (U_SUCCESS(error))
        lua_pushlstring(L, bytes, (size_t)size);
    else
        bind_error(L, "ICU cannot compose accents: %s", u_errorName(error));
    return 1;
}

int luaopen_sgbl_native_compose(lua_State *L);
int luaopen_sgbl_native_compose(lua_State *L) {
    lua_pushcfunction(L, compose);
    return 1;
}
