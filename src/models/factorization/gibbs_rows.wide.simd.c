/* Draws the rows of one side given those of the other. A row is a Bayesian regression of its
 * ratings on its partners. Each lane of a vector solves one, so a small Cholesky factorization runs
 * at the full width, and the result does not depend on that width.
 *
 * The regression is of the present errors, and gives a change to the row. Rounding in floats is
 * then relative to the posterior's spread, and not to the values. */
#include <string.h>

#include "core/sizes.h"
#include "models/factorization/gibbs_chain.h"
#include "sgbl/random.h"
#include "simd/lanes.h"

/* Columns go by fours. A block has one more, for the errors. */
enum { FOUR = 4, MOST_SPAN = GIBBS_BLOCK + FOUR, MOST_COLS = SGBL_MAX_RANK + GIBBS_BAND };

/* The ratings of each lane that are gathered at once, and the sums that fit the registers. */
enum { DEPTH = 16, TILE_COLS = SIMD_BYTES == 64 ? 4 : 2 };

/* Sums of more ratings than this go on in doubles, so that rounding stays below the damping. */
enum { FLOAT_DEPTH = 16 * DEPTH };

/* A precise row with few ratings has a precision matrix that floats cannot factor. So its diagonal
 * gains this share, as if the row had been observed with that precision. Since the observation is
 * itself drawn, the sampler stays exact. */
static const float DAMPING = 0x1p-14F;

/* A draw lands this far beyond its conditional mean, as a share of where the row was (Adler's
 * method). Users and items then stop following each other in small steps. */
static const float OVERRELAXATION = 0.7F;

/* No error is taken to be smaller than a float can tell. */
static const double LEAST_SQUARED_ERROR = 1e-12;

/* One vector's rows, at one block of their columns. */
typedef struct {
    const sgbl_factor_gibbs *chain;
    const gibbs_side *side;
    int role;
    size_t first_row;
    size_t first, size, span;  /* the block, and its room with the errors in whole fours */
    size_t read_from, read_to; /* the columns in which the errors lag behind the rows */
    simd_floats *lag;          /* by column: by how much */
    simd_floats *sums;         /* span x span, below the diagonal: weighted products of columns */
} row_block;

typedef struct {
    const float *partners[DEPTH][SIMD_FLOATS];
    simd_floats errors[DEPTH], inverse_noises[DEPTH];
} rating_panel;

static inline size_t whole_fours(size_t count) {
    return (count + FOUR - 1) / FOUR * FOUR;
}

/* How many of the `depth` ratings from `done` on the row has. */
SGBL_INLINED size_t ratings_left(const gibbs_side *side, size_t row, size_t done, size_t depth) {
    size_t count = side->starts[row + 1] - side->starts[row];
    return count > done ? sgbl_smaller(count - done, depth) : 0;
}

/* A lane whose ratings have run out gets a weight of 0. */
SGBL_INLINED void list_ratings(const row_block *block, size_t done, size_t depth,
                               rating_panel *panel) {
    const sgbl_factor_gibbs *chain = block->chain;
    const gibbs_side *side = block->side;
    const float *others = chain->sides[1 - block->role].rows;
    const float *errors = block->first == 0 ? side->values : chain->errors;
    const float *inverse_noises = chain->inverse_noises;
    const uint32_t *partners = side->partners;
    size_t stride = chain->stride;
    bool is_user = block->role == SGBL_USERS;
    for (size_t lane = 0; lane < SIMD_FLOATS; lane++) {
        size_t row = block->first_row + lane, start = side->starts[row] + done;
        size_t left = ratings_left(side, row, done, depth);
        SIMD_FOR_FEW(step, 0, left) {
            size_t partner = partners[start + step];
            const float *values = panel->partners[step][lane] = others + partner * stride;
            __builtin_prefetch(values);
            __builtin_prefetch(values + GIBBS_BAND);
            panel->errors[step][lane] = errors[start + step];
            panel->inverse_noises[step][lane] = inverse_noises[is_user ? row : partner];
        }
        SIMD_FOR_FEW(step, left, depth) {
            panel->partners[step][lane] = others;
            panel->errors[step][lane] = panel->inverse_noises[step][lane] = 0;
        }
    }
}

