#include "mcmc/grouped/group_integrals.h"

#include <math.h>
#include <string.h>

#include "mcmc/grouped/recentered.h"

typedef struct {
    sgbl_pointwise base;
    const sgbl_model *recentered;
    const sgbl_stand_in *stand_in;
    size_t node_count;
    double rule[]; /* for each node its coordinates, and its log weight for a flat measure */
} integrals;

typedef struct {
    sgbl_group_pass *pass;
    sgbl_conditionals *conditionals;
    double *x, *values, *sums;
    sgbl_arena arena;
} integrals_scratch;

static void close_scratch(void *memory) {
    integrals_scratch *scratch = memory;
    sgbl_group_pass_free(scratch->pass);
    sgbl_conditionals_free(scratch->conditionals);
    sgbl_arena_free(scratch->arena);
}

static sgbl_status open_scratch(const sgbl_pointwise *self, void **out) {
    const sgbl_stand_in *stand_in = ((const integrals *)self)->stand_in;
    sgbl_arena arena = {0};
    integrals_scratch *scratch = sgbl_arena_take(&arena, 1, sizeof *scratch);
    if (!scratch) {
        sgbl_arena_free(arena);
        return arena.status;
    }
    scratch->x = sgbl_arena_doubles(&arena, self->model->dimension);
    scratch->values = sgbl_arena_doubles(&arena, self->rows + 1);
    scratch->sums = sgbl_arena_doubles(&arena, self->rows);
    scratch->arena = arena;
    sgbl_status status = arena.status;
    if (status == SGBL_OK)
        status = sgbl_group_pass_new(self->model, stand_in->factors->number, &scratch->pass);
    if (status == SGBL_OK)
        status = sgbl_conditionals_new(stand_in, &scratch->conditionals);
    if (status == SGBL_OK)
        *out = scratch;
    else
        close_scratch(scratch);
    return status;
}

static void place_group(const integrals_scratch *scratch, size_t group, const double *node) {
    const sgbl_factor_stand_in *factor = scratch->conditionals->stand_in->factors;
    const sgbl_factor_conditionals *gaussians = scratch->conditionals->factors;
    size_t size = factor->size;
    for (size_t place = group * size, i = 0; i < size; i++, place++) {
        double value = gaussians->modes[place];
        for (size_t j = i; j < size; j++)
            value += gaussians->roots[place * size + j] * node[j];
        scratch->x[factor->coordinates[place]] = value;
    }
}

/* Adds exp(term) to the sum, which is in units of exp(largest). It skips a NaN, as from a node so
 * far out that the arithmetic overflows. */
static void add_term(double term, double *largest, double *sum) {
    if (term > *largest) {
        *sum = *sum * exp(*largest - term) + 1;
        *largest = term;
    } else if (term > -INFINITY) {
        *sum += exp(term - *largest);
    }
}

static sgbl_status fill(const sgbl_pointwise *base, void *memory, const double *x, sgbl_rows groups,
                        sgbl_rng *rng, double *out) {
    (void)rng;
    const integrals *self = (const integrals *)base;
    integrals_scratch *scratch = memory;
    size_t size = self->stand_in->factors->size;
    if (groups.count > base->rows)
        return sgbl_fail(SGBL_EINVAL, "a group is listed twice");
    memcpy(scratch->x, x, base->model->dimension * sizeof *x);
    sgbl_conditionals_set(scratch->conditionals, x);
    for (size_t i = 0; i < groups.count; i++)
        out[i] = -INFINITY, scratch->sums[i] = 0;

    sgbl_group_choice choice = {groups.indices, groups.count, NULL};
    for (size_t k = 0; k < self->node_count; k++) {
        const double *node = self->rule + k * (size + 1);
        for (size_t i = 0; i < groups.count; i++)
            place_group(scratch, groups.indices[i], node);
        sgbl_status status = sgbl_chosen_group_densities(scratch->pass, &choice, GROUP_TERMS,
                                                         scratch->x, NULL, scratch->values);
        if (status != SGBL_OK)
            return status;
        for (size_t i = 0; i < groups.count; i++)
            add_term(scratch->values[groups.indices[i]] + node[size], out + i, scratch->sums + i);
    }
    for (size_t i = 0; i < groups.count; i++) {
        const double *root =
            scratch->conditionals->factors->roots + groups.indices[i] * size * size;
        for (size_t j = 0; j < size; j++)
            scratch->sums[i] *= root[j * size + j];
        out[i] += log(scratch->sums[i]);
    }
    return SGBL_OK;
}

static void release(sgbl_pointwise *self) {
    sgbl_model_release(((integrals *)self)->recentered);
}

sgbl_status sgbl_group_integrals(const sgbl_integration *integration, sgbl_pointwise **out) {
    static const sgbl_pointwise_methods methods = {open_scratch, close_scratch, fill, release};
    const sgbl_stand_in *stand_in = sgbl_stand_in_of(integration->recentered);
    size_t size = stand_in->factors->size, count = integration->node_count;
    size_t bytes = sizeof(integrals) + count * (size + 1) * sizeof(double);
    sgbl_status status = sgbl_stand_in_check(stand_in, integration->base);
    if (status == SGBL_OK)
        status = sgbl_pointwise_new(&methods, integration->base, bytes, out);
    if (status != SGBL_OK)
        return status;
    integrals *self = (integrals *)*out;
    sgbl_model_retain(integration->recentered);
    self->base.rows = stand_in->factors->groups;
    self->recentered = integration->recentered;
    self->stand_in = stand_in;
    self->node_count = count;
    for (size_t k = 0; k < count; k++) {
        double *node = self->rule + k * (size + 1);
        memcpy(node, integration->nodes + k * size, size * sizeof *node);
        node[size] = log(integration->weights[k]);
        for (size_t j = 0; j < size; j++)
            node[size] += (node[j] * node[j] + log(2 * M_PI)) / 2;
    }
    return SGBL_OK;
}
