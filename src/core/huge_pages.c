#include "core/huge_pages.h"

#include <stdint.h>
#include <sys/mman.h>

#include "core/memory.h"

enum { HUGE_PAGE = 1 << 21 };

void sgbl_ask_for_huge_pages(void *memory, size_t bytes) {
    size_t lead = -(uintptr_t)memory % HUGE_PAGE;
    if (bytes >= lead + HUGE_PAGE)
        (void)madvise((char *)memory + lead, (bytes - lead) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
}

void *sgbl_allocate_huge_pages(size_t count, size_t size) {
    void *memory = sgbl_allocate_aligned(count, size);
    if (memory)
        sgbl_ask_for_huge_pages(memory, count * size);
    return memory;
}
