#include "bind/job.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "bind/interrupt.h"
#include "cluster/cluster.h"
#include "cluster/launcher.h"

enum { LINGER_SECONDS = 5 };

static bool is_launched, has_reported;
static char duty[128];

void bind_report_error(const char *message) {
    (void)fflush(stdout);
    int rank = sgbl_cluster_rank();
    has_reported = true;
    if (sgbl_cluster_size() == 1)
        (void)fprintf(stderr, "sgbl: %s\n", message);
    else if (!bind_pending_signal())
        (void)fprintf(stderr, "sgbl: rank %d: %s\n", rank, message);
    else if (rank == 0) /* Every rank gets a signal when one fails: do not bury the cause. */
        (void)fprintf(stderr, "sgbl: rank 0: %.*s\n", (int)strcspn(message, "\n"), message);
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

/* Lua may be closed by now, so signals stay deferred and do not set the stop flag. */
static bool is_signaled(void) {
    return bind_pending_signal() != 0;
}

static void leave_job(int status, void *unused) {
    (void)unused;
    (void)fflush(NULL);
    bind_defer_signals(true);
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
    sgbl_wire_abort(status == EXIT_SUCCESS ? EXIT_FAILURE : status);
}

/* mpirun follows its SIGTERM with a SIGKILL a second later, but it just passes SIGUSR1 on. */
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

void bind_join_job(void) {
    sgbl_launch launch = sgbl_launcher_read();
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
    /* Whole lines, so that those of different ranks do not mix. */
    (void)setvbuf(stdout, NULL, _IOLBF, 0);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = terminate_self}, NULL);
    on_exit(leave_job, NULL);
}

bool bind_is_terminal(int descriptor) {
    if (!is_launched || descriptor == STDIN_FILENO)
        return isatty(descriptor);
    return sgbl_cluster_rank() == 0 && sgbl_launcher_has_terminal(descriptor);
}
