#include "cli/history.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include <readline/history.h>

#include "io/stream.h"

enum { MOST_ENTRIES = 10000 };

/* history_truncate_file would take a short write for success, and lose the newest entries. */
static void shorten_file(const char *path) {
    sgbl_output *output;
    if (history_length <= MOST_ENTRIES || sgbl_output_open(path, NULL, &output) != SGBL_OK)
        return;
    for (HIST_ENTRY **entry = history_list() + history_length - MOST_ENTRIES; *entry; entry++) {
        sgbl_output_text(output, (*entry)->timestamp);
        sgbl_output_text(output, "\n");
        sgbl_output_text(output, (*entry)->line);
        sgbl_output_text(output, "\n");
    }
    (void)sgbl_output_commit(output);
    sgbl_output_close(output);
}

void cli_load_history(const char *path) {
    /* Time stamps mark where an entry starts, so that one of several lines comes back whole. */
    history_write_timestamps = 1;
    history_comment_char = '#';
    history_multiline_entries = 1;
    read_history(path);
    shorten_file(path);
}

/* Returns 0 or an errno. */
static int append_last_entry(const char *path) {
    int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file < 0)
        return errno;
    close(file);
    return append_history(1, path);
}

void cli_remember(const char *entry, const char *path) {
    static bool has_warned;
    const HIST_ENTRY *last = history_get(history_base + history_length - 1);
    if (last && strcmp(last->line, entry) == 0)
        return;
    add_history(entry);
    int error = path ? append_last_entry(path) : 0;
    if (error != 0 && !has_warned) {
        (void)fprintf(stderr, "sgbl: warning: cannot write the history %s: %s\n", path,
                      strerror(error));
        has_warned = true;
    }
}
