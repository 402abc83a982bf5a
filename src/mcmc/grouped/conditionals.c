/* Evaluates a stand-in, and maps points and gradients by it. */
#include <string.h>

#include "mcmc/grouped/small.h"
#include "mcmc/grouped/stand_in.h"

/* A running product is moved into its logarithm before it can leave the range of doubles. */
static const double LARGEST_PRODUCT = 1e100;

sgbl_status sgbl_conditionals_new(const sgbl_stand_in *stand_in, sgbl_conditionals **out) {
    sgbl_arena arena = {0};
    sgbl_conditionals made = {.stand_in = stand_in};
    made.factors = sgbl_arena_take(&arena, stand_in->count, sizeof *made.factors);
    made.offset = sgbl_arena_doubles(&arena, stand_in->shared_count);
    for (size_t side = 0; side < SIDES; side++)
        made.adjoints[side] = sgbl_arena_doubles(&arena, stand_in->dimension);
    for (size_t f = 0; f < stand_in->count && arena.status == SGBL_OK; f++) {
        size_t k = stand_in->factors[f].size, count = stand_in->factors[f].groups * k;
        made.factors[f].modes = sgbl_arena_doubles(&arena, count);
        made.factors[f].roots = sgbl_arena_doubles(&arena, count * k);
        for (size_t side = 0; side < SIDES; side++) {
            sgbl_side_values *values = &made.factors[f].sides[side];
            values->locations = sgbl_arena_doubles(&arena, count);
            values->exponent = sgbl_arena_doubles(&arena, k * k);
            values->multiplier = sgbl_arena_doubles(&arena, k * k);
        }
    }
    *out = sgbl_arena_take(&arena, 1, sizeof made);
    made.arena = arena;
    if (*out)
        **out = made;
    else
        sgbl_arena_free(arena);
    return arena.status;
}

void sgbl_conditionals_free(sgbl_conditionals *conditionals) {
    if (conditionals)
        sgbl_arena_free(conditionals->arena);
}

static bool has_arc(const sgbl_side *side, size_t k, size_t j) {
    return k > 1 && small_dot(k * k, side->arcs + j * k * k, side->arcs + j * k * k) > 0;
}

static sgbl_curve curve_of(const sgbl_conditionals *conditionals, size_t j) {
    return sgbl_curve_at(conditionals->stand_in->origin[j], conditionals->offset[j]);
}

static void set_side(const sgbl_conditionals *conditionals, size_t f, size_t which) {
    const sgbl_factor_stand_in *factor = &conditionals->stand_in->factors[f];
    const sgbl_side *side = &factor->sides[which];
    sgbl_side_values *values = &conditionals->factors[f].sides[which];
    size_t k = factor->size, count = factor->groups * k;
    memcpy(values->locations, side->locations, count * sizeof(double));
    memset(values->exponent, 0, k * k * sizeof(double));
    double log_weight = 0;
    for (size_t j = 0; j < conditionals->stand_in->shared_count; j++) {
        double offset = conditionals->offset[j];
        if (side->slopes[j])
            sgbl_long_add(values->locations, offset, side->slopes[j], count);
        for (size_t i = 0; i < k * k; i++)
            values->exponent[i] += offset * side->generators[j * k * k + i];
        if (has_arc(side, k, j))
            sgbl_long_add(values->exponent, curve_of(conditionals, j).value, side->arcs + j * k * k,
                          k * k);
        log_weight += offset * side->powers[j];
    }
    values->weight = exp(log_weight);
    sgbl_small_exp(k, values->exponent, values->multiplier);
}

/* Returns the log determinant of the factor's roots. */
SGBL_INLINED double set_groups(size_t k, const sgbl_factor_stand_in *factor,
                               const sgbl_factor_conditionals *out) {
    const sgbl_side_values *prior = &out->sides[PRIOR_SIDE], *rows = &out->sides[ROWS_SIDE];
    double product = 1, logarithm = 0;
    for (size_t g = 0; g < factor->groups; g++) {
        double half[SMALL_SQUARE], precision[SMALL_SQUARE], of_rows[SMALL_SQUARE];
        double shift[SMALL_SIZE], shift_of_rows[SMALL_SIZE], *root = out->roots + g * k * k;
        small_multiply(k, factor->sides[PRIOR_SIDE].precisions + g * k * k, AS_IS,
                       prior->multiplier, AS_IS, half);
        small_multiply(k, prior->multiplier, TRANSPOSED, half, AS_IS, precision);
        small_apply(k, precision, AS_IS, prior->locations + g * k, shift);

        small_multiply(k, factor->sides[ROWS_SIDE].precisions + g * k * k, AS_IS, rows->multiplier,
                       AS_IS, half);
        small_multiply(k, rows->multiplier, TRANSPOSED, half, AS_IS, of_rows);
        small_apply(k, rows->multiplier, TRANSPOSED, rows->locations + g * k, shift_of_rows);

        for (size_t i = 0; i < k * k; i++)
            precision[i] += rows->weight * of_rows[i];
        for (size_t i = 0; i < k; i++)
            shift[i] += rows->weight * shift_of_rows[i];
        small_inverse_root(k, precision, root);
        small_solve(k, root, shift, out->modes + g * k);
        for (size_t i = 0; i < k; i++) {
            product *= root[i * k + i];
            if (product > LARGEST_PRODUCT || product < 1 / LARGEST_PRODUCT) {
                logarithm += log(product);
                product = 1;
            }
        }
    }
    return logarithm + log(product);
}

