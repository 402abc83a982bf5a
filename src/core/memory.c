#include "core/memory.h"

#include <math.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/memory_limits.h"
#include "core/sizes.h"

/* Smaller requests are spared the system calls that tell the limits. */
static const double always_allowed = 0x1p26;

static double cgroup_bytes;

static void read_cgroup_limit(void) {
    cgroup_bytes = sgbl_cgroup_limit("/proc/self/cgroup", "/sys/fs/cgroup");
}

sgbl_status sgbl_check_memory(size_t count, size_t size) {
    double wanted = (double)count * (double)size;
    if (wanted <= always_allowed)
        return SGBL_OK;
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_cgroup_limit);
    double installed = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    double limit = fmin(installed, fmin(cgroup_bytes, sgbl_address_limit()));
    if (wanted <= limit)
        return SGBL_OK;
    const char *bound = limit == cgroup_bytes ? "the cgroup allows" : "ulimit allows";
    return sgbl_fail(SGBL_ENOMEM, "out of memory: this needs %.*f GB and %s %.2f GB",
                     wanted < 1e11 ? 2 : 0, wanted / 1e9,
                     limit == installed ? "the machine has" : bound, limit / 1e9);
}

static void *allocate(size_t count, size_t size, size_t padding) {
    if (sgbl_check_memory(count, size) != SGBL_OK)
        return NULL;
    void *memory = malloc(count * size + padding);
    if (!memory)
        sgbl_set_error("out of memory: could not get %zu bytes", count * size);
    return memory;
}

/* The padding keeps the blocks of two threads out of one cache line. */
void *sgbl_allocate(size_t count, size_t size) {
    return allocate(count, size, SGBL_CACHE_LINE);
}

/* The byte before the aligned part tells how far back the block starts. */
void *sgbl_allocate_aligned(size_t count, size_t size) {
    unsigned char *block = allocate(count, size, 2 * (size_t)SGBL_CACHE_LINE);
    if (!block)
        return NULL;
    size_t lead = SGBL_CACHE_LINE - (uintptr_t)block % SGBL_CACHE_LINE;
    block[lead - 1] = (unsigned char)lead;
    return block + lead;
}

void sgbl_free_aligned(void *memory) {
    unsigned char *start = memory;
    if (start)
        free(start - start[-1]);
}

void *sgbl_allocate_zeros(size_t count, size_t size) {
    void *memory = sgbl_allocate(count, size);
    return memory ? memset(memory, 0, count * size) : NULL;
}
