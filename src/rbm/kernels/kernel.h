/* The inner loops of the RBM. Those on integers give the same bits on every target. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "rbm/kernels/die.h"
#include "sgbl/rng.h"

enum {
    RBM_GROUP = 32,             /* layers are padded to a multiple of this many units */
    RBM_MAX_BLOCK_BYTES = 1024, /* the sums that add_rows holds in the widest registers */
    RBM_STRIP_BYTES = 128,      /* likewise for add_strip */
    RBM_COMBINE_COLUMNS = 32,   /* likewise for combine_rows */
    RBM_REAL_BLOCK = 128,       /* real hidden units that are worked on at once */
    RBM_LIST_SLACK = 32,        /* entries that may be written past the end of a list */
    RBM_FACTOR_STATES = 32      /* the states in a page of the exact sum */
};

/* SFC64 generators side by side; a step gives 16 bits to each unit of a group. */
enum { RBM_STREAMS = 8 };
typedef struct {
    uint64_t a[RBM_STREAMS], b[RBM_STREAMS], c[RBM_STREAMS], counter[RBM_STREAMS];
} rbm_noise;

/* The weight rows that bring a chain's sums up to date: those to add, then those to subtract. */
typedef struct {
    uint32_t *units;
    size_t added, removed;
    bool from_scratch; /* the list holds the units that are on, and none to subtract */
} rbm_changes;

/* RBM_STRIP_BYTES of each of up to RBM_GROUP weight rows, and which of them each chain has on. */
typedef struct {
    const char *rows;
    size_t row_bytes, row_count;
    bool wide;
    bool is_half;         /* only the first half of the totals is wanted */
    const uint32_t *bits; /* one word a chain */
    size_t chains;
    /* Each chain's totals before and after, aligned to 64, and the bytes from chain to chain. */
    const char *before;
    char *after;
    size_t before_stride, after_stride;
} rbm_strip;

/* A quick Bernoulli draw from a coarse field y = (sum * gain >> 15) + offset, in units of
 * ln(2) / 128. coin.h has the arithmetic, and says when a draw is sure. */
typedef struct {
    const int16_t *sums, *offsets;
    int16_t gain;
    size_t groups;
    uint64_t *bits;     /* out */
    uint64_t *unsure;   /* out: the units that the caller must decide exactly */
    uint16_t *uniforms; /* out: the 16 random bits that each unit used */
} rbm_draw;

/* The dice of up to DICE_AT_ONCE units with `faces` categories each, from coarse fields as in
 * rbm_draw. Kernels may read DIE_FACES sums and offsets for each. */
typedef struct {
    const int16_t *sums, *offsets;
    int16_t gain;
    size_t faces, count;
} rbm_dice;

/* Rows of a matrix, each with a factor. */
typedef struct {
    const uint32_t *rows;
    const double *factors;
    size_t count;
} rbm_combination;

/* truncated.wide.simd.c */

/* A row of units, with the stream that draws them. */
typedef struct {
    sgbl_rng *rng;
    const float *means;
    float *scales;
} rbm_truncated;

/* Multiplies each scale by a normal draw of that mean and of variance 1, given that it exceeds 0.
 */
void sgbl_rbm_draw_truncated(const rbm_truncated *rows, size_t row_count, size_t units);

/* sums.wide.simd.c */

size_t sgbl_rbm_count_bits(const uint64_t *bits, size_t words);
size_t sgbl_rbm_list_bits(const uint64_t *bits, size_t words, uint32_t *units);

/* Picks the cheaper list, sets its counts and returns the flips. */
size_t sgbl_rbm_plan_changes(const uint64_t *summed, const uint64_t *bits, size_t words,
                             rbm_changes *changes);

/* Fills in the list that was planned. */
void sgbl_rbm_list_changes(const uint64_t *summed, const uint64_t *bits, size_t words,
                           const rbm_changes *changes);

/* As RBM_MAX_BLOCK_BYTES, for the target in use. */
size_t sgbl_rbm_block_bytes(void);

/* sums = start + the listed rows of block, in wrapping 16-bit or (wide) 32-bit integers.
 * row_bytes is a multiple of 64, and all three pointers are aligned to 64. */
void sgbl_rbm_add_rows(void *sums, const void *start, const void *block, size_t row_bytes,
                       bool wide, const rbm_changes *changes);

/* Adds a strip's rows to every chain's totals, by table: see rbm/sums.c. */
void sgbl_rbm_add_strip(const rbm_strip *strip);

/* draws.wide.simd.c */

/* Returns whether any unit is unsure. */
bool sgbl_rbm_draw_bits(const rbm_draw *request, rbm_noise *noise);

void sgbl_rbm_make_dice(const rbm_dice *request, rbm_die *out);

/* Proposes a face of each die. Returns a mask of those that the caller must judge exactly. */
uint32_t sgbl_rbm_roll_dice(const rbm_die *dice, size_t count, sgbl_rng *stream, rbm_roll *out);

/* combine.wide.simd.c */

/* out = start (NULL for zeros) + the combination, over at most RBM_COMBINE_COLUMNS columns.
 * `matrix` points at row `first_row`. */
void sgbl_rbm_combine_rows(double *out, const double *start, const double *matrix, size_t first_row,
                           size_t stride, size_t columns, const rbm_combination *list);

/* The rows of the copy are padded to a multiple of four. */
void sgbl_rbm_copy_band(double *out, const double *band, size_t stride, size_t width, size_t rows);

/* reals.wide.simd.c */

/* Both work in place, and the first on arguments of at most 0. */
void sgbl_rbm_exponentiate(double *values, size_t count);
void sgbl_rbm_sigmoid(double *values, size_t count);

/* The sum of log(1 + exp(value)). */
double sgbl_rbm_softplus_sum(const double *values, size_t count);

/* out = scale * sums + offsets */
void sgbl_rbm_fields(const void *sums, bool wide, double scale, const double *offsets, size_t count,
                     double *out);

void sgbl_rbm_float_fields(const float *sums, double scale, const double *offsets, size_t count,
                           double *out);

/* Coarse fields straight from floats and coarse offsets. Returns whether any of these is clipped.
 */
bool sgbl_rbm_coarsen_floats(const float *sums, double scale, const int16_t *offsets, size_t count,
                             int16_t *out);

/* Adds the new sums, rounded, to the totals in place of the old ones, which they then replace. */
void sgbl_rbm_replace_part(const float *sums, size_t count, int32_t *part, void *totals);

/* Rounds fields to the units of coin.h, and returns whether any was too large for them. */
bool sgbl_rbm_coarsen(const double *values, size_t count, int16_t *out);

/* `totals` gets the row's sum and its sum of magnitudes; the columns' are added to. */
void sgbl_rbm_measure_row(const double *row, size_t count, double *totals, double *column_sums,
                          double *column_magnitudes);
