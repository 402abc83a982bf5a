/* Softmax and Gaussian likelihoods of a net's outputs. */
#include <math.h>

#include "models/net/net.h"
#include "sgbl/special.h"

/* A rarer class adds nothing that a float can hold, and its slopes would shrink to subnormal
 * numbers on their way back, which some processors multiply a hundred times more slowly. */
static const double LEAST_LOG_PROBABILITY = -40;

double sgbl_net_log_sum_exp(const float *values, size_t count) {
    float largest = values[0];
    for (size_t i = 1; i < count; i++)
        largest = values[i] > largest ? values[i] : largest;
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += expf(values[i] - largest);
    return largest + log(sum);
}

static double softmax_likelihood(const sgbl_net *net, size_t row, const float *logits,
                                 const sgbl_gradient *gradient, float *slopes) {
    size_t classes = net->options.outputs, label = (size_t)net->targets[row];
    double log_total = sgbl_net_log_sum_exp(logits, classes);
    for (size_t k = 0; gradient && k < classes; k++) {
        double log_probability = logits[k] - log_total;
        double probability = log_probability < LEAST_LOG_PROBABILITY ? 0 : exp(log_probability);
        slopes[k] = (float)(gradient->scale * ((k == label) - probability));
    }
    return logits[label] - log_total;
}

static double gaussian_likelihood(const sgbl_net *net, const float *x, size_t row,
                                  const float *means, const sgbl_gradient *gradient,
                                  float *slopes) {
    size_t outputs = net->options.outputs;
    double total = 0;
    for (size_t k = 0; k < outputs; k++) {
        double log_sd = net->learns_noise ? x[net->log_noise_sd + k] : log(net->options.noise_sd);
        double sd = exp(log_sd), z = ((double)net->targets[row * outputs + k] - means[k]) / sd;
        total -= 0.5 * z * z + log_sd + SGBL_LOG_SQRT_TWO_PI;
        if (!gradient)
            continue;
        slopes[k] = (float)(gradient->scale * z / sd);
        if (net->learns_noise)
            ((float *)gradient->values)[net->log_noise_sd + k] +=
                (float)(gradient->scale * (z * z - 1));
    }
    return total;
}

double sgbl_net_row_likelihood(const sgbl_net *net, const float *x, size_t row,
                               const float *outputs, const sgbl_gradient *gradient, float *slopes) {
    if (net->options.is_softmax)
        return softmax_likelihood(net, row, outputs, gradient, slopes);
    return gaussian_likelihood(net, x, row, outputs, gradient, slopes);
}
