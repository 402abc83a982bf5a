/* The rows of each minibatch. A batch is a pure function of the key and its iteration number, so a
 * run's whole position is one integer, any thread may ask for any batch, and the cost of a batch
 * does not depend on the number of rows.
 *
 *     sgbl_batches batches = {.key = key, .rows = 60000, .batch_size = 100, .shuffle = true};
 *     size_t count = sgbl_batches_at(&batches, iteration++, indices);
 */
#pragma once
#include <stdbool.h>

#include "sgbl/random.h"

SGBL_BEGIN_DECLS

typedef struct {
    sgbl_key key;
    size_t rows;       /* 1 .. 2^31 - 1; otherwise every batch is empty */
    size_t batch_size; /* default: all rows, which is also the most without weights */
    bool shuffle;      /* a new order in each epoch, or the rows in their own order */
    bool drop_last;    /* leave out an epoch's short last batch */
    /* NULL, or a borrowed table of `rows` cells: every batch is then full, and its rows are drawn
     * independently in proportion to their weights. */
    const sgbl_alias *row_weights;
} sgbl_batches;

/* The number of rows in a full batch. */
size_t sgbl_batches_size(const sgbl_batches *batches);
size_t sgbl_batches_per_epoch(const sgbl_batches *batches);

/* Writes the rows of one batch and returns their number, at most sgbl_batches_size. Iterations and
 * rows count from 0. */
size_t sgbl_batches_at(const sgbl_batches *batches, uint64_t iteration, size_t *indices);

SGBL_END_DECLS
