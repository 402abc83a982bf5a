/* In every struct that a caller fills, a field that is left at zero has its default. */
#pragma once
#include <float.h>

/* Asks for 0 in a field of type double whose default is another number. */
#define SGBL_EXACT_ZERO DBL_MIN
