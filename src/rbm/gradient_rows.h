/* The rows of a gradient, read a chunk at a time in the form that is cheapest to sum. */
#pragma once
#include "rbm/lists.h"

/* The model's samples or the data's rows, and how far they have been read. */
typedef struct {
    const sgbl_array *rows;
    const double *row_weights;
    double sign, total_weight;
    sgbl_rbm_means means;
    size_t done;
} rbm_phase;

static inline double rbm_share_of(const rbm_phase *part, size_t row) {
    return (part->row_weights ? part->row_weights[row] : 1) / part->total_weight;
}

static inline size_t rbm_rows_left(const rbm_phase *part) {
    return part->rows ? part->rows->rows - part->done : 0;
}

/* The rows of both phases that are worked on together, so that the weights are fetched once. */
typedef struct {
    size_t count, counts[2];
    double *factors; /* each row's share, times its phase's sign */
    rbm_lists lists;
    uint64_t *bits; /* if the rows suit bit moments */
} rbm_chunk;

/* Reads the next rows into the workspace. Only with `may_round` can they become bits. */
sgbl_status sgbl_rbm_read_chunk(const rbm_form *form, const rbm_phase phases[2], bool may_round,
                                rbm_chunk *out);
