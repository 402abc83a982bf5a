#pragma once
#include <pthread.h>

/* Runs `action` on another thread, as a signal handler, which also ends a wait of that thread for
 * input. SIGURG is borrowed for that moment. */
void bind_nudge(pthread_t thread, void (*action)(void));