void sgbl_conditionals_set(sgbl_conditionals *conditionals, const double *point) {
    const sgbl_stand_in *stand_in = conditionals->stand_in;
    for (size_t j = 0; j < stand_in->shared_count; j++)
        conditionals->offset[j] = point[stand_in->shared[j]] - stand_in->origin[j];
    conditionals->log_determinant = 0;
    for (size_t f = 0; f < stand_in->count; f++) {
        for (size_t side = 0; side < SIDES; side++)
            set_side(conditionals, f, side);
        const sgbl_factor_stand_in *factor = &stand_in->factors[f];
        conditionals->log_determinant +=
            SMALL_CALL(set_groups, factor->size, factor, &conditionals->factors[f]);
    }
}

static void copy_shared(const sgbl_stand_in *stand_in, const double *from, double *to) {
    for (size_t j = 0; j < stand_in->shared_count; j++)
        to[stand_in->shared[j]] = from[stand_in->shared[j]];
}

SGBL_INLINED void place_groups(size_t k, const sgbl_factor_stand_in *factor,
                               const sgbl_factor_conditionals *gaussians, const double *y,
                               double *x) {
    for (size_t g = 0; g < factor->groups; g++) {
        const size_t *places = factor->coordinates + g * k;
        double z[SMALL_SIZE], offset[SMALL_SIZE];
        small_gather(k, y, places, z);
        small_apply(k, gaussians->roots + g * k * k, AS_IS, z, offset);
        for (size_t i = 0; i < k; i++)
            x[places[i]] = gaussians->modes[g * k + i] + offset[i];
    }
}

void sgbl_conditionals_place(const sgbl_conditionals *conditionals, const double *y, double *x) {
    const sgbl_stand_in *stand_in = conditionals->stand_in;
    copy_shared(stand_in, y, x);
    for (size_t f = 0; f < stand_in->count; f++) {
        const sgbl_factor_stand_in *factor = &stand_in->factors[f];
        SMALL_CALL(place_groups, factor->size, factor, &conditionals->factors[f], y, x);
    }
}

void sgbl_conditionals_recenter(const sgbl_conditionals *conditionals, const double *x, double *y) {
    const sgbl_stand_in *stand_in = conditionals->stand_in;
    copy_shared(stand_in, x, y);
    for (size_t f = 0; f < stand_in->count; f++) {
        const sgbl_factor_stand_in *factor = &stand_in->factors[f];
        size_t k = factor->size;
        for (size_t g = 0; g < factor->groups; g++) {
            const size_t *places = factor->coordinates + g * k;
            const double *root = conditionals->factors[f].roots + g * k * k;
            for (size_t row = k; row-- > 0;) {
                double rest = x[places[row]] - conditionals->factors[f].modes[g * k + row];
                for (size_t col = row + 1; col < k; col++)
                    rest -= root[row * k + col] * y[places[col]];
                y[places[row]] = rest / root[row * k + row];
            }
        }
    }
}

/* The adjoints of what the groups of one side share. */
typedef struct {
    double multiplier[SMALL_SQUARE], log_weight;
} side_adjoints;

/* From the adjoint of w A' precision A, of which only the symmetric part counts. Writes A'
 * precision to `half`. */
SGBL_INLINED void pull_precision(size_t k, const sgbl_side_values *side, const double *precision,
                                 const double *adjoint, double *half, side_adjoints *out) {
    double symmetric[SMALL_SQUARE], pulled[SMALL_SQUARE];
    for (size_t row = 0; row < k; row++)
        for (size_t col = 0; col < k; col++)
            symmetric[row * k + col] = adjoint[row * k + col] + adjoint[col * k + row];
    small_multiply(k, side->multiplier, TRANSPOSED, precision, AS_IS, half);
    small_multiply(k, half, TRANSPOSED, symmetric, AS_IS, pulled);
    for (size_t i = 0; i < k * k; i++)
        out->multiplier[i] += side->weight * pulled[i];
    out->log_weight += side->weight * small_dot(k * k, pulled, side->multiplier) / 2;
}

