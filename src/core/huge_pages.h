/* Memory for large tables that are read at random places. */
#pragma once
#include <stddef.h>

/* As sgbl_allocate_aligned, but asks for huge pages. With small ones, nearly every read of a large
 * table would first wait for the page tables. */
void *sgbl_allocate_huge_pages(size_t count, size_t size);

/* The same advice for memory that one already has. It works whether or not the system takes it. */
void sgbl_ask_for_huge_pages(void *memory, size_t bytes);
