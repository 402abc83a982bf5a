/* The thread pool. Tasks only record what they see, since cmocka's checks are for one thread. */
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <time.h>

#include <cmocka.h>

#include "sgbl/threads.h"

enum { MOST_TASKS = 1000, MOST_THREADS = 7, INNER_TASKS = 10 };

/* It falls too, so that some helpers must stay out. */
static const size_t thread_counts[] = {1, 2, MOST_THREADS, 3};
enum { THREAD_COUNTS = sizeof thread_counts / sizeof *thread_counts };

typedef struct {
    atomic_int visits[MOST_TASKS];
    atomic_bool slot_is_taken[MOST_THREADS];
    atomic_bool saw_bad_slot;
} tally;

static void pause_briefly(void) {
    nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL);
}

static sgbl_status visit(void *context, size_t index, size_t slot) {
    tally *seen = context;
    if (slot >= sgbl_threads() || atomic_exchange(&seen->slot_is_taken[slot], true)) {
        seen->saw_bad_slot = true;
        return SGBL_OK;
    }
    if (index % 100 == 50)
        pause_briefly();
    seen->visits[index]++;
    seen->slot_is_taken[slot] = false;
    return SGBL_OK;
}

static bool visits_each_once(size_t count) {
    tally seen = {0};
    bool is_right = sgbl_parallel_for(count, visit, &seen) == SGBL_OK && !seen.saw_bad_slot;
    for (size_t index = 0; index < MOST_TASKS; index++)
        is_right = is_right && seen.visits[index] == (index < count);
    return is_right;
}

static void every_index_runs_once_in_a_slot_of_its_own(void **state) {
    (void)state;
    for (size_t k = 0; k < THREAD_COUNTS; k++) {
        assert_int_equal(sgbl_set_threads(thread_counts[k]), SGBL_OK);
        assert_true(visits_each_once(MOST_TASKS));
        for (size_t round = 0; round < 200; round++)
            assert_true(visits_each_once(round % 10));
    }
}

/* Each task waits for all the others to start, for at most about ten seconds. */
static sgbl_status meet(void *context, size_t index, size_t slot) {
    (void)index;
    (void)slot;
    atomic_size_t *arrived = context;
    (*arrived)++;
    for (int waits = 0; *arrived < sgbl_threads() && waits < 100000; waits++)
        pause_briefly();
    return *arrived < sgbl_threads() ? sgbl_fail(SGBL_EINVAL, "nobody came") : SGBL_OK;
}

static void every_thread_takes_part(void **state) {
    (void)state;
    for (size_t k = 0; k < THREAD_COUNTS; k++) {
        atomic_size_t arrived = 0;
        assert_int_equal(sgbl_set_threads(thread_counts[k]), SGBL_OK);
        assert_int_equal(sgbl_parallel_for(thread_counts[k], meet, &arrived), SGBL_OK);
    }
}

/* Every task from 5 on fails, and task 5 is the slowest to. */
static sgbl_status fail_late(void *context, size_t index, size_t slot) {
    (void)slot;
    (*(atomic_size_t *)context)++;
    for (int pauses = 0; index == 5 && pauses < 10; pauses++)
        pause_briefly();
    if (index < 5)
        return SGBL_OK;
    return sgbl_fail(index == 5 ? SGBL_ENUMERIC : SGBL_EINVAL, "task %zu failed", index);
}

static void the_lowest_failure_is_reported_and_ends_the_loop(void **state) {
    (void)state;
    for (size_t round = 0; round < 10 * THREAD_COUNTS; round++) {
        atomic_size_t started = 0;
        assert_int_equal(sgbl_set_threads(thread_counts[round % THREAD_COUNTS]), SGBL_OK);
        assert_int_equal(sgbl_parallel_for(MOST_TASKS, fail_late, &started), SGBL_ENUMERIC);
        assert_string_equal(sgbl_last_error(), "task 5 failed");
        /* A thread may fail once in its own share, and once in an earlier one. */
        assert_in_range(started, 6, 5 + 2 * sgbl_threads());
        assert_true(visits_each_once(INNER_TASKS));
    }
}

static sgbl_status run_inner_loop(void *context, size_t index, size_t slot) {
    (void)context;
    (void)slot;
    return visits_each_once(INNER_TASKS) ? SGBL_OK : sgbl_fail(SGBL_EINVAL, "task %zu", index);
}

static void *run_outer_loop(void *status) {
    *(sgbl_status *)status = sgbl_parallel_for(100, run_inner_loop, NULL);
    return NULL;
}

static void loops_nest_and_run_side_by_side(void **state) {
    (void)state;
    for (size_t k = 0; k < THREAD_COUNTS; k++) {
        assert_int_equal(sgbl_set_threads(thread_counts[k]), SGBL_OK);
        sgbl_status own = SGBL_EINVAL, other = SGBL_EINVAL;
        pthread_t thread;
        assert_int_equal(pthread_create(&thread, NULL, run_outer_loop, &other), 0);
        run_outer_loop(&own);
        assert_int_equal(pthread_join(thread, NULL), 0);
        assert_int_equal(own, SGBL_OK);
        assert_int_equal(other, SGBL_OK);
    }
}

static void a_bad_thread_count_is_refused(void **state) {
    (void)state;
    assert_int_equal(sgbl_set_threads(3), SGBL_OK);
    assert_int_equal(sgbl_set_threads(0), SGBL_EINVAL);
    assert_int_equal(sgbl_set_threads(SGBL_MAX_THREADS + 1), SGBL_EINVAL);
    assert_int_equal(sgbl_threads(), 3);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_index_runs_once_in_a_slot_of_its_own),
        cmocka_unit_test(every_thread_takes_part),
        cmocka_unit_test(the_lowest_failure_is_reported_and_ends_the_loop),
        cmocka_unit_test(loops_nest_and_run_side_by_side),
        cmocka_unit_test(a_bad_thread_count_is_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
