/* Data as lists of the inputs that are not zero, and products with them. Most units are bits and
 * most bits are off, so adding the weight rows of the rest beats a dense product. */
#pragma once
#include "rbm/form.h"

/* List r is units[k] with values[k], for k from start[r] up to start[r + 1]. Its units
 * rise. Lists of bits share one run of values, which are all 1. */
typedef struct {
    size_t count;
    bool are_bits;
    size_t *start;
    uint32_t *units;
    double *values;
} rbm_lists;

static inline rbm_combination rbm_list(const rbm_lists *lists, size_t row) {
    size_t first = lists->start[row];
    return (rbm_combination){lists->units + first, lists->values + (lists->are_bits ? 0 : first),
                             lists->start[row + 1] - first};
}

/* A binary search without branches to mispredict. */
static inline size_t rbm_entries_below(const uint32_t *units, size_t count, size_t unit) {
    size_t low = 0;
    for (; count > 1; count -= count / 2)
        low += units[low + count / 2 - 1] < unit ? count / 2 : 0;
    return low + (count == 1 && units[low] < unit);
}

/* The entries from unit `first` up to `end`. */
static inline rbm_combination rbm_list_between(rbm_combination list, size_t first, size_t end) {
    size_t skipped = rbm_entries_below(list.rows, list.count, first);
    size_t count = rbm_entries_below(list.rows, list.count, end) - skipped;
    return (rbm_combination){list.rows + skipped, list.factors + skipped, count};
}

typedef enum { RBM_VISIBLE, RBM_HIDDEN } rbm_side;

/* EINVAL unless the array is a matrix with a column for each of the user's units on that side. */
sgbl_status sgbl_rbm_check_columns(const rbm_form *form, rbm_side side, const sgbl_array *data);

/* Whether the words of the array's rows are the layer's states as they stand. */
bool sgbl_rbm_holds_bits(const rbm_layer *layer, const sgbl_array *data);

static inline const uint64_t *rbm_row_words(const sgbl_array *data, size_t row) {
    return (const uint64_t *)data->data + row * data->stride;
}

/* Checks `count` rows of the user's data and lists them in this form's terms, in the workspace. */
sgbl_status sgbl_rbm_read_lists(const rbm_form *form, rbm_side side, const sgbl_array *data,
                                size_t first, size_t count, rbm_lists *lists);

/* How many rows, from `first` on, make a chunk whose lists and fields are of a modest size. */
enum { RBM_MOST_CHUNK_ROWS = 1024 };
size_t sgbl_rbm_chunk_rows(const rbm_form *form, const sgbl_array *data, size_t first);

/* Calls `visit` on each such chunk. What a visit takes from the workspace is reused by the next. */
typedef sgbl_status (*rbm_chunk_visitor)(const rbm_form *form, const rbm_lists *lists,
                                         size_t first_row, void *context);
sgbl_status sgbl_rbm_for_each_chunk(const rbm_form *form, rbm_side side, const sgbl_array *data,
                                    rbm_chunk_visitor visit, void *context);

/* EINVAL unless the weights (NULL for equal ones) are finite, at least 0 and not all 0. */
sgbl_status sgbl_rbm_total_weight(const double *weights, size_t count, double *total);

/* Puts the lists of `more` after those of `lists`. */
sgbl_status sgbl_rbm_join_lists(const rbm_form *form, rbm_lists *lists, const rbm_lists *more);

/* Writes each list in so many words. Returns false, and stops, at a value that is not 1. */
bool sgbl_rbm_lists_to_bits(const rbm_lists *lists, size_t words, uint64_t *bits);

/* For each input, the rows that list it. */
sgbl_status sgbl_rbm_transpose_lists(const rbm_form *form, const rbm_lists *lists,
                                     rbm_lists *transposed);

/* Row r of out is start + list r times matrix. start is one row, `out` itself, or NULL for 0. The
 * terms are added in order, so the result does not depend on how the work is cut up. */
typedef struct {
    const rbm_lists *lists;
    const double *matrix, *start;
    size_t matrix_rows, columns;
    double *out;
    bool takes_sigmoid;
    const double *row_factors; /* NULL, or what each row is multiplied by at the very end */
} rbm_product;
void sgbl_rbm_multiply(const rbm_form *form, rbm_product product);

/* One such row, on the calling thread. */
void sgbl_rbm_combine(rbm_combination list, const double *matrix, const double *start,
                      size_t columns, double *out);

/* The fields that visible lists put on the hidden units, rows x hidden. */
void sgbl_rbm_hidden_fields(const rbm_form *form, const rbm_lists *lists, double *out);

/* The chances that the units are on, times each row's factor if there are any. */
void sgbl_rbm_hidden_chances(const rbm_form *form, const rbm_lists *lists,
                             const double *row_factors, double *out);