SGBL_INLINED void keep_errors(const row_block *block, size_t done, size_t depth,
                              const rating_panel *panel) {
    for (size_t lane = 0; lane < SIMD_FLOATS; lane++) {
        size_t row = block->first_row + lane, start = block->side->starts[row] + done;
        size_t left = ratings_left(block->side, row, done, depth);
        SIMD_FOR_FEW(step, 0, left)
            block->chain->errors[start + step] = panel->errors[step][lane];
    }
}

/* Brings one rating's error up to date, and writes its predictors and that error over its noise. */
SGBL_INLINED void weigh_rating(const row_block *block, rating_panel *panel, size_t step,
                               simd_floats *weighted) {
    simd_floats weight = panel->inverse_noises[step], columns[FOUR], explained[FOUR] = {0};
    for (size_t col = block->read_from; col < block->read_to; col += FOUR) {
        simd_four_columns(panel->partners[step], col, columns);
        if (col == 0) {
            if (block->first == 0)
                explained[0] = columns[0]; /* the partner's bias */
            columns[0] = (simd_floats){0} + 1;
        }
        SIMD_UNROLLED(k, FOUR)
            explained[k] = simd_add_productf(explained[k], block->lag[col + k], columns[k]);
        if (col >= block->first && col < block->first + block->size) {
            SIMD_UNROLLED(k, FOUR)
                weighted[col - block->first + k] = weight * columns[k];
        }
    }
    panel->errors[step] -= (explained[0] + explained[1]) + (explained[2] + explained[3]);
    if (block->size % FOUR == 0) {
        SIMD_UNROLLED(k, FOUR)
            weighted[block->size + k] = (simd_floats){0};
    }
    weighted[block->size] = weight * panel->errors[step];
}

SGBL_INLINED void add_products(const row_block *block, const simd_floats *weighted, size_t depth,
                               bool is_first) {
    size_t span = block->span;
    for (size_t row = 0; row < span; row += FOUR)
        for (size_t col = 0; col < row + FOUR; col += TILE_COLS) {
            simd_floats tile[FOUR][TILE_COLS] = {0}, *sums = block->sums + row * span + col;
            for (const simd_floats *x = weighted; x < weighted + depth * span; x += span) {
                SIMD_UNROLLED(i, FOUR) {
                    SIMD_UNROLLED(j, TILE_COLS)
                        tile[i][j] = simd_add_productf(tile[i][j], x[row + i], x[col + j]);
                }
            }
            SIMD_UNROLLED(i, FOUR) {
                SIMD_UNROLLED(j, TILE_COLS)
                    sums[i * span + j] = is_first ? tile[i][j] : sums[i * span + j] + tile[i][j];
            }
        }
}

/* Sets the sums to those of the ratings from `first` to `end` of each row. */
SGBL_INLINED void sum_some_ratings(const row_block *block, size_t first, size_t end) {
    rating_panel panel;
    simd_floats weighted[DEPTH * MOST_SPAN];
    for (size_t done = first; done < end || done == 0; done += DEPTH) {
        size_t depth = sgbl_smaller(end - done, DEPTH);
        list_ratings(block, done, depth, &panel);
        for (size_t step = 0; step < depth; step++)
            weigh_rating(block, &panel, step, weighted + step * block->span);
        if (block->first + block->size < block->chain->width)
            keep_errors(block, done, depth, &panel);
        add_products(block, weighted, depth, done == first);
    }
}

