/* Weights that count a family of similar sequences once. */
#pragma once
#include "sgbl/array.h"
#include "sgbl/stop.h"

/* weights[i] is 1 over the number of rows, i included, that agree with row i in at least the share
 * `identity` of the columns. Codes are whole numbers from 0 to 255, in any storage.
 * `clusters`, unless it is NULL, numbers from 1 the sets of rows that chains of such rows join. */
sgbl_status sgbl_sequence_weights(const sgbl_array *codes, double identity, const sgbl_stop *stop,
                                  double *weights, double *clusters);
