/* The Gaussian exp(shift . x - x' precision x / 2) on the coefficients that are not 0, as a
 * Cholesky factor that takes in and lets go of one coefficient at the cost of count^2. */
#pragma once
#include <stdbool.h>

#include "sgbl/rng.h"

typedef struct {
    size_t size, capacity; /* coefficients in all, and the most that may be members */
    size_t count;
    size_t *members; /* in the order of the factor's rows */
    double *lower;   /* `count` rows, `capacity` apart */
    double *solved;  /* lower^-1 shift */
} active_set;

/* `precision` has the candidate's element with each member, in their order, then with itself.
 * Gives the log of the factor by which `candidate` would multiply the Gaussian's integral. False if
 * the Gaussian would be improper. */
bool sgbl_active_try(active_set *set, size_t candidate, const double *precision, double shift,
                     double *log_gain);

/* Takes in the candidate that was tried last. */
static inline void sgbl_active_keep(active_set *set) {
    set->count++;
}

/* Does nothing if it is not a member. */
void sgbl_active_remove(active_set *set, size_t member);

/* Writes all `size` values, and spoils the set. */
void sgbl_active_draw(active_set *set, sgbl_rng *rng, double *x);
