#include <math.h>
#include <stdlib.h>

#include "core/defaults.h"
#include "core/huge_pages.h"
#include "core/memory.h"
#include "core/sizes.h"
#include "linalg/array_internal.h"
#include "models/glm_internal.h"
#include "special/laws.h"

enum { MOST_CLASSES = 100000 };

/* Scratch memory is one run of doubles, cut into these parts. */
typedef struct {
    double *y, *eta, *table, *sums;
} glm_scratch;

static size_t most_patterns(const sgbl_glm *glm) {
    const sgbl_design *condensed = glm->condensed.design;
    return sgbl_larger(sgbl_design_pattern_count(glm->design),
                       condensed ? sgbl_design_pattern_count(condensed) : 0);
}

static glm_scratch cut_scratch(const sgbl_glm *glm, double *memory) {
    double *eta = memory + SGBL_CHUNK_ROWS, *table = eta + SGBL_CHUNK_ROWS * glm->width;
    return (glm_scratch){memory, eta, table, table + most_patterns(glm)};
}

static sgbl_status new_scratch(const sgbl_model *model, void **scratch) {
    const sgbl_glm *glm = (const sgbl_glm *)model;
    size_t size = SGBL_CHUNK_ROWS * (1 + glm->width) + 2 * most_patterns(glm);
    *scratch = sgbl_allocate_aligned(size, sizeof(double));
    return *scratch ? SGBL_OK : SGBL_ENOMEM;
}

double sgbl_glm_noise_sd(const sgbl_glm *glm, const double *x) {
    return glm->has_sigma ? exp(x[glm->base.dimension - 1]) : glm->options.noise_sd;
}

/* The sum of the link over the batch, with its gradient for the coefficients. */
static double pass_over_rows(const sgbl_glm *glm, sgbl_glm_rows data, glm_scratch scratch,
                             const double *x, sgbl_batch batch, sgbl_glm_chunk link,
                             double *gradient) {
    const sgbl_design *design = data.design;
    bool by_patterns = glm->width == 1 && sgbl_design_prefers_patterns(design, batch.count);
    sgbl_batch patterns = sgbl_batch_of(NULL, sgbl_design_pattern_count(design));
    if (by_patterns) {
        sgbl_design_multiply(design->patterns, patterns, x, 1, scratch.table);
        memset(scratch.sums, 0, patterns.count * sizeof(double));
    }

    double total = 0;
    for (size_t start = 0; start < batch.count; start += SGBL_CHUNK_ROWS) {
        sgbl_batch chunk = sgbl_batch_chunk(batch, start);
        if (chunk.indices)
            sgbl_batch_gather(chunk, data.y, 1, scratch.y);
        if (by_patterns)
            sgbl_design_look_up(design, chunk, scratch.table, scratch.eta);
        else
            sgbl_design_multiply(design, chunk, x, glm->width, scratch.eta);

        link.count = chunk.count;
        link.y = chunk.indices ? scratch.y : data.y + chunk.first;
        total += sgbl_glm_link(glm->options.family, &link);
        if (gradient && by_patterns)
            sgbl_design_tally(design, chunk, scratch.eta, scratch.sums);
        else if (gradient)
            sgbl_design_add_transposed(design, chunk, scratch.eta, glm->width, gradient);
    }
    if (gradient && by_patterns)
        sgbl_design_add_transposed(design->patterns, patterns, scratch.sums, 1, gradient);
    return total;
}

/* Each run of rows of one weight is a batch, so the links need know nothing of weights. */
static double pass_over_condensed(const sgbl_glm *glm, glm_scratch scratch, const double *x,
                                  sgbl_glm_chunk link, double *gradient) {
    const double *weights = glm->condensed.weights;
    double total = 0, scale = link.scale;
    for (size_t first = 0, end = 0; first < glm->condensed.design->rows; first = end) {
        while (end < glm->condensed.design->rows && weights[end] == weights[first])
            end++;
        sgbl_batch run = {NULL, first, end - first};
        link.scale = scale * weights[first];
        total +=
            weights[first] * pass_over_rows(glm, glm->condensed, scratch, x, run, link, gradient);
    }
    return total;
}

