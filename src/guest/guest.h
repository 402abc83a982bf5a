/* sgbl as the guest of another language, which calls these four through its foreign functions.
 *
 * Lua runs on a thread of its own, and the two sides take turns to send a message. So the host
 * keeps its signals and its locale, runs its own handlers while it waits, and is never called from
 * C. lua/sgbl/guest/ reads and writes the messages. One thread of the host may call at a time. */
#pragma once
#include <stddef.h>

/* The first byte of a message. A request gets a result or a failure. Before that, the side that
 * serves it may make requests of its own. A refusal is plain text, for when Lua cannot say more. */
enum { GUEST_REQUEST = 'q', GUEST_RESULT = 'r', GUEST_FAILURE = 'f', GUEST_REFUSAL = 'x' };

/* Returns 0, EBUSY if it is not the host's turn, or the error of a failed allocation. */
int sgbl_guest_send(const char *message, size_t size);

/* The guest's message, which lasts until the next is sent. NULL if it is not there in a moment. */
const char *sgbl_guest_wait(size_t *size);

/* The number of the host's requests whose answers it has not been given. */
int sgbl_guest_depth(void);

/* Stops the requests that are open, as Ctrl-C stops the program. */
void sgbl_guest_interrupt(void);
