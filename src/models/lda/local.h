/* The variational local step: coordinate ascent on each document's topic proportions and on the
 * topics of its words. */
#pragma once
#include "models/lda/batch.h"

/* What to write. Any may be NULL. */
typedef struct {
    /* The expected count of topic k at an entry is the word's factor k, times the document's
     * factor k, times the entry's ratio. These two go together. */
    float *factors; /* documents x width */
    float *ratios;  /* by place */

    double *proportions; /* documents x topics */
    double *bounds;      /* each document's part of the ELBO */
    float *memory;       /* as for sgbl_lda_expect; needs `bounds` */
} lda_solutions;

sgbl_status sgbl_lda_solve(const lda_batch *batch, sgbl_lda_local local, lda_solutions out);
