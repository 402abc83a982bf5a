/* The summaries of many quantities, from chains that may differ in length. */
#pragma once
#include "sgbl/array.h"
#include "sgbl/diagnostics.h"

/* As sgbl_summarize for each column of `draws`, whose rows are the chains one after another. It
 * runs on the thread pool. Every draw counts. */
sgbl_status sgbl_summarize_columns(const sgbl_array *draws, const double *weights, size_t chains,
                                   const size_t *lengths, const sgbl_stop *stop, sgbl_summary *out);

/* Writes columns x levels quantiles, as the summary's are defined. The levels are doubles from 0 to
 * 1, and `weights` may be NULL. */
sgbl_status sgbl_weighted_quantiles(const sgbl_array *draws, const double *weights,
                                    const sgbl_array *levels, double *out);
