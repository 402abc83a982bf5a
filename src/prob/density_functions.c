/* Pieces of log densities. lua/sgbl/dist/ adds them up; keeping them apart lets a piece that reads
 * only scalars, or only data, be worked out once. Counts have no derivative. */
#include "prob/functions.h"
#include "sgbl/special.h"

static bool is_count(double x) {
    return x >= 0 && x < INFINITY && x == floor(x);
}

SGBL_INLINED sgbl_dual standardize(double x, double center, double scale) {
    double inverse = 1 / scale, z = (x - center) * inverse;
    return (sgbl_dual){.value = z, .da = inverse, .db = -inverse, .dc = -z * inverse};
}

SGBL_INLINED sgbl_dual normal(double x, double mean, double sd) {
    double inverse = 1 / sd, z = (x - mean) * inverse, slope = z * inverse;
    return (sgbl_dual){.value = -0.5 * z * z, .da = -slope, .db = slope, .dc = z * slope};
}

SGBL_INLINED sgbl_dual log_normal(double x, double mean, double sd) {
    double log_x = log(x <= 0 ? 1 : x);
    sgbl_dual inner = normal(log_x, mean, sd);
    return (sgbl_dual){.value = x <= 0 ? -INFINITY : inner.value - log_x,
                       .da = (inner.da - 1) / x,
                       .db = inner.db,
                       .dc = inner.dc};
}

/* Far out z * z would overflow, and there log(1 + r * r) is 2 log r. */
SGBL_INLINED sgbl_dual student_t(SGBL_TWO_ARGUMENTS(z, degrees)) {
    double ratio = fabs(z) / sqrt(degrees);
    bool is_far = ratio > 1e100;
    double inner = is_far ? ratio : ratio * ratio, share = inner / (1 + inner);
    double log_term = log1p(inner) * (is_far ? 2 : 1);
    return (sgbl_dual){.value = -0.5 * (degrees + 1) * log_term,
                       .da = -(degrees + 1) / (degrees / z + z),
                       .db = 0.5 * ((1 + 1 / degrees) * share - log_term)};
}

static sgbl_dual student_t_constant(SGBL_ONE_ARGUMENT(degrees)) {
    return (sgbl_dual){.value = sgbl_log_rising(degrees / 2, 0.5) - 0.5 * log(M_PI * degrees),
                       .da = 0.5 * (sgbl_digamma_difference(degrees / 2, 0.5) - 1 / degrees)};
}

/* The logarithm of an indicator. */
SGBL_INLINED sgbl_dual at_least(SGBL_TWO_ARGUMENTS(x, bound)) {
    return (sgbl_dual){.value = x >= bound ? 0 : x < bound ? -INFINITY : NAN};
}

/* a log x, which is 0 when a is, and -inf for a negative or infinite x. */
SGBL_INLINED sgbl_dual times_log(SGBL_TWO_ARGUMENTS(a, x)) {
    double log_x = log(x < 0 ? 1 : x);
    return (sgbl_dual){.value = (x < 0) | (x == INFINITY) ? -INFINITY
                                : a == 0                  ? 0 * x
                                                          : a * log_x,
                       .da = log_x,
                       .db = a == 0 ? 0 : a / x};
}

/* Likewise a log(1 - x). */
SGBL_INLINED sgbl_dual times_log_complement(SGBL_TWO_ARGUMENTS(a, x)) {
    double log_rest = log1p(x > 1 ? 0 : -x);
    return (sgbl_dual){.value = (x > 1) | (x == -INFINITY) ? -INFINITY
                                : a == 0                   ? 0 * x
                                                           : a * log_rest,
                       .da = log_rest,
                       .db = a == 0 ? 0 : a / (x - 1)};
}

SGBL_INLINED sgbl_dual exponential(SGBL_TWO_ARGUMENTS(x, rate)) {
    return (sgbl_dual){.value = x < 0 ? -INFINITY : -rate * x, .da = -rate, .db = -x};
}

SGBL_INLINED sgbl_dual inverse_gamma(double x, double shape, double scale) {
    double log_x = log(x <= 0 ? 1 : x);
    return (sgbl_dual){.value = x <= 0 ? -INFINITY : -(shape + 1) * log_x - scale / x,
                       .da = (scale / x - shape - 1) / x,
                       .db = -log_x,
                       .dc = -1 / x};
}

static sgbl_dual log_beta(SGBL_TWO_ARGUMENTS(a, b)) {
    double small = a < b ? a : b, large = a < b ? b : a;
    return (sgbl_dual){.value =
                           small > 0 ? sgbl_log_gamma(small) - sgbl_log_rising(large, small) : NAN,
                       .da = -sgbl_digamma_difference(a, b),
                       .db = -sgbl_digamma_difference(b, a)};
}

