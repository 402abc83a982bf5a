/* A child process that we talk to: send a request, read until the reply ends with a marker. */
#pragma once
#include <stddef.h>

#include "sgbl/status.h"
#include "sgbl/stop.h"

typedef struct sgbl_coprocess sgbl_coprocess;

typedef struct {
    const char *data;
    size_t size;
} sgbl_bytes;

/* Runs arguments[0], found on PATH, with no shell. The caller owns *out, NULL on failure. */
sgbl_status sgbl_coprocess_start(char *const arguments[], sgbl_coprocess **out);

/* Ends the child's input and gives it a moment to leave before killing it. Accepts NULL. */
void sgbl_coprocess_free(sgbl_coprocess *process);

/* Replaces the contents of a file in memory that the child can open as /dev/fd/3. */
sgbl_status sgbl_coprocess_share(sgbl_coprocess *process, sgbl_bytes contents);

/* Sends `request` and collects the child's stdout up to `marker`, and its stderr. Both stay valid
 * until the next call. EIO if the child dies, or neither reads nor writes to stdout for `patience`
 * seconds; ESTOPPED soon after *stop is set. After a failure the child is gone. */
sgbl_status sgbl_coprocess_ask(sgbl_coprocess *process, sgbl_bytes request, const char *marker,
                               double patience, const sgbl_stop *stop, sgbl_bytes *reply);
sgbl_bytes sgbl_coprocess_messages(const sgbl_coprocess *process);
