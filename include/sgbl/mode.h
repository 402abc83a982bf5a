/* The mode of a model's log density on the unconstrained scale, by L-BFGS. */
#pragma once
#include "sgbl/model.h"
#include "sgbl/stop.h"

SGBL_BEGIN_DECLS

typedef struct {
    size_t iterations; /* at most; default 5000 */
    double tolerance;  /* default 1e-9, or 1e-5 for a model of floats */
} sgbl_mode_options;

typedef struct {
    double log_density;
    size_t iterations, evaluations;
    bool converged;
    size_t steepest; /* the parameter, from 0, that is furthest from meeting the tolerance */
} sgbl_mode_report;

/* Climbs from x, which is overwritten with the best point found, also on failure. It has converged
 * when a relative change of any parameter changes the log density, relative to its size, by under
 * `tolerance` times as much. Not converging is no failure; a start that is not finite is. */
sgbl_status sgbl_find_mode(const sgbl_model *model, double *x, const sgbl_mode_options *options,
                           const sgbl_stop *stop, sgbl_mode_report *report);

SGBL_END_DECLS