static sgbl_status log_likelihood(const sgbl_model *model, void *memory, const void *x,
                                  const sgbl_rows *rows, const sgbl_gradient *gradient,
                                  double *value) {
    const sgbl_glm *glm = (const sgbl_glm *)model;
    glm_scratch scratch = cut_scratch(glm, memory);
    sgbl_batch batch = sgbl_batch_of(rows, model->rows);
    sgbl_glm_chunk link = {.width = glm->width,
                           .eta = scratch.eta,
                           .scale = gradient ? gradient->scale : 1,
                           .noise_sd = sgbl_glm_noise_sd(glm, x),
                           .wants_value = value != NULL,
                           .has_sharp_counts = glm->has_sharp_counts};
    double *slopes = gradient ? gradient->values : NULL;
    sgbl_glm_rows data = {glm->design, glm->y, NULL};
    double total = !rows && glm->condensed.design
                       ? pass_over_condensed(glm, scratch, x, link, slopes)
                       : pass_over_rows(glm, data, scratch, x, batch, link, slopes);
    if (slopes && glm->has_sigma)
        slopes[model->dimension - 1] -= link.scale * (2 * total + (double)batch.count);
    if (!value)
        return SGBL_OK;

    if (glm->options.family == SGBL_GLM_LINEAR)
        total -= (double)batch.count * (log(link.noise_sd) + SGBL_LOG_SQRT_TWO_PI);
    for (size_t i = 0; rows && glm->count_terms && i < batch.count; i++)
        total += glm->count_terms[sgbl_batch_row(batch, i)];
    *value = rows ? total : total + glm->count_total;
    return SGBL_OK;
}

static sgbl_status log_jacobian(const sgbl_model *model, void *scratch, const void *x,
                                const sgbl_gradient *gradient, double *value) {
    (void)scratch;
    bool has_sigma = ((const sgbl_glm *)model)->has_sigma;
    size_t log_sigma = model->dimension - 1;
    if (value)
        *value = has_sigma ? ((const double *)x)[log_sigma] : 0;
    if (gradient && has_sigma)
        ((double *)gradient->values)[log_sigma] += gradient->scale;
    return SGBL_OK;
}

static sgbl_status constrain(const sgbl_model *model, void *scratch, const void *x,
                             double *outputs) {
    (void)scratch;
    const sgbl_glm *glm = (const sgbl_glm *)model;
    memcpy(outputs, x, model->dimension * sizeof *outputs);
    if (glm->has_sigma)
        outputs[model->dimension - 1] = sgbl_glm_noise_sd(glm, x);
    return SGBL_OK;
}

/* With a canonical link, a row's weight is the variance of its y on the scale of X * beta. */
static sgbl_status curvature(const sgbl_model *model, void *memory, const void *x, double *out) {
    const sgbl_glm *glm = (const sgbl_glm *)model;
    sgbl_glm_options options = glm->options;
    double *weights = cut_scratch(glm, memory).eta;
    sgbl_glm_prior_curvature(glm, x, out);
    for (size_t start = 0; start < model->rows; start += SGBL_CHUNK_ROWS) {
        sgbl_batch chunk = sgbl_batch_chunk(sgbl_batch_of(NULL, model->rows), start);
        sgbl_design_multiply(glm->design, chunk, x, 1, weights);
        sgbl_glm_mean(options.family, chunk.count, 1, weights);
        for (size_t i = 0; i < chunk.count; i++) {
            if (options.family == SGBL_GLM_LOGISTIC)
                weights[i] *= 1 - weights[i];
            else if (options.family == SGBL_GLM_LINEAR)
                weights[i] = 1 / (options.noise_sd * options.noise_sd);
        }
        sgbl_design_add_gram(glm->design, chunk, weights, out);
    }
    return SGBL_OK;
}

static void free_glm(sgbl_model *model) {
    sgbl_glm *glm = (sgbl_glm *)model;
    sgbl_design_free(glm->design);
    sgbl_free_aligned(glm->y);
    sgbl_free_aligned(glm->count_terms);
    sgbl_design_free(glm->condensed.design);
    free(glm->condensed.y);
    free(glm->precisions);
    free(glm);
}

