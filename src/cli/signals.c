#include "cli/signals.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>

#include "bind/runtime/coroutines.h"
#include "bind/runtime/interrupt.h"

/* `sgbl job.lua | head` ends quietly, as any filter does, but writes its checkpoint first. A write
 * to any other broken pipe just fails. */
static void on_broken_pipe(int number) {
    int saved_errno = errno;
    struct pollfd output = {.fd = STDOUT_FILENO};
    if (poll(&output, 1, 0) == 1 && (output.revents & (POLLERR | POLLHUP)))
        bind_take_signal(number);
    errno = saved_errno;
}

/* A write past `ulimit -f` then fails as on a full disk. Unlike SIG_IGN, a handler is not passed on
 * to child processes. */
static void on_file_too_large(int number) {
    (void)number;
}

void cli_handle_signals(lua_State *L) {
    bind_follow_coroutines(L);
    bind_catch_signals(L);

    struct sigaction action = {.sa_handler = on_broken_pipe, .sa_flags = SA_RESTART};
    sigfillset(&action.sa_mask);
    sigaction(SIGPIPE, &action, NULL);
    action.sa_handler = on_file_too_large;
    sigaction(SIGXFSZ, &action, NULL);
}
