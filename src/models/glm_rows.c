#include "models/glm_rows.h"

#include <math.h>
#include <stdlib.h>

#include "core/memory.h"
#include "models/glm_internal.h"
#include "special/laws.h"

typedef struct {
    sgbl_pointwise base;
    sgbl_glm_row_value wanted;
} glm_pointwise;

static sgbl_status open_predictors(const sgbl_pointwise *self, void **scratch) {
    *scratch =
        sgbl_allocate(((const sgbl_glm *)self->model)->width, sizeof(double[SGBL_CHUNK_ROWS]));
    return *scratch ? SGBL_OK : SGBL_ENOMEM;
}

static void write_terms(const sgbl_glm *glm, sgbl_batch chunk, sgbl_glm_chunk link, double *out) {
    bool is_linear = glm->options.family == SGBL_GLM_LINEAR;
    double shared = is_linear ? -log(link.noise_sd) - SGBL_LOG_SQRT_TWO_PI : 0;
    for (size_t i = 0; i < chunk.count; i++, link.eta += glm->width) {
        size_t row = sgbl_batch_row(chunk, i);
        link.y = glm->y + row;
        out[i] = shared + sgbl_glm_link(glm->options.family, &link) +
                 (glm->count_terms ? glm->count_terms[row] : 0);
    }
}

static double response_at(const sgbl_glm *glm, size_t row) {
    bool is_negative = glm->options.family == SGBL_GLM_LOGISTIC && glm->y[row] != 1;
    return is_negative ? glm->negative_label : glm->y[row];
}

static sgbl_status fill(const sgbl_pointwise *self, void *scratch, const double *x, sgbl_rows rows,
                        sgbl_rng *rng, double *out) {
    const sgbl_glm *glm = (const sgbl_glm *)self->model;
    sgbl_glm_row_value wanted = ((const glm_pointwise *)self)->wanted;
    if (wanted == SGBL_GLM_RESPONSES) {
        for (size_t i = 0; i < rows.count; i++)
            out[i] = response_at(glm, rows.indices[i]);
        return SGBL_OK;
    }
    sgbl_glm_chunk link = {.count = 1,
                           .width = glm->width,
                           .eta = scratch,
                           .scale = 1,
                           .noise_sd = sgbl_glm_noise_sd(glm, x),
                           .wants_value = true,
                           .has_sharp_counts = glm->has_sharp_counts};
    for (size_t start = 0; start < rows.count; start += SGBL_CHUNK_ROWS) {
        sgbl_batch chunk = sgbl_batch_chunk(sgbl_batch_of(&rows, 0), start);
        sgbl_design_multiply(glm->design, chunk, x, glm->width, link.eta);
        if (wanted == SGBL_GLM_TERMS) {
            write_terms(glm, chunk, link, out + start);
            continue;
        }
        sgbl_glm_mean(glm->options.family, chunk.count, glm->width, link.eta);
        for (size_t i = 0; i < chunk.count; i++)
            out[start + i] = sgbl_glm_draw(glm, link.eta + i * glm->width, link.noise_sd, rng);
    }
    return SGBL_OK;
}

sgbl_status sgbl_glm_pointwise(const sgbl_model *model, sgbl_glm_row_value wanted,
                               sgbl_pointwise **out) {
    static const sgbl_pointwise_methods methods = {open_predictors, free, fill, NULL};
    *out = NULL;
    if (sgbl_glm_prediction_width(model) == 0)
        return SGBL_OK;
    sgbl_status status = sgbl_pointwise_new(&methods, model, sizeof(glm_pointwise), out);
    if (status == SGBL_OK)
        ((glm_pointwise *)*out)->wanted = wanted;
    return status;
}
