#include <inttypes.h>
#include <string.h>

#include "core/sizes.h"
#include "linalg/array_internal.h"
#include "linalg/finite.h"
#include "optim/rule.h"
#include "optim/sharp/sharp.h"
#include "optim/sharp/tracked.h"
#include "optim/step.h"

const sgbl_optim_rule *sgbl_optim_find(const char *name) {
    static const sgbl_optim_rule *const rules[] = {
        &sgbl_optim_ssd,      &sgbl_optim_sgd,  &sgbl_optim_adagrad,     &sgbl_optim_rmsprop,
        &sgbl_optim_adadelta, &sgbl_optim_adam, &sgbl_optim_rmsspectral, NULL};
    for (size_t i = 0; rules[i]; i++)
        if (strcmp(rules[i]->name, name) == 0)
            return rules[i];
    return NULL;
}

size_t sgbl_optim_accumulators(const sgbl_optim_rule *rule, const sgbl_optim_settings *settings) {
    return rule->accumulators + (rule->has_momentum && settings->momentum != 0);
}

size_t sgbl_optim_workspace(const sgbl_optim_rule *rule, const sgbl_array *parameter, size_t rank) {
    if (!rule->step)
        return 0;
    size_t tracked = rank > 0 ? sgbl_tracked_workspace(parameter, rank) : 0;
    return 2 * sgbl_array_count(parameter) + sgbl_larger(sgbl_sharp_workspace(parameter), tracked);
}

static sgbl_status check_block(const sgbl_optim_block *block) {
    const sgbl_array *parameter = &block->parameter, *gradient = &block->gradient;
    if (!sgbl_array_is_dense(parameter) || !sgbl_array_is_dense(gradient))
        return sgbl_fail(SGBL_EINVAL, "\"%s\" and its gradient must hold doubles or floats",
                         block->name);
    if (gradient->rows != parameter->rows || gradient->cols != parameter->cols ||
        gradient->is_vector != parameter->is_vector)
        return sgbl_fail(SGBL_EINVAL, "\"%s\" is a %s, but its gradient is a %s", block->name,
                         sgbl_array_shape(parameter).text, sgbl_array_shape(gradient).text);
    if (sgbl_array_check_finite(gradient) != SGBL_OK)
        return sgbl_fail(SGBL_EINVAL, "the gradient of \"%s\" %s", block->name, sgbl_last_error());
    return SGBL_OK;
}

static sgbl_status step_block(const sgbl_optim_rule *rule, const sgbl_optim_settings *settings,
                              const sgbl_optim_block *block, double *workspace) {
    if (sgbl_array_count(&block->parameter) == 0)
        return SGBL_OK;
    if (rule->step)
        return rule->step(block, settings, workspace);
    sgbl_sweep sweep = {.kernel = rule->update, .reads_gradient = true, .writes_parameter = true};
    return sgbl_optim_sweep(block, settings, sweep);
}

sgbl_status sgbl_optim_step(const sgbl_optim_rule *rule, const sgbl_optim_settings *settings,
                            const sgbl_optim_block *blocks, size_t count, double *workspace) {
    for (size_t i = 0; i < count; i++) {
        sgbl_status status = check_block(&blocks[i]);
        if (status != SGBL_OK)
            return status;
    }
    for (size_t i = 0; i < count; i++) {
        sgbl_status status = step_block(rule, settings, &blocks[i], workspace);
        if (status != SGBL_OK)
            return sgbl_fail(status,
                             "%s diverged at step %" PRIu64
                             ", in \"%s\": %s; try a smaller learning_rate",
                             rule->name, settings->step, blocks[i].name, sgbl_last_error());
    }
    return SGBL_OK;
}
