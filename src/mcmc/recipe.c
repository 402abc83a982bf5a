/* The complete recipe: any diffusion D(z) and curl Q(z) give dynamics that keep the target. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "mcmc/stochastic.h"
#include "sgbl/random.h"

typedef struct {
    stochastic_sampler base;
    sgbl_recipe recipe;
    sgbl_recipe_terms terms;
    bool has_terms;
    size_t size;
    double *point, *gradient, *next;
    float *noise;
    double *root; /* lower triangular, by row; root root' = D */
} recipe_sampler;

static const double ROUNDING = 1e-10;

static sgbl_status refuse(const recipe_sampler *sampler, const char *fault, size_t row,
                          size_t col) {
    return sgbl_fail(SGBL_EINVAL, "at step %" PRIu64 ", %s (row %zu, column %zu)",
                     sampler->base.base.progress.steps + 1, fault, row + 1, col + 1);
}

static bool nearly_equal(double a, double b) {
    return fabs(a - b) <= ROUNDING * (fabs(a) + fabs(b));
}

static sgbl_status check_symmetries(const recipe_sampler *sampler) {
    const double *diffusion = sampler->terms.diffusion, *curl = sampler->terms.curl;
    size_t size = sampler->size;
    for (size_t row = 0; row < size; row++) {
        for (size_t col = 0; col <= row; col++) {
            if (!nearly_equal(diffusion[row * size + col], diffusion[col * size + row]))
                return refuse(sampler, "D is not finite and symmetric", row, col);
            if (!nearly_equal(curl[row * size + col], -curl[col * size + row]))
                return refuse(sampler, "Q is not finite and skew-symmetric", row, col);
        }
    }
    return SGBL_OK;
}

/* Cholesky's method, allowing the zero pivots that LAPACK refuses: momentum samplers have them. */
static sgbl_status factor_diffusion(recipe_sampler *sampler) {
    const double *diffusion = sampler->terms.diffusion;
    double *root = sampler->root;
    size_t size = sampler->size;
    for (size_t row = 0; row < size; row++) {
        for (size_t col = 0; col <= row; col++) {
            double rest = diffusion[row * size + col];
            for (size_t k = 0; k < col; k++)
                rest -= root[row * size + k] * root[col * size + k];
            double scale = sqrt(fabs(diffusion[row * size + row] * diffusion[col * size + col]));
            double pivot = root[col * size + col];
            if (row != col && pivot > 0)
                root[row * size + col] = rest / pivot;
            else if (fabs(rest) <= ROUNDING * scale)
                root[row * size + col] = 0;
            else if (row == col && rest > 0)
                root[row * size + col] = sqrt(rest);
            else
                return refuse(sampler, "D is not positive semidefinite", row, col);
        }
    }
    return SGBL_OK;
}

static sgbl_status find_terms(recipe_sampler *sampler) {
    const sgbl_recipe *recipe = &sampler->recipe;
    if (recipe->is_constant && sampler->has_terms)
        return SGBL_OK;
    sgbl_status status =
        recipe->terms(recipe->context, sampler->point, sampler->size, &sampler->terms);
    if (status == SGBL_OK)
        status = check_symmetries(sampler);
    if (status == SGBL_OK)
        status = factor_diffusion(sampler);
    sampler->has_terms = status == SGBL_OK;
    return status;
}

static double move_of(const recipe_sampler *sampler, size_t row, double step_size) {
    const sgbl_recipe_terms *terms = &sampler->terms;
    double temperature = sampler->base.base.options.temperature;
    double drift = temperature * terms->correction[row], jitter = 0;
    for (size_t col = 0; col < sampler->size; col++) {
        size_t at = row * sampler->size + col;
        drift += (terms->diffusion[at] + terms->curl[at]) * sampler->gradient[col];
        jitter += sampler->root[at] * sampler->noise[col];
    }
    return step_size / 2 * drift + sqrt(step_size * temperature) * jitter;
}