/* The adjoint of a group's whole precision, by way of its root alone. */
SGBL_INLINED void pull_root(size_t k, const double *root, const double *z, const double *z_adjoint,
                            double determinant_weight, double *out) {
    double lower[SMALL_SQUARE], half[SMALL_SQUARE];
    for (size_t row = 0; row < k; row++) {
        for (size_t col = 0; col < k; col++)
            lower[row * k + col] = col < row ? -z[row] * z_adjoint[col] : 0;
        lower[row * k + row] = -(z[row] * z_adjoint[row] + determinant_weight) / 2;
    }
    small_multiply(k, root, AS_IS, lower, AS_IS, half);
    small_multiply(k, half, AS_IS, root, TRANSPOSED, out);
}

SGBL_INLINED void pull_groups(size_t k, const sgbl_conditionals *conditionals, size_t f,
                              const double *y, double determinant_weight, double *gradient,
                              side_adjoints *out) {
    const sgbl_factor_stand_in *factor = &conditionals->stand_in->factors[f];
    const sgbl_factor_conditionals *gaussians = &conditionals->factors[f];
    const sgbl_side_values *prior = &gaussians->sides[PRIOR_SIDE];
    const sgbl_side_values *rows = &gaussians->sides[ROWS_SIDE];
    side_adjoints of_prior = {0}, of_rows = {0};
    for (size_t g = 0; g < factor->groups; g++) {
        const size_t *places = factor->coordinates + g * k;
        const double *root = gaussians->roots + g * k * k, *mode = gaussians->modes + g * k;
        double z[SMALL_SIZE], slope[SMALL_SIZE], z_adjoint[SMALL_SIZE], shift_adjoint[SMALL_SIZE];
        double adjoint[SMALL_SQUARE], half[SMALL_SQUARE], moved[SMALL_SIZE];
        small_gather(k, y, places, z);
        small_gather(k, gradient, places, slope);
        small_apply(k, root, TRANSPOSED, slope, z_adjoint);
        small_scatter(k, z_adjoint, places, gradient);
        small_apply(k, root, AS_IS, z_adjoint, shift_adjoint);
        pull_root(k, root, z, z_adjoint, determinant_weight, adjoint);
        for (size_t row = 0; row < k; row++)
            for (size_t col = 0; col < k; col++)
                adjoint[row * k + col] -= shift_adjoint[row] * mode[col];

        const double *location = rows->locations + g * k;
        pull_precision(k, rows, factor->sides[ROWS_SIDE].precisions + g * k * k, adjoint, half,
                       &of_rows);
        small_apply(k, rows->multiplier, AS_IS, shift_adjoint, moved);
        of_rows.log_weight += rows->weight * small_dot(k, location, moved);
        for (size_t row = 0; row < k; row++) {
            conditionals->adjoints[ROWS_SIDE][g * k + row] = rows->weight * moved[row];
            for (size_t col = 0; col < k; col++) {
                of_rows.multiplier[row * k + col] +=
                    rows->weight * location[row] * shift_adjoint[col];
                adjoint[row * k + col] += shift_adjoint[row] * prior->locations[g * k + col];
            }
        }

        pull_precision(k, prior, factor->sides[PRIOR_SIDE].precisions + g * k * k, adjoint, half,
                       &of_prior);
        small_apply(k, prior->multiplier, AS_IS, shift_adjoint, moved);
        small_apply(k, half, AS_IS, moved, conditionals->adjoints[PRIOR_SIDE] + g * k);
    }
    out[PRIOR_SIDE] = of_prior;
    out[ROWS_SIDE] = of_rows;
}

void sgbl_conditionals_pull_back(sgbl_conditionals *conditionals, const double *y,
                                 double determinant_weight, double *gradient) {
    const sgbl_stand_in *stand_in = conditionals->stand_in;
    for (size_t f = 0; f < stand_in->count; f++) {
        size_t k = stand_in->factors[f].size, count = stand_in->factors[f].groups * k;
        side_adjoints adjoints[SIDES];
        SMALL_CALL(pull_groups, k, conditionals, f, y, determinant_weight, gradient, adjoints);
        for (size_t which = 0; which < SIDES; which++) {
            const sgbl_side *side = &stand_in->factors[f].sides[which];
            double of_exponent[SMALL_SQUARE];
            sgbl_small_exp_adjoint(k, conditionals->factors[f].sides[which].exponent,
                                   adjoints[which].multiplier, of_exponent);
            for (size_t j = 0; j < stand_in->shared_count; j++) {
                double slope = side->powers[j] * adjoints[which].log_weight +
                               small_dot(k * k, of_exponent, side->generators + j * k * k);
                if (has_arc(side, k, j))
                    slope += curve_of(conditionals, j).slope *
                             small_dot(k * k, of_exponent, side->arcs + j * k * k);
                if (side->slopes[j])
                    slope += sgbl_long_dot(side->slopes[j], conditionals->adjoints[which], count);
                gradient[stand_in->shared[j]] += slope;
            }
        }
    }
}
