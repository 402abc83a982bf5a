/* Numbers as binary formats store them, and arrays of those. */
#pragma once
#include "io/input.h"

/* The kinds have NumPy's letters. */
typedef enum {
    SGBL_BOOL = 'b',
    SGBL_SIGNED = 'i',
    SGBL_UNSIGNED = 'u',
    SGBL_REAL = 'f'
} sgbl_element_kind;

typedef struct {
    sgbl_element_kind kind;
    size_t size; /* 1, 2, 4 or 8 bytes, or those of a long double */
    bool is_big_endian;
} sgbl_element;

enum { SGBL_MAX_AXES = 32 };

typedef struct {
    sgbl_element element;
    size_t axes, lengths[SGBL_MAX_AXES];
    bool is_column_major;
} sgbl_layout;

/* Makes an array with the first axis as its rows, if the rest of the input can hold it. */
sgbl_status sgbl_layout_make(sgbl_input *input, const sgbl_layout *layout, sgbl_storage storage,
                             sgbl_maker *maker, sgbl_array *out);

/* Makes the array and fills it with the rest of the input. */
sgbl_status sgbl_layout_read(sgbl_input *input, const sgbl_layout *layout, sgbl_storage storage,
                             sgbl_maker *maker);

/* Encodes `count` values, by rows, starting at value `first`. They must fit the element, which is
 * neither a half nor a long double. */
void sgbl_encode_elements(const sgbl_array *array, size_t first, size_t count, sgbl_element element,
                          unsigned char *out);
sgbl_status sgbl_write_elements(sgbl_output *output, const sgbl_array *array, sgbl_element element);

bool sgbl_all_whole_within(const sgbl_array *array, double least, double most);
