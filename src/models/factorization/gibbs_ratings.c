/* The ratings by user and by item. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/memory.h"
#include "models/factorization/gibbs_chain.h"

/* A rated pair is part of its own feedback, and a pair that is predicted is not. With shares of
 * 1 / sqrt(n), that would bias the predictions for rows of few ratings, so theirs are smaller. */
static const double FEW_RATINGS = 4;

static sgbl_status allocate(gibbs_side *side, size_t ratings) {
    side->row_of = sgbl_allocate_zeros(side->count, sizeof *side->row_of);
    side->starts = sgbl_allocate_zeros(side->padded_count + 1, sizeof *side->starts);
    side->partners = sgbl_allocate(ratings, sizeof *side->partners);
    side->values = sgbl_allocate(ratings, sizeof *side->values);
    side->shares = sgbl_allocate(side->count, sizeof *side->shares);
    side->popularity = sgbl_allocate(side->count, sizeof *side->popularity);
    side->influence = sgbl_allocate(side->count, sizeof *side->influence);
    bool has_all = side->row_of && side->starts && side->partners && side->values && side->shares &&
                   side->popularity && side->influence;
    return has_all ? SGBL_OK : SGBL_ENOMEM;
}

void sgbl_gibbs_free_index(gibbs_side *side) {
    free(side->row_of);
    free(side->starts);
    free(side->partners);
    free(side->values);
    free(side->shares);
    free(side->popularity);
    free(side->influence);
}

/* Sets row_of and the starts, by a counting sort. */
static sgbl_status order_rows(gibbs_side *side, int role, const sgbl_rating *ratings,
                              size_t count) {
    uint32_t *ratings_of = side->row_of, most = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t so_far = ++ratings_of[ratings[i].index[role]];
        most = so_far > most ? so_far : most;
    }
    uint32_t *next_row = sgbl_allocate_zeros((size_t)most + 2, sizeof *next_row);
    if (!next_row)
        return SGBL_ENOMEM;
    for (size_t index = 0; index < side->count; index++)
        next_row[most - ratings_of[index] + 1]++;
    for (size_t fewer = 0; fewer < most; fewer++)
        next_row[fewer + 1] += next_row[fewer];
    for (size_t index = 0; index < side->count; index++) {
        uint32_t row = next_row[most - ratings_of[index]]++;
        side->starts[row + 1] = ratings_of[index];
        side->row_of[index] = row;
    }
    free(next_row);
    for (size_t row = 0; row < side->padded_count; row++)
        side->starts[row + 1] += side->starts[row];
    return SGBL_OK;
}

/* Moves the row's start on, until rewind_starts. */
static void append(gibbs_side *side, size_t row, size_t partner, float value) {
    size_t place = side->starts[row]++;
    side->partners[place] = (uint32_t)partner;
    side->values[place] = value;
}

static void rewind_starts(gibbs_side *side) {
    memmove(side->starts + 1, side->starts, side->padded_count * sizeof *side->starts);
    side->starts[0] = 0;
}

static void transpose(const gibbs_side *from, gibbs_side *to) {
    for (size_t row = 0; row < from->count; row++)
        for (size_t i = from->starts[row]; i < from->starts[row + 1]; i++)
            append(to, from->partners[i], row, from->values[i]);
    rewind_starts(to);
}

static double ratings_in(const gibbs_side *side, size_t row) {
    return fmax((double)(side->starts[row + 1] - side->starts[row]), 1);
}

static void measure_rows(gibbs_side *side) {
    /* Relative to the first row's, equal counts give exactly 0. */
    double sum = 0, squares = 0, count = (double)side->count;
    for (size_t row = 0; row < side->count; row++) {
        double ratings = ratings_in(side, row);
        side->shares[row] = (float)(sqrt(ratings) / (ratings + FEW_RATINGS));
        side->popularity[row] = (float)log(ratings / ratings_in(side, 0));
        sum += side->popularity[row];
        squares += (double)side->popularity[row] * side->popularity[row];
    }
    double mean = sum / count, variance = squares / count - mean * mean;
    double scale = variance > 0 ? 1 / sqrt(variance) : 0;
    for (size_t row = 0; row < side->count; row++)
        side->popularity[row] = (float)((side->popularity[row] - mean) * scale);
}

/* A pair that is rated k times has k shares, whose square is 1 + 3 + ... + (2k - 1). */
static void measure_influence(gibbs_side *side, const gibbs_side *other) {
    for (size_t row = 0; row < side->count; row++) {
        double sum = 0, odd = 1;
        for (size_t i = side->starts[row]; i < side->starts[row + 1]; i++) {
            bool is_repeat = i > side->starts[row] && side->partners[i] == side->partners[i - 1];
            double share = other->shares[side->partners[i]];
            odd = is_repeat ? odd + 2 : 1;
            sum += odd * share * share;
        }
        side->influence[row] = (float)sum;
    }
}

sgbl_status sgbl_gibbs_index(gibbs_side *sides, const sgbl_rating *ratings, size_t count) {
    for (int role = 0; role < SGBL_SIDES; role++) {
        sgbl_status status = allocate(&sides[role], count);
        if (status == SGBL_OK)
            status = order_rows(&sides[role], role, ratings, count);
        if (status != SGBL_OK)
            return status;
        measure_rows(&sides[role]);
    }
    gibbs_side *users = &sides[SGBL_USERS], *items = &sides[SGBL_ITEMS];
    for (const sgbl_rating *rating = ratings; rating < ratings + count; rating++)
        append(users, users->row_of[rating->index[SGBL_USERS]],
               items->row_of[rating->index[SGBL_ITEMS]], (float)rating->value);
    rewind_starts(users);
    transpose(users, items);
    transpose(items, users); /* which sorts each user's items */
    measure_influence(users, items);
    measure_influence(items, users);
    return SGBL_OK;
}
