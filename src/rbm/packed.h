/* The weights as integers, for the chains.
 *
 * They are rounded once and the same integers serve both directions, so a chain is exact for a
 * model very near the user's. Integer sums are exact in any order, which lets a chain update its
 * sums by the few units that flipped. A layer's sums have 16 bits if no state of the other layer
 * can overflow them at a step of 1/256, and 32 bits otherwise. Sums over real hidden units are
 * floats, on the same scale, and are worked out afresh at each sweep. */
#pragma once
#include "rbm/lists.h"

/* How the other layer acts on this one: the field of unit u is step * sum[u] + bias[u]. */
typedef struct {
    rbm_layer layer;
    size_t padded, words, sources;
    bool wide;          /* a sum has 32 bits */
    bool are_floats;    /* and is a float, as are the weights */
    size_t sum_bytes;   /* of a chain's sums */
    size_t block_bytes; /* the sums are cut into blocks, each with its own sources x block matrix */
    char *blocks;
    char *start; /* the sums when every source is off; it centers their range on zero */
    double *bias;
} rbm_packed_layer;

typedef struct {
    const rbm_form *form;
    double step;
    rbm_packed_layer sides[2];
    uint32_t *real_inputs; /* which inputs are real */
    float *real_weights;   /* their rows over the step, in a panel for each group of hidden units */
} rbm_packed;

/* ENUMERIC if the weights are too large for 32 bits, as after training has diverged. */
sgbl_status sgbl_rbm_pack(const rbm_form *form, rbm_packed *packed);

/* Where source 0 keeps its weights for this byte of the sums, and how far on the next source does.
 */
char *sgbl_rbm_weights_at(const rbm_packed_layer *layer, size_t byte, size_t *source_bytes);

/* The fields at one point on the path from a base model: scale * sum + offset. */
typedef struct {
    double beta, scale;
    int16_t gain;
    double *offsets[2];
    int16_t *coarse_offsets[2];
    bool suits_dice; /* no coarse field of an input can be clipped */
} rbm_temperature;

/* `count` of them from the workspace, not yet set; NULL if there is no memory. */
rbm_temperature *sgbl_rbm_take_temperatures(const rbm_packed *packed, size_t count);

/* Independent units, in this form's terms: the biases of each side, and the RBM's visible bias less
 * that of the base. */
typedef struct {
    const double *bias[2], *gap;
} rbm_base;

/* Checks a path, and gives its base. */
sgbl_status sgbl_rbm_read_base(const rbm_form *form, const sgbl_rbm_path *path, rbm_base *base);

/* A field is beta times the RBM's plus (1 - beta) times the base's. */
void sgbl_rbm_set_temperature(const rbm_packed *packed, const rbm_base *base, double beta,
                              rbm_temperature *temperature);
