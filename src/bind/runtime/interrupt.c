/* sgbl.native.interrupt, and the signal handling behind it. */
#include "bind/runtime/interrupt.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "bind/bind.h"
#include "bind/runtime/chunk_prefix.h"
#include "bind/runtime/traceback.h"

enum {
    /* timeout(1) signals both the process and its group: that counts as once. */
    ECHO_MILLISECONDS = 100,
    /* How long sgbl's own Lua may go on, so that it is seldom cut off between two updates. */
    GRACE_MILLISECONDS = 200
};

static sgbl_stop stop_flag, deferred, raised;
static atomic_int pending;
static atomic_llong signal_time, stop_time;
static lua_State *_Atomic running; /* NULL in a host that handles signals itself */
static lua_CFunction catchers[3];  /* pcall, xpcall and coroutine.resume */

sgbl_stop *bind_stop_flag(void) {
    return &stop_flag;
}

int bind_pending_signal(void) {
    return pending;
}

static long long milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000LL + now.tv_nsec / 1000000;
}

/* From here on the error is under way, and the handlers it runs may make long calls. */
static void mark_raised(void) {
    raised = true;
    stop_flag = false;
}

static int raise_interruption(lua_State *L) {
    mark_raised();
    bind_raise(L, SGBL_ESTOPPED, NULL, NULL, "interrupted");
}

static bool is_users_frame(lua_State *L, int level) {
    lua_Debug frame;
    return lua_getstack(L, level, &frame) && lua_getinfo(L, "S", &frame) &&
           strncmp(frame.source, BIND_CHUNK_PREFIX, strlen(BIND_CHUNK_PREFIX)) != 0;
}

/* Whether this return is that of a pcall, or its like, which has caught an error. */
static bool has_caught(lua_State *L, lua_Debug *event) {
    lua_getinfo(L, "fr", event);
    lua_CFunction function = lua_tocfunction(L, -1);
    lua_pop(L, 1);
    bool is_catcher = function == catchers[0] || function == catchers[1] || function == catchers[2];
    if (!is_catcher || event->ntransfer == 0 || !lua_getlocal(L, event, event->ftransfer))
        return false;
    bool succeeded = lua_toboolean(L, -1);
    lua_pop(L, 1);
    return !succeeded;
}

static void stop_lua(lua_State *L, lua_Debug *event) {
    if (!pending)
        lua_sethook(L, NULL, 0, 0);
    if (!pending || deferred)
        return;
    if (event->event == LUA_HOOKRET) {
        if (has_caught(L, event) && is_users_frame(L, 1))
            raise_interruption(L);
    } else if (!raised) {
        if (is_users_frame(L, 0) || milliseconds() - stop_time > GRACE_MILLISECONDS)
            raise_interruption(L);
    }
}

/* lua_sethook is the one Lua call that is safe in a signal handler. */
static void hook_running_coroutine(void) {
    if (running)
        lua_sethook(running, stop_lua, LUA_MASKCOUNT | LUA_MASKRET, 1);
}

static void act_on_signal(void) {
    if (!pending || deferred)
        return;
    stop_time = milliseconds();
    stop_flag = !raised;
    hook_running_coroutine();
}

void bind_die_by_signal(int number) {
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    (void)signal(number, SIG_DFL);
    pthread_sigmask(SIG_UNBLOCK, &only, NULL);
    (void)raise(number);
    _exit(128 + number); /* the first process of a container is immune to its own signals */
}

/* A scheduler, mpirun and a job script may each send SIGTERM, so only Ctrl-C kills. */
void bind_take_signal(int number) {
    int saved_errno = errno;
    if (!pending) {
        signal_time = milliseconds();
        pending = number;
        act_on_signal();
    } else if (number == SIGTERM) {
        pending = number;
    } else if (number == SIGINT && milliseconds() - signal_time > ECHO_MILLISECONDS) {
        bind_die_by_signal(number);
    }
    errno = saved_errno;
}

/* Without SA_RESTART, so that a signal also ends a wait for input. A signal that the parent has
 * set to be ignored, as a shell does for a job in the background, is taken over all the same. */
static void install_handlers(struct sigaction previous[2]) {
    struct sigaction action = {.sa_handler = bind_take_signal};
    sigfillset(&action.sa_mask);
    sigaction(SIGINT, &action, &previous[0]);
    sigaction(SIGTERM, &action, &previous[1]);
}

