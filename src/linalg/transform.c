/* Running sums, softmax and sorting. */
#include <math.h>
#include <stdlib.h>

#include "linalg/statistics.h"
#include "sgbl/arrange.h"
#include "sgbl/memory.h"

enum { DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS, SHORT_LIST = 48 };

typedef struct {
    uint64_t key;
    size_t position;
} ranked;

/* Keys rise with the values, or fall; -0 ties with 0, and NaN is last either way. */
static uint64_t key_of(double value, bool descending) {
    const uint64_t sign = (uint64_t)1 << 63;
    if (isnan(value))
        return UINT64_MAX;
    union {
        double value;
        uint64_t bits;
    } both = {.value = (descending ? -value : value) + 0.0};
    return both.bits & sign ? ~both.bits : both.bits | sign;
}

static void insertion_sort(ranked *items, size_t count) {
    for (size_t i = 1; i < count; i++) {
        ranked item = items[i];
        size_t place = i;
        for (; place > 0 && items[place - 1].key > item.key; place--)
            items[place] = items[place - 1];
        items[place] = item;
    }
}

/* Returns whichever of the two lists ends up sorted. */
static ranked *radix_sort(ranked *items, ranked *spare, size_t count) {
    for (unsigned shift = 0; shift < 64; shift += DIGIT_BITS) {
        size_t next[DIGITS + 1] = {0};
        for (size_t i = 0; i < count; i++)
            next[(items[i].key >> shift) % DIGITS + 1]++;
        if (next[(items[0].key >> shift) % DIGITS + 1] == count)
            continue;
        for (size_t digit = 1; digit < DIGITS; digit++)
            next[digit] += next[digit - 1];
        for (size_t i = 0; i < count; i++)
            spare[next[(items[i].key >> shift) % DIGITS]++] = items[i];
        ranked *sorted = spare;
        spare = items;
        items = sorted;
    }
    return items;
}

static sgbl_status sort(double *values, size_t count, bool descending, bool gives_positions) {
    ranked *memory = sgbl_allocate(2 * count, sizeof *memory), *items = memory;
    double *original = sgbl_allocate(count, sizeof *original);
    if (memory && original) {
        for (size_t i = 0; i < count; i++) {
            items[i] = (ranked){key_of(values[i], descending), i};
            original[i] = values[i];
        }
        if (count <= SHORT_LIST)
            insertion_sort(items, count);
        else
            items = radix_sort(items, memory + count, count);
        for (size_t i = 0; i < count; i++)
            values[i] =
                gives_positions ? (double)items[i].position + 1 : original[items[i].position];
    }
    sgbl_status status = memory && original ? SGBL_OK : SGBL_ENOMEM;
    free(memory);
    free(original);
    return status;
}

/* The largest value is taken off first: added to the small rest, it would round it away. */
static void softmax(double *values, size_t count, bool gives_logs) {
    double largest =
        sgbl_statistic_of(&(sgbl_reduce_options){.statistic = SGBL_MAX}, values, count);
    for (size_t i = 0; i < count; i++)
        values[i] = gives_logs ? values[i] - largest : exp(values[i] - largest);
    double total = gives_logs ? sgbl_logsumexp_of(values, count) : sgbl_sum_of(values, count);
    for (size_t i = 0; i < count; i++)
        values[i] = gives_logs ? values[i] - total : values[i] / total;
}

static sgbl_status transform_values(sgbl_transform transform, bool descending, double *values,
                                    size_t count) {
    if (transform == SGBL_SORT || transform == SGBL_ARGSORT)
        return sort(values, count, descending, transform == SGBL_ARGSORT);
    if (transform == SGBL_SOFTMAX || transform == SGBL_LOG_SOFTMAX) {
        softmax(values, count, transform == SGBL_LOG_SOFTMAX);
        return SGBL_OK;
    }
    for (size_t i = 1; i < count; i++)
        values[i] =
            transform == SGBL_CUMSUM ? values[i - 1] + values[i] : values[i - 1] * values[i];
    return SGBL_OK;
}

static sgbl_status transform_each_row(sgbl_transform transform, bool descending,
                                      const sgbl_array *array, const atomic_bool *stop) {
    sgbl_status status = SGBL_OK;
    for (size_t row = 0; row < array->rows && status == SGBL_OK; row++) {
        double *values = (double *)array->data + row * array->stride;
        status = transform_values(transform, descending, values, array->cols);
        if (status == SGBL_OK)
            status = sgbl_poll(stop);
    }
    return status;
}

sgbl_status sgbl_transform_in_place(sgbl_transform transform, sgbl_over over, bool descending,
                                    const sgbl_array *array, const atomic_bool *stop) {
    if (sgbl_array_count(array) == 0)
        return SGBL_OK;
    if (over == SGBL_OVER_ALL)
        return transform_values(transform, descending, array->data, sgbl_array_count(array));
    if (over == SGBL_OVER_COLUMNS)
        return transform_each_row(transform, descending, array, stop);

    sgbl_array columns;
    size_t height = array->cols, width = array->rows;
    sgbl_status status = sgbl_array_allocate(SGBL_DOUBLE, height, width, 0, &columns);
    if (status != SGBL_OK)
        return status;
    sgbl_array_transpose(array, &columns);
    status = transform_each_row(transform, descending, &columns, stop);
    sgbl_array_transpose(&columns, array);
    sgbl_array_release(&columns);
    return status;
}
