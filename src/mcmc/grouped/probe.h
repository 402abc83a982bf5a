/* The measurements from which a stand-in is made. They see a model only through the gradients of
 * its groups. Since groups are independent, one pass with all of them nudged gives a column of
 * every group's Hessian.
 *
 * Failure is sticky: once `status` is set, passes do nothing. */
#pragma once
#include "mcmc/grouped/stand_in.h"

/* A nudge to a group, in its conditional standard deviations. */
#define PROBE_NUDGE 1e-5

typedef struct {
    sgbl_stand_in *stand_in;
    const sgbl_stop *stop;
    sgbl_status status;
    sgbl_group_pass **passes;
    double **roots; /* for each factor, the inverse roots of its groups' precisions at x */

    /* These have the model's dimension. */
    double *x;
    double *scales;            /* of groups' coordinates, given all others */
    double *gradient, *nudged; /* what the latest pass wrote, and room for its point */

    double *values; /* of the latest pass, by group */
    sgbl_arena arena;
} sgbl_probe;

/* probe.c. It must be closed even if `status` is set. */
sgbl_probe sgbl_probe_open(const sgbl_model *model, sgbl_stand_in *stand_in, double *x,
                           const sgbl_stop *stop);
void sgbl_probe_close(sgbl_probe *probe);

/* Notes the failure of an arena. Returns whether all is well. */
static inline bool sgbl_probe_note(sgbl_probe *probe, const sgbl_arena *arena) {
    if (probe->status == SGBL_OK)
        probe->status = arena->status;
    return probe->status == SGBL_OK;
}

/* A side's slopes for shared coordinate j, which start as zeros. NULL on failure. */
double *sgbl_probe_slopes_of(sgbl_probe *probe, size_t f, size_t side, size_t j);

/* Sets `values`, and `gradient` if it is wanted. */
void sgbl_probe_pass(sgbl_probe *probe, size_t f, unsigned terms, const double *point,
                     bool wants_gradient);

/* The gradient of each group, G x k. */
void sgbl_probe_gradients(sgbl_probe *probe, size_t f, unsigned terms, const double *point,
                          double *slopes);

/* Minus each group's Hessian, G x k x k, from nudges of `width` scales and the slopes at `point`.
 */
void sgbl_probe_precisions(sgbl_probe *probe, size_t f, unsigned terms, const double *point,
                           const double *slopes, double width, double *precisions);

/* modes.c. Moves all groups of x to their joint mode, or near it, and sets `roots` and `scales`. */
void sgbl_probe_climb(sgbl_probe *probe);

/* Solves with minus the Hessian over the groups of all factors at x, where the gradient is
 * `gradient`. The vectors have the model's dimension. `room` holds PROBE_SOLVER_VECTORS of them. */
enum { PROBE_SOLVER_VECTORS = 4 };
void sgbl_probe_solve(sgbl_probe *probe, const double *gradient, const double *right_side,
                      double *room, double *solution);

/* sides.c. Fits both sides of a factor, with these nudges to the shared coordinates. */
void sgbl_probe_fit_prior(sgbl_probe *probe, size_t f, const double *nudges);
void sgbl_probe_fit_rows(sgbl_probe *probe, size_t f, const double *nudges);

/* arcs.c. Gives the prior's side another generator for shared coordinate j, and an arc, if those
 * match its precision better, as they do if j is the logit of a correlation. */
void sgbl_probe_follow_correlation(sgbl_probe *probe, size_t f, size_t j);

/* volume.c. Amends the powers of a stand-in that is otherwise complete. */
void sgbl_probe_match_volumes(sgbl_probe *probe);
