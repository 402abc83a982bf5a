/* The elementwise operations themselves; elementwise.c spreads them over arrays. */
#include <math.h>
#include <string.h>

#include "core/kernels/clones.h"
#include "core/log_add.h"
#include "linalg/elementwise.h"
#include "sgbl/special.h"

/* The cheapest operations are whole loops, which the compiler turns into vector code. */

static void copy_span(const double *const *in, size_t count, double *out) {
    memmove(out, in[0], count * sizeof *out);
}

static void negate_span(const double *const *in, size_t count, double *out) {
    for (size_t i = 0; i < count; i++)
        out[i] = -in[0][i];
}

static void add_span(const double *const *in, size_t count, double *out) {
    for (size_t i = 0; i < count; i++)
        out[i] = in[0][i] + in[1][i];
}

static void subtract_span(const double *const *in, size_t count, double *out) {
    for (size_t i = 0; i < count; i++)
        out[i] = in[0][i] - in[1][i];
}

static void multiply_span(const double *const *in, size_t count, double *out) {
    for (size_t i = 0; i < count; i++)
        out[i] = in[0][i] * in[1][i];
}

static void divide_span(const double *const *in, size_t count, double *out) {
    for (size_t i = 0; i < count; i++)
        out[i] = in[0][i] / in[1][i];
}

SGBL_VECTORIZED static void add_floats(const float *a, const float *b, size_t count, float *out) {
    for (size_t i = 0; i < count; i++)
        out[i] = a[i] + b[i];
}

SGBL_VECTORIZED static void subtract_floats(const float *a, const float *b, size_t count,
                                            float *out) {
    for (size_t i = 0; i < count; i++)
        out[i] = a[i] - b[i];
}

SGBL_VECTORIZED static void multiply_floats(const float *a, const float *b, size_t count,
                                            float *out) {
    for (size_t i = 0; i < count; i++)
        out[i] = a[i] * b[i];
}

SGBL_VECTORIZED static void divide_floats(const float *a, const float *b, size_t count,
                                          float *out) {
    for (size_t i = 0; i < count; i++)
        out[i] = a[i] / b[i];
}

static void add_scaled_span(const double *const *in, size_t count, double *out) {
    for (size_t i = 0; i < count; i++)
        out[i] = in[0][i] + in[1][i] * in[2][i];
}

/* Nothing is known of how a missing value compares. */
static inline double unless_missing(double a, double b, double answer) {
    return isunordered(a, b) ? NAN : answer;
}

SGBL_VECTORIZED static void where_span(const double *const *in, size_t count, double *out) {
    for (size_t i = 0; i < count; i++) {
        double condition = in[0][i], a = in[1][i], b = in[2][i];
        out[i] = unless_missing(condition, condition, condition != 0 ? a : b);
    }
}

static double maximum(double a, double b) {
    return a > b || isnan(a) ? a : b;
}

static double minimum(double a, double b) {
    return a < b || isnan(a) ? a : b;
}

SGBL_VECTORIZED static void maximum_span(const double *const *in, size_t count, double *out) {
    for (size_t i = 0; i < count; i++)
        out[i] = maximum(in[0][i], in[1][i]);
}

SGBL_VECTORIZED static void minimum_span(const double *const *in, size_t count, double *out) {
    for (size_t i = 0; i < count; i++)
        out[i] = minimum(in[0][i], in[1][i]);
}

SGBL_VECTORIZED static void clamp_span(const double *const *in, size_t count, double *out) {
    for (size_t i = 0; i < count; i++)
        out[i] = minimum(maximum(in[0][i], in[1][i]), in[2][i]);
}

/* pow gives 1 for NaN ^ 0 and 1 ^ NaN, which would hide a missing value. */
static double power(double base, double exponent) {
    return isunordered(base, exponent) ? NAN : pow(base, exponent);
}

static void power_span(const double *const *in, size_t count, double *out) {
    for (size_t i = 0; i < count; i++)
        out[i] = in[1][i] == 2 ? in[0][i] * in[0][i] : power(in[0][i], in[1][i]);
}

