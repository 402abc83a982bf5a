/* Arrays that share memory with the host. Addresses are trusted, so only sgbl.guest gets these. */
#pragma once
#include <lua.h>

/* (owner, address, shape, is_float, is_writable) gives a view of contiguous memory, which the host
 * keeps until the owner is collected. */
int guest_borrow(lua_State *L);

/* (array) gives the address of a dense array, the elements from one row to the next, and whether it
 * may be written; or nothing if it is not dense, or holds symbols. */
int guest_locate(lua_State *L);
