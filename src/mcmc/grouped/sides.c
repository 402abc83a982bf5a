/* Fits the two sides of a factor's stand-in at the groups' modes. How a shared coordinate scales a
 * side is pooled over the groups. Each group's slopes then take up the rest, so that its gradient
 * is matched to first order whatever the model is. */
#include <string.h>

#include "core/sizes.h"
#include "linalg/lapack.h"
#include "mcmc/grouped/probe.h"
#include "mcmc/grouped/small.h"

enum { MOST_POOLED_GROUPS = 200, SPARE_EQUATIONS = 3 };

/* Shares of a sum of squares that a fit may leave unexplained. */
static const double EXACT_FIT = 1e-7, FAIR_FIT = 0.5;

/* The groups of one factor at one point. */
typedef struct {
    double *point, *slopes, *precisions;
    double *changes; /* of the slopes, by one shared coordinate */
} reading;

static reading new_reading(sgbl_probe *probe, size_t f, sgbl_arena *arena) {
    const sgbl_factor_stand_in *factor = &probe->stand_in->factors[f];
    size_t count = factor->groups * factor->size;
    reading made = {.point = sgbl_arena_doubles(arena, probe->stand_in->dimension)};
    made.slopes = sgbl_arena_doubles(arena, count);
    made.precisions = sgbl_arena_doubles(arena, count * factor->size);
    made.changes = sgbl_arena_doubles(arena, count);
    if (sgbl_probe_note(probe, arena))
        memcpy(made.point, probe->x, probe->stand_in->dimension * sizeof(double));
    return made;
}

static void take_reading(sgbl_probe *probe, size_t f, unsigned terms, double width,
                         const reading *at) {
    sgbl_probe_gradients(probe, f, terms, at->point, at->slopes);
    sgbl_probe_precisions(probe, f, terms, at->point, at->slopes, width, at->precisions);
}

/* Turns nudged values into derivatives. Returns whether any is not 0. */
static bool differentiate(const double *before, double nudge, size_t count, double *after) {
    bool has_changed = false;
    for (size_t i = 0; i < count; i++) {
        double change = (after[i] - before[i]) / nudge;
        after[i] = isfinite(change) ? change : 0;
        has_changed = has_changed || after[i] != 0;
    }
    return has_changed;
}

static bool read_changes(sgbl_probe *probe, size_t f, size_t j, double nudge, const reading *at) {
    const sgbl_factor_stand_in *factor = &probe->stand_in->factors[f];
    size_t place = probe->stand_in->shared[j];
    at->point[place] += nudge;
    sgbl_probe_gradients(probe, f, SGBL_LIKELIHOOD, at->point, at->changes);
    at->point[place] = probe->x[place];
    return differentiate(at->slopes, nudge, factor->groups * factor->size, at->changes);
}

/* Stores a group's precision, made definite, in its side, and writes the inverse root. */
static void keep_precision(const sgbl_probe *probe, size_t f, size_t side, size_t g,
                           const reading *at, double *root) {
    const sgbl_factor_stand_in *factor = &probe->stand_in->factors[f];
    size_t k = factor->size;
    double scales[SMALL_SIZE], *precision = factor->sides[side].precisions + g * k * k;
    small_gather(k, probe->scales, factor->coordinates + g * k, scales);
    memcpy(precision, at->precisions + g * k * k, k * k * sizeof(double));
    sgbl_small_make_definite(k, precision, scales, root);
}

/* The triangular C with which the groups' summed precision Q changes as C'Q + QC. A scale of one
 * coordinate gives a diagonal C, which is then exact at any distance. */