SGBL_INLINED void sum_ratings(const row_block *block) {
    double totals[MOST_SPAN * MOST_SPAN * SIMD_FLOATS];
    size_t longest = ratings_left(block->side, block->first_row, 0, SIZE_MAX), span = block->span;
    for (size_t done = 0; done < longest || done == 0; done += FLOAT_DEPTH) {
        sum_some_ratings(block, done, sgbl_smaller(done + FLOAT_DEPTH, longest));
        for (size_t row = 0; row < span && longest > FLOAT_DEPTH; row++) {
            float *sums = (float *)(block->sums + row * span);
            double *total = totals + row * span * SIMD_FLOATS;
            SIMD_FOR(i, (row + 1) * SIMD_FLOATS) {
                total[i] = done == 0 ? sums[i] : total[i] + sums[i];
                sums[i] = (float)total[i];
            }
        }
    }
}

/* Cholesky, in place, with 1 over each pivot on the diagonal. The row of the errors is solved for
 * on the way. No pivot's square is below what was `added` to its diagonal, but for rounding. */
SGBL_INLINED void factorize(const row_block *block, const simd_floats *added) {
    size_t span = block->span;
    for (size_t col = 0; col < block->size; col++) {
        simd_floats *pivot_row = block->sums + col * span;
        for (size_t row = col / FOUR * FOUR; row < span; row += FOUR) {
            simd_floats *rows = block->sums + row * span, known[FOUR] = {0};
            for (size_t k = 0; k < col; k++) {
                SIMD_UNROLLED(i, FOUR)
                    known[i] = simd_add_productf(known[i], rows[i * span + k], pivot_row[k]);
            }
            SIMD_UNROLLED(i, FOUR)
                rows[i * span + col] -= known[i];
        }
        pivot_row[col] = 1 / simd_rootsf(simd_at_leastf(pivot_row[col], added[col]));
        for (size_t row = col + 1; row <= block->size; row++)
            block->sums[row * span + col] *= pivot_row[col];
    }
}

/* Writes the block's change to `lag`, and returns the weighted squared errors after it. `normals`
 * has two for each column, GIBBS_BATCH apart. */
SGBL_INLINED simd_floats draw_change(const row_block *block, const simd_floats *offsets,
                                     const float *normals) {
    size_t size = block->size, span = block->span;
    simd_floats *gradient = block->sums + size * span, *change = block->lag + block->first;
    simd_floats squares = gradient[size], of_ratings[GIBBS_BLOCK], added[GIBBS_BLOCK];
    for (size_t col = 0; col < size; col++, normals += GIBBS_BATCH) {
        float sd = block->side->sd[block->first + col], precision = 1 / (sd * sd);
        simd_floats *diagonal = block->sums + col * span + col, damping = DAMPING * *diagonal;
        added[col] = precision + damping;
        *diagonal += added[col];
        of_ratings[col] = gradient[col];
        gradient[col] +=
            simd_rootsf(damping) * SIMD_AT(simd_floats, normals) - precision * offsets[col];
    }
    factorize(block, added);
    float spread = sqrtf(1 - OVERRELAXATION * OVERRELAXATION);
    for (size_t col = 0; col < size; col++, normals += GIBBS_BATCH) {
        change[col] = (1 + OVERRELAXATION) * gradient[col] + spread * SIMD_AT(simd_floats, normals);
        squares += change[col] * change[col];
    }
    for (size_t col = size; col-- > 0;) {
        const simd_floats *factor_row = block->sums + col * span;
        simd_floats solved = change[col] *= factor_row[col];
        for (size_t k = 0; k < col; k++)
            change[k] = simd_add_productf(change[k], -solved, factor_row[k]);
        squares -= solved * (2 * of_ratings[col] + added[col] * solved);
    }
    return squares;
}

/* Columns `first` to `end` of the vector's rows, from a matrix whose rows are `step` apart. */
SGBL_INLINED void read_columns(const float *matrix, size_t step, size_t first, size_t end,
                               simd_floats *columns) {
    const float *rows[SIMD_FLOATS];
    for (size_t lane = 0; lane < SIMD_FLOATS; lane++)
        rows[lane] = matrix + lane * step;
    for (size_t col = first; col < end; col += FOUR)
        simd_four_columns(rows, col, columns + (col - first));
}

