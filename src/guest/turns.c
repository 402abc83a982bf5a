#include "guest/turns.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "bind/runtime/interrupt.h"
#include "bind/runtime/nudge.h"
#include "core/clock.h"
#include "core/quiet_thread.h"
#include "guest/guest.h"

enum { WAIT_MILLISECONDS = 50, STACK_BYTES = 16 << 20 };

/* Waking a thread takes longer than a small call, so each side first watches for the other. */
static const double watch_seconds = 200e-6;

static sem_t to_guest, to_host;
static char *from_host;
static size_t from_host_size;
static guest_message from_guest;

/* Only the host's calls touch these. */
static void *(*thread_body)(void *);
static pthread_t thread;
static bool has_thread, is_guests_turn;
static int depth;

static bool arrives_soon(sem_t *semaphore) {
    double deadline = sgbl_seconds() + watch_seconds;
    while (sem_trywait(semaphore) != 0) {
        if (sgbl_seconds() > deadline)
            return false;
        sched_yield();
    }
    return true;
}

guest_message guest_receive(void) {
    if (!arrives_soon(&to_guest))
        while (sem_wait(&to_guest) != 0)
            continue;
    return (guest_message){from_host, from_host_size};
}

void guest_send(guest_message message) {
    from_guest = message;
    sem_post(&to_host);
}

/* The child of a fork has the Lua state, and gets a new thread for it at its first request. */
static void forget_thread(void) {
    sem_init(&to_guest, 0, 0);
    sem_init(&to_host, 0, 0);
    has_thread = is_guests_turn = false;
    depth = 0;
}

void guest_prepare(void *(*body)(void *)) {
    thread_body = body;
    forget_thread();
    pthread_atfork(NULL, NULL, forget_thread);
}

/* Its signals are not blocked, since gnuplot and curl would inherit that. */
static int start_thread(void) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    int problem = pthread_create(&thread, &attributes, thread_body, NULL);
    pthread_attr_destroy(&attributes);
    has_thread = problem == 0;
    return problem;
}

int sgbl_guest_send(const char *message, size_t size) {
    if (is_guests_turn || (depth == 0 && message[0] != GUEST_REQUEST))
        return EBUSY;
    int problem = has_thread ? 0 : start_thread();
    char *copy = problem ? NULL : realloc(from_host, size);
    if (!copy)
        return problem ? problem : ENOMEM;
    from_host = memcpy(copy, message, size);
    from_host_size = size;
    if (depth == 0)
        bind_dismiss_interrupt();
    depth += message[0] == GUEST_REQUEST;
    is_guests_turn = true;
    sem_post(&to_guest);
    return 0;
}

const char *sgbl_guest_wait(size_t *size) {
    if (is_guests_turn) {
        struct timespec deadline = sgbl_deadline_after(WAIT_MILLISECONDS);
        if (!arrives_soon(&to_host) && sem_timedwait(&to_host, &deadline) != 0)
            return NULL;
        is_guests_turn = false;
        depth -= from_guest.bytes[0] != GUEST_REQUEST;
    }
    *size = from_guest.size;
    return from_guest.bytes;
}

int sgbl_guest_depth(void) {
    return depth;
}

/* A second one would end the process. */
static void take_interrupt(void) {
    if (!bind_pending_signal())
        bind_take_signal(SIGINT);
}

void sgbl_guest_interrupt(void) {
    if (depth > 0 && !bind_pending_signal())
        bind_nudge(thread, take_interrupt);
}