static const sgbl_model_methods METHODS = {.free = free_glm,
                                           .new_scratch = new_scratch,
                                           .free_scratch = sgbl_free_aligned,
                                           .log_prior = sgbl_glm_log_prior,
                                           .log_likelihood = log_likelihood,
                                           .log_jacobian = log_jacobian,
                                           .constrain = constrain};

static const sgbl_model_methods METHODS_WITH_CURVATURE = {.free = free_glm,
                                                          .new_scratch = new_scratch,
                                                          .free_scratch = sgbl_free_aligned,
                                                          .log_prior = sgbl_glm_log_prior,
                                                          .log_likelihood = log_likelihood,
                                                          .curvature = curvature};

size_t sgbl_glm_prediction_width(const sgbl_model *model) {
    return model->methods->free == free_glm ? ((const sgbl_glm *)model)->width : 0;
}

/* NULL if y suits the family, otherwise what was expected. */
static const char *find_objection(const sgbl_glm *glm, double y) {
    bool is_count = isfinite(y) && y >= 0 && y == floor(y);
    double classes = glm->options.classes ? (double)glm->options.classes : MOST_CLASSES;
    switch (glm->options.family) {
    case SGBL_GLM_LINEAR:
        return isfinite(y) ? NULL : "a finite number";
    case SGBL_GLM_LOGISTIC:
        return y == 1 || y == glm->negative_label ? NULL : "0 or 1 (or -1 or 1 in every row)";
    case SGBL_GLM_SOFTMAX:
        return is_count && y >= 1 && y <= classes ? NULL : "a class from 1 to `classes`";
    default:
        return is_count ? NULL : "a whole number of at least 0";
    }
}

static sgbl_status copy_responses(sgbl_glm *glm, const sgbl_array *y) {
    sgbl_glm_family family = glm->options.family;
    glm->y = sgbl_allocate_huge_pages(y->rows, sizeof(double));
    if (family == SGBL_GLM_POISSON)
        glm->count_terms = sgbl_allocate_huge_pages(y->rows, sizeof(double));
    if (!glm->y || (family == SGBL_GLM_POISSON && !glm->count_terms))
        return SGBL_ENOMEM;

    size_t first_negative = 0;
    while (first_negative + 1 < y->rows && sgbl_array_get(y, first_negative, 0) == 1)
        first_negative++;
    glm->negative_label = sgbl_array_get(y, first_negative, 0) == -1 ? -1 : 0;
    glm->width = family == SGBL_GLM_SOFTMAX && glm->options.classes ? glm->options.classes : 1;

    for (size_t row = 0; row < y->rows; row++) {
        double value = sgbl_array_get(y, row, 0);
        const char *expected = find_objection(glm, value);
        if (expected)
            return sgbl_fail(SGBL_EINVAL, "row %zu of y is %g, but must be %s", row + 1,
                             isnan(value) ? NAN : value, expected);
        glm->y[row] = family == SGBL_GLM_LOGISTIC && value != 1 ? -1 : value;
        glm->has_sharp_counts |= value >= SGBL_SHARP_COUNT;
        if (family == SGBL_GLM_SOFTMAX && value > (double)glm->width)
            glm->width = (size_t)value;
    }
    for (size_t row = 0; glm->count_terms && row < y->rows; row++) {
        glm->count_terms[row] =
            glm->has_sharp_counts ? sgbl_count_peak(glm->y[row]) : -sgbl_log_gamma(glm->y[row] + 1);
        glm->count_total += glm->count_terms[row];
    }
    if (family == SGBL_GLM_SOFTMAX && glm->width < 2)
        return sgbl_fail(SGBL_EINVAL, "softmax regression needs at least 2 classes");
    return SGBL_OK;
}

static bool is_positive(double value) {
    return value > 0 && isfinite(value);
}

