#pragma once
#include "rbm/packed.h"

/* As sgbl_rbm_gibbs_with_heat, on weights that are packed already, and at their temperature. */
sgbl_status sgbl_rbm_run_chains(const rbm_packed *packed, const sgbl_rbm_gibbs_options *options,
                                const sgbl_array *chains, double *flips, double *heat);
