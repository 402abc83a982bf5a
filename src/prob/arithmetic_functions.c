#include "prob/functions.h"

SGBL_INLINED sgbl_dual identity(SGBL_ONE_ARGUMENT(x)) {
    return (sgbl_dual){.value = x, .da = 1};
}

SGBL_INLINED sgbl_dual add(SGBL_TWO_ARGUMENTS(a, b)) {
    return (sgbl_dual){.value = a + b, .da = 1, .db = 1};
}

SGBL_INLINED sgbl_dual subtract(SGBL_TWO_ARGUMENTS(a, b)) {
    return (sgbl_dual){.value = a - b, .da = 1, .db = -1};
}

SGBL_INLINED sgbl_dual multiply(SGBL_TWO_ARGUMENTS(a, b)) {
    return (sgbl_dual){.value = a * b, .da = b, .db = a};
}

SGBL_INLINED sgbl_dual multiply_add(double a, double b, double c) {
    return (sgbl_dual){.value = a * b + c, .da = b, .db = a, .dc = 1};
}

SGBL_INLINED sgbl_dual divide(SGBL_TWO_ARGUMENTS(a, b)) {
    double quotient = a / b;
    return (sgbl_dual){.value = quotient, .da = 1 / b, .db = -quotient / b};
}

/* Nothing is known of how a missing value compares, nor of its powers. */
SGBL_INLINED double unless_missing(double a, double b, double answer) {
    return isunordered(a, b) ? NAN : answer;
}

SGBL_INLINED sgbl_dual fixed_power(SGBL_TWO_ARGUMENTS(x, power)) {
    double lower = pow(x, power - 1), value = pow(x, power);
    return (sgbl_dual){.value = unless_missing(x, power, value),
                       .da = power == 0 ? 0 : power * lower};
}

static sgbl_dual power_of(SGBL_TWO_ARGUMENTS(x, power)) {
    sgbl_dual fixed = fixed_power(x, power, 0);
    return (sgbl_dual){
        .value = fixed.value, .da = fixed.da, .db = fixed.value == 0 ? 0 : fixed.value * log(x)};
}

SGBL_INLINED sgbl_dual where(double condition, double a, double b) {
    bool is_true = condition != 0;
    double value = unless_missing(condition, condition, is_true ? a : b);
    return (sgbl_dual){.value = value, .db = is_true ? 1 : 0, .dc = is_true ? 0 : 1};
}

static sgbl_dual maximum(SGBL_TWO_ARGUMENTS(a, b)) {
    bool is_first = a > b || isnan(a);
    return (sgbl_dual){.value = is_first ? a : b, .da = is_first ? 1 : 0, .db = is_first ? 0 : 1};
}

static sgbl_dual minimum(SGBL_TWO_ARGUMENTS(a, b)) {
    bool is_first = a < b || isnan(a);
    return (sgbl_dual){.value = is_first ? a : b, .da = is_first ? 1 : 0, .db = is_first ? 0 : 1};
}

SGBL_INLINED sgbl_dual sign_of(SGBL_ONE_ARGUMENT(x)) {
    return (sgbl_dual){.value = x > 0 ? 1 : x < 0 ? -1 : x};
}

SGBL_INLINED sgbl_dual abs_of(SGBL_ONE_ARGUMENT(x)) {
    return (sgbl_dual){.value = fabs(x), .da = sign_of(x, 0, 0).value};
}

SGBL_INLINED sgbl_dual less(SGBL_TWO_ARGUMENTS(a, b)) {
    return (sgbl_dual){.value = unless_missing(a, b, a < b ? 1 : 0)};
}

SGBL_INLINED sgbl_dual less_or_equal(SGBL_TWO_ARGUMENTS(a, b)) {
    return (sgbl_dual){.value = unless_missing(a, b, a <= b ? 1 : 0)};
}

static sgbl_dual equal(SGBL_TWO_ARGUMENTS(a, b)) {
    return (sgbl_dual){.value = unless_missing(a, b, a == b ? 1 : 0)};
}

static sgbl_dual is_nan(SGBL_ONE_ARGUMENT(x)) {
    return (sgbl_dual){.value = isnan(x) ? 1 : 0};
}

static sgbl_dual floor_of(SGBL_ONE_ARGUMENT(x)) {
    return (sgbl_dual){.value = floor(x)};
}

static sgbl_dual round_of(SGBL_ONE_ARGUMENT(x)) {
    return (sgbl_dual){.value = nearbyint(x)};
}

SGBL_VECTORIZED static void identity_span(const sgbl_span_call *call) {
    sgbl_run_element(identity, 0, call);
}

