#include "io/coprocess.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/grow.h"
#include "sgbl/stop.h"

enum {
    SHARED_DESCRIPTOR = 3,
    CHUNK_BYTES = 1 << 16,
    MAX_REPLY_BYTES = 1 << 30,
    POLL_MILLISECONDS = 50,
    EXIT_MILLISECONDS = 1000
};

typedef struct {
    char *data;
    size_t size, capacity;
} buffer;

/* The channels are sockets, since a write to a socket can be told not to raise SIGPIPE. */
struct sgbl_coprocess {
    pid_t pid;   /* 0 once the child is gone */
    int channel; /* its stdin and stdout */
    int errors;  /* its stderr */
    int shared;  /* a file in memory */
    buffer reply, messages;
};

/* The child gets a process group of its own, so that Ctrl-C at the prompt does not reach it. */
static int spawn(pid_t *pid, char *const arguments[], int channel, int errors, int shared) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, channel, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, channel, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, errors, STDERR_FILENO);
    posix_spawn_file_actions_adddup2(&actions, shared, SHARED_DESCRIPTOR);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);

    int code = posix_spawnp(pid, arguments[0], &actions, &attributes, arguments, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return code;
}

static void close_channel(int *descriptor) {
    if (*descriptor >= 0)
        close(*descriptor);
    *descriptor = -1;
}

sgbl_status sgbl_coprocess_start(char *const arguments[], sgbl_coprocess **out) {
    *out = NULL;
    sgbl_coprocess *process = calloc(1, sizeof *process);
    if (!process)
        return sgbl_out_of_memory();

    int channel[2] = {-1, -1}, errors[2] = {-1, -1};
    process->shared = memfd_create("sgbl", MFD_CLOEXEC);
    bool is_connected = process->shared >= 0 &&
                        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, channel) == 0 &&
                        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, errors) == 0;
    int code = is_connected
                   ? spawn(&process->pid, arguments, channel[1], errors[1], process->shared)
                   : errno;
    close_channel(&channel[1]);
    close_channel(&errors[1]);
    process->channel = channel[0];
    process->errors = errors[0];
    if (code != 0) {
        process->pid = 0;
        sgbl_coprocess_free(process);
        return sgbl_fail(SGBL_EIO, "%s", strerror(code));
    }
    *out = process;
    return SGBL_OK;
}

/* Returns the child's wait status. */
static int end_child(sgbl_coprocess *process, int grace_milliseconds) {
    close_channel(&process->channel);
    int status = 0;
    for (int waited = 0; process->pid > 0; waited++) {
        if (waited == grace_milliseconds)
            kill(-process->pid, SIGKILL);
        if (waitpid(process->pid, &status, WNOHANG) != 0)
            process->pid = 0;
        else
            poll(NULL, 0, 1);
    }
    return status;
}

void sgbl_coprocess_free(sgbl_coprocess *process) {
    if (!process)
        return;
    end_child(process, EXIT_MILLISECONDS);
    close_channel(&process->errors);
    close_channel(&process->shared);
    free(process->reply.data);
    free(process->messages.data);
    free(process);
}

sgbl_status sgbl_coprocess_share(sgbl_coprocess *process, sgbl_bytes contents) {
    bool is_written = ftruncate(process->shared, 0) == 0;
    for (size_t done = 0; is_written && done < contents.size;) {
        ssize_t count =
            pwrite(process->shared, contents.data + done, contents.size - done, (off_t)done);
        is_written = count > 0;
        done += is_written ? (size_t)count : 0;
    }
    return is_written ? SGBL_OK
                      : sgbl_fail(SGBL_EIO, "could not be sent its data: %s", strerror(errno));
}

/* Appends what can be read at once, and closes the channel when it has ended. */
static sgbl_status receive(int *descriptor, buffer *into) {
    if (*descriptor < 0)
        return SGBL_OK;
    if (into->size > MAX_REPLY_BYTES)
        return sgbl_fail(SGBL_ETOOBIG, "wrote more than 1 GiB");
    sgbl_status status = sgbl_grow(&into->data, &into->capacity, into->size + CHUNK_BYTES, 1);
    if (status != SGBL_OK)
        return status;
    ssize_t count = recv(*descriptor, into->data + into->size, CHUNK_BYTES, MSG_DONTWAIT);
    if (count > 0)
        into->size += (size_t)count;
    else if (count == 0 || (errno != EAGAIN && errno != EINTR))
        close_channel(descriptor);
    return SGBL_OK;
}

/* Drops from `request` what could be sent at once. */
static void transmit(int *descriptor, sgbl_bytes *request) {
    if (request->size == 0 || *descriptor < 0)
        return;
    ssize_t count = send(*descriptor, request->data, request->size, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (count >= 0) {
        request->data += count;
        request->size -= (size_t)count;
    } else if (errno != EAGAIN && errno != EINTR) {
        close_channel(descriptor);
    }
}

static bool ends_with(const buffer *text, const char *marker) {
    size_t size = strlen(marker);
    return text->data && text->size >= size &&
           memcmp(text->data + text->size - size, marker, size) == 0;
}

static sgbl_status report_death(sgbl_coprocess *process) {
    int status = end_child(process, EXIT_MILLISECONDS);
    (void)receive(&process->errors, &process->messages);
    if (WIFSIGNALED(status))
        return sgbl_fail(SGBL_EIO, "was ended by signal %d", WTERMSIG(status));
    return sgbl_fail(SGBL_EIO, "exited with status %d", WEXITSTATUS(status));
}

/* Reads while it writes: a child that is blocked on its output would never take more input. */
static sgbl_status exchange(sgbl_coprocess *process, sgbl_bytes request, const char *marker,
                            double patience, const sgbl_stop *stop) {
    double idle_seconds = 0;
    while (!ends_with(&process->reply, marker)) {
        if (process->channel < 0)
            return report_death(process);
        if (idle_seconds >= patience)
            return sgbl_fail(SGBL_EIO, "gave no answer for %g seconds", patience);

        struct pollfd channels[] = {
            {.fd = process->channel, .events = request.size > 0 ? POLLIN | POLLOUT : POLLIN},
            {.fd = process->errors, .events = POLLIN}};
        if (poll(channels, 2, POLL_MILLISECONDS) == 0)
            idle_seconds += POLL_MILLISECONDS / 1000.0;
        else if (channels[0].revents != 0)
            idle_seconds = 0;

        transmit(&process->channel, &request);
        sgbl_status status = sgbl_poll(stop);
        if (status == SGBL_OK)
            status = receive(&process->channel, &process->reply);
        if (status == SGBL_OK)
            status = receive(&process->errors, &process->messages);
        if (status != SGBL_OK)
            return status;
    }
    return SGBL_OK;
}

sgbl_status sgbl_coprocess_ask(sgbl_coprocess *process, sgbl_bytes request, const char *marker,
                               double patience, const sgbl_stop *stop, sgbl_bytes *reply) {
    process->reply.size = 0;
    process->messages.size = 0;
    sgbl_status status = exchange(process, request, marker, patience, stop);
    if (status != SGBL_OK) {
        end_child(process, 0);
        return status;
    }
    *reply = (sgbl_bytes){process->reply.data, process->reply.size - strlen(marker)};
    return SGBL_OK;
}

sgbl_bytes sgbl_coprocess_messages(const sgbl_coprocess *process) {
    return (sgbl_bytes){process->messages.data, process->messages.size};
}
