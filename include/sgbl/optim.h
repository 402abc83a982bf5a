/* Optimizers, which descend a loss. A step allocates nothing, and its result does not depend on the
 * number of threads.
 *
 *     sgbl_named_array x = {"x", sgbl_vector_of(values, 3)};
 *     sgbl_optimizer *adam;
 *     sgbl_optimizer_new("adam", &x, 1, NULL, &adam);
 *     sgbl_optimizer_step(adam, &gradient);
 *     sgbl_optimizer_free(adam);
 */
#pragma once
#include "sgbl/array.h"
#include "sgbl/options.h"
#include "sgbl/state.h"
#include "sgbl/stop.h"

SGBL_BEGIN_DECLS

/* Each method reads only its own. The defaults are those of sgbl.optim in Lua. */
typedef struct {
    double learning_rate;
    double weight_decay, l1; /* the method sees gradient + weight_decay x + l1 sign(x) */
    double momentum;         /* ssd and sgd; from 0 and below 1, as are the next three */
    double memory;           /* rmsprop, adadelta and rmsspectral: weight of the old mean square */
    double beta1, beta2;     /* adam */
    double epsilon;          /* all but ssd and sgd */
    size_t rank; /* ssd: above 0, a cheaper step that follows so many singular vectors */
} sgbl_optimizer_options;

typedef struct sgbl_optimizer sgbl_optimizer;

/* `method` is "ssd", "sgd", "adagrad", "rmsprop", "adadelta", "adam" or "rmsspectral". The list is
 * copied. The names and the values, which are doubles or floats and share no memory, are borrowed
 * until the optimizer is freed. */
sgbl_status sgbl_optimizer_new(const char *method, const sgbl_named_array *parameters, size_t count,
                               const sgbl_optimizer_options *options, sgbl_optimizer **out);
void sgbl_optimizer_free(sgbl_optimizer *optimizer); /* accepts NULL */

/* Updates the parameters in place, from one gradient for each, in their order. EINVAL, with nothing
 * changed, if a gradient has the wrong shape, is not finite or shares memory with a parameter.
 * ENUMERIC if the step diverged, which spoils the parameters and the state. It takes no stop flag,
 * because half a step could not be resumed. */
sgbl_status sgbl_optimizer_step(sgbl_optimizer *optimizer, const sgbl_array *gradients);

/* For the parameter at `index`, from the next step on. A rate of 0 holds it still. */
sgbl_status sgbl_optimizer_set_learning_rate(sgbl_optimizer *optimizer, size_t index,
                                             double learning_rate);

/* The state, valid while the optimizer lives: the steps taken, then what is kept for each
 * parameter. Copying it into an optimizer with the same arguments and rates continues the run
 * exactly. */
const sgbl_field *sgbl_optimizer_fields(sgbl_optimizer *optimizer, size_t *count);

/* The direction of spectral descent: sum(s) U V' for a matrix U diag(s) V', and sum(|g|) sign(g)
 * for a vector g. Writes as many doubles as the gradient has, apart from it. EINVAL unless the
 * gradient is finite; ENUMERIC if the result is not. */
sgbl_status sgbl_optim_sharp(const sgbl_array *gradient, const sgbl_stop *stop, double *out);

SGBL_END_DECLS
