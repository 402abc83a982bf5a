/* Threads outside the pool. */
#pragma once
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <time.h>

/* Starts a thread with every signal blocked, since signals are for the main thread. */
static inline bool sgbl_start_quiet_thread(pthread_t *thread, void *(*body)(void *),
                                           void *context) {
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    bool started = pthread_create(thread, NULL, body, context) == 0;
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return started;
}

/* For the timed waits of POSIX. */
static inline struct timespec sgbl_deadline_after(double milliseconds) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    long nanoseconds = now.tv_nsec + (long)(milliseconds * 1e6);
    return (struct timespec){now.tv_sec + nanoseconds / 1000000000, nanoseconds % 1000000000};
}
