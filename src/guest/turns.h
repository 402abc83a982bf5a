/* The guest's side of guest.h. */
#pragma once
#include <stddef.h>

typedef struct {
    const char *bytes;
    size_t size;
} guest_message;

/* Waits for the host's next message, which lasts until the guest answers. */
guest_message guest_receive(void);

/* The bytes must last until the next message is received. */
void guest_send(guest_message message);

/* Names what the guest's thread runs. It starts with the first request. */
void guest_prepare(void *(*body)(void *));
