/* For each group of one factor, the log of the integral of its prior and its rows over its own
 * coordinates. An integrated model gives only their sum. */
#pragma once
#include "mcmc/grouped/integration.h"
#include "prob/pointwise.h"

/* Reads `base`, `recentered` and the rule, which it copies. Its rows are the groups, of which none
 * may be asked for twice in one call, and its points are those of the base. */
sgbl_status sgbl_group_integrals(const sgbl_integration *integration, sgbl_pointwise **out);
