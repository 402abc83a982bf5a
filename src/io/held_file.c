#include "io/held_file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

enum { MOST_LINKS = 40, ATTEMPTS = 100, FOLDERS_REMEMBERED = 61, DAY_SECONDS = 24 * 60 * 60 };

/* Takes what snprintf returned for a buffer of `room` bytes. */
static bool has_fitted(int length, size_t room) {
    if ((size_t)length >= room)
        errno = ENAMETOOLONG;
    return (size_t)length < room;
}

bool sgbl_follow_links(const char *path, char *target) {
    if (!has_fitted(snprintf(target, PATH_MAX, "%s", path), PATH_MAX))
        return false;
    for (int links = 0; links < MOST_LINKS; links++) {
        char next[PATH_MAX];
        ssize_t length = readlink(target, next, sizeof next);
        if (length <= 0)
            return true;
        const char *slash = strrchr(target, '/');
        size_t kept = slash && next[0] != '/' ? (size_t)(slash - target) + 1 : 0;
        size_t room = PATH_MAX - kept;
        if (!has_fitted(snprintf(target + kept, room, "%.*s", (int)length, next), room))
            return false;
    }
    errno = ELOOP;
    return false;
}

static bool is_still_at(int descriptor, const char *path) {
    struct stat held, named;
    return fstat(descriptor, &held) == 0 && stat(path, &named) == 0 &&
           held.st_dev == named.st_dev && held.st_ino == named.st_ino;
}

static int hold(const char *path, int flags, int permissions) {
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        int descriptor = open(path, flags | O_RDWR | O_CLOEXEC | O_NOFOLLOW, permissions);
        if (descriptor < 0)
            return -1;
        bool is_taken = flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
        /* The previous holder may have removed the file between the two calls. */
        if (!is_taken && is_still_at(descriptor, path))
            return descriptor;
        close(descriptor);
        if (is_taken)
            break;
    }
    errno = EWOULDBLOCK;
    return -1;
}

int sgbl_hold_file(const char *path, int permissions) {
    return hold(path, O_CREAT, permissions);
}

void sgbl_drop_file(int descriptor, const char *path) {
    if (is_still_at(descriptor, path))
        unlink(path);
    close(descriptor);
}

/* Some clusters have no locks, or show none to other hosts. There, only age tells. */
static void remove_if_abandoned(int folder, const char *name, bool is_from_this_host) {
    int descriptor = openat(folder, name, O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (descriptor < 0)
        return;
    int error = flock(descriptor, LOCK_EX | LOCK_NB) == 0 ? 0 : errno;
    struct stat facts;
    bool is_old = fstat(descriptor, &facts) == 0 && time(NULL) - facts.st_mtime > DAY_SECONDS;
    if (error != EWOULDBLOCK && (is_old || (error == 0 && is_from_this_host)))
        unlinkat(folder, name, 0);
    close(descriptor);
}

/* Reading the folder at every save would make saving many files there take quadratic time. */
static bool is_first_visit(const char *path) {
    static _Atomic ino_t visited[FOLDERS_REMEMBERED];
    struct stat facts;
    return stat(path, &facts) == 0 && atomic_exchange(&visited[facts.st_ino % FOLDERS_REMEMBERED],
                                                      facts.st_ino) != facts.st_ino;
}

static void sweep(const char *path, const char *own_prefix) {
    DIR *folder = opendir(path);
    if (!folder)
        return;
    for (const struct dirent *entry = readdir(folder); entry; entry = readdir(folder))
        if (fnmatch(".sgbl-*.part", entry->d_name, 0) == 0)
            remove_if_abandoned(dirfd(folder), entry->d_name,
                                strncmp(entry->d_name, own_prefix, strlen(own_prefix)) == 0);
    closedir(folder);
}

int sgbl_hold_part_file(const char *folder, int permissions, char *path) {
    struct utsname host;
    uname(&host);
    char prefix[NAME_MAX];
    (void)snprintf(prefix, sizeof prefix, ".sgbl-%s+", host.nodename);
    if (is_first_visit(folder))
        sweep(folder, prefix);

    /* A name is never used again, so that a sweep cannot take a new file for an old one. */
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        uint64_t mark;
        if (getentropy(&mark, sizeof mark) != 0 ||
            !has_fitted(snprintf(path, PATH_MAX, "%s/%s%" PRIx64 ".part", folder, prefix, mark),
                        PATH_MAX))
            return -1;
        int descriptor = hold(path, O_CREAT | O_EXCL, permissions);
        if (descriptor >= 0 || errno != EWOULDBLOCK) /* else a sweep came between open and lock */
            return descriptor;
    }
    return -1;
}
