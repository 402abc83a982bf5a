/* Update rules that descend a loss. The caller owns parameters, accumulators and workspace, so a
 * step allocates nothing, and its bits do not depend on the number of threads. */
#pragma once
#include "sgbl/array.h"

enum { SGBL_OPTIM_MAX_ACCUMULATORS = 2 };

/* One named array and what belongs to it. */
typedef struct {
    const char *name;     /* for messages */
    sgbl_array parameter; /* double or float; updated in place */
    sgbl_array gradient;  /* double or float; only read, and overlaps no parameter */
    /* As many as the rule asks for: one double per element, by row, zero before the first step. */
    double *accumulators[SGBL_OPTIM_MAX_ACCUMULATORS];
    double learning_rate;
    double weight_decay, l1; /* the rule sees gradient + weight_decay x + l1 sign(x) */
} sgbl_optim_block;

/* Each rule reads only its own. */
typedef struct {
    double momentum, memory, beta1, beta2, epsilon;
    uint64_t step; /* 1 for the first */
} sgbl_optim_settings;

typedef struct sgbl_optim_rule sgbl_optim_rule;

/* "ssd", "sgd", "adagrad", "rmsprop", "adadelta", "adam" or "rmsspectral"; otherwise NULL. */
const sgbl_optim_rule *sgbl_optim_find(const char *name);

size_t sgbl_optim_accumulators(const sgbl_optim_rule *rule, const sgbl_optim_settings *settings);

/* Doubles of workspace for one parameter. A step needs the largest over its blocks. */
size_t sgbl_optim_workspace(const sgbl_optim_rule *rule, const sgbl_array *parameter);

/* EINVAL, with nothing changed, if a gradient has the wrong shape or is not finite. ENUMERIC if the
 * step diverged, which leaves parameters and accumulators spoiled. It takes no stop flag, because
 * half a step could not be resumed. */
sgbl_status sgbl_optim_step(const sgbl_optim_rule *rule, const sgbl_optim_settings *settings,
                            const sgbl_optim_block *blocks, size_t count, double *workspace);
