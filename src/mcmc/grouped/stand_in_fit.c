#include "mcmc/grouped/stand_in.h"

#include <string.h>

#include "mcmc/grouped/probe.h"
#include "mcmc/grouped/small.h"

enum { MOST_SHRINKINGS = 4 };

/* A nudge to a shared coordinate, and the most that its square times the curvature may be. */
static const double FIRST_NUDGE = 1e-6, MOST_BEND = 1e-5;

/* The logarithm of a scale has a generator of about 1. Others get only rounding. */
static const double LEAST_GENERATOR = 0.01;

static void lay_out_factor(sgbl_stand_in *stand_in, const sgbl_factor *found, size_t f) {
    sgbl_arena *arena = &stand_in->arena;
    sgbl_factor_stand_in *factor = &stand_in->factors[f];
    size_t k = found->size, count = found->groups * k, shared = stand_in->shared_count;
    factor->groups = found->groups;
    factor->size = k;
    factor->coordinates = sgbl_arena_take(arena, count, sizeof(size_t));
    if (factor->coordinates)
        memcpy(factor->coordinates, found->coordinates, count * sizeof(size_t));
    for (sgbl_side *side = factor->sides; side < factor->sides + SIDES; side++) {
        side->precisions = sgbl_arena_doubles(arena, count * k);
        side->locations = sgbl_arena_doubles(arena, count);
        side->slopes = sgbl_arena_take(arena, shared, sizeof *side->slopes);
        side->generators = sgbl_arena_doubles(arena, shared * k * k);
        side->arcs = sgbl_arena_doubles(arena, shared * k * k);
        side->powers = sgbl_arena_doubles(arena, shared);
    }
}

static sgbl_status lay_out(sgbl_stand_in *stand_in, const sgbl_groups *groups,
                           const size_t *numbers, const double *x) {
    sgbl_arena *arena = &stand_in->arena;
    bool *is_local = sgbl_arena_take(arena, stand_in->dimension, sizeof *is_local);
    stand_in->factors = sgbl_arena_take(arena, stand_in->count, sizeof *stand_in->factors);
    stand_in->shared = sgbl_arena_take(arena, stand_in->dimension, sizeof *stand_in->shared);
    stand_in->origin = sgbl_arena_doubles(arena, stand_in->dimension);
    if (arena->status != SGBL_OK)
        return arena->status;
    for (size_t f = 0; f < stand_in->count; f++) {
        if (numbers[f] >= groups->count || groups->factors[numbers[f]].size > SMALL_SIZE ||
            (f > 0 && numbers[f] <= numbers[f - 1]))
            return sgbl_fail(SGBL_EINVAL,
                             "expected increasing factors of the model, with at most %d "
                             "coordinates in a group",
                             SMALL_SIZE);
        const sgbl_factor *found = &groups->factors[numbers[f]];
        stand_in->factors[f].number = numbers[f];
        for (size_t i = 0; i < found->groups * found->size; i++)
            is_local[found->coordinates[i]] = true;
    }
    for (size_t i = 0; i < stand_in->dimension; i++) {
        if (is_local[i])
            continue;
        stand_in->origin[stand_in->shared_count] = x[i];
        stand_in->shared[stand_in->shared_count++] = i;
    }
    for (size_t f = 0; f < stand_in->count; f++)
        lay_out_factor(stand_in, &groups->factors[numbers[f]], f);
    return arena->status;
}

/* A nudge that is small against the coordinate's conditional width. It leaves the gradient there in
 * the probe. */
static double find_nudge(sgbl_probe *probe, size_t place, const double *gradient) {
    double origin = probe->x[place], nudge = FIRST_NUDGE * fmax(1, fabs(origin));
    for (int shrinking = 0;; shrinking++) {
        probe->x[place] = origin + nudge;
        nudge = probe->x[place] - origin;
        sgbl_probe_pass(probe, 0, SGBL_ALL_TERMS, probe->x, true);
        probe->x[place] = origin;
        double bend = fabs((probe->gradient[place] - gradient[place]) * nudge);
        if (bend <= MOST_BEND || shrinking == MOST_SHRINKINGS || nudge < 1e-9 * fabs(origin))
            return nudge;
        nudge /= 100;
    }
}

/* Each factor's slopes hold the other factors still. This adds what their moving does, so that the
 * modes follow the joint mode as shared coordinate j changes. */
static void add_joint_response(sgbl_probe *probe, size_t j, const double *pull,
                               const double *response) {
    sgbl_stand_in *stand_in = probe->stand_in;
    for (size_t f = 0; f < stand_in->count; f++) {
        const sgbl_factor_stand_in *factor = &stand_in->factors[f];
        size_t k = factor->size;
        double *slopes = sgbl_probe_slopes_of(probe, f, ROWS_SIDE, j);
        for (size_t g = 0; slopes && g < factor->groups; g++) {
            const size_t *places = factor->coordinates + g * k;
            double move[SMALL_SIZE], needed[SMALL_SIZE];
            small_gather(k, response, places, move);
            for (const sgbl_side *side = factor->sides; side < factor->sides + SIDES; side++) {
                small_apply(k, side->precisions + g * k * k, AS_IS, move, needed);
                for (size_t i = 0; i < k; i++)
                    slopes[g * k + i] += needed[i];
            }
            for (size_t i = 0; i < k; i++)
                slopes[g * k + i] -= pull[places[i]];
        }
    }
}

