/* Regression models with fused gradients. The parameters are `beta` (one for each column of X, or
 * columns x classes for softmax), then `intercept` if there is one, then `sigma` if the noise of a
 * linear model is unknown. Coefficients have independent normal priors with mean 0. */
#pragma once
#include "sgbl/array.h"
#include "sgbl/model.h"
#include "sgbl/rng.h"
#include "sgbl/stop.h"

SGBL_BEGIN_DECLS

typedef enum {
    SGBL_GLM_LINEAR,   /* y is any number */
    SGBL_GLM_LOGISTIC, /* y is 0 or 1; or else -1 or 1 */
    SGBL_GLM_SOFTMAX,  /* y is a class from 1 to `classes` */
    SGBL_GLM_POISSON   /* y is a count, with a log link */
} sgbl_glm_family;

typedef struct {
    sgbl_glm_family family;
    double prior_sd; /* default 1 */
    bool intercept;
    double intercept_sd; /* default 10 */
    size_t classes;      /* softmax only; 0 takes the largest y */
    double noise_sd;     /* linear only; 0 makes it the parameter `sigma` */
    double sigma_scale;  /* of the half-Cauchy prior on `sigma`; default 2.5 */
    /* Spike and slab, linear only: unless these are both 0, they are the odds that a value of
     * `beta` has its normal prior against its being exactly 0. With `learns_inclusion` they are the
     * shapes of a beta prior on that probability. The prior's value at 0 is then a probability. */
    double inclusion[2];
    bool learns_inclusion;
} sgbl_glm_options;

/* Copies X, of any storage, and the vector y. EINVAL names the first bad row. The caller releases
 * *out, which is NULL on failure. */
sgbl_status sgbl_glm_new(const sgbl_array *X, const sgbl_array *y, const sgbl_glm_options *options,
                         sgbl_model **out);

/* Values that a prediction has for each row: the classes of softmax, otherwise 1. It is 0 for a
 * model that sgbl_glm_new did not make. */
size_t sgbl_glm_prediction_width(const sgbl_model *model);

/* `points` holds `count` unconstrained parameter vectors. Writes the mean, over them, of E[y] (for
 * softmax, of each class's probability), and its standard deviation: each X->rows x width. */
sgbl_status sgbl_glm_predict(const sgbl_model *model, const sgbl_array *X, const double *points,
                             size_t count, const sgbl_stop *stop, double *mean, double *sd);

/* Draws one y for each point and row of X: count x X->rows. */
sgbl_status sgbl_glm_simulate(const sgbl_model *model, const sgbl_array *X, const double *points,
                              size_t count, sgbl_key key, const sgbl_stop *stop, double *out);

SGBL_END_DECLS
