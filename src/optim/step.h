/* Update rules that descend a loss. The caller owns parameters, accumulators and workspace, so a
 * step allocates nothing, and its bits do not depend on the number of threads. */
#pragma once
#include "optim/block.h"

/* "ssd", "sgd", "adagrad", "rmsprop", "adadelta", "adam" or "rmsspectral"; otherwise NULL. */
const sgbl_optim_rule *sgbl_optim_find(const char *name);

size_t sgbl_optim_accumulators(const sgbl_optim_rule *rule, const sgbl_optim_settings *settings);

/* Doubles of workspace for one parameter, with its block's rank. A step needs the largest over its
 * blocks. */
size_t sgbl_optim_workspace(const sgbl_optim_rule *rule, const sgbl_array *parameter, size_t rank);

/* EINVAL, with nothing changed, if a gradient has the wrong shape or is not finite. ENUMERIC if the
 * step diverged, which leaves parameters and accumulators spoiled. It takes no stop flag, because
 * half a step could not be resumed. */
sgbl_status sgbl_optim_step(const sgbl_optim_rule *rule, const sgbl_optim_settings *settings,
                            const sgbl_optim_block *blocks, size_t count, double *workspace);
