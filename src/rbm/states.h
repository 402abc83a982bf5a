/* The numbered states of one layer, and their weights with the other layer summed out. */
#pragma once
#include "rbm/lists.h"

typedef struct {
    const rbm_form *form;
    rbm_side side; /* the layer that is counted through */
    rbm_layer own, other;
    const double *own_bias, *other_bias;
    const double *weights; /* own x other */
    size_t states;
    double *pages; /* NULL, or gets the log weight of each run of RBM_FACTOR_STATES states */
    float *odds;   /* NULL, or the weight of each state, on a scale of its page's own */
} rbm_enumeration;

/* A running log-sum-exp: the total is scaled * exp(shift). */
typedef struct {
    double shift, scaled;
} rbm_log_sum;

#define RBM_EMPTY_LOG_SUM ((rbm_log_sum){-INFINITY, 0})
void sgbl_rbm_add_to_log_sum(rbm_log_sum *sum, rbm_log_sum term);

/* The states of one column of a run that is not real. */
static inline size_t rbm_choices(const rbm_layer *run) {
    return run->kind == RBM_BITS ? 2 : run->categories;
}

typedef struct {
    uint32_t on[SGBL_RBM_MAX_EXACT_BITS];
    size_t count;
    double bias;
} rbm_state;

/* Lists the units that are on in state number `index`, and writes the other layer's fields. */
rbm_state sgbl_rbm_enter_state(const rbm_enumeration *enumeration, size_t index, double *fields);

/* The log of that state's weight, with the other layer summed out. `fields` is scratch. */
double sgbl_rbm_state_weight(const rbm_enumeration *enumeration, size_t index, double *fields);