/* As Lua's %: the result has the sign of the divisor. */
static double modulo(double a, double b) {
    double rest = fmod(a, b);
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

static double floor_divide(double a, double b) {
    return floor(a / b);
}

static double sigmoid(double x) {
    double small = exp(-fabs(x));
    return (x < 0 ? small : 1) / (1 + small);
}

static double softplus(double x) {
    return maximum(x, 0) + log1p(exp(-fabs(x)));
}

static double logit(double p) {
    return log(p / (1 - p));
}

static double sign(double x) {
    return isnan(x) ? x : (x > 0) - (x < 0);
}

static double is_nan(double x) {
    return isnan(x) != 0;
}

static double is_finite(double x) {
    return isfinite(x) != 0;
}

SGBL_VECTORIZED static void not_span(const double *const *in, size_t count, double *out) {
    for (size_t i = 0; i < count; i++)
        out[i] = unless_missing(in[0][i], in[0][i], in[0][i] == 0 ? 1 : 0);
}

SGBL_VECTORIZED static void equal_span(const double *const *in, size_t count, double *out) {
    for (size_t i = 0; i < count; i++)
        out[i] = unless_missing(in[0][i], in[1][i], in[0][i] == in[1][i] ? 1 : 0);
}

SGBL_VECTORIZED static void unequal_span(const double *const *in, size_t count, double *out) {
    for (size_t i = 0; i < count; i++)
        out[i] = unless_missing(in[0][i], in[1][i], in[0][i] != in[1][i] ? 1 : 0);
}

SGBL_VECTORIZED static void less_span(const double *const *in, size_t count, double *out) {
    for (size_t i = 0; i < count; i++)
        out[i] = unless_missing(in[0][i], in[1][i], in[0][i] < in[1][i] ? 1 : 0);
}

SGBL_VECTORIZED static void at_most_span(const double *const *in, size_t count, double *out) {
    for (size_t i = 0; i < count; i++)
        out[i] = unless_missing(in[0][i], in[1][i], in[0][i] <= in[1][i] ? 1 : 0);
}

SGBL_VECTORIZED static void greater_span(const double *const *in, size_t count, double *out) {
    for (size_t i = 0; i < count; i++)
        out[i] = unless_missing(in[0][i], in[1][i], in[0][i] > in[1][i] ? 1 : 0);
}

SGBL_VECTORIZED static void at_least_span(const double *const *in, size_t count, double *out) {
    for (size_t i = 0; i < count; i++)
        out[i] = unless_missing(in[0][i], in[1][i], in[0][i] >= in[1][i] ? 1 : 0);
}

/* One false side settles this, and one true side the next, whatever the other is. */
SGBL_VECTORIZED static void both_span(const double *const *in, size_t count, double *out) {
    for (size_t i = 0; i < count; i++) {
        double a = in[0][i], b = in[1][i], unless_false = unless_missing(a, b, 1);
        out[i] = (a == 0) | (b == 0) ? 0 : unless_false;
    }
}

SGBL_VECTORIZED static void either_span(const double *const *in, size_t count, double *out) {
    for (size_t i = 0; i < count; i++) {
        double a = in[0][i], b = in[1][i], unless_true = unless_missing(a, b, 0);
        out[i] = (fabs(a) > 0) | (fabs(b) > 0) ? 1 : unless_true;
    }
}

static double is_known_true(double x) {
    return fabs(x) > 0;
}

static const sgbl_operation operations[] = {
    {"emul", 2, .span = multiply_span, .floats = multiply_floats},
    {"ediv", 2, .span = divide_span, .floats = divide_floats},
    {"copy", 1, .span = copy_span},
    {"add_scaled", 3, .span = add_scaled_span},
    {"add", 2, .span = add_span, .floats = add_floats},
    {"sub", 2, .span = subtract_span, .floats = subtract_floats},
    {"unm", 1, .span = negate_span},
    {"where", 3, .span = where_span},
    {"clamp", 3, .span = clamp_span},
    {"pow", 2, .span = power_span},
    {"mod", 2, .binary = modulo},
    {"idiv", 2, .binary = floor_divide},
    {"maximum", 2, .span = maximum_span},
    {"minimum", 2, .span = minimum_span},
    {"logaddexp", 2, .binary = sgbl_log_add},
    {"abs", 1, .unary = fabs},
    {"sign", 1, .unary = sign},
    {"floor", 1, .unary = floor},
    {"ceil", 1, .unary = ceil},
    {"round", 1, .unary = nearbyint},
    {"sqrt", 1, .unary = sqrt},
    {"exp", 1, .unary = exp},
    {"expm1", 1, .unary = expm1},
    {"log", 1, .unary = log},
    {"log1p", 1, .unary = log1p},
    {"sin", 1, .unary = sin},
    {"cos", 1, .unary = cos},
    {"tanh", 1, .unary = tanh},
    {"sigmoid", 1, .unary = sigmoid},
    {"softplus", 1, .unary = softplus},
    {"logit", 1, .unary = logit},
    {"lgamma", 1, .unary = sgbl_log_gamma},
    {"isnan", 1, .is_test = true, .unary = is_nan},
    {"isfinite", 1, .is_test = true, .unary = is_finite},
    {"is_known_true", 1, .is_test = true, .unary = is_known_true},
    {"bnot", 1, .is_test = true, .span = not_span},
    {"band", 2, .is_test = true, .span = both_span},
    {"bor", 2, .is_test = true, .span = either_span},
    {"eq", 2, .is_test = true, .span = equal_span},
    {"ne", 2, .is_test = true, .span = unequal_span},
    {"lt", 2, .is_test = true, .span = less_span},
    {"le", 2, .is_test = true, .span = at_most_span},
    {"gt", 2, .is_test = true, .span = greater_span},
    {"ge", 2, .is_test = true, .span = at_least_span},
};

const sgbl_operation *sgbl_operation_named(const char *name) {
    for (size_t i = 0; i < sizeof operations / sizeof *operations; i++)
        if (strcmp(operations[i].name, name) == 0)
            return &operations[i];
    return NULL;
}

void sgbl_operation_apply(const sgbl_operation *operation, const double *const *inputs,
                          size_t count, double *out) {
    if (operation->arity == 1 && operation->unary) {
        for (size_t i = 0; i < count; i++)
            out[i] = operation->unary(inputs[0][i]);
    } else if (operation->arity == 2 && operation->binary) {
        for (size_t i = 0; i < count; i++)
            out[i] = operation->binary(inputs[0][i], inputs[1][i]);
    } else {
        operation->span(inputs, count, out);
    }
}
