#include "bind/runtime/nudge.h"

#include <errno.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>

#include "core/quiet_thread.h"

/* The default action of SIGURG is to do nothing, so a nudge that comes too late is harmless. */
enum { NUDGE = SIGURG, PATIENCE_MILLISECONDS = 1000 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_t target;
static void (*_Atomic next_action)(void);
static sem_t done;

static void take_nudge(int number) {
    (void)number;
    if (!pthread_equal(pthread_self(), target))
        return;
    next_action();
    sem_post(&done);
}

void bind_nudge(pthread_t thread, void (*action)(void)) {
    pthread_mutex_lock(&lock);
    target = thread;
    next_action = action;
    sem_init(&done, 0, 0);
    struct sigaction hosts;
    sigaction(NUDGE, &(struct sigaction){.sa_handler = take_nudge}, &hosts);
    pthread_kill(thread, NUDGE);
    struct timespec deadline = sgbl_deadline_after(PATIENCE_MILLISECONDS);
    while (sem_timedwait(&done, &deadline) != 0 && errno == EINTR)
        continue;
    sigaction(NUDGE, &hosts, NULL);
    pthread_mutex_unlock(&lock);
}
