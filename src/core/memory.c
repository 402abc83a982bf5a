#include "core/memory.h"

#include <stdlib.h>
#include <unistd.h>

#include "core/prefetch.h"

/* Below this the system call that tells the machine's size would cost more than the allocation. */
static const double always_allowed = 0x1p26;

sgbl_status sgbl_check_memory(size_t count, size_t size) {
    double wanted = (double)count * (double)size;
    if (wanted <= always_allowed)
        return SGBL_OK;
    double installed = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    if (wanted > installed)
        return sgbl_fail(SGBL_ENOMEM,
                         "out of memory: this needs %.3g GB and the machine has %.3g GB",
                         wanted / 1e9, installed / 1e9);
    return SGBL_OK;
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
