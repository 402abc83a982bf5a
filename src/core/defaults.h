/* Reads a field of a public struct of options. */
#pragma once
#include "sgbl/options.h"

static inline double sgbl_or_default(double given, double usual) {
    if (given == SGBL_EXACT_ZERO)
        return 0;
    return given == 0 ? usual : given;
}