static sgbl_dual log_rising(SGBL_TWO_ARGUMENTS(x, count)) {
    double step = is_count(count) ? count : 0;
    return (sgbl_dual){.value = x > 0 ? sgbl_log_rising(x, step) : NAN,
                       .da = sgbl_digamma_difference(x, step)};
}

/* Infinite unless k is a count, so that subtracting it rules other values out. */
static sgbl_dual log_factorial(SGBL_ONE_ARGUMENT(k)) {
    return (sgbl_dual){.value = is_count(k) ? sgbl_log_gamma(k + 1) : isnan(k) ? k : INFINITY};
}

/* Keeps a piece finite outside the support, where another piece is -inf. */
static sgbl_dual count_or_zero(SGBL_ONE_ARGUMENT(k)) {
    return (sgbl_dual){.value = is_count(k) ? k : 0};
}

static sgbl_dual log_choose(SGBL_TWO_ARGUMENTS(n, k)) {
    if (!is_count(n) || !is_count(k) || k > n)
        return (sgbl_dual){.value = isnan(k) ? k : -INFINITY};
    double fewer = fmin(k, n - k);
    if (fewer == 0)
        return (sgbl_dual){.value = 0};
    return (sgbl_dual){.value = sgbl_log_rising(n - fewer + 1, fewer) - sgbl_log_gamma(fewer + 1)};
}

/* `sign` is 1 for a success and -1 for a failure. */
SGBL_INLINED sgbl_dual bernoulli_logit(SGBL_TWO_ARGUMENTS(logit, sign)) {
    double margin = sign * logit, tail = exp(-fabs(margin));
    return (sgbl_dual){.value = (margin > 0 ? 0 : margin) - log1p(tail),
                       .da = sign * (margin > 0 ? tail : 1) / (1 + tail)};
}

SGBL_INLINED sgbl_dual binomial_logit(double logit, double k, double trials) {
    double tail = exp(-fabs(logit)), misses = logit > 0 ? trials - k : k;
    double surprises = trials * tail / (1 + tail);
    return (sgbl_dual){.value = (misses == 0 ? 0 : -misses * fabs(logit)) - trials * log1p(tail),
                       .da = logit > 0 ? surprises - misses : misses - surprises};
}

SGBL_INLINED sgbl_dual poisson_log(SGBL_TWO_ARGUMENTS(log_mean, k)) {
    double mean = exp(log_mean);
    return (sgbl_dual){.value = (k == 0 ? 0 : k * log_mean) - mean, .da = k - mean};
}

SGBL_INLINED sgbl_dual negative_binomial(double mean, double dispersion, double k) {
    sgbl_dual counted = times_log(k, mean, 0);
    double log_term = log1p(mean / dispersion), weight = (k + dispersion) / (mean + dispersion);
    return (sgbl_dual){.value = counted.value - (k + dispersion) * log_term - k * log(dispersion),
                       .da = counted.db - weight,
                       .db = 1 - weight - log_term};
}

/* A row's value is min(m, 0) - log(1 + exp(-|m|)) for the margin m. The arguments of the logarithms
 * lie in (1, 2], so they can be multiplied and just one taken. */
SGBL_VECTORIZED static double logistic_sum(size_t count, const double *signs, const double *eta,
                                           double scale, double *slopes) {
    _Static_assert(SGBL_CHUNK_ROWS < 1000, "the product must not overflow");
    double tails[SGBL_CHUNK_ROWS];
#pragma omp simd
    for (size_t i = 0; i < count; i++)
        tails[i] = exp(-fabs(eta[i]));

    double misses = 0, product = 1;
#pragma omp simd reduction(+ : misses) reduction(* : product)
    for (size_t i = 0; i < count; i++) {
        double margin = signs[i] * eta[i], tail = tails[i];
        misses += margin > 0 ? 0 : margin;
        product *= 1 + tail;
        slopes[i] = scale * signs[i] * (margin > 0 ? tail : 1) / (1 + tail);
    }
    return misses - log(product);
}

double sgbl_logistic_sum(size_t count, const double *signs, const double *eta, double scale,
                         double *slopes) {
    return logistic_sum(count, signs, eta, scale, slopes);
}

static double bernoulli_logit_sum(const sgbl_span_call *call) {
    return logistic_sum(call->count, call->arguments[1], call->arguments[0], 1, call->slopes[0]);
}

SGBL_VECTORIZED static void normal_span(const sgbl_span_call *call) {
    sgbl_run_element(normal, 3, call);
}

