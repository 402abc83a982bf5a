/* Functions applied to each element, with broadcasting. The arithmetic is done in double. */
#pragma once
#include "sgbl/array.h"
#include "sgbl/stop.h"

enum { SGBL_MAX_OPERANDS = 3 };

typedef struct {
    const char *name;
    size_t arity;
    bool is_test; /* gives 0 or 1, or NaN if a missing value leaves the answer open */

    /* Exactly one is set. `out` may be one of the inputs. */
    double (*unary)(double x);
    double (*binary)(double a, double b);
    void (*span)(const double *const *inputs, size_t count, double *out);

    /* Optional: a binary operation on floats, which must round as the one on doubles would. */
    void (*floats)(const float *a, const float *b, size_t count, float *out);
} sgbl_operation;

/* By a name such as "add", "exp" or "where"; NULL if there is none. */
const sgbl_operation *sgbl_operation_named(const char *name);

void sgbl_operation_apply(const sgbl_operation *operation, const double *const *inputs,
                          size_t count, double *out);

/* An array, or a number if `array` is NULL. */
typedef struct {
    const sgbl_array *array;
    double number;
} sgbl_operand;

/* Sets the rows, cols and is_vector of the result. Numbers stretch to any shape, and so does a
 * matrix's single row or column. Beside a matrix, a vector is a row and must match its columns. */
sgbl_status sgbl_broadcast(const sgbl_operand *operands, size_t count, sgbl_array *shape);

/* `out` is not sparse. The operands must stretch to its shape, and may overlap it in any way. */
sgbl_status sgbl_map(const sgbl_operation *operation, const sgbl_operand *operands,
                     const sgbl_array *out, const sgbl_stop *stop);

/* Computes only the entries that the sparse `out` already stores. Shapes are not checked. */
void sgbl_map_stored(const sgbl_operation *operation, const sgbl_operand *operands,
                     const sgbl_array *out);
