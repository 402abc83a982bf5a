#include "rbm/states.h"

#include <math.h>

rbm_state sgbl_rbm_enter_state(const rbm_enumeration *enumeration, size_t index, double *fields) {
    rbm_state entered = {0};
    double ones[SGBL_RBM_MAX_EXACT_BITS];
    RBM_FOR_RUNS(run, &enumeration->own) {
        size_t radix = rbm_choices(run);
        for (size_t first = 0; first < run->units; first += run->categories, index /= radix) {
            size_t digit = index % radix;
            if (run->kind == RBM_BITS && digit == 0)
                continue;
            size_t unit = run->first_input + first + (run->kind == RBM_BITS ? 0 : digit);
            entered.bias += enumeration->own_bias[unit];
            ones[entered.count] = 1;
            entered.on[entered.count++] = (uint32_t)unit;
        }
    }
    sgbl_rbm_combine((rbm_combination){entered.on, ones, entered.count}, enumeration->weights,
                     enumeration->other_bias, enumeration->other.units, fields);
    return entered;
}

double sgbl_rbm_state_weight(const rbm_enumeration *enumeration, size_t index, double *fields) {
    double bias = sgbl_rbm_enter_state(enumeration, index, fields).bias;
    return bias + enumeration->other.unit->log_normalizer(&enumeration->other, fields);
}

void sgbl_rbm_add_to_log_sum(rbm_log_sum *sum, rbm_log_sum term) {
    if (term.scaled == 0)
        return;
    if (term.shift > sum->shift)
        *sum = (rbm_log_sum){term.shift, term.scaled + sum->scaled * exp(sum->shift - term.shift)};
    else
        sum->scaled += term.scaled * exp(term.shift - sum->shift);
}