SGBL_VECTORIZED static void standardize_span(const sgbl_span_call *call) {
    sgbl_run_element(standardize, 3, call);
}

SGBL_VECTORIZED static void log_normal_span(const sgbl_span_call *call) {
    sgbl_run_element(log_normal, 3, call);
}

SGBL_VECTORIZED static void student_t_span(const sgbl_span_call *call) {
    sgbl_run_element(student_t, 2, call);
}

SGBL_VECTORIZED static void at_least_span(const sgbl_span_call *call) {
    sgbl_run_element(at_least, 0, call);
}

SGBL_VECTORIZED static void times_log_span(const sgbl_span_call *call) {
    sgbl_run_element(times_log, 2, call);
}

SGBL_VECTORIZED static void times_log_complement_span(const sgbl_span_call *call) {
    sgbl_run_element(times_log_complement, 2, call);
}

SGBL_VECTORIZED static void exponential_span(const sgbl_span_call *call) {
    sgbl_run_element(exponential, 2, call);
}

SGBL_VECTORIZED static void inverse_gamma_span(const sgbl_span_call *call) {
    sgbl_run_element(inverse_gamma, 3, call);
}

SGBL_VECTORIZED static void bernoulli_logit_span(const sgbl_span_call *call) {
    sgbl_run_element(bernoulli_logit, 1, call);
}

SGBL_VECTORIZED static void binomial_logit_span(const sgbl_span_call *call) {
    sgbl_run_element(binomial_logit, 1, call);
}

SGBL_VECTORIZED static void poisson_log_span(const sgbl_span_call *call) {
    sgbl_run_element(poisson_log, 1, call);
}

SGBL_VECTORIZED static void negative_binomial_span(const sgbl_span_call *call) {
    sgbl_run_element(negative_binomial, 2, call);
}

const sgbl_function sgbl_density_functions[] = {
    {.name = "normal", .arity = 3, .element = normal, .span = normal_span},
    {.name = "standardize", .arity = 3, .element = standardize, .span = standardize_span},
    {.name = "log_normal", .arity = 3, .element = log_normal, .span = log_normal_span},
    {.name = "student_t", .arity = 2, .element = student_t, .span = student_t_span},
    {.name = "student_t_constant", .arity = 1, .element = student_t_constant},
    {.name = "at_least",
     .arity = 2,
     .element = at_least,
     .span = at_least_span,
     .slopes = {SGBL_SLOPE_NONE, SGBL_SLOPE_NONE}},
    {.name = "times_log", .arity = 2, .element = times_log, .span = times_log_span},
    {.name = "times_log_complement",
     .arity = 2,
     .element = times_log_complement,
     .span = times_log_complement_span},
    {.name = "exponential", .arity = 2, .element = exponential, .span = exponential_span},
    {.name = "inverse_gamma", .arity = 3, .element = inverse_gamma, .span = inverse_gamma_span},
    {.name = "log_beta", .arity = 2, .element = log_beta},
    {.name = "log_rising",
     .arity = 2,
     .element = log_rising,
     .slopes = {SGBL_SLOPE_STORED, SGBL_SLOPE_NONE}},
    {.name = "count_or_zero", .arity = 1, .element = count_or_zero, .slopes = {SGBL_SLOPE_NONE}},
    {.name = "log_factorial", .arity = 1, .element = log_factorial, .slopes = {SGBL_SLOPE_NONE}},
    {.name = "log_choose",
     .arity = 2,
     .element = log_choose,
     .slopes = {SGBL_SLOPE_NONE, SGBL_SLOPE_NONE}},
    {.name = "bernoulli_logit",
     .arity = 2,
     .element = bernoulli_logit,
     .span = bernoulli_logit_span,
     .slopes = {SGBL_SLOPE_STORED, SGBL_SLOPE_NONE},
     .span_sum = bernoulli_logit_sum},
    {.name = "binomial_logit",
     .arity = 3,
     .element = binomial_logit,
     .span = binomial_logit_span,
     .slopes = {SGBL_SLOPE_STORED, SGBL_SLOPE_NONE, SGBL_SLOPE_NONE}},
    {.name = "poisson_log",
     .arity = 2,
     .element = poisson_log,
     .span = poisson_log_span,
     .slopes = {SGBL_SLOPE_STORED, SGBL_SLOPE_NONE}},
    {.name = "negative_binomial",
     .arity = 3,
     .element = negative_binomial,
     .span = negative_binomial_span,
     .slopes = {SGBL_SLOPE_STORED, SGBL_SLOPE_STORED, SGBL_SLOPE_NONE}},
    {.name = NULL}};