static void pool_generator(const sgbl_factor_stand_in *factor, const double *changes, double *out) {
    size_t k = factor->size;
    double sum[SMALL_SQUARE] = {0}, change[SMALL_SQUARE] = {0}, root[SMALL_SQUARE];
    double half[SMALL_SQUARE], upper[SMALL_SQUARE], inverse[SMALL_SQUARE];
    for (size_t i = 0; i < factor->groups * k * k; i++) {
        sum[i % (k * k)] += factor->sides[PRIOR_SIDE].precisions[i];
        change[i % (k * k)] += changes[i];
    }
    small_inverse_root(k, sum, root);
    small_multiply(k, change, AS_IS, root, AS_IS, half);
    small_multiply(k, root, TRANSPOSED, half, AS_IS, upper);
    for (size_t row = 0; row < k; row++) {
        memset(upper + row * k, 0, row * sizeof(double));
        upper[row * k + row] /= 2;
    }
    small_multiply(k, root, TRANSPOSED, sum, AS_IS, inverse);
    small_multiply(k, root, AS_IS, upper, AS_IS, half);
    small_multiply(k, half, AS_IS, inverse, AS_IS, out);
    if (!isfinite(small_dot(k * k, out, out)))
        memset(out, 0, k * k * sizeof *out);
}

/* With r = u - location the gradient is -Q r. It changes by Q slopes - (C'Q + QC) r. */
static void fit_prior_slopes(const sgbl_factor_stand_in *factor, const reading *at,
                             const double *roots, const double *generator, const double *changes,
                             double *slopes) {
    size_t k = factor->size;
    for (size_t g = 0; g < factor->groups; g++) {
        const double *root = roots + g * k * k, *gradient = at->slopes + g * k;
        double pull[SMALL_SIZE], to_location[SMALL_SIZE], moved[SMALL_SIZE];
        small_apply(k, generator, TRANSPOSED, gradient, pull);
        for (size_t i = 0; i < k; i++)
            pull[i] = changes[g * k + i] - pull[i];
        small_solve(k, root, pull, slopes + g * k);
        small_solve(k, root, gradient, to_location);
        small_apply(k, generator, AS_IS, to_location, moved);
        for (size_t i = 0; i < k; i++)
            slopes[g * k + i] -= moved[i];
    }
}

/* A prior is mostly Gaussian, so its nudges can be wide, which leaves less rounding. */
void sgbl_probe_fit_prior(sgbl_probe *probe, size_t f, const double *nudges) {
    const sgbl_stand_in *stand_in = probe->stand_in;
    const sgbl_factor_stand_in *factor = &stand_in->factors[f];
    const sgbl_side *side = &factor->sides[PRIOR_SIDE];
    size_t k = factor->size, count = factor->groups * k;
    sgbl_arena arena = {0};
    double *roots = sgbl_arena_doubles(&arena, count * k);
    reading here = new_reading(probe, f, &arena), there = new_reading(probe, f, &arena);
    if (probe->status == SGBL_OK)
        take_reading(probe, f, SGBL_GROUP_PRIORS, 1, &here);
    for (size_t g = 0; g < factor->groups && probe->status == SGBL_OK; g++) {
        keep_precision(probe, f, PRIOR_SIDE, g, &here, roots + g * k * k);
        small_solve(k, roots + g * k * k, here.slopes + g * k, side->locations + g * k);
        for (size_t i = g * k; i < (g + 1) * k; i++)
            side->locations[i] += probe->x[factor->coordinates[i]];
    }
    for (size_t j = 0; j < stand_in->shared_count && probe->status == SGBL_OK; j++) {
        size_t place = stand_in->shared[j];
        there.point[place] += nudges[j];
        take_reading(probe, f, SGBL_GROUP_PRIORS, 1, &there);
        there.point[place] = probe->x[place];
        double *generator = side->generators + j * k * k;
        if (differentiate(here.precisions, nudges[j], count * k, there.precisions))
            pool_generator(factor, there.precisions, generator);
        sgbl_probe_follow_correlation(probe, f, j);
        if (differentiate(here.slopes, nudges[j], count, there.slopes) &&
            sgbl_probe_slopes_of(probe, f, PRIOR_SIDE, j))
            fit_prior_slopes(factor, &here, roots, generator, there.slopes, side->slopes[j]);
    }
    sgbl_arena_free(arena);
}

/* If the rows see a group only as A u + c, under a weight w, then a shared coordinate changes its
 * gradient g by exactly power g + C'g - W (C u + offset), where W is its precision. These are the
 * equations for the power, C and the offset, from some of the groups at two points. */