static sgbl_status step(sgbl_sampler *base, sgbl_rng *rng, const sgbl_stop *stop) {
    (void)stop;
    recipe_sampler *sampler = (recipe_sampler *)base;
    memcpy(sampler->point, base->position, base->dimension * sizeof(double));
    sgbl_status status = find_terms(sampler);
    if (status == SGBL_OK)
        status = sgbl_stochastic_gradient(&sampler->base, base->options.batch_size, rng,
                                          sampler->gradient);
    if (status != SGBL_OK)
        return status;
    for (size_t i = base->dimension; i < sampler->size; i++)
        sampler->gradient[i] = -sampler->point[i];
    sgbl_random_fill_float_normal(rng, sampler->size, sampler->noise);

    double step_size = sgbl_stochastic_step_size(&sampler->base);
    for (size_t i = 0; i < sampler->size; i++) {
        sampler->next[i] = sampler->point[i] + move_of(sampler, i, step_size);
        if (sgbl_is_in_range(sampler->next[i]))
            continue;
        if (i < base->dimension)
            return sgbl_stochastic_diverged(&sampler->base, i, sampler->next[i]);
        return sgbl_fail(SGBL_ENUMERIC,
                         "the chain diverged at step %" PRIu64 ", in auxiliary variable %zu",
                         base->progress.steps + 1, i - base->dimension + 1);
    }
    memcpy(sampler->point, sampler->next, sampler->size * sizeof(double));
    memcpy(base->position, sampler->next, base->dimension * sizeof(double));
    base->progress.latest[SGBL_STEP_SIZE] = step_size;
    return SGBL_OK;
}

static sgbl_status set_up(sgbl_sampler *base) {
    if (base->options.inverse_mass)
        return sgbl_fail(SGBL_EINVAL, "the recipe takes no mass: put it in D and Q");
    return sgbl_stochastic_setup(base, NULL);
}

static sgbl_status reserve_terms(recipe_sampler *sampler) {
    sgbl_sampler *base = &sampler->base.base;
    if (sampler->recipe.auxiliary > SGBL_MAX_DIMENSION)
        return sgbl_fail(SGBL_ETOOBIG, "there are too many auxiliary variables");
    size_t size = sampler->size = base->dimension + sampler->recipe.auxiliary;
    double *matrices = sgbl_sampler_reserve(base, 3 * size, size * sizeof(double));
    double *vectors = sgbl_sampler_reserve(base, 4 * size, sizeof(double));
    sampler->noise = sgbl_sampler_reserve(base, size, sizeof(float));
    if (!matrices || !vectors || !sampler->noise)
        return base->reservation;
    sampler->terms = (sgbl_recipe_terms){matrices, matrices + size * size, vectors};
    sampler->root = matrices + 2 * size * size;
    sampler->point = vectors + size;
    sampler->gradient = vectors + 2 * size;
    sampler->next = vectors + 3 * size;
    sgbl_sampler_keep_values(base, "point", sampler->point, size);
    return SGBL_OK;
}

sgbl_status sgbl_recipe_new(const sgbl_model *model, const sgbl_recipe *recipe,
                            const sgbl_sampler_options *options, sgbl_sampler **out) {
    static const sampler_methods methods = {.size = sizeof(recipe_sampler),
                                            .setup = set_up,
                                            .refresh = sgbl_stochastic_refresh,
                                            .step = step};
    *out = NULL;
    if (!recipe->terms)
        return sgbl_fail(SGBL_EINVAL, "the recipe has no function for its terms");
    sgbl_status status = sgbl_sampler_new(&methods, model, options, out);
    if (status != SGBL_OK)
        return status;
    recipe_sampler *sampler = (recipe_sampler *)*out;
    sampler->recipe = *recipe;
    status = reserve_terms(sampler);
    if (status != SGBL_OK) {
        sgbl_sampler_free(*out);
        *out = NULL;
    }
    return status;
}
