/* The one thread pool. BLAS is held to a single thread, because its last bits depend on its thread
 * count and two pools would fight for the cores; callers split work into tasks fixed by shape. */
#pragma once
#include <stddef.h>

#include "sgbl/status.h"

SGBL_BEGIN_DECLS

enum { SGBL_MAX_THREADS = 1024 };

/* The default is the number of cores this process may use. Set another, from 1 to SGBL_MAX_THREADS,
 * only while no other thread is inside the library. */
size_t sgbl_threads(void);
sgbl_status sgbl_set_threads(size_t count);

/* `slot` is below sgbl_threads(), and no two running tasks of one loop share it: use it to pick
 * scratch memory, and for nothing that affects the result. */
typedef sgbl_status (*sgbl_task)(void *context, size_t index, size_t slot);

/* Runs task for each index below count and waits. After a failure no later task starts; the status
 * and message are those of the lowest index that failed. A loop that is started while another is
 * running, as from inside a task, runs on the calling thread. */
sgbl_status sgbl_parallel_for(size_t count, sgbl_task task, void *context);

SGBL_END_DECLS
