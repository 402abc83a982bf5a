/* Unlike an OpenMP team, a loop here waits only for the threads that joined it. A thread that the
 * system has put aside therefore delays nobody, and a busy machine slows a run only in proportion.
 */
#include "sgbl/threads.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <time.h>

#include "core/blas_buffers.h"
#include "core/cores.h"
#include "core/quiet_thread.h"
#include "core/sizes.h"

/* Waking a sleeping thread takes longer than a small update, so idle threads first watch. */
enum { WATCH_NANOSECONDS = 300000 };

/* A thread begins with its own share of the tasks, then helps with the others'. Loops over the same
 * data so give each core the part that its cache holds. */
enum { MOST_SHARES = 64 };

typedef struct {
    _Alignas(64) atomic_size_t next;
    size_t end;
} share;

typedef struct {
    sgbl_task task;
    void *context;
    size_t count, slots, share_count;
    share *shares;
    atomic_size_t failed_index;
    sgbl_status status;
    char message[SGBL_MESSAGE_SIZE];
} loop;

static struct {
    pthread_mutex_t lock;
    pthread_cond_t loop_opened, helpers_left;
    loop *open_loop;
    atomic_size_t generation, helpers_inside;
    atomic_size_t threads;
    atomic_bool are_threads_chosen;
    atomic_size_t slots_taken;
    size_t helpers_started;
    atomic_flag busy;
} pool = {.lock = PTHREAD_MUTEX_INITIALIZER,
          .loop_opened = PTHREAD_COND_INITIALIZER,
          .helpers_left = PTHREAD_COND_INITIALIZER,
          .busy = ATOMIC_FLAG_INIT};

/* The child of a fork has none of the helpers, and one of them may have held the lock. */
static void forget_helpers(void) {
    pthread_mutex_init(&pool.lock, NULL);
    pthread_cond_init(&pool.loop_opened, NULL);
    pthread_cond_init(&pool.helpers_left, NULL);
    pool.open_loop = NULL;
    pool.helpers_inside = pool.slots_taken = pool.helpers_started = 0;
    atomic_flag_clear(&pool.busy);
}

__attribute__((constructor)) static void choose_defaults(void) {
    pthread_atfork(NULL, NULL, forget_helpers);
    cpu_set_t cores;
    bool known = sched_getaffinity(0, sizeof cores, &cores) == 0;
    pool.threads = known ? (size_t)CPU_COUNT(&cores) : 1;
}

size_t sgbl_threads(void) {
    return pool.threads;
}

sgbl_status sgbl_set_threads(size_t count) {
    if (count < 1 || count > SGBL_MAX_THREADS)
        return sgbl_fail(SGBL_EINVAL, "threads must be from 1 to %d, got %zu", SGBL_MAX_THREADS,
                         count);
    pool.threads = count;
    pool.are_threads_chosen = true;
    return SGBL_OK;
}

void sgbl_set_default_threads(size_t count) {
    if (!pool.are_threads_chosen)
        pool.threads = count;
}

static int64_t nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

/* Returns when *value is `wanted`, or after a short while. */
static void watch_for(const atomic_size_t *value, size_t wanted) {
    int64_t deadline = nanoseconds() + WATCH_NANOSECONDS;
    while (atomic_load(value) != wanted && nanoseconds() < deadline)
        sched_yield();
}

static void record_failure(loop *work, size_t index, sgbl_status status) {
    pthread_mutex_lock(&pool.lock);
    if (index < work->failed_index) {
        work->failed_index = index;
        work->status = status;
        (void)snprintf(work->message, sizeof work->message, "%s", sgbl_last_error());
    }
    pthread_mutex_unlock(&pool.lock);
}

/* ThreadSanitizer sees only races between threads, so under it no thread does a loop alone. */
static void wait_for_company(const loop *work) {
#if defined(__SANITIZE_THREAD__)
    const share *shares = work->shares;
    while (atomic_load_explicit(&shares[0].next, memory_order_relaxed) == 0 ||
           atomic_load_explicit(&shares[1].next, memory_order_relaxed) == shares[0].end)
        sched_yield();
#else
    (void)work;
#endif
}

