/* An optimizer that owns its state, for C programs. In Lua the state is Lua's own. */
#include <math.h>
#include <stdlib.h>

#include "core/defaults.h"
#include "core/memory.h"
#include "core/sizes.h"
#include "linalg/array_internal.h"
#include "optim/rule.h"
#include "optim/sharp/tracked.h"
#include "optim/step.h"
#include "sgbl/optim.h"

struct sgbl_optimizer {
    const sgbl_optim_rule *rule;
    sgbl_optim_settings settings;
    size_t count;
    sgbl_optim_block *blocks;
    sgbl_field *fields; /* the steps, then what each block keeps, which the field owns */
    double *workspace;
};

static sgbl_status check_rate(const char *name, double value) {
    if (!(value >= 0 && isfinite(value)))
        return sgbl_fail(SGBL_EINVAL, "%s is %g, but must be finite and at least 0", name, value);
    return SGBL_OK;
}

static bool is_fraction(double value) {
    return value >= 0 && value < 1;
}

static sgbl_status choose_settings(const sgbl_optim_rule *rule,
                                   const sgbl_optimizer_options *options,
                                   sgbl_optim_settings *out) {
    const sgbl_optim_settings *usual = &rule->defaults;
    *out = (sgbl_optim_settings){.momentum = sgbl_or_default(options->momentum, 0),
                                 .memory = sgbl_or_default(options->memory, usual->memory),
                                 .beta1 = sgbl_or_default(options->beta1, usual->beta1),
                                 .beta2 = sgbl_or_default(options->beta2, usual->beta2),
                                 .epsilon = sgbl_or_default(options->epsilon, usual->epsilon)};
    if (!is_fraction(out->momentum) || !is_fraction(out->memory) || !is_fraction(out->beta1) ||
        !is_fraction(out->beta2))
        return sgbl_fail(SGBL_EINVAL,
                         "momentum, memory, beta1 and beta2 must be at least 0 and below 1");
    sgbl_status status = check_rate("epsilon", out->epsilon);
    if (status == SGBL_OK)
        status = check_rate("learning_rate", options->learning_rate);
    if (status == SGBL_OK)
        status = check_rate("weight_decay", options->weight_decay);
    return status == SGBL_OK ? check_rate("l1", options->l1) : status;
}

/* Against the first `count` parameters. */
static sgbl_status check_apart(const sgbl_optimizer *optimizer, size_t count,
                               const sgbl_array *array, const char *what) {
    sgbl_status status = sgbl_array_check(array, what);
    for (size_t i = 0; i < count && status == SGBL_OK; i++)
        if (sgbl_arrays_overlap(array, &optimizer->blocks[i].parameter))
            status = sgbl_fail(SGBL_EINVAL, "%s shares memory with \"%s\"", what,
                               optimizer->blocks[i].name);
    return status;
}

static sgbl_status add_block(sgbl_optimizer *optimizer, const sgbl_named_array *parameter,
                             const sgbl_optimizer_options *options) {
    size_t index = optimizer->count;
    if (!parameter->name)
        return sgbl_fail(SGBL_EINVAL, "parameter %zu has no name", index + 1);
    sgbl_status status = check_apart(optimizer, index, &parameter->array, parameter->name);
    if (status != SGBL_OK)
        return status;
    if (!sgbl_array_is_dense(&parameter->array))
        return sgbl_fail(SGBL_EINVAL, "\"%s\" must hold doubles or floats", parameter->name);

    size_t size = sgbl_array_count(&parameter->array);
    size_t accumulators = sgbl_optim_accumulators(optimizer->rule, &optimizer->settings);
    size_t rank = optimizer->rule == &sgbl_optim_ssd
                      ? sgbl_tracked_rank(&parameter->array, options->rank)
                      : 0;
    size_t kept = accumulators * size + parameter->array.cols * rank;
    double *values = sgbl_allocate_zeros(kept, sizeof *values);
    if (!values)
        return SGBL_ENOMEM;
    optimizer->fields[1 + index] =
        (sgbl_field){.name = parameter->name, .values = values, .count = kept};
    sgbl_optim_block *block = &optimizer->blocks[optimizer->count++];
    *block = (sgbl_optim_block){
        .name = parameter->name,
        .parameter = parameter->array,
        .rank = rank,
        .basis = rank > 0 ? values + accumulators * size : NULL,
        .learning_rate = sgbl_or_default(options->learning_rate, optimizer->rule->learning_rate),
        .weight_decay = sgbl_or_default(options->weight_decay, 0),
        .l1 = sgbl_or_default(options->l1, 0)};
    for (size_t k = 0; k < accumulators; k++)
        block->accumulators[k] = values + k * size;
    return SGBL_OK;
}

