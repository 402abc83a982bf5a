#pragma once
#include "sgbl/mode.h"

/* As sgbl_find_mode, except that with 0 iterations it only judges the start. */
sgbl_status sgbl_lbfgs(const sgbl_model *model, double *x, size_t max_iterations, double tolerance,
                       const sgbl_stop *stop, sgbl_mode_report *report);
