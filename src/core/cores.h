/* Threads outside the pool say when they work, so that the pool leaves them their cores. */
#pragma once

void sgbl_take_core(void);
void sgbl_give_back_core(void);
