/* The inner loops of mean field. */
#pragma once
#include "rbm/kernels/kernel.h"

/* What one layer has to tell its neighbors, for each of some rows. Every row of floats is padded to
 * a multiple of 64. */
typedef struct {
    float *amounts;  /* 0 for a unit that is not listed */
    uint32_t *units; /* of the amounts that are not 0, rising */
    size_t *counts;
    size_t rows, stride;
} dbm_changes;

/* Writes sigmoid(fields). */
void sgbl_dbm_find_means(const float *fields, size_t padded, float *means);

/* Row `changes->rows` holds values. It gets how far each is from what was `told`, if that is over
 * the tolerance, and `told` catches up. Returns the number of such units. */
size_t sgbl_dbm_list_changes(const dbm_changes *changes, size_t padded, float tolerance,
                             float *told);

/* Adds each row's listed amounts times the weights to its `fields`. A panel has every source's
 * weights to RBM_GROUP units. The sums go in order, so a dense product gives the same bits. */
void sgbl_dbm_add_listed(const dbm_changes *changes, const float *panels, size_t sources,
                         size_t padded, float *const *fields);

/* Sets the bit of each value that is not 0, and clears the rest. */
void sgbl_dbm_pack_bits(const float *values, size_t padded, uint64_t *bits);

void sgbl_dbm_add_floats(const float *values, size_t count, float *totals);
