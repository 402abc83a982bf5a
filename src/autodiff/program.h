/* A program is some nodes of a tape, in order, bound to the memory of one workspace. Runs of scalar
 * maps are packed into compact lists, because a time series makes thousands of them. */
#pragma once
#include "autodiff/operation.h"

typedef struct sgbl_program sgbl_program;

/* `steps` has an entry for every node of the tape, and must outlive the program. */
sgbl_status sgbl_program_new(const sgbl_step *steps, const bool *is_included, size_t count,
                             sgbl_program **out);
void sgbl_program_free(sgbl_program *program); /* accepts NULL */

void sgbl_program_forward(const sgbl_program *program);
void sgbl_program_backward(const sgbl_program *program);