SGBL_VECTORIZED static void add_span(const sgbl_span_call *call) {
    sgbl_run_element(add, 0, call);
}

SGBL_VECTORIZED static void subtract_span(const sgbl_span_call *call) {
    sgbl_run_element(subtract, 0, call);
}

SGBL_VECTORIZED static void multiply_span(const sgbl_span_call *call) {
    sgbl_run_element(multiply, 0, call);
}

SGBL_VECTORIZED static void multiply_add_span(const sgbl_span_call *call) {
    sgbl_run_element(multiply_add, 0, call);
}

SGBL_VECTORIZED static void divide_span(const sgbl_span_call *call) {
    sgbl_run_element(divide, 2, call);
}

SGBL_VECTORIZED static void fixed_power_span(const sgbl_span_call *call) {
    sgbl_run_element(fixed_power, 1, call);
}

SGBL_VECTORIZED static void where_span(const sgbl_span_call *call) {
    sgbl_run_element(where, 3, call);
}

SGBL_VECTORIZED static void abs_span(const sgbl_span_call *call) {
    sgbl_run_element(abs_of, 1, call);
}

SGBL_VECTORIZED static void less_span(const sgbl_span_call *call) {
    sgbl_run_element(less, 0, call);
}

SGBL_VECTORIZED static void less_or_equal_span(const sgbl_span_call *call) {
    sgbl_run_element(less_or_equal, 0, call);
}

const sgbl_function sgbl_arithmetic_functions[] = {
    {.name = "identity",
     .arity = 1,
     .element = identity,
     .span = identity_span,
     .slopes = {SGBL_SLOPE_ONE}},
    {.name = "add",
     .arity = 2,
     .element = add,
     .span = add_span,
     .slopes = {SGBL_SLOPE_ONE, SGBL_SLOPE_ONE}},
    {.name = "subtract",
     .arity = 2,
     .element = subtract,
     .span = subtract_span,
     .slopes = {SGBL_SLOPE_ONE, SGBL_SLOPE_MINUS_ONE}},
    {.name = "multiply",
     .arity = 2,
     .element = multiply,
     .span = multiply_span,
     .slopes = {SGBL_SLOPE_SECOND, SGBL_SLOPE_FIRST}},
    {.name = "multiply_add",
     .arity = 3,
     .element = multiply_add,
     .span = multiply_add_span,
     .slopes = {SGBL_SLOPE_SECOND, SGBL_SLOPE_FIRST, SGBL_SLOPE_ONE}},
    {.name = "divide", .arity = 2, .element = divide, .span = divide_span},
    {.name = "fixed_power",
     .arity = 2,
     .element = fixed_power,
     .span = fixed_power_span,
     .slopes = {SGBL_SLOPE_STORED, SGBL_SLOPE_NONE}},
    {.name = "power", .arity = 2, .element = power_of},
    {.name = "where",
     .arity = 3,
     .element = where,
     .span = where_span,
     .slopes = {SGBL_SLOPE_NONE}},
    {.name = "maximum", .arity = 2, .element = maximum},
    {.name = "minimum", .arity = 2, .element = minimum},
    {.name = "abs", .arity = 1, .element = abs_of, .span = abs_span},
    {.name = "sign", .arity = 1, .element = sign_of, .slopes = {SGBL_SLOPE_NONE}},
    {.name = "less",
     .arity = 2,
     .element = less,
     .span = less_span,
     .slopes = {SGBL_SLOPE_NONE, SGBL_SLOPE_NONE}},
    {.name = "less_or_equal",
     .arity = 2,
     .element = less_or_equal,
     .span = less_or_equal_span,
     .slopes = {SGBL_SLOPE_NONE, SGBL_SLOPE_NONE}},
    {.name = "equal", .arity = 2, .element = equal, .slopes = {SGBL_SLOPE_NONE, SGBL_SLOPE_NONE}},
    {.name = "is_nan", .arity = 1, .element = is_nan, .slopes = {SGBL_SLOPE_NONE}},
    {.name = "floor", .arity = 1, .element = floor_of, .slopes = {SGBL_SLOPE_NONE}},
    {.name = "round", .arity = 1, .element = round_of, .slopes = {SGBL_SLOPE_NONE}},
    {.name = NULL}};

const sgbl_function *sgbl_find_function(const char *name) {
    const sgbl_function *lists[] = {sgbl_arithmetic_functions, sgbl_density_functions,
                                    sgbl_math_functions};
    for (size_t i = 0; i < sizeof lists / sizeof(const sgbl_function *); i++)
        for (const sgbl_function *function = lists[i]; function->name; function++)
            if (function->name[0] == name[0] && strcmp(function->name, name) == 0)
                return function;
    return NULL;
}
