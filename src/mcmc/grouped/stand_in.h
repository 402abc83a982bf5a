/* A stand-in gives, in closed form, a Gaussian for each group of a model given the shared
 * coordinates t. It is the product of two Gaussian factors in the group's coordinates u, one for
 * its prior and one for its rows. With d = t - t0, their log densities are
 *
 *     prior:  -|A (u - location - slopes d)|^2 / 2       in the metric of the group's `precision`
 *     rows:   w ((location + slopes d)' A u - |A u|^2 / 2)
 *
 * Each side has its own A = exp(sum of d_j generator_j) and w = exp(powers . d), which all groups
 * share. So a scale acts on the prior's side in a centered model and on the rows' side in a
 * non-centered one, and both forms are matched exactly if the rows are Gaussian. The exponent of
 * the prior's A also has the terms curve(t_j) arc_j, with which it follows a correlation.
 *
 * It defines the recentered coordinates z of each group: u = mode(t) + root(t) z. That change is
 * exact whatever the fit is worth. A poor fit costs only speed. */
#pragma once
#include "mcmc/grouped/arena.h"
#include "prob/groups.h"

enum { PRIOR_SIDE, ROWS_SIDE, SIDES };

typedef struct {
    double *precisions, *locations; /* G x k x k, and G x k */
    double **slopes;                /* for each shared coordinate, G x k or NULL */
    double *generators, *powers;    /* for each shared coordinate, k x k and one */
    double *arcs;                   /* likewise k x k */
} sgbl_side;

typedef struct {
    size_t number; /* among the model's factors */
    size_t groups, size;
    size_t *coordinates;
    sgbl_side sides[SIDES];
} sgbl_factor_stand_in;

typedef struct {
    size_t dimension, count, shared_count;
    sgbl_factor_stand_in *factors;
    size_t *shared; /* all coordinates outside those factors, increasing */
    double *origin; /* t0 */
    sgbl_arena arena;
} sgbl_stand_in;

/* curve(t) is log cosh(t / 2), less its tangent at t0. */
typedef struct {
    double value, slope;
} sgbl_curve;
sgbl_curve sgbl_curve_at(double origin, double offset);

/* For `count` of the model's factors, which may be none, with at most SMALL_SIZE coordinates in a
 * group. x gives t0 and a start, and gets the groups' modes there. The result is immutable. */
sgbl_status sgbl_stand_in_new(const sgbl_model *model, const size_t *factors, size_t count,
                              double *x, const sgbl_stop *stop, sgbl_stand_in **out);
void sgbl_stand_in_free(sgbl_stand_in *stand_in); /* accepts NULL */

/* Whether some shared coordinate scales the groups of a factor. */
bool sgbl_stand_in_has_scale(const sgbl_stand_in *stand_in, size_t f);

/* EINVAL unless the model has the dimension and the groups for which the stand-in was made. */
sgbl_status sgbl_stand_in_check(const sgbl_stand_in *stand_in, const sgbl_model *model);

typedef struct {
    double *locations;             /* G x k, with the slopes added */
    double *exponent, *multiplier; /* k x k: log A, and A */
    double weight;
} sgbl_side_values;

typedef struct {
    double *modes, *roots; /* G x k; and G x k x k, upper triangular U with covariance U U' */
    sgbl_side_values sides[SIDES];
} sgbl_factor_conditionals;

/* The Gaussians of all groups at one t, for one thread at a time. Far from t0 they may overflow,
 * and then `log_determinant` is not finite. */
typedef struct {
    const sgbl_stand_in *stand_in;
    sgbl_factor_conditionals *factors;
    double log_determinant; /* of all the roots */
    double *offset, *adjoints[SIDES];
    sgbl_arena arena;
} sgbl_conditionals;

/* The stand-in must outlive them. */
sgbl_status sgbl_conditionals_new(const sgbl_stand_in *stand_in, sgbl_conditionals **out);
void sgbl_conditionals_free(sgbl_conditionals *conditionals); /* accepts NULL */

/* Reads the shared coordinates of a point, which may be original or recentered. */
void sgbl_conditionals_set(sgbl_conditionals *conditionals, const double *point);

/* Between an original point x and a recentered one y, for whose t the conditionals were set. */
void sgbl_conditionals_place(const sgbl_conditionals *conditionals, const double *y, double *x);
void sgbl_conditionals_recenter(const sgbl_conditionals *conditionals, const double *x, double *y);

/* Turns a gradient by x, in place, into that by y. It adds that of `log_determinant`, times
 * `determinant_weight`. */
void sgbl_conditionals_pull_back(sgbl_conditionals *conditionals, const double *y,
                                 double determinant_weight, double *gradient);