static void fit(sgbl_probe *probe) {
    const sgbl_stand_in *stand_in = probe->stand_in;
    size_t dimension = stand_in->dimension;
    sgbl_arena *arena = &probe->arena;
    double *nudges = sgbl_arena_doubles(arena, stand_in->shared_count);
    double *gradient = sgbl_arena_doubles(arena, dimension);
    double *pull = sgbl_arena_doubles(arena, dimension);
    double *response = sgbl_arena_doubles(arena, dimension);
    double *room = sgbl_arena_doubles(arena, dimension * PROBE_SOLVER_VECTORS);
    if (!sgbl_probe_note(probe, arena))
        return;
    sgbl_probe_climb(probe);
    sgbl_probe_pass(probe, 0, SGBL_ALL_TERMS, probe->x, true);
    memcpy(gradient, probe->gradient, dimension * sizeof *gradient);
    for (size_t j = 0; j < stand_in->shared_count; j++)
        nudges[j] = find_nudge(probe, stand_in->shared[j], gradient);
    for (size_t f = 0; f < stand_in->count; f++) {
        sgbl_probe_fit_prior(probe, f, nudges);
        sgbl_probe_fit_rows(probe, f, nudges);
    }
    for (size_t j = 0; stand_in->count > 1 && j < stand_in->shared_count; j++) {
        double nudge = find_nudge(probe, stand_in->shared[j], gradient);
        for (size_t i = 0; i < dimension; i++)
            pull[i] = (probe->gradient[i] - gradient[i]) / nudge;
        sgbl_probe_solve(probe, gradient, pull, room, response);
        add_joint_response(probe, j, pull, response);
    }
    sgbl_probe_match_volumes(probe);
}

sgbl_status sgbl_stand_in_new(const sgbl_model *model, const size_t *factors, size_t count,
                              double *x, const sgbl_stop *stop, sgbl_stand_in **out) {
    *out = NULL;
    if (model->storage != SGBL_DOUBLE)
        return sgbl_fail(SGBL_EINVAL, "only a model of doubles can be recentered");
    const sgbl_groups *groups = NULL;
    sgbl_status status = sgbl_groups_of(model, &groups);
    if (status != SGBL_OK)
        return status;
    sgbl_stand_in *stand_in = calloc(1, sizeof *stand_in);
    if (!stand_in)
        return sgbl_out_of_memory();
    *stand_in = (sgbl_stand_in){.dimension = model->dimension, .count = count};
    status = lay_out(stand_in, groups, factors, x);
    if (status == SGBL_OK && count > 0) {
        sgbl_probe probe = sgbl_probe_open(model, stand_in, x, stop);
        fit(&probe);
        status = probe.status;
        sgbl_probe_close(&probe);
    }
    if (status == SGBL_OK)
        *out = stand_in;
    else
        sgbl_stand_in_free(stand_in);
    return status;
}

void sgbl_stand_in_free(sgbl_stand_in *stand_in) {
    if (stand_in)
        sgbl_arena_free(stand_in->arena);
    free(stand_in);
}

bool sgbl_stand_in_has_scale(const sgbl_stand_in *stand_in, size_t f) {
    const sgbl_factor_stand_in *factor = &stand_in->factors[f];
    for (const sgbl_side *side = factor->sides; side < factor->sides + SIDES; side++)
        for (size_t i = 0; i < stand_in->shared_count * factor->size * factor->size; i++)
            if (fabs(side->generators[i]) > LEAST_GENERATOR)
                return true;
    return false;
}

sgbl_status sgbl_stand_in_check(const sgbl_stand_in *stand_in, const sgbl_model *model) {
    const sgbl_groups *groups = NULL;
    sgbl_status status = sgbl_groups_of(model, &groups);
    if (status != SGBL_OK)
        return status;
    bool fits = model->dimension == stand_in->dimension && model->storage == SGBL_DOUBLE;
    for (size_t f = 0; f < stand_in->count && fits; f++) {
        const sgbl_factor_stand_in *own = &stand_in->factors[f];
        const sgbl_factor *found =
            own->number < groups->count ? &groups->factors[own->number] : NULL;
        fits = found && found->groups == own->groups && found->size == own->size &&
               memcmp(found->coordinates, own->coordinates,
                      own->groups * own->size * sizeof(size_t)) == 0;
    }
    if (!fits)
        return sgbl_fail(SGBL_EINVAL,
                         "the model does not have the groups that the blocked sampler was "
                         "fitted to: use NUTS");
    return SGBL_OK;
}