typedef struct {
    size_t groups, count, unknowns;
    double *design, *units; /* its columns are divided by the units */
    double *changes, *solution;
} scaling_equations;

static size_t pooled_group(const sgbl_factor_stand_in *factor, const scaling_equations *equations,
                           size_t number) {
    return number * factor->groups / equations->groups;
}

static void write_equations(const sgbl_probe *probe, size_t f, const reading readings[2],
                            const scaling_equations *out) {
    const sgbl_factor_stand_in *factor = &probe->stand_in->factors[f];
    size_t k = factor->size;
    for (size_t equation = 0; equation < out->count; equation++) {
        const reading *at = &readings[equation % 2];
        size_t g = pooled_group(factor, out, equation / (2 * k)), i = equation / 2 % k;
        const size_t *places = factor->coordinates + g * k;
        const double *slopes = at->slopes + g * k, *precision = at->precisions + (g * k + i) * k;
        double *row = out->design + equation * out->unknowns;
        row[0] = slopes[i];
        for (size_t a = 0; a < k; a++) {
            for (size_t b = 0; b < k; b++)
                row[1 + a * k + b] = (b == i ? slopes[a] : 0) - precision[a] * at->point[places[b]];
            row[1 + k * k + a] = -precision[a];
        }
        for (size_t col = 0; col < out->unknowns; col++) {
            row[col] = isfinite(row[col]) ? row[col] * probe->scales[places[i]] : 0;
            out->units[col] = fmax(out->units[col], fabs(row[col]));
        }
    }
    for (size_t i = 0; i < out->count * out->unknowns; i++)
        out->design[i] /= out->design[i] != 0 ? out->units[i % out->unknowns] : 1;
}

static bool fits_exactly(sgbl_probe *probe, const scaling_equations *equations, double squares) {
    if (equations->count < equations->unknowns + SPARE_EQUATIONS)
        return false;
    sgbl_array design = sgbl_matrix_of(equations->design, equations->count, equations->unknowns);
    sgbl_array changes = sgbl_vector_of(equations->changes, equations->count);
    size_t rank = 0;
    sgbl_status status = sgbl_least_squares(&design, &changes, equations->solution, &rank);
    if (status != SGBL_OK) {
        probe->status = status == SGBL_ENOMEM ? status : probe->status;
        return false;
    }
    double unexplained = 0;
    for (size_t i = 0; i < equations->count; i++) {
        const double *row = equations->design + i * equations->unknowns;
        double miss =
            equations->changes[i] - small_dot(equations->unknowns, row, equations->solution);
        unexplained += miss * miss;
    }
    return unexplained <= EXACT_FIT * squares;
}

/* A loose fit of C would be chance, and would bend the map. One of the power alone is how the
 * dispersion of a likelihood shows. */
static void fit_scaling(sgbl_probe *probe, size_t f, size_t j, const reading readings[2],
                        const scaling_equations *equations) {
    const sgbl_factor_stand_in *factor = &probe->stand_in->factors[f];
    const sgbl_side *side = &factor->sides[ROWS_SIDE];
    size_t k = factor->size;
    double squares = 0, products = 0, slope_squares = 0;
    for (size_t equation = 0; equation < equations->count; equation++) {
        size_t i = pooled_group(factor, equations, equation / (2 * k)) * k + equation / 2 % k;
        double change = readings[equation % 2].changes[i] * probe->scales[factor->coordinates[i]];
        double slope = equations->design[equation * equations->unknowns] * equations->units[0];
        equations->changes[equation] = change;
        squares += change * change;
        products += change * slope;
        slope_squares += slope * slope;
    }
    if (fits_exactly(probe, equations, squares)) {
        for (size_t i = 0; i <= k * k; i++)
            equations->solution[i] /= equations->units[i] > 0 ? equations->units[i] : 1;
        side->powers[j] = equations->solution[0];
        memcpy(side->generators + j * k * k, equations->solution + 1, k * k * sizeof(double));
    } else if (products * products > (1 - FAIR_FIT) * squares * slope_squares) {
        side->powers[j] = products / slope_squares;
    }
}

