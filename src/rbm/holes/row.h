/* The RBM over one row's holes, and the ways to sum it. A state has a value for each input. */
#pragma once
#include "rbm/holes/holes.h"
#include "rbm/lists.h"

enum {
    HOLE_BLOCK = 16, /* states that share one matrix product */
    HOLE_MOST_ANCHORS = 64,
    HOLE_VECTORS = 3 * HOLE_MOST_ANCHORS + 4 * HOLE_BLOCK + 24
};

typedef struct {
    const rbm_form *form;
    size_t index; /* in the data */
    sgbl_rng rng;
    double *values; /* the user's row */
    rbm_layer layer;
    size_t holes, inputs, hidden;
    size_t *columns, *places; /* of each hole in the row, and of each input in the whole model */
    double *weights, *visible_bias;
    const double *hidden_bias;
    double constant; /* what the known values add to -F */
    /* Scratch: a block of each. */
    double *states, *features, *down, *up;
    double *spare;
    double *memory; /* from which sgbl_rbm_hole_take hands out more */
} hole_row;

/* row.c */

typedef sgbl_status (*hole_visitor)(hole_row *row, void *context);

/* Begins a call, and visits each row on some thread. A visit may take HOLE_VECTORS times as many
 * doubles as the two layers have inputs. */
sgbl_status sgbl_rbm_visit_holes(sgbl_rbm_workspace *work, const sgbl_rbm *rbm,
                                 const sgbl_array *data, const sgbl_rbm_hole_options *options,
                                 const sgbl_stop *stop, hole_visitor visit, void *context);

/* Zeros, from the row's own memory. */
double *sgbl_rbm_hole_take(hole_row *row, size_t count);

/* From `count` states to `up`, the hidden fields; and from features to `down`. */
void sgbl_rbm_hole_up(const hole_row *row, size_t count);
void sgbl_rbm_hole_down(const hole_row *row, size_t count);

/* These leave the fields alone. */
double sgbl_rbm_hole_log_normalizer(const hole_row *row, const rbm_layer *layer,
                                    const double *fields);
void sgbl_rbm_hole_means(const rbm_layer *layer, const double *fields, double *means);
void sgbl_rbm_hole_draw_features(hole_row *row, const double *fields, double *features);

/* Replaces the means of the inputs by a state. */
void sgbl_rbm_hole_draw(hole_row *row, double *means);

/* The terms of -E that have no hidden unit. */
double sgbl_rbm_hole_own_terms(const hole_row *row, const double *state);

/* From the holes of a complete row to a state, and from a state to the holes of `values`. */
void sgbl_rbm_hole_read(const hole_row *row, const double *complete, double *state);
void sgbl_rbm_hole_write(const hole_row *row, const double *state);

/* tally.c: weighted sums over states, on a common scale exp(shift). */

typedef struct {
    bool wants_means;
    double shift, total, squares;
    size_t count;
    /* Of the inputs' means, the hidden means and then the inputs' squares: sums of w x, and for the
     * standard errors of the first two, of w^2 x and w^2 x^2. */
    double *sums, *heavy_sums, *heavy_squares;
    /* Completions, where `lists` gives one to each state and otherwise each is a weighted draw. */
    const sgbl_array *completions;
    double *shares;
    size_t first, wanted;
    bool lists;
} hole_tally;

void sgbl_rbm_hole_begin_tally(hole_row *row, hole_tally *tally);
void sgbl_rbm_hole_clear_tally(const hole_row *row, hole_tally *tally);

/* `moments` are laid out like the sums. A `state` of NULL is drawn from them, if it is needed. */
void sgbl_rbm_hole_tally(hole_row *row, hole_tally *tally, double log_weight, const double *moments,
                         const double *state);

/* The standard error of a mean, for one that is real in half its sds; the largest of the range. */
double sgbl_rbm_hole_mean_error(const hole_row *row, const hole_tally *tally, size_t first,
                                size_t end);

/* exact.c */

double sgbl_rbm_hole_visible_states(const hole_row *row);
double sgbl_rbm_hole_hidden_states(const hole_row *row);

/* Sums over the layer with fewer states, or over the visible one if the tally lists them. */
sgbl_status sgbl_rbm_hole_enumerate(hole_row *row, hole_tally *tally);

/* anchors.c: independent units that stand for the modes. */

typedef struct {
    double *fields, *means; /* of the inputs, and then of the hidden units */
    double log_normalizer;  /* of both layers */
    double bound;           /* on the log of its mode's weight */
} hole_anchor;

/* Starts from `count` probes, by their numbers, and does rounds of mean field
 * until none changes much. Leaves the fields in `down` and `up`, and the means beside them. */
void sgbl_rbm_hole_settle(hole_row *row, const sgbl_rbm_hole_options *options, const size_t *probes,
                          size_t count, size_t most_rounds);

sgbl_status sgbl_rbm_hole_find_anchors(hole_row *row, const sgbl_rbm_hole_options *options,
                                       hole_anchor *anchors, size_t *count);

/* annealed.c */

sgbl_status sgbl_rbm_hole_anneal(hole_row *row, const sgbl_rbm_hole_options *options,
                                 const sgbl_rbm_hole_results *wanted, hole_tally *tally,
                                 double *error);
