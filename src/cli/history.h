/* The prompt's history. One that cannot be read or written is no reason to refuse a prompt. */
#pragma once

void cli_load_history(const char *path);

/* Appends at once, so that a crash or a second prompt loses nothing. `path` may be NULL. */
void cli_remember(const char *entry, const char *path);
