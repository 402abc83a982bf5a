/* Jobs that run in the background, at most sgbl_threads() at a time and in the order given. One
 * thread starts, waits for and cancels them. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "sgbl/status.h"
#include "sgbl/stop.h"

typedef sgbl_status (*sgbl_job_body)(void *context, size_t steps, const sgbl_stop *stop);

typedef struct sgbl_job {
    sgbl_job_body run;
    void *context;
    size_t steps;

    /* The outcome, once the job is done. */
    sgbl_status status;
    char message[SGBL_MESSAGE_SIZE]; /* set only on failure */

    /* Private. */
    enum { SGBL_JOB_IDLE, SGBL_JOB_QUEUED, SGBL_JOB_RUNNING } stage;
    uint64_t finish_rank;
    sgbl_stop stop;
    struct sgbl_job *next;
} sgbl_job;

void sgbl_job_init(sgbl_job *job, sgbl_job_body run, void *context, size_t steps);

/* Runs the job on the calling thread and records its outcome. */
void sgbl_job_run(sgbl_job *job, const sgbl_stop *stop);

/* The job's memory must stay valid until it is done or canceled. */
sgbl_status sgbl_job_start(sgbl_job *job);

/* Waits until one of at least one started jobs is done; *first is the one that was done first, or
 * `count` if none is done within `seconds`, which may be infinite. */
sgbl_status sgbl_job_wait_any(sgbl_job *const *jobs, size_t count, double seconds,
                              const sgbl_stop *stop, size_t *first);

/* Whether any job is queued or running. Jobs size their scratch by sgbl_threads(), so that must not
 * change meanwhile. */
bool sgbl_jobs_are_running(void);

/* Returns when no thread uses the job any more. */
void sgbl_job_cancel(sgbl_job *job);
