/* The entries of a sparse matrix: gathered in any order from a file, or written to one. */
#pragma once
#include "io/input.h"

typedef struct {
    uint32_t row, col;
    double value;
} sgbl_entry;

/* Starts zeroed; its user frees `items`. */
typedef struct {
    sgbl_entry *items;
    size_t count, capacity;
    size_t cols; /* one past the highest column so far */
} sgbl_entries;

sgbl_status sgbl_entries_add(sgbl_entries *entries, size_t row, size_t col, double value);

/* Sorts the entries from `first` on, and returns the later of two in one place, or NULL. */
const sgbl_entry *sgbl_entries_sort(sgbl_entries *entries, size_t first);

/* Sorts the entries from `first` on. Those in one place add up, and zeros are left out. */
void sgbl_entries_merge(sgbl_entries *entries, size_t first);

/* Merges the entries into a matrix. All must lie within the shape. */
sgbl_status sgbl_entries_make(sgbl_entries *entries, const sgbl_input *input, size_t rows,
                              size_t cols, sgbl_maker *maker);

/* What a header says of the lines of "row column value" after it, which count from 1. */
typedef struct {
    size_t rows, cols, count;
    char comment;
    bool lacks_values; /* they are all 1 */
    bool holds_counts;
    double mirror; /* 1 if symmetric, -1 if skew-symmetric, else 0 */
} sgbl_coordinates;

/* Adds the entry of one line. */
sgbl_status sgbl_coordinates_line(sgbl_input *input, char *line, const sgbl_coordinates *header,
                                  sgbl_entries *entries);

sgbl_status sgbl_coordinates_read(sgbl_input *input, const sgbl_coordinates *header,
                                  sgbl_maker *maker);

/* Writes the rows, columns and entries with `between` after the first two, then the lines. */
sgbl_status sgbl_coordinates_write(sgbl_output *output, const sgbl_array *matrix,
                                   const char *between);

/* Writes " index:value" for each entry of a row, and ends the line. */
sgbl_status sgbl_pairs_write(sgbl_output *output, const sgbl_array *matrix, size_t row,
                             size_t first_index);

sgbl_status sgbl_expect_sparse(const sgbl_array *matrix);

/* Word counts are finite and not negative. The second also expects a sparse matrix. */
sgbl_status sgbl_check_count(const sgbl_input *input, double value);
sgbl_status sgbl_expect_counts(const sgbl_array *matrix);
