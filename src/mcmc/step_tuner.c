#include "mcmc/step_tuner.h"

#include <math.h>

static const double STIFFNESS = 0.1, EARLY_DAMPING = 10, FORGETTING = 0.75;

/* Keeps the step positive and finite, whatever the acceptances are. */
static const double LARGEST_LOG_STEP = 230;

void sgbl_step_tuner_restart(sgbl_step_tuner *tuner, double step_size) {
    *tuner = (sgbl_step_tuner){.center = log(2 * step_size), .mean_log_step = log(step_size)};
}

double sgbl_step_tuner_update(sgbl_step_tuner *tuner, double shortfall) {
    tuner->count++;
    tuner->mean_shortfall += (shortfall - tuner->mean_shortfall) / (tuner->count + EARLY_DAMPING);
    double log_step = tuner->center - sqrt(tuner->count) / STIFFNESS * tuner->mean_shortfall;
    log_step = fmax(fmin(log_step, LARGEST_LOG_STEP), -LARGEST_LOG_STEP);
    tuner->mean_log_step += pow(tuner->count, -FORGETTING) * (log_step - tuner->mean_log_step);
    return exp(log_step);
}

double sgbl_step_tuner_result(const sgbl_step_tuner *tuner) {
    return exp(tuner->mean_log_step);
}
