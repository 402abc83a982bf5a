/* A deep Boltzmann machine of bits, kept as one RBM. Its even layers, from the data up, stand side
 * by side as that RBM's visible units, and its odd layers as the hidden ones. */
#pragma once
#include "sgbl/rbm.h"

enum { SGBL_DBM_MOST_LAYERS = 17 };

typedef struct {
    sgbl_rbm_parameters parameters;
    size_t layers; /* with the visible one, so at least 2 */
    size_t sizes[SGBL_DBM_MOST_LAYERS];
} sgbl_dbm;

/* Where a layer starts on its side of the RBM. */
static inline size_t sgbl_dbm_start(const sgbl_dbm *dbm, size_t layer) {
    size_t start = 0;
    for (size_t below = layer % 2; below < layer; below += 2)
        start += dbm->sizes[below];
    return start;
}

/* The units of the even layers (0) or of the odd ones (1). */
static inline size_t sgbl_dbm_side_units(const sgbl_dbm *dbm, size_t parity) {
    return sgbl_dbm_start(dbm, dbm->layers + (dbm->layers + parity) % 2);
}

typedef struct {
    float tolerance; /* a unit's neighbors do not hear of a change smaller than this */
    size_t most_rounds;

    float *means[SGBL_DBM_MOST_LAYERS]; /* for each hidden layer, NULL or rows x units */

    /* NULL, or bits for the even layers: `copies` rows for each row of data, drawn from the means.
     * A visible value between 0 and 1 is then drawn first, once for all the copies. */
    const sgbl_array *draws;
    size_t copies;
    double *log_chances; /* NULL, or of each draw's hidden units */
    sgbl_key key;
    uint64_t step;
} sgbl_dbm_inference;

/* Mean field for each row of data, whose values must lie from 0 to 1. Columns past the visible
 * layer are not read. A row's means do not depend on the other rows. */
sgbl_status sgbl_dbm_infer(sgbl_rbm_workspace *work, const sgbl_dbm *dbm, const sgbl_array *data,
                           const sgbl_dbm_inference *request, const sgbl_stop *stop);
