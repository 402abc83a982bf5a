/* The log weights of mutants under a Potts RBM, less the terms of the visible biases. */
#pragma once
#include "sgbl/array.h"
#include "sgbl/stop.h"

/* Contiguous doubles. Each hidden unit has a grid over its inputs, whose step is the unit of its
 * `places` and `moves`. A place outside the grid counts as the nearest one inside. */
typedef struct {
    size_t units, sites, categories, sequences, points;
    const double *responses; /* units x points: what the unit adds to the log weight */
    const double *places;    /* units x sequences: its input, counted from the first point */
    const double *moves;     /* units x sites x categories: its weights, less each site's least */
    const double *codes;     /* sites x sequences, from 1 */
    const double *shares;    /* of the sequences, summing to 1 */
} sgbl_epistasis;

enum { SGBL_FEWEST_RESPONSE_POINTS = 8 };

/* Adds to `out` a block of categories x categories for each site after `site`: the mean over the
 * sequences, with the row's letter at `site` and the column's at the other. Terms that depend on
 * one of the two letters alone may be left out. */
sgbl_status sgbl_pair_landscapes(const sgbl_epistasis *job, size_t site, const sgbl_stop *stop,
                                 double *out);

/* Adds to `out` a row for each sequence: its log weight with each letter at `site`, up to a
 * constant. */
sgbl_status sgbl_site_landscapes(const sgbl_epistasis *job, size_t site, const sgbl_stop *stop,
                                 double *out);
