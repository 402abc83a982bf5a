#include "core/blas_buffers.h"

#include <math.h>
#include <pthread.h>
#include <sys/mman.h>

#include "core/memory_limits.h"
#include "core/sizes.h"

/* OpenBLAS exports these two, but has no header for them. */
void *blas_memory_alloc(int unused);
void blas_memory_free(void *buffer);

enum {
    BUFFER_BYTES = 129 << 20,
    THREAD_BYTES = BUFFER_BYTES + (72 << 20), /* with a stack and a heap of malloc's */
    MOST_BUFFERS = 128                        /* the length of OpenBLAS's table */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t buffer_returned = PTHREAD_COND_INITIALIZER;
static bool is_limited;
static size_t affordable, mapped, borrowed;

/* No other thread may be inside OpenBLAS. */
static bool map_another(void) {
    void *trial =
        mmap(NULL, BUFFER_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (trial == MAP_FAILED)
        return false;
    munmap(trial, BUFFER_BYTES);
    void *held[MOST_BUFFERS];
    size_t count = ++mapped;
    for (size_t i = 0; i < count; i++)
        held[i] = blas_memory_alloc(0);
    for (size_t i = 0; i < count; i++)
        blas_memory_free(held[i]);
    return true;
}

__attribute__((constructor)) static void map_first(void) {
    double limit = sgbl_address_limit();
    is_limited = isfinite(limit);
    affordable = (size_t)fmin(limit / 2 / THREAD_BYTES, MOST_BUFFERS);
    if (is_limited)
        map_another();
}

sgbl_status sgbl_check_blas_buffer(void) {
    if (sgbl_reserve_blas_buffers(1, 1) == 1)
        return SGBL_OK;
    return sgbl_fail(SGBL_ENOMEM,
                     "out of memory: ulimit allows %.0f MB, which leaves no room for the %d MB "
                     "that OpenBLAS needs",
                     sgbl_address_limit() / 1e6, BUFFER_BYTES / 1000000);
}

size_t sgbl_reserve_blas_buffers(size_t needed, size_t wanted) {
    if (!is_limited)
        return wanted;
    size_t goal = sgbl_smaller(wanted, needed > affordable ? needed : affordable);
    pthread_mutex_lock(&lock);
    while (mapped < goal && borrowed == 0 && map_another())
        continue;
    size_t count = sgbl_smaller(wanted, mapped);
    pthread_mutex_unlock(&lock);
    return count;
}

bool sgbl_borrow_blas_buffer(bool waits) {
    if (!is_limited)
        return true;
    pthread_mutex_lock(&lock);
    while (waits && borrowed + 1 >= mapped)
        pthread_cond_wait(&buffer_returned, &lock);
    bool is_free = borrowed + 1 < mapped;
    borrowed += is_free;
    pthread_mutex_unlock(&lock);
    return is_free;
}

void sgbl_return_blas_buffer(void) {
    if (!is_limited)
        return;
    pthread_mutex_lock(&lock);
    borrowed--;
    pthread_cond_signal(&buffer_returned);
    pthread_mutex_unlock(&lock);
}