static sgbl_status set_up(sgbl_optimizer *optimizer, const sgbl_named_array *parameters,
                          size_t count, const sgbl_optimizer_options *options) {
    optimizer->blocks = sgbl_allocate(count, sizeof *optimizer->blocks);
    optimizer->fields = sgbl_allocate(count + 1, sizeof *optimizer->fields);
    if (!optimizer->blocks || !optimizer->fields)
        return SGBL_ENOMEM;
    optimizer->fields[0] =
        (sgbl_field){.name = "steps", .integer = &optimizer->settings.step, .limit = INT64_MAX};
    sgbl_status status = choose_settings(optimizer->rule, options, &optimizer->settings);
    if (status != SGBL_OK)
        return status;
    size_t doubles = 0;
    for (size_t i = 0; i < count; i++) {
        status = add_block(optimizer, &parameters[i], options);
        if (status != SGBL_OK)
            return status;
        doubles = sgbl_larger(doubles, sgbl_optim_workspace(optimizer->rule, &parameters[i].array,
                                                            optimizer->blocks[i].rank));
    }
    optimizer->workspace = sgbl_allocate(doubles, sizeof(double));
    return optimizer->workspace ? SGBL_OK : SGBL_ENOMEM;
}

sgbl_status sgbl_optimizer_new(const char *method, const sgbl_named_array *parameters, size_t count,
                               const sgbl_optimizer_options *options, sgbl_optimizer **out) {
    static const sgbl_optimizer_options defaults;
    *out = NULL;
    const sgbl_optim_rule *rule = sgbl_optim_find(method);
    if (!rule)
        return sgbl_fail(SGBL_EINVAL, "there is no optimizer \"%s\"", method);
    if (count == 0)
        return sgbl_fail(SGBL_EINVAL, "there are no parameters");
    sgbl_optimizer *optimizer = calloc(1, sizeof *optimizer);
    if (!optimizer)
        return sgbl_out_of_memory();
    optimizer->rule = rule;
    sgbl_status status = set_up(optimizer, parameters, count, options ? options : &defaults);
    if (status == SGBL_OK)
        *out = optimizer;
    else
        sgbl_optimizer_free(optimizer);
    return status;
}

void sgbl_optimizer_free(sgbl_optimizer *optimizer) {
    if (!optimizer)
        return;
    for (size_t i = 0; i < optimizer->count; i++)
        free(optimizer->fields[1 + i].values);
    free(optimizer->fields);
    free(optimizer->blocks);
    free(optimizer->workspace);
    free(optimizer);
}

sgbl_status sgbl_optimizer_step(sgbl_optimizer *optimizer, const sgbl_array *gradients) {
    for (size_t i = 0; i < optimizer->count; i++) {
        sgbl_status status = check_apart(optimizer, optimizer->count, &gradients[i], "a gradient");
        if (status != SGBL_OK)
            return status;
        optimizer->blocks[i].gradient = gradients[i];
    }
    sgbl_optim_settings next = optimizer->settings;
    next.step++;
    sgbl_status status = sgbl_optim_step(optimizer->rule, &next, optimizer->blocks,
                                         optimizer->count, optimizer->workspace);
    if (status == SGBL_OK)
        optimizer->settings = next;
    return status;
}

sgbl_status sgbl_optimizer_set_learning_rate(sgbl_optimizer *optimizer, size_t index,
                                             double learning_rate) {
    if (index >= optimizer->count)
        return sgbl_fail(SGBL_EINVAL, "parameter %zu is past the optimizer's %zu", index + 1,
                         optimizer->count);
    sgbl_status status = check_rate("learning_rate", learning_rate);
    if (status == SGBL_OK)
        optimizer->blocks[index].learning_rate = learning_rate;
    return status;
}

const sgbl_field *sgbl_optimizer_fields(sgbl_optimizer *optimizer, size_t *count) {
    *count = 1 + optimizer->count;
    return optimizer->fields;
}
