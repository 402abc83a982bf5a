/* Threads outside the pool say when they work, so that the pool leaves them their cores. */
#pragma once
#include <stddef.h>

void sgbl_take_core(void);
void sgbl_give_back_core(void);

/* Sets the pool's default size. Does nothing once sgbl_set_threads has been called. The count must
 * be a valid one. */
void sgbl_set_default_threads(size_t count);
