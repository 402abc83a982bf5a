/* The global step of variational Bayes in a conjugate model. */
#pragma once
#include <stddef.h>

/* natural = (1 - rate) natural + rate (prior + scale statistics), for `count` values in place: a
 * step of size `rate` along the natural gradient of the ELBO. `scale` is the size of the data over
 * that of the batch, and with both at 1 this is the step of batch VB.
 *
 * `statistics` may be NULL for zeros, and must not overlap `natural`. Parameters that differ from
 * the natural ones by a constant, such as a Dirichlet's concentration, take the same step. */
void sgbl_natural_step(double *natural, const double *statistics, size_t count, double prior,
                       double scale, double rate);
