/* What a kind of unit is. Each file of this folder describes one. */
#pragma once
#include <math.h>
#include <stdint.h>

#include "sgbl/rbm.h"

typedef struct rbm_unit rbm_unit;

/* How the states of a layer are held. The chains have a fused kernel for each of these. */
typedef enum { RBM_BITS, RBM_ONE_HOT, RBM_REAL, RBM_MIXED } rbm_state_kind;

/* The own parameters of real hidden units, padded to whole groups. A width is 1 / sqrt(precision).
 */
typedef struct {
    const double *values[SGBL_RBM_MAX_SHAPES], *widths[SGBL_RBM_MAX_SHAPES];
} rbm_shape;

/* A layer of independent units, given its fields. */
typedef struct rbm_layer {
    const rbm_unit *unit;
    rbm_state_kind kind;
    bool is_visible;
    size_t units;
    size_t categories; /* inputs to a one-hot group; otherwise 1 */
    const double *sd;  /* of real units; NULL means 1 */
    double sd_scale;   /* multiplies it */
    rbm_shape shape;
    size_t reals; /* how many of its inputs are real, if it is visible */
    /* A mixed layer is made of runs, and marks the inputs of its binary and its real ones. */
    const struct rbm_layer *runs;
    size_t run_count;
    const uint64_t *bit_marks, *real_marks;
    size_t first_column, first_input; /* of a run, in its layer */
} rbm_layer;

/* A layer of one kind is its own only run. */
static inline const rbm_layer *rbm_first_run(const rbm_layer *layer) {
    return layer->runs ? layer->runs : layer;
}

static inline const rbm_layer *rbm_runs_end(const rbm_layer *layer) {
    return layer->runs ? layer->runs + layer->run_count : layer + 1;
}

#define RBM_FOR_RUNS(run, layer)                                                                   \
    for (const rbm_layer *(run) = rbm_first_run(layer); (run) < rbm_runs_end(layer); (run)++)

static inline size_t rbm_columns(const rbm_layer *run) {
    return run->units / run->categories;
}

static inline bool rbm_is_set(const uint64_t *bits, size_t unit) {
    return bits[unit / 64] >> unit % 64 & 1;
}

static inline bool rbm_is_real(const rbm_layer *layer, size_t input) {
    return layer->runs ? rbm_is_set(layer->real_marks, input) : layer->kind == RBM_REAL;
}

static inline double rbm_layer_sd(const rbm_layer *layer, size_t unit) {
    return layer->sd_scale * (layer->sd ? layer->sd[unit] : 1);
}

/* One row of the user's data, and the list that its inputs are appended to. */
typedef struct {
    const double *values;
    const uint32_t *columns; /* NULL if it is dense */
    size_t count;
    uint32_t *inputs;
    double *factors;
    size_t end;        /* of the list */
    bool allows_holes; /* a NaN lists nothing */
} rbm_row;

struct rbm_unit {
    rbm_state_kind kind;
    bool skips_zeros;        /* a 0 in the data is valid, and lists nothing */
    double slope, intercept; /* the user's value is slope * state + intercept */

    /* Returns the index of the first value that such a unit cannot take, or the row's count. */
    size_t (*list)(const rbm_layer *layer, rbm_row *row);
    /* Fails with advice on such a value, which is finite. `place` says where and what it is. */
    sgbl_status (*refuse)(const rbm_layer *layer, const char *place, double value);

    /* The log of the sum (or integral) of exp(fields . state) over the layer. Spoils the fields. */
    double (*log_normalizer)(const rbm_layer *layer, double *fields);
    /* Replaces the fields by the means of the states. */
    void (*means)(const rbm_layer *layer, double *fields);
    /* Replaces the first fields by a draw of each unit, before `slope` and `intercept`. */
    void (*draw)(const rbm_layer *layer, sgbl_rng *rng, double *fields);
    /* The user's bias under which a lone input has this mean, moved toward a uniform law. */
    double (*bias_for_mean)(const rbm_layer *layer, double mean, double smoothing);

    /* Only for real hidden units, whose `moments` are asked for RBM_REAL_BLOCK of them at most. */
    const char *shapes[SGBL_RBM_MAX_SHAPES]; /* the names of their own parameters */
    size_t precisions;                       /* the first so many of which must be positive */
    /* As `means`, and writes the mean slope of -E in each of those parameters. */
    void (*moments)(const rbm_layer *layer, double *fields, double *const *slopes);
    /* If a state is a scale times a normal that is cut off at 0: draws what else there is to draw,
     * and writes the normal's mean and the scale. Chains then share vectors for the rest. Every
     * array runs on to a multiple of 16. */
    void (*aim)(const rbm_layer *layer, sgbl_rng *rng, const double *fields, float *means,
                float *scales);
};

static inline size_t rbm_count_shapes(const rbm_unit *unit) {
    size_t count = 0;
    while (count < SGBL_RBM_MAX_SHAPES && unit->shapes[count])
        count++;
    return count;
}

/* NULL if no hidden unit is of this kind. */
const rbm_unit *sgbl_rbm_hidden_unit(sgbl_rbm_units kind);

extern const rbm_unit sgbl_rbm_binary, sgbl_rbm_spin, sgbl_rbm_gaussian, sgbl_rbm_categorical;
extern const rbm_unit sgbl_rbm_mixed;
extern const rbm_unit sgbl_rbm_hidden_gaussian, sgbl_rbm_relu, sgbl_rbm_drelu;

/* The loop of every `list`. `convert` turns a column and its value into an input and its factor. */
static inline size_t rbm_list_row(const rbm_layer *layer, rbm_row *row,
                                  bool (*convert)(const rbm_layer *, size_t *, double *)) {
    size_t k = 0, end = row->end;
    for (; k < row->count; k++) {
        size_t input = row->columns ? row->columns[k] : k;
        double value = row->values[k];
        bool is_hole = isnan(value);
        if (!convert(layer, &input, &value)) {
            if (is_hole && row->allows_holes)
                continue;
            break;
        }
        row->inputs[end] = (uint32_t)input;
        row->factors[end] = value;
        end += value != 0;
    }
    row->end = end;
    return k;
}

/* binary.c, for every kind whose states are bits. */
double sgbl_rbm_bits_log_normalizer(const rbm_layer *layer, double *fields);
void sgbl_rbm_bits_means(const rbm_layer *layer, double *fields);
void sgbl_rbm_bits_draw(const rbm_layer *layer, sgbl_rng *rng, double *fields);
double sgbl_rbm_bits_bias(const rbm_layer *layer, double mean, double smoothing);

/* categorical.c. Replaces each field by exp(field - its group's largest), and returns the sum of
 * the largest. */
double sgbl_rbm_relative_odds(const rbm_layer *layer, double *fields);