static lua_CFunction library_function(lua_State *L, const char *library, const char *name) {
    lua_getglobal(L, library);
    lua_getfield(L, -1, name);
    lua_CFunction function = lua_tocfunction(L, -1);
    lua_pop(L, 2);
    return function;
}

void bind_aim_signals(lua_State *L) {
    catchers[0] = library_function(L, "_G", "pcall");
    catchers[1] = library_function(L, "_G", "xpcall");
    catchers[2] = library_function(L, "coroutine", "resume");
    running = L;
}

void bind_catch_signals(lua_State *L) {
    bind_aim_signals(L);
    struct sigaction previous[2];
    install_handlers(previous);
}

/* Another host, such as lua5.4, lends us its signals while they are deferred, so that a loop can
 * write its checkpoint, and then gets the one that came. */
static void borrow_signals(bool borrow) {
    static struct sigaction hosts[2];
    if (borrow) {
        install_handlers(hosts);
        return;
    }
    sigaction(SIGINT, &hosts[0], NULL);
    sigaction(SIGTERM, &hosts[1], NULL);
    int number = atomic_exchange(&pending, 0);
    raised = stop_flag = false;
    if (number)
        (void)raise(number);
}

bool bind_defer_signals(bool defer) {
    bool previous = atomic_exchange(&deferred, defer);
    if (!running && defer != previous)
        borrow_signals(defer);
    if (defer)
        stop_flag = false;
    else if (previous)
        act_on_signal();
    return previous;
}

void bind_dismiss_interrupt(void) {
    if (pending != SIGINT)
        return;
    raised = stop_flag = false;
    if (!atomic_compare_exchange_strong(&pending, &(int){SIGINT}, 0))
        act_on_signal(); /* SIGTERM has just taken its place */
}

lua_State *bind_switch_coroutine(lua_State *next) {
    lua_State *previous = atomic_exchange(&running, next);
    if (pending)
        hook_running_coroutine();
    return previous;
}

static int describe_failure(lua_State *L) {
    if (pending)
        mark_raised();
    return bind_add_traceback(L);
}

int bind_call_interruptibly(lua_State *L, int arguments, int results) {
    int handler = lua_gettop(L) - arguments;
    lua_pushcfunction(L, describe_failure);
    lua_insert(L, handler);
    bool was_deferred = bind_defer_signals(false);
    int status = lua_pcall(L, arguments, results, handler);
    bind_defer_signals(was_deferred);
    lua_remove(L, handler);
    return status;
}

static int interrupt_defer(lua_State *L) {
    if (!lua_isboolean(L, 1))
        bind_argument_error(L, 1, "a boolean");
    lua_pushboolean(L, bind_defer_signals(lua_toboolean(L, 1)));
    return 1;
}

static int interrupt_pending(lua_State *L) {
    int number = pending;
    if (number)
        lua_pushstring(L, number == SIGINT ? "SIGINT" : "SIGTERM");
    else
        lua_pushnil(L);
    return 1;
}

/* adopt(name): acts as if that signal had come, unless one has. */
static int interrupt_adopt(lua_State *L) {
    static const char *const names[] = {"SIGINT", "SIGTERM", NULL};
    int number = bind_check_choice(L, 1, names) == 0 ? SIGINT : SIGTERM;
    if (!pending)
        (void)raise(number);
    return 0;
}

static int interrupt_raise(lua_State *L) {
    if (!pending)
        return 0;
    hook_running_coroutine();
    return raise_interruption(L);
}

/* catch(f, ...) is the pcall that does stop a Ctrl-C. Its error value has a traceback. */
static int interrupt_catch(lua_State *L) {
    if (!lua_isfunction(L, 1))
        bind_argument_error(L, 1, "a function");
    int status = bind_call_interruptibly(L, lua_gettop(L) - 1, LUA_MULTRET);
    bind_dismiss_interrupt();
    if (pending) /* SIGTERM is raised anew in the caller */
        raised = false;
    luaL_checkstack(L, 1, NULL);
    lua_pushboolean(L, status == LUA_OK);
    lua_insert(L, 1);
    return lua_gettop(L);
}

BIND_MODULE(interrupt) {
    BIND_FUNCTIONS(L, "interrupt.", {"defer", interrupt_defer}, {"pending", interrupt_pending},
                   {"adopt", interrupt_adopt}, {"raise", interrupt_raise},
                   {"catch", interrupt_catch});
}
