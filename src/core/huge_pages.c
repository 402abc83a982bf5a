#include "core/huge_pages.h"

#include <stdint.h>
#include <sys/mman.h>

#include "sgbl/memory.h"

enum { HUGE_PAGE = 1 << 21 };

void *sgbl_allocate_huge_pages(size_t count, size_t size) {
    char *memory = sgbl_allocate(count, size);
    size_t bytes = count * size, lead = -(uintptr_t)memory % HUGE_PAGE;
    /* Only advice: the memory works whether or not the system takes it. */
    if (memory && bytes >= lead + HUGE_PAGE)
        (void)madvise(memory + lead, (bytes - lead) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
    return memory;
}