/* The pool's lock orders a loop against what comes before and after it. A stronger order between
 * its tasks would also hide their races from ThreadSanitizer. */
static void take_tasks(loop *work, size_t slot) {
    for (size_t turn = 0; turn < work->share_count; turn++) {
        share *part = &work->shares[(slot + turn) % work->share_count];
        while (atomic_load_explicit(&part->next, memory_order_relaxed) < part->end) {
            size_t index = atomic_fetch_add_explicit(&part->next, 1, memory_order_relaxed);
            if (index >= part->end || index > work->failed_index)
                break;
            sgbl_status status = work->task(work->context, index, slot);
            if (status != SGBL_OK)
                record_failure(work, index, status);
            else
                wait_for_company(work);
        }
    }
}

static void *serve(void *unused) {
    (void)unused;
    size_t slot = ++pool.slots_taken;
    size_t seen = 0;
    for (;;) {
        pthread_mutex_lock(&pool.lock);
        while (pool.generation == seen)
            pthread_cond_wait(&pool.loop_opened, &pool.lock);
        seen = pool.generation;
        bool is_wanted = pool.open_loop && slot < pool.open_loop->slots;
        loop *work = is_wanted && sgbl_borrow_blas_buffer(false) ? pool.open_loop : NULL;
        if (work)
            pool.helpers_inside++;
        pthread_mutex_unlock(&pool.lock);

        if (work) {
            take_tasks(work, slot);
            sgbl_return_blas_buffer();
            pthread_mutex_lock(&pool.lock);
            if (--pool.helpers_inside == 0)
                pthread_cond_signal(&pool.helpers_left);
            pthread_mutex_unlock(&pool.lock);
        }
        if (slot < pool.threads)
            watch_for(&pool.generation, seen + 1);
    }
    return NULL;
}

/* If the system refuses a thread, the others do its share. */
static void start_helpers(size_t wanted) {
    pthread_t thread;
    while (pool.helpers_started < wanted && sgbl_start_quiet_thread(&thread, serve, NULL)) {
        pthread_detach(thread);
        pool.helpers_started++;
    }
}

static void run_on_pool(loop *work) {
    start_helpers(sgbl_smaller(work->count, work->slots) - 1);
    pthread_mutex_lock(&pool.lock);
    pool.open_loop = work;
    pool.generation++;
    pthread_mutex_unlock(&pool.lock);
    pthread_cond_broadcast(&pool.loop_opened);

    take_tasks(work, 0);

    watch_for(&pool.helpers_inside, 0);
    pthread_mutex_lock(&pool.lock);
    pool.open_loop = NULL;
    while (pool.helpers_inside > 0)
        pthread_cond_wait(&pool.helpers_left, &pool.lock);
    pthread_mutex_unlock(&pool.lock);
}

static atomic_size_t cores_taken;
static _Thread_local bool has_core;

void sgbl_take_core(void) {
    cores_taken++;
    has_core = true;
}

void sgbl_give_back_core(void) {
    cores_taken--;
    has_core = false;
}

sgbl_status sgbl_parallel_for(size_t count, sgbl_task task, void *context) {
    size_t slots = pool.threads;
    slots -= sgbl_smaller(slots, cores_taken - has_core);
    if (count > 1 && slots > 1)
        slots = sgbl_reserve_blas_buffers(1, slots);
    if (count < 2 || slots < 2 || atomic_flag_test_and_set(&pool.busy)) {
        sgbl_status status = SGBL_OK;
        for (size_t index = 0; index < count && status == SGBL_OK; index++)
            status = task(context, index, 0);
        return status;
    }

    share shares[MOST_SHARES];
    loop work = {.task = task, .context = context, .count = count, .slots = slots};
    work.failed_index = count;
    work.shares = shares;
    work.share_count = sgbl_smaller(sgbl_smaller(count, slots), MOST_SHARES);
    for (size_t i = 0; i < work.share_count; i++) {
        atomic_init(&shares[i].next, count * i / work.share_count);
        shares[i].end = count * (i + 1) / work.share_count;
    }
    run_on_pool(&work);
    atomic_flag_clear(&pool.busy);
    return work.status == SGBL_OK ? SGBL_OK : sgbl_fail(work.status, "%s", work.message);
}