static sgbl_status check_problem(const sgbl_array *X, const sgbl_array *y,
                                 sgbl_glm_options options) {
    if ((unsigned)options.family > SGBL_GLM_POISSON)
        return sgbl_fail(SGBL_EINVAL, "the family %d is unknown", (int)options.family);
    if (X->rows == 0 || X->cols == 0)
        return sgbl_fail(SGBL_EINVAL, "X is an empty %s", sgbl_array_shape(X).text);
    if (y->cols != 1 || y->rows != X->rows)
        return sgbl_fail(SGBL_EINVAL, "X is a %s, so y must be a vector of %zu, not a %s",
                         sgbl_array_shape(X).text, X->rows, sgbl_array_shape(y).text);
    double noise = options.noise_sd == 0 ? options.sigma_scale : options.noise_sd;
    if (!is_positive(options.prior_sd) ||
        (options.intercept && !is_positive(options.intercept_sd)) ||
        (options.family == SGBL_GLM_LINEAR && !is_positive(noise)))
        return sgbl_fail(SGBL_EINVAL, "standard deviations and scales must be positive");
    if ((options.inclusion[0] != 0 || options.inclusion[1] != 0) &&
        !(is_positive(options.inclusion[0]) && is_positive(options.inclusion[1]) &&
          options.family == SGBL_GLM_LINEAR))
        return sgbl_fail(SGBL_EINVAL, "spikes need a linear model, and positive odds");
    if (options.classes > MOST_CLASSES)
        return sgbl_fail(SGBL_ETOOBIG, "there may be at most %d classes", MOST_CLASSES);
    return SGBL_OK;
}

static void lay_out(sgbl_glm *glm, const sgbl_array *X) {
    int is_softmax = glm->options.family == SGBL_GLM_SOFTMAX;
    size_t count = 0;
    glm->blocks[count++] = (sgbl_block){"beta", 1 + is_softmax, X->cols, glm->width, 0, NULL};
    if (glm->options.intercept)
        glm->blocks[count++] = (sgbl_block){"intercept", is_softmax, glm->width, 1, 0, NULL};
    if (glm->has_sigma)
        glm->blocks[count++] = (sgbl_block){"sigma", 0, 1, 1, 0, NULL};
    bool has_curvature = !is_softmax && !glm->has_sigma;
    sgbl_model_init(&glm->base, has_curvature ? &METHODS_WITH_CURVATURE : &METHODS,
                    sgbl_layout_of(glm->blocks, count));
    glm->base.rows = X->rows;
}

sgbl_glm_options sgbl_glm_defaults(const sgbl_glm_options *given) {
    sgbl_glm_options options = given ? *given : (sgbl_glm_options){0};
    options.prior_sd = sgbl_or_default(options.prior_sd, 1);
    options.intercept_sd = sgbl_or_default(options.intercept_sd, 10);
    options.sigma_scale = sgbl_or_default(options.sigma_scale, 2.5);
    return options;
}

sgbl_status sgbl_glm_new(const sgbl_array *X, const sgbl_array *y, const sgbl_glm_options *options,
                         sgbl_model **out) {
    return sgbl_glm_new_with_prior(X, y, options, (sgbl_glm_prior){0}, out);
}

sgbl_status sgbl_glm_new_with_prior(const sgbl_array *X, const sgbl_array *y,
                                    const sgbl_glm_options *options, sgbl_glm_prior prior,
                                    sgbl_model **out) {
    *out = NULL;
    sgbl_glm_options chosen = sgbl_glm_defaults(options);
    sgbl_status status = sgbl_array_check(X, "X");
    if (status == SGBL_OK)
        status = sgbl_array_check(y, "y");
    if (status == SGBL_OK)
        status = check_problem(X, y, chosen);
    if (status != SGBL_OK)
        return status;
    sgbl_glm *glm = calloc(1, sizeof *glm);
    if (!glm)
        return sgbl_out_of_memory();
    glm->options = chosen;
    glm->has_sigma = chosen.family == SGBL_GLM_LINEAR && chosen.noise_sd == 0;

    status = copy_responses(glm, y);
    if (status == SGBL_OK) {
        status = sgbl_design_new(X, chosen.intercept, &glm->design);
        if (status == SGBL_EINVAL)
            sgbl_set_error("in X, %s", sgbl_last_error());
    }
    if (status == SGBL_OK)
        status = sgbl_glm_condense(glm, X);
    if (status == SGBL_OK) {
        lay_out(glm, X);
        status = sgbl_glm_set_prior(glm, prior);
    }
    if (status != SGBL_OK) {
        free_glm(&glm->base);
        return status;
    }
    *out = &glm->base;
    return SGBL_OK;
}
