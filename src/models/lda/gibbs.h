/* Gibbs sampling of the topics of a document's tokens, with the topics' words fixed and the
 * proportions summed out. */
#pragma once
#include "models/lda/batch.h"

/* Averages to write, over the later half of the sweeps. */
typedef struct {
    double *counts;      /* documents x topics: tokens in each topic */
    double *squares;     /* the same for the squares of those counts, or NULL */
    float *entry_counts; /* by place, then topic, or NULL */
} lda_averages;

sgbl_status sgbl_lda_sample(const lda_batch *batch, size_t sweeps, sgbl_key key, lda_averages out);
