#include "bind/parallel/job.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "bind/runtime/interrupt.h"
#include "cluster/cluster.h"
#include "cluster/launcher.h"
#include "cluster/silence.h"
#include "core/clock.h"

enum { LINGER_SECONDS = 5, HEADLINE_WORDS = 64 };

static const double echo_seconds = 0.3;

static bool stays_alone, is_launched, has_joined, has_reported;
static char duty[128];

static bool is_signaled(void) {
    return bind_pending_signal() != 0;
}

typedef struct {
    char text[HEADLINE_WORDS * sizeof(uint64_t)];
} headline;

static headline headline_of(const char *message) {
    headline line = {{0}};
    (void)snprintf(line.text, sizeof line.text, "%.*s", (int)strcspn(message, "\n"), message);
    return line;
}

/* If this fails, the error is only shown more often. */
static void announce_error(const headline *line) {
    sgbl_parcel *parcel;
    if (sgbl_parcel_new(HEADLINE_WORDS, &parcel) != SGBL_OK)
        return;
    memcpy(parcel->data, line, sizeof *line);
    for (int rank = 1; rank < sgbl_cluster_size(); rank++)
        (void)sgbl_cluster_send(rank, SGBL_FAILURE_TAG, parcel);
    sgbl_parcel_release(parcel);
}

/* A mistake in a script fails on every rank, and should be shown once. */
static bool root_has_shown(const headline *line) {
    const sgbl_wish wish = {.rank = 0, .tag = SGBL_FAILURE_TAG, .seconds = echo_seconds};
    const sgbl_arrival *found = NULL;
    if (sgbl_cluster_wait(&wish, NULL, &found) != SGBL_OK || !found)
        return false;
    headline shown;
    return sgbl_cluster_read(found, &shown) == SGBL_OK && strcmp(shown.text, line->text) == 0;
}

void bind_report_error(const char *message) {
    (void)fflush(stdout);
    int rank = sgbl_cluster_rank();
    has_reported = true;
    if (!has_joined) {
        (void)fprintf(stderr, "sgbl: %s\n", message);
        return;
    }
    /* Every rank gets a signal when one fails, and their tracebacks would bury the cause. */
    headline line = headline_of(message);
    if (rank == 0) {
        (void)fprintf(stderr, "sgbl: rank 0: %s\n", is_signaled() ? line.text : message);
        announce_error(&line);
    } else if (!is_signaled() && !root_has_shown(&line)) {
        (void)fprintf(stderr, "sgbl: rank %d: %s\n", rank, message);
    }
}

void bind_set_duty(const char *activity) {
    (void)snprintf(duty, sizeof duty, "%s", activity ? activity : "");
}

/* mpirun kills every rank as soon as one has died, and rank 0 may have a checkpoint to write. */
void bind_leave_by_signal(void) {
    if (sgbl_cluster_rank() != 0)
        (void)sleep(LINGER_SECONDS);
    bind_die_by_signal(bind_pending_signal());
}

/* Once any rank has aborted, mpirun would wait for the lost host. So the others give rank 0 time to
 * notice the loss, and it sends mpirun away. */
static void leave_lost_job(void) {
    double end = sgbl_seconds() + sgbl_silence_limit();
    while (sgbl_cluster_rank() != 0 && sgbl_seconds() < end && !is_signaled())
        (void)sleep(1);
    sgbl_launcher_dismiss();
}

static void leave_job(int status, void *unused) {
    (void)unused;
    (void)fflush(NULL);
    bind_defer_signals(true); /* Lua may be closed by now */
    if (status == EXIT_SUCCESS && !*duty && sgbl_cluster_leave(is_signaled) == SGBL_OK)
        return;
    if (bind_pending_signal())
        bind_leave_by_signal();

    if (status != EXIT_SUCCESS)
        sgbl_set_error("ended with status %d", status);
    else if (*duty)
        sgbl_set_error("ended in the middle of %s", duty);
    if (status == EXIT_SUCCESS || !has_reported)
        bind_report_error(sgbl_last_error());
    if (sgbl_silence_has_lost_rank())
        leave_lost_job();
    sgbl_wire_abort(status == EXIT_SUCCESS ? EXIT_FAILURE : status);
}

/* mpirun follows its SIGTERM with a SIGKILL within a second, but it just passes SIGUSR1 on. */
static void terminate_self(int number) {
    (void)number;
    (void)kill(getpid(), SIGTERM);
}

/* Each process would otherwise do all the work, and write the same files. */
static void go_on_alone(sgbl_launch launch) {
    if (launch.rank != 0)
        exit(EXIT_SUCCESS);
    (void)fprintf(stderr,
                  "sgbl: warning: this build has no MPI (%s), so one of the %d processes runs the "
                  "whole job; install libopenmpi-dev and build again\n",
                  sgbl_last_error(), launch.size);
}

void bind_stay_alone(void) {
    stays_alone = true;
}

void bind_join_job(void) {
    if (stays_alone)
        return;
    sgbl_launch launch = sgbl_launcher_read();
    if (launch.size > 1 || getenv("OMPI_COMM_WORLD_SIZE"))
        sigaction(SIGUSR1, &(struct sigaction){.sa_handler = terminate_self}, NULL);
    if (launch.size < 2 && sgbl_launcher_made_copies()) {
        (void)fputs(
            "sgbl: warning: each task of srun runs the whole job alone; use srun --mpi=pmix "
            "to join them, or set SGBL_MPI=0 if that is meant\n",
            stderr);
        sgbl_launcher_hide_from_children();
    }
    if (launch.size < 2)
        return;
    is_launched = true;
    sgbl_launcher_hide_from_children();
    const sgbl_mpi *mpi = NULL;
    if (sgbl_launcher_load_mpi(&mpi) != SGBL_OK) {
        go_on_alone(launch);
        return;
    }
    if (sgbl_cluster_join(mpi, launch.size) != SGBL_OK) {
        bind_report_error(sgbl_last_error());
        mpi->abort(EXIT_FAILURE);
    }
    has_joined = true;
    /* Whole lines, so that those of different ranks do not mix. */
    (void)setvbuf(stdout, NULL, _IOLBF, 0);
    on_exit(leave_job, NULL);
}

bool bind_is_terminal(int descriptor) {
    if (!is_launched || descriptor == STDIN_FILENO)
        return isatty(descriptor);
    return sgbl_cluster_rank() == 0 && sgbl_launcher_has_terminal(descriptor);
}
