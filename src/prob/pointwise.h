/* A value for each row of a model, such as its log likelihood, at many points. */
#pragma once
#include "sgbl/model.h"

/* It is immutable, starts the struct of its kind, and is one allocation. */
typedef struct sgbl_pointwise sgbl_pointwise;

typedef struct {
    sgbl_status (*open)(const sgbl_pointwise *self, void **scratch);
    void (*close)(void *scratch);
    sgbl_status (*fill)(const sgbl_pointwise *self, void *scratch, const double *x, sgbl_rows rows,
                        sgbl_rng *rng, double *out);
    void (*release)(sgbl_pointwise *self); /* what it holds besides the model; may be NULL */
} sgbl_pointwise_methods;

struct sgbl_pointwise {
    const sgbl_pointwise_methods *methods;
    const sgbl_model *model; /* retained */
    size_t rows;
};

/* For a kind's constructor: `size` zeroed bytes, with the model's rows. */
sgbl_status sgbl_pointwise_new(const sgbl_pointwise_methods *methods, const sgbl_model *model,
                               size_t size, sgbl_pointwise **out);
void sgbl_pointwise_free(sgbl_pointwise *self); /* accepts NULL */

/* The log likelihood of any model's rows, by one call for each. */
sgbl_status sgbl_row_by_row(const sgbl_model *model, sgbl_pointwise **out);

typedef struct {
    const double *points; /* count x dimension */
    size_t count;
    sgbl_rows rows; /* which have been checked */
    sgbl_key key;   /* each point has a stream of its own */
    const sgbl_stop *stop;
} sgbl_pointwise_job;

/* Writes count x rows.count values, on the thread pool. */
sgbl_status sgbl_pointwise_fill(const sgbl_pointwise *self, const sgbl_pointwise_job *job,
                                double *out);
