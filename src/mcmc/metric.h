/* The inverse mass, held as its Cholesky factor L. Samplers move in whitened coordinates, where
 * the mass is the identity: a gradient g becomes L'g there, and a move v comes back as Lv. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#include "sgbl/status.h"

typedef struct {
    size_t dimension;
    bool is_dense;
    double *factor; /* the diagonal, or a lower triangle stored by column */
} sgbl_metric;

/* From an inverse mass of the metric's own shape, or NULL for the identity. */
sgbl_status sgbl_metric_set(sgbl_metric *metric, const double *inverse_mass);

/* These work in place. */
void sgbl_metric_whiten_gradient(const sgbl_metric *metric, double *gradient);
void sgbl_metric_whiten_position(const sgbl_metric *metric, double *position);
void sgbl_metric_color(const sgbl_metric *metric, double *move);

/* Undoes sgbl_metric_whiten_gradient. */
void sgbl_metric_restore_gradient(const sgbl_metric *metric, double *gradient);
