/* The loops behind the methods that combine the shards' independent draws. Each shard is a matrix
 * of finite, contiguous doubles, one draw a row, which the caller has whitened. The results do not
 * depend on the number of threads. After a failure the outputs are partly written. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#include "sgbl/array.h"
#include "sgbl/rng.h"
#include "sgbl/stop.h"

typedef struct {
    const sgbl_array *draws;
    size_t count;
} sgbl_shard_draws;

/* EINVAL unless there is a shard, none is empty, and all are contiguous doubles of one width. */
sgbl_status sgbl_check_shard_draws(sgbl_shard_draws shards);

typedef struct {
    sgbl_shard_draws shards;
    /* NULL gives the nonparametric product. For the semiparametric one, a vector for each shard:
     * minus the log density of its Gaussian fit at each draw, up to a constant. The product of
     * those fits must be N(0, I / shards). */
    const sgbl_array *surprises;
    double bandwidth; /* the kernel's sd */
    size_t chains;
    size_t warmup; /* draws that each chain drops, while the bandwidth falls from at least 1 */
    size_t thin;   /* sweeps over the shards for each draw */
    sgbl_key key;
} sgbl_kernel_product;

/* Samples the product of the shards' Gaussian kernel density estimates (Neiswanger, Wang and Xing,
 * 2014). The chains fill `out` one after another, the first ones taking any rows left over.
 * `acceptance` gets, for each chain and within it each shard, the share of proposals that moved. */
sgbl_status sgbl_sample_kernel_product(const sgbl_kernel_product *product, const sgbl_stop *stop,
                                       const sgbl_array *out, double *acceptance);

#define SGBL_LEAST_PAIR_ACCEPTANCE 1e-6

/* The rejection step of the Weierstrass sampler (Wang and Dunson, 2013). Pairs rows of two shards
 * at random, and keeps the closest `acceptance` of the pairs until there are `count`. Writes their
 * row numbers, from 0, to `out`: two for each pair. */
sgbl_status sgbl_close_pairs(const sgbl_array two_shards[2], double acceptance, sgbl_key key,
                             const sgbl_stop *stop, size_t count, size_t *out);

/* out[j * shards + k] is the mean of exp(-|x - y|^2 / 2) over the draws x of shard j and y of k. */
sgbl_status sgbl_mean_kernels(sgbl_shard_draws shards, const sgbl_stop *stop, double *out);