SGBL_INLINED void read_offsets(const row_block *block, const float *rows, simd_floats *offsets) {
    const gibbs_side *side = block->side;
    read_columns(rows, block->chain->stride, block->first, block->first + block->size, offsets);
    for (size_t done = 0; done < block->size; done += FOUR) {
        size_t col = block->first + done, in_band = col % GIBBS_BAND;
        const float *band = gibbs_band(side, side->centers, col / GIBBS_BAND);
        simd_floats centers[FOUR];
        read_columns(band + block->first_row * GIBBS_BAND, GIBBS_BAND, in_band, in_band + FOUR,
                     centers);
        SIMD_UNROLLED(k, FOUR)
            offsets[done + k] -= centers[k];
    }
}

SGBL_INLINED void keep_squares(const row_block *block, size_t lanes, simd_floats weighted) {
    const factor_noise *noise = &block->chain->noise;
    for (size_t lane = 0; lane < lanes; lane++) {
        size_t user = block->first_row + lane;
        double inverse_noise = block->chain->inverse_noises[user];
        noise->squares[user] = fmax(weighted[lane] / (inverse_noise * inverse_noise),
                                    LEAST_SQUARED_ERROR * noise->ratings_of[user]);
    }
}

SGBL_INLINED void draw_vector_of_rows(row_block *block, sgbl_rng rng) {
    size_t width = block->chain->width, stride = block->chain->stride;
    size_t blocks = (width + GIBBS_BLOCK - 1) / GIBBS_BLOCK;
    size_t usual_size = whole_fours((width + blocks - 1) / blocks);
    size_t lanes = sgbl_smaller(block->side->count - block->first_row, SIMD_FLOATS);
    float *rows = block->side->rows + block->first_row * stride;
    simd_floats offsets[GIBBS_BLOCK], squares = {0};
    _Alignas(SIMD_BYTES) float normals[2 * GIBBS_BLOCK * GIBBS_BATCH];

    read_columns(rows, stride, 0, width, block->lag);
    for (block->first = 0; block->first < width; block->first += usual_size) {
        block->size = sgbl_smaller(usual_size, width - block->first);
        block->span = whole_fours(block->size + 1);
        block->read_from = block->first == 0 ? 0 : block->first - usual_size;
        block->read_to = block->first == 0 ? width : block->first + block->size;
        if (block->first > 0)
            memset(block->lag + block->first, 0, whole_fours(block->size) * sizeof *block->lag);
        sum_ratings(block);
        read_offsets(block, rows, offsets);
        sgbl_random_fill_float_normal(&rng, 2 * block->size * GIBBS_BATCH, normals);
        squares = draw_change(block, offsets, normals + block->first_row % GIBBS_BATCH);
        for (size_t lane = 0; lane < lanes; lane++)
            SIMD_FOR_FEW(col, block->first, block->first + block->size)
                rows[lane * stride + col] += block->lag[col][lane];
    }
    if (block->role == SGBL_USERS)
        keep_squares(block, lanes, squares);
}

SIMD_EXTERN_KERNEL(void, sgbl_gibbs_draw_rows,
                   (const sgbl_factor_gibbs *chain, int side, size_t batch), (chain, side, batch)) {
    simd_floats lag[MOST_COLS], sums[MOST_SPAN * MOST_SPAN];
    row_block block = {
        .chain = chain, .side = &chain->sides[side], .role = side, .lag = lag, .sums = sums};
    sgbl_rng rng = sgbl_rng_at(chain->row_keys[side], batch, chain->sweeps);
    size_t end = sgbl_smaller((batch + 1) * GIBBS_BATCH, block.side->count);
    for (block.first_row = batch * GIBBS_BATCH; block.first_row < end;
         block.first_row += SIMD_FLOATS)
        draw_vector_of_rows(&block, rng);
}
