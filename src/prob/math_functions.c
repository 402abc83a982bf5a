#include "prob/functions.h"
#include "sgbl/special.h"

SGBL_INLINED sgbl_dual exp_of(SGBL_ONE_ARGUMENT(x)) {
    double value = exp(x);
    return (sgbl_dual){.value = value, .da = value};
}

SGBL_INLINED sgbl_dual expm1_of(SGBL_ONE_ARGUMENT(x)) {
    return (sgbl_dual){.value = expm1(x), .da = exp(x)};
}

SGBL_INLINED sgbl_dual log_of(SGBL_ONE_ARGUMENT(x)) {
    return (sgbl_dual){.value = log(x), .da = 1 / x};
}

SGBL_INLINED sgbl_dual log1p_of(SGBL_ONE_ARGUMENT(x)) {
    return (sgbl_dual){.value = log1p(x), .da = 1 / (1 + x)};
}

SGBL_INLINED sgbl_dual sqrt_of(SGBL_ONE_ARGUMENT(x)) {
    double root = sqrt(x);
    return (sgbl_dual){.value = root, .da = 0.5 / root};
}

SGBL_INLINED sgbl_dual tanh_of(SGBL_ONE_ARGUMENT(x)) {
    double value = tanh(x);
    return (sgbl_dual){.value = value, .da = 1 - value * value};
}

SGBL_INLINED sgbl_dual sigmoid(SGBL_ONE_ARGUMENT(x)) {
    double tail = exp(-fabs(x)), share = 1 / (1 + tail);
    return (sgbl_dual){.value = (x > 0 ? 1 : tail) * share, .da = tail * share * share};
}

SGBL_INLINED sgbl_dual softplus(SGBL_ONE_ARGUMENT(x)) {
    double tail = exp(-fabs(x));
    return (sgbl_dual){.value = (x > 0 ? x : 0) + log1p(tail),
                       .da = (x > 0 ? 1 : tail) / (1 + tail)};
}

/* Equal arguments may both be infinite, so their gap is not found by subtracting. */
SGBL_INLINED double minus_gap(double a, double b) {
    double gap = fabs(a - b);
    return a == b ? 0 : -gap;
}

SGBL_INLINED sgbl_dual logaddexp(SGBL_TWO_ARGUMENTS(a, b)) {
    double tail = exp(minus_gap(a, b));
    double larger = 1 / (1 + tail), smaller = tail * larger;
    return (sgbl_dual){.value = (a > b ? a : b) + log1p(tail),
                       .da = a > b ? larger : smaller,
                       .db = a > b ? smaller : larger};
}

static sgbl_dual sin_of(SGBL_ONE_ARGUMENT(x)) {
    return (sgbl_dual){.value = sin(x), .da = cos(x)};
}

static sgbl_dual cos_of(SGBL_ONE_ARGUMENT(x)) {
    return (sgbl_dual){.value = cos(x), .da = -sin(x)};
}

static sgbl_dual lgamma_of(SGBL_ONE_ARGUMENT(x)) {
    return (sgbl_dual){.value = sgbl_log_gamma(x), .da = sgbl_digamma(x)};
}

static sgbl_dual log_normal_cdf(SGBL_ONE_ARGUMENT(x)) {
    double value = sgbl_log_normal_cdf(x);
    return (sgbl_dual){.value = value, .da = exp(-0.5 * x * x - SGBL_LOG_SQRT_TWO_PI - value)};
}

SGBL_VECTORIZED static void exp_span(const sgbl_span_call *call) {
    sgbl_run_element(exp_of, 1, call);
}

SGBL_VECTORIZED static void expm1_span(const sgbl_span_call *call) {
    sgbl_run_element(expm1_of, 1, call);
}

SGBL_VECTORIZED static void log_span(const sgbl_span_call *call) {
    sgbl_run_element(log_of, 1, call);
}

SGBL_VECTORIZED static void log1p_span(const sgbl_span_call *call) {
    sgbl_run_element(log1p_of, 1, call);
}

SGBL_VECTORIZED static void sqrt_span(const sgbl_span_call *call) {
    sgbl_run_element(sqrt_of, 1, call);
}

SGBL_VECTORIZED static void tanh_span(const sgbl_span_call *call) {
    sgbl_run_element(tanh_of, 1, call);
}

SGBL_VECTORIZED static void sigmoid_span(const sgbl_span_call *call) {
    sgbl_run_element(sigmoid, 1, call);
}

SGBL_VECTORIZED static void softplus_span(const sgbl_span_call *call) {
    sgbl_run_element(softplus, 1, call);
}

SGBL_VECTORIZED static void logaddexp_span(const sgbl_span_call *call) {
    sgbl_run_element(logaddexp, 2, call);
}

/* Each term is the larger argument minus the logarithm of its share. Shares lie in [1/2, 1], so
 * they can be multiplied and just one logarithm taken. */
SGBL_VECTORIZED static double logaddexp_sum(const sgbl_span_call *call) {
    const double *a = call->arguments[0], *b = call->arguments[1];
    double *tails = call->values, *da = call->slopes[0], *db = call->slopes[1];
    size_t count = call->count;
#pragma omp simd
    for (size_t i = 0; i < count; i++)
        tails[i] = exp(minus_gap(a[i], b[i]));

    double total = 0, product = 1;
#pragma omp simd reduction(+ : total) reduction(* : product)
    for (size_t i = 0; i < count; i++) {
        double first = a[i], second = b[i], larger = 1 / (1 + tails[i]),
               smaller = tails[i] * larger;
        total += first > second ? first : second;
        product *= larger;
        da[i] = first > second ? larger : smaller;
        db[i] = first > second ? smaller : larger;
    }
    return total - log(product);
}

const sgbl_function sgbl_math_functions[] = {
    {.name = "exp", .arity = 1, .element = exp_of, .span = exp_span},
    {.name = "expm1", .arity = 1, .element = expm1_of, .span = expm1_span},
    {.name = "log", .arity = 1, .element = log_of, .span = log_span},
    {.name = "log1p", .arity = 1, .element = log1p_of, .span = log1p_span},
    {.name = "sqrt", .arity = 1, .element = sqrt_of, .span = sqrt_span},
    {.name = "tanh", .arity = 1, .element = tanh_of, .span = tanh_span},
    {.name = "sigmoid", .arity = 1, .element = sigmoid, .span = sigmoid_span},
    {.name = "softplus", .arity = 1, .element = softplus, .span = softplus_span},
    {.name = "logaddexp",
     .arity = 2,
     .element = logaddexp,
     .span = logaddexp_span,
     .span_sum = logaddexp_sum},
    {.name = "sin", .arity = 1, .element = sin_of},
    {.name = "cos", .arity = 1, .element = cos_of},
    {.name = "lgamma", .arity = 1, .element = lgamma_of},
    {.name = "log_normal_cdf", .arity = 1, .element = log_normal_cdf},
    {.name = NULL}};
