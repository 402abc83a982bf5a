#include "core/memory.h"

#include <math.h>
#include <pthread.h>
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

void *sgbl_allocate(size_t count, size_t size) {
    if (sgbl_check_memory(count, size) != SGBL_OK)
        return NULL;
    void *memory =
        aligned_alloc(SGBL_CACHE_LINE, (count * size / SGBL_CACHE_LINE + 1) * SGBL_CACHE_LINE);
    if (!memory)
        sgbl_set_error("out of memory: could not get %zu bytes", count * size);
    return memory;
}

void *sgbl_allocate_zeros(size_t count, size_t size) {
    void *memory = sgbl_allocate(count, size);
    return memory ? memset(memory, 0, count * size) : NULL;
}
