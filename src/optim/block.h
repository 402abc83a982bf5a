/* What a step and its rule work on. */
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
    size_t rank; /* 0 for SSD's exact step; otherwise see sharp/tracked.h */
    double *basis;
    double learning_rate;
    double weight_decay, l1; /* the rule sees gradient + weight_decay x + l1 sign(x) */
} sgbl_optim_block;

static inline double sgbl_penalized(double gradient, double x, double weight_decay, double l1) {
    return gradient + weight_decay * x + ((x > 0 ? l1 : 0) - (x < 0 ? l1 : 0));
}

/* Each rule reads only its own. */
typedef struct {
    double momentum, memory, beta1, beta2, epsilon;
    uint64_t step; /* 1 for the first */
} sgbl_optim_settings;

typedef struct sgbl_optim_rule sgbl_optim_rule;
