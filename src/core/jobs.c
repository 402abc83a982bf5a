#include "core/jobs.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/blas_buffers.h"
#include "core/clock.h"
#include "core/cores.h"
#include "core/quiet_thread.h"
#include "sgbl/stop.h"
#include "sgbl/threads.h"

static const double poll_seconds = 0.02;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t job_done = PTHREAD_COND_INITIALIZER;
static sgbl_job *unfinished; /* the running jobs, then the queued ones */
static size_t runners;
static atomic_uint_least64_t jobs_done;

void sgbl_job_init(sgbl_job *job, sgbl_job_body run, void *context, size_t steps) {
    job->run = run;
    job->context = context;
    job->steps = steps;
    job->status = SGBL_OK;
    job->stage = SGBL_JOB_IDLE;
    atomic_init(&job->stop, false);
}

void sgbl_job_run(sgbl_job *job, const sgbl_stop *stop) {
    job->status = job->run(job->context, job->steps, stop);
    if (job->status != SGBL_OK)
        (void)snprintf(job->message, sizeof job->message, "%s", sgbl_last_error());
    job->finish_rank = ++jobs_done;
}

/* The link that points to `job`, or the list's last link for NULL. */
static sgbl_job **link_to(const sgbl_job *job) {
    sgbl_job **link = &unfinished;
    while (*link != job)
        link = &(*link)->next;
    return link;
}

static void retire(sgbl_job *job) {
    *link_to(job) = job->next;
    job->stage = SGBL_JOB_IDLE;
    pthread_cond_broadcast(&job_done);
}

static sgbl_job *first_queued(void) {
    sgbl_job *job = unfinished;
    while (job && job->stage != SGBL_JOB_QUEUED)
        job = job->next;
    return job;
}

static void *run_queue(void *unused) {
    pthread_mutex_lock(&lock);
    for (sgbl_job *job = first_queued(); job; job = first_queued()) {
        job->stage = SGBL_JOB_RUNNING;
        pthread_mutex_unlock(&lock);
        sgbl_take_core();
        sgbl_borrow_blas_buffer(true);
        sgbl_job_run(job, &job->stop);
        sgbl_return_blas_buffer();
        sgbl_give_back_core();
        pthread_mutex_lock(&lock);
        retire(job);
    }
    runners--;
    pthread_mutex_unlock(&lock);
    return unused;
}

/* exit() takes down BLAS, so no job may outlast it. */
static void cancel_all(void) {
    pthread_mutex_lock(&lock);
    for (sgbl_job *job = first_queued(); job; job = first_queued())
        retire(job);
    for (sgbl_job *job = unfinished; job; job = job->next)
        job->stop = true;
    while (unfinished)
        pthread_cond_wait(&job_done, &lock);
    pthread_mutex_unlock(&lock);
}

sgbl_status sgbl_job_start(sgbl_job *job) {
    static bool cancels_at_exit;
    if (!cancels_at_exit)
        cancels_at_exit = atexit(cancel_all) == 0;

    size_t with_main_thread = sgbl_reserve_blas_buffers(2, sgbl_threads() + 1);
    pthread_mutex_lock(&lock);
    pthread_t thread;
    if (runners + 1 < with_main_thread && sgbl_start_quiet_thread(&thread, run_queue, NULL)) {
        pthread_detach(thread);
        runners++;
    }
    bool has_runner = runners > 0;
    if (has_runner) {
        job->stage = SGBL_JOB_QUEUED;
        job->next = NULL;
        *link_to(NULL) = job;
    }
    pthread_mutex_unlock(&lock);
    return has_runner ? SGBL_OK
                      : sgbl_fail(SGBL_ENOMEM,
                                  "out of memory or of threads: the system refused another thread");
}

static size_t first_done(sgbl_job *const *jobs, size_t count) {
    size_t first = count;
    for (size_t i = 0; i < count; i++)
        if (jobs[i]->stage == SGBL_JOB_IDLE &&
            (first == count || jobs[i]->finish_rank < jobs[first]->finish_rank))
            first = i;
    return first;
}

sgbl_status sgbl_job_wait_any(sgbl_job *const *jobs, size_t count, double seconds,
                              const sgbl_stop *stop, size_t *first) {
    sgbl_status status = SGBL_OK;
    double end = sgbl_seconds() + seconds;
    pthread_mutex_lock(&lock);
    while (status == SGBL_OK) {
        *first = first_done(jobs, count);
        double left = end - sgbl_seconds();
        if (*first < count || !(left > 0))
            break;
        struct timespec deadline = sgbl_deadline_after(1e3 * fmin(left, poll_seconds));
        pthread_cond_timedwait(&job_done, &lock, &deadline);
        status = sgbl_poll(stop);
    }
    pthread_mutex_unlock(&lock);
    return status;
}

bool sgbl_jobs_are_running(void) {
    pthread_mutex_lock(&lock);
    bool any = unfinished != NULL;
    pthread_mutex_unlock(&lock);
    return any;
}

void sgbl_job_cancel(sgbl_job *job) {
    pthread_mutex_lock(&lock);
    job->stop = true;
    if (job->stage == SGBL_JOB_QUEUED)
        retire(job);
    while (job->stage == SGBL_JOB_RUNNING)
        pthread_cond_wait(&job_done, &lock);
    pthread_mutex_unlock(&lock);
}