static void fit_row_slopes(const sgbl_factor_stand_in *factor, size_t j, const reading *at) {
    const sgbl_side *side = &factor->sides[ROWS_SIDE];
    size_t k = factor->size;
    const double *generator = side->generators + j * k * k;
    for (size_t g = 0; g < factor->groups; g++) {
        double u[SMALL_SIZE], moved[SMALL_SIZE], bent[SMALL_SIZE], turned[SMALL_SIZE];
        small_gather(k, at->point, factor->coordinates + g * k, u);
        small_apply(k, generator, AS_IS, u, moved);
        small_apply(k, side->precisions + g * k * k, AS_IS, moved, bent);
        small_apply(k, generator, TRANSPOSED, at->slopes + g * k, turned);
        for (size_t i = 0; i < k; i++)
            side->slopes[j][g * k + i] = at->changes[g * k + i] + bent[i] - turned[i] -
                                         side->powers[j] * at->slopes[g * k + i];
    }
}

static void read_rows(sgbl_probe *probe, size_t f, const reading readings[2]) {
    const sgbl_factor_stand_in *factor = &probe->stand_in->factors[f];
    const sgbl_side *side = &factor->sides[ROWS_SIDE];
    size_t k = factor->size;
    /* At the modes alone, groups of equal size would not tell the power from C. */
    sgbl_rng rng = sgbl_rng_at(sgbl_key_from_seed(0), 0, 0);
    for (size_t i = 0; i < factor->groups * k; i++) {
        size_t place = factor->coordinates[i];
        readings[1].point[place] += (4 * sgbl_rng_uniform(&rng) - 2) * probe->scales[place];
    }
    take_reading(probe, f, SGBL_LIKELIHOOD, PROBE_NUDGE, &readings[0]);
    take_reading(probe, f, SGBL_LIKELIHOOD, PROBE_NUDGE, &readings[1]);
    for (size_t g = 0; g < factor->groups; g++) {
        double root[SMALL_SQUARE], u[SMALL_SIZE];
        keep_precision(probe, f, ROWS_SIDE, g, &readings[0], root);
        small_gather(k, probe->x, factor->coordinates + g * k, u);
        small_apply(k, side->precisions + g * k * k, AS_IS, u, side->locations + g * k);
    }
    sgbl_long_add(side->locations, 1, readings[0].slopes, factor->groups * k);
}

void sgbl_probe_fit_rows(sgbl_probe *probe, size_t f, const double *nudges) {
    const sgbl_factor_stand_in *factor = &probe->stand_in->factors[f];
    size_t k = factor->size, groups = sgbl_smaller(factor->groups, MOST_POOLED_GROUPS);
    sgbl_arena arena = {0};
    scaling_equations equations = {groups, .count = 2 * groups * k, .unknowns = 1 + k * k + k};
    equations.design = sgbl_arena_doubles(&arena, equations.count * equations.unknowns);
    equations.units = sgbl_arena_doubles(&arena, equations.unknowns);
    equations.changes = sgbl_arena_doubles(&arena, equations.count);
    equations.solution = sgbl_arena_doubles(&arena, equations.unknowns);
    reading readings[2] = {new_reading(probe, f, &arena), new_reading(probe, f, &arena)};
    if (probe->status == SGBL_OK) {
        read_rows(probe, f, readings);
        write_equations(probe, f, readings, &equations);
    }
    for (size_t j = 0; j < probe->stand_in->shared_count && probe->status == SGBL_OK; j++) {
        if (!read_changes(probe, f, j, nudges[j], &readings[0]))
            continue;
        read_changes(probe, f, j, nudges[j], &readings[1]);
        fit_scaling(probe, f, j, readings, &equations);
        if (sgbl_probe_slopes_of(probe, f, ROWS_SIDE, j))
            fit_row_slopes(factor, j, &readings[0]);
    }
    sgbl_arena_free(arena);
}
