#include <math.h>
#include <stdlib.h>

#include "core/memory.h"
#include "linalg/array_internal.h"
#include "models/glm_internal.h"
#include "sgbl/random.h"
#include "sgbl/stop.h"

/* Works out E[y] for new rows, one parameter vector at a time. */
typedef struct {
    const sgbl_glm *glm;
    sgbl_design *design;
    double *means;
} predictor;

static sgbl_status open_predictor(const sgbl_model *model, const sgbl_array *X, predictor *out) {
    *out = (predictor){.glm = (const sgbl_glm *)model};
    if (sgbl_glm_prediction_width(model) == 0)
        return sgbl_fail(SGBL_EINVAL, "this is not a built-in regression model");
    sgbl_status status = sgbl_array_check(X, "X");
    if (status != SGBL_OK)
        return status;
    if (X->cols != out->glm->blocks[0].rows)
        return sgbl_fail(SGBL_EINVAL, "the model has %zu predictors, but X is a %s",
                         out->glm->blocks[0].rows, sgbl_array_shape(X).text);
    out->means = sgbl_allocate(X->rows * out->glm->width + 1, sizeof(double));
    if (!out->means)
        return SGBL_ENOMEM;
    return sgbl_design_new(X, out->glm->options.intercept, &out->design);
}

static void close_predictor(predictor *self) {
    sgbl_design_free(self->design);
    free(self->means);
}

static void compute_means(const predictor *self, const double *x) {
    size_t rows = self->design->rows, width = self->glm->width;
    sgbl_design_multiply(self->design, sgbl_batch_of(NULL, rows), x, width, self->means);
    sgbl_glm_mean(self->glm->options.family, rows, width, self->means);
}

sgbl_status sgbl_glm_predict(const sgbl_model *model, const sgbl_array *X, const double *points,
                             size_t count, const sgbl_stop *stop, double *mean, double *sd) {
    predictor self;
    sgbl_status status = open_predictor(model, X, &self);
    size_t size = status == SGBL_OK ? X->rows * sgbl_glm_prediction_width(model) : 0;
    if (status == SGBL_OK && count == 0)
        status = sgbl_fail(SGBL_EINVAL, "there are no points");
    memset(mean, 0, size * sizeof *mean);
    memset(sd, 0, size * sizeof *sd);
    for (size_t draw = 0; status == SGBL_OK && draw < count; draw++) {
        compute_means(&self, points + draw * model->dimension);
        double share = 1 / (double)(draw + 1);
        for (size_t i = 0; i < size; i++) {
            double change = self.means[i] - mean[i];
            mean[i] += share * change;
            sd[i] += change * (self.means[i] - mean[i]);
        }
        status = sgbl_poll(stop);
    }
    for (size_t i = 0; count > 1 && i < size; i++)
        sd[i] = sqrt(sd[i] / (double)(count - 1));
    close_predictor(&self);
    return status;
}

double sgbl_glm_draw(const sgbl_glm *glm, const double *means, double noise_sd, sgbl_rng *rng) {
    if (isnan(means[0]))
        return NAN;
    switch (glm->options.family) {
    case SGBL_GLM_LINEAR:
        return means[0] + noise_sd * sgbl_random_normal(rng);
    case SGBL_GLM_LOGISTIC:
        return sgbl_rng_uniform(rng) < means[0] ? 1 : glm->negative_label;
    case SGBL_GLM_SOFTMAX:
        return (double)sgbl_random_categorical(rng, means, glm->width) + 1;
    default:
        return sgbl_random_poisson(rng, means[0]);
    }
}

sgbl_status sgbl_glm_simulate(const sgbl_model *model, const sgbl_array *X, const double *points,
                              size_t count, sgbl_key key, const sgbl_stop *stop, double *out) {
    predictor self;
    sgbl_status status = open_predictor(model, X, &self);
    for (size_t draw = 0; status == SGBL_OK && draw < count; draw++) {
        const double *x = points + draw * model->dimension;
        compute_means(&self, x);
        sgbl_rng rng = sgbl_rng_at(key, 0, draw);
        double noise_sd = sgbl_glm_noise_sd(self.glm, x);
        for (size_t row = 0; row < X->rows; row++)
            out[draw * X->rows + row] =
                sgbl_glm_draw(self.glm, self.means + row * self.glm->width, noise_sd, &rng);
        status = sgbl_poll(stop);
    }
    close_predictor(&self);
    return status;
}
