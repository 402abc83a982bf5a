#include "core/blas.h"

#include <dlfcn.h>
#include <pthread.h>

static int build = OPENBLAS_THREAD;
static int (*get_openmp_threads)(void);
static void (*set_openmp_threads)(int);

/* Recursive, since one call may stand among the arguments of another. */
static pthread_mutex_t serial_lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

/* The build is the system's choice when the program starts, and it brings its own OpenMP. */
__attribute__((constructor)) static void meet_blas(void) {
    build = openblas_get_parallel();
    if (build == OPENBLAS_OPENMP) {
        *(void **)&get_openmp_threads = dlsym(RTLD_DEFAULT, "omp_get_max_threads");
        *(void **)&set_openmp_threads = dlsym(RTLD_DEFAULT, "omp_set_num_threads");
    }
    openblas_set_num_threads(1);
}

int sgbl_enter_blas(void) {
    if (build == OPENBLAS_SEQUENTIAL)
        pthread_mutex_lock(&serial_lock);
    int openmp_threads = get_openmp_threads ? get_openmp_threads() : 1;
    if (openmp_threads > 1)
        set_openmp_threads(1);
    return openmp_threads;
}

void sgbl_leave_blas(const int *openmp_threads) {
    if (*openmp_threads > 1)
        set_openmp_threads(*openmp_threads);
    if (build == OPENBLAS_SEQUENTIAL)
        pthread_mutex_unlock(&serial_lock);
}
