/* Nesterov's dual averaging of the log step size, as in Hoffman and Gelman (2014). */
#pragma once

typedef struct {
    double center, count, mean_shortfall, mean_log_step;
} sgbl_step_tuner;

void sgbl_step_tuner_restart(sgbl_step_tuner *tuner, double step_size);

/* Returns the next step size to try. `shortfall` is the target acceptance minus the actual one. */
double sgbl_step_tuner_update(sgbl_step_tuner *tuner, double shortfall);

double sgbl_step_tuner_result(const sgbl_step_tuner *tuner);
