/* sgbl.native.file_lock: a lock between processes, which the system releases when its holder dies.
 */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "bind/bind.h"

#define LOCK_TYPE "sgbl.FileLock"

typedef struct {
    int descriptor;
    char path[];
} file_lock;

static bool is_still_at(int descriptor, const char *path) {
    struct stat held, named;
    return fstat(descriptor, &held) == 0 && stat(path, &named) == 0 &&
           held.st_dev == named.st_dev && held.st_ino == named.st_ino;
}

/* Returns 0 or an errno. A file system without locks, as on some clusters, counts as success. */
static int acquire(file_lock *lock) {
    enum { ATTEMPTS = 100 };
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        int descriptor = open(lock->path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);
        if (descriptor < 0)
            return errno;
        bool is_taken = flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
        /* The previous holder may have removed the file between the two calls. */
        if (!is_taken && is_still_at(descriptor, lock->path)) {
            lock->descriptor = descriptor;
            return 0;
        }
        close(descriptor);
        if (is_taken)
            break;
    }
    return EWOULDBLOCK;
}

static int lock_release(lua_State *L) {
    file_lock *lock = bind_check_object(L, 1, LOCK_TYPE);
    if (lock->descriptor < 0)
        return 0;
    if (is_still_at(lock->descriptor, lock->path))
        unlink(lock->path);
    close(lock->descriptor);
    lock->descriptor = -1;
    return 0;
}

/* Creates the file at `path` and returns a lock to close; or nil, the cause, and whether the cause
 * is another holder. */
static int lock_new(lua_State *L) {
    const char *path = bind_check_string(L, 1);
    size_t size = strlen(path) + 1;
    file_lock *lock = lua_newuserdatauv(L, sizeof *lock + size, 0);
    lock->descriptor = -1;
    memcpy(lock->path, path, size);
    luaL_setmetatable(L, LOCK_TYPE);

    int error = acquire(lock);
    if (error == 0)
        return 1;
    lua_pushnil(L);
    lua_pushstring(L, strerror(error));
    lua_pushboolean(L, error == EWOULDBLOCK);
    return 3;
}

int luaopen_sgbl_native_file_lock(lua_State *L);
int luaopen_sgbl_native_file_lock(lua_State *L) {
    static const luaL_Reg methods[] = {
        {"__close", lock_release}, {"__gc", lock_release}, {NULL, NULL}};
    luaL_newmetatable(L, LOCK_TYPE);
    bind_set_functions(L, "FileLock:", methods);
    lua_pushcfunction(L, lock_new);
    return 1;
}
