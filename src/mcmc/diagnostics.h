/* The summary of chains that were stopped at different lengths. */
#pragma once
#include "sgbl/diagnostics.h"

/* As sgbl_summarize, with the number of draws of each chain. Every draw counts. */
sgbl_status sgbl_summarize_unequal(const double *values, const double *weights, size_t chains,
                                   const size_t *lengths, sgbl_summary *out);
