/* sgbl.native.grace: callbacks that a deferred signal may cut short, but only if they are slow.
 *
 * A quick callback that is cut off leaves its records half written, and a slow one that is not
 * makes Ctrl-C wait. So signals stay deferred, and a thread watches for a callback that is still
 * running some time after one came. It then nudges the main thread, which lets the signal through.
 */
#include <pthread.h>
#include <semaphore.h>
#include <time.h>

#include "bind/bind.h"
#include "bind/runtime/interrupt.h"
#include "bind/runtime/nudge.h"
#include "core/quiet_thread.h"

#define WATCH_TYPE "sgbl.GraceWatch"

enum { TICK_MILLISECONDS = 50, GRACE_TICKS = 6 };

typedef struct {
    pthread_t main_thread, thread;
    sem_t closing;
    unsigned long outer_callback;
    bool has_thread;
} watch;

/* The serial number of the callback that is running, or 0. */
static atomic_ulong callback;
static unsigned long callbacks_begun;

/* One thread serves the watches within its own too, which may come and go at every step. */
static bool is_watched;

static void let_signal_through(void) {
    if (callback != 0)
        bind_defer_signals(false);
}

static void *keep_watch(void *context) {
    watch *self = context;
    unsigned long seen = 0;
    for (int ticks = 0;;) {
        struct timespec deadline = sgbl_deadline_after(TICK_MILLISECONDS);
        if (sem_timedwait(&self->closing, &deadline) == 0)
            return NULL;
        unsigned long current = bind_pending_signal() ? callback : 0;
        ticks = current != 0 && current == seen ? ticks + 1 : 0;
        seen = current;
        if (ticks == GRACE_TICKS)
            bind_nudge(self->main_thread, let_signal_through);
    }
}

static int grace_begin(lua_State *L) {
    (void)L;
    atomic_store_explicit(&callback, ++callbacks_begun, memory_order_relaxed);
    return 0;
}

static int grace_finish(lua_State *L) {
    (void)L;
    callback = 0;
    bind_defer_signals(true);
    return 0;
}

static int watch_end_thread(lua_State *L) {
    watch *self = bind_check_object(L, 1, WATCH_TYPE);
    if (self->has_thread) {
        sem_post(&self->closing);
        pthread_join(self->thread, NULL);
        sem_destroy(&self->closing);
        is_watched = false;
    }
    self->has_thread = false;
    return 0;
}

/* Closing leaves signals deferred, for whoever has a checkpoint to write. */
static int watch_close(lua_State *L) {
    const watch *self = bind_check_object(L, 1, WATCH_TYPE);
    grace_finish(L);
    watch_end_thread(L);
    callback = self->outer_callback;
    return 0;
}

/* watch(has_callbacks) returns a value to close. If no thread can be had, callbacks run to their
 * end. */
static int grace_watch(lua_State *L) {
    bool has_callbacks = lua_toboolean(L, 1);
    watch *self = lua_newuserdatauv(L, sizeof *self, 0);
    *self = (watch){.main_thread = pthread_self()};
    luaL_setmetatable(L, WATCH_TYPE);
    self->outer_callback = atomic_exchange(&callback, 0);
    self->has_thread = has_callbacks && !is_watched && sem_init(&self->closing, 0, 0) == 0 &&
                       sgbl_start_quiet_thread(&self->thread, keep_watch, self);
    is_watched = is_watched || self->has_thread;
    return 1;
}

BIND_MODULE(grace) {
    BIND_FUNCTIONS(L, "grace.", {"watch", grace_watch}, {"begin", grace_begin},
                   {"finish", grace_finish});
    luaL_newmetatable(L, WATCH_TYPE);
    BIND_FUNCTIONS(L, "GraceWatch:", {"__close", watch_close}, {"__gc", watch_end_thread});
}
