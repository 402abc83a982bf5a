/* The runs of a mixed visible layer. */
#pragma once
#include "rbm/units/unit.h"
#include "rbm/workspace.h"

/* EINVAL unless the runs suit the visible units, so that sgbl_rbm_inputs can be trusted. */
sgbl_status sgbl_rbm_check_runs(const sgbl_rbm *rbm);

/* Completes the visible layer, whose sds are multiplied by `sd_scale`. */
sgbl_status sgbl_rbm_lay_out_runs(sgbl_rbm_workspace *work, const sgbl_rbm *rbm, double sd_scale,
                                  rbm_layer *layer);
