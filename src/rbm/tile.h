/* Chains that one thread moves together, so that each block of weights is fetched once for all.
 * A chain depends only on its own stream, so the tiling does not change any result. */
#pragma once
#include "rbm/packed.h"

typedef struct {
    uint64_t *bits;
    uint64_t *summed; /* the bits that the other layer's sums reflect */
    uint64_t *held;   /* units that draws leave as they are, if the tile says so */
    char *sums;
} rbm_chain_layer;

typedef struct {
    rbm_chain_layer sides[2];
    float *values;        /* the real inputs */
    int32_t *real_part;   /* what they add to the hidden sums */
    float *hidden_values; /* real hidden units, padded; then as much scratch */
    const rbm_temperature *temperature;
    rbm_changes changes;
    rbm_noise noise;
    sgbl_rng rng;
} rbm_chain;

typedef struct {
    const rbm_packed *packed;
    rbm_chain *chains;
    size_t count;
    size_t chain_bytes; /* from one chain's memory to the next one's */
    bool holds[2];
    /* Scratch for one chain at a time. */
    double *fields, *mixed_fields;
    int16_t *coarse, *zeros;
    uint16_t *uniforms;
    float *normals;
    uint64_t *drawn, *unsure;
    /* Scratch for all chains. */
    float *real_sums;
    rbm_truncated *aimed;
    uint32_t *strip_bits;
    char *strip_totals;
} rbm_tile;

/* Memory for a tile in each slot of the pool. */
typedef struct {
    const rbm_packed *packed;
    size_t capacity, slot_bytes;
    char *memory;
} rbm_tiles;

/* How many chains a tile should hold when there are `chains` in all. */
size_t sgbl_rbm_tile_capacity(const rbm_packed *packed, size_t chains);
sgbl_status sgbl_rbm_take_tiles(const rbm_packed *packed, size_t capacity, rbm_tiles *tiles);

/* `count` chains with every unit off, at this temperature, still to be seeded. */
rbm_tile sgbl_rbm_open_tile(const rbm_tiles *tiles, size_t slot, size_t count,
                            const rbm_temperature *temperature);
void sgbl_rbm_seed_chain(rbm_chain *chain, sgbl_rng rng);

/* Sets the visible units; a value between 0 and 1 is the chance that its bit is on. */
void sgbl_rbm_load_chain(const rbm_tile *tile, rbm_chain *chain, rbm_combination list);

/* Checks the init and the clamp of so many chains, and lists the rows of init. */
sgbl_status sgbl_rbm_read_starts(const rbm_form *form, const sgbl_rbm_gibbs_options *options,
                                 size_t chains, rbm_lists *starts);

/* Seeds chain number `index`, loads its start and marks the units that it holds. */
void sgbl_rbm_start_chain(rbm_tile *tile, rbm_chain *chain, const sgbl_rbm_gibbs_options *options,
                          const rbm_lists *starts, size_t index);

/* The code or bit of each column, from the rising list of inputs that are on. Reals get 0. */
void sgbl_rbm_write_codes(const rbm_form *form, const uint32_t *on, size_t count, double *values);

/* EINVAL unless sgbl_rbm_store_chain can write the model's visible states to this array. */
sgbl_status sgbl_rbm_check_output(const rbm_form *form, const sgbl_array *out);
void sgbl_rbm_store_chain(const rbm_tile *tile, const rbm_chain *chain, const sgbl_array *out,
                          size_t row);

/* Brings one side's sums up to date; returns how many units of the other side had flipped. */
size_t sgbl_rbm_update_sums(rbm_tile *tile, rbm_side side);

/* Draws one side from its sums, at each chain's temperature. */
void sgbl_rbm_draw_side(rbm_tile *tile, rbm_side side);

/* Draws the hidden units, then the visible ones; the hidden sums must be up to date, and are left
 * out of date. Returns the hidden flips. */
size_t sgbl_rbm_sweep(rbm_tile *tile);

/* log p_to(v) - log p_from(v), unnormalized, with the hidden units summed out. The hidden sums
 * must be up to date. */
double sgbl_rbm_log_ratio(const rbm_tile *tile, const rbm_chain *chain, const rbm_base *base,
                          double from, double to);

/* Likewise from the rounded model to the true one. */
double sgbl_rbm_log_rounding_ratio(const rbm_tile *tile, const rbm_chain *chain);

/* The rounded model's free energy, up to a constant. The hidden sums must be up to date. */
double sgbl_rbm_chain_energy(const rbm_tile *tile, const rbm_chain *chain);
