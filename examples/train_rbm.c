/* Trains an RBM on 3 x 3 bars and stripes, by stochastic spectral descent on persistent chains. The
 * model is small enough for an exact log Z, so the program can check what was learned. An
 * argument sets the seed. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "sgbl/sgbl.h"

enum { SIDE = 3, VISIBLE = SIDE * SIDE, HIDDEN = 12, ROWS = 2 << SIDE };
enum { BATCH_SIZE = 8, CHAINS = 64, GIBBS_STEPS = 5, ITERATIONS = 3000, BLOCKS = 3 };

/* The parameters, or their gradient. */
typedef struct {
    double weights[VISIBLE * HIDDEN], visible_bias[VISIBLE], hidden_bias[HIDDEN];
} values;

/* Each image has some whole rows on, or some whole columns. */
static void draw_images(const sgbl_array *images) {
    for (size_t row = 0; row < ROWS; row++) {
        for (size_t pixel = 0; pixel < VISIBLE; pixel++) {
            size_t line = row < ROWS / 2 ? pixel / SIDE : pixel % SIDE;
            sgbl_array_set(images, row, pixel, (double)(row >> line & 1));
        }
    }
}

typedef struct {
    sgbl_key key;
    sgbl_rbm rbm;
    sgbl_rbm_workspace *work;
    sgbl_optimizer *ssd;
    sgbl_array images, chains;
} training;

/* The model's half of the gradient comes from chains that go on from where they last stood. */
static sgbl_status find_gradient(const training *run, uint64_t iteration, values *out) {
    sgbl_batches batches = {.key = sgbl_key_named(run->key, "batches"),
                            .rows = ROWS,
                            .batch_size = BATCH_SIZE,
                            .shuffle = true};
    sgbl_rbm_gibbs_options gibbs = {.key = sgbl_key_named(run->key, "chains"),
                                    .step = iteration,
                                    .gibbs_steps = GIBBS_STEPS,
                                    .init = &run->chains};
    sgbl_rbm_gradient_options options = {.samples = &run->chains};
    sgbl_rbm_parameters gradient = {.weights = out->weights,
                                    .visible_bias = out->visible_bias,
                                    .hidden_bias = out->hidden_bias};

    size_t rows[BATCH_SIZE];
    size_t count = sgbl_batches_at(&batches, iteration, rows);
    sgbl_array batch;
    sgbl_status status = sgbl_array_take(&run->images, rows, count, &batch);
    if (status == SGBL_OK)
        status = sgbl_rbm_gibbs(run->work, &run->rbm, &gibbs, NULL, &run->chains, NULL);
    if (status == SGBL_OK)
        status = sgbl_rbm_gradient(run->work, &run->rbm, &batch, &options, NULL, &gradient, NULL);
    sgbl_array_free(&batch);
    return status;
}

static sgbl_status train(const training *run) {
    values gradient;
    sgbl_array gradients[BLOCKS] = {sgbl_matrix_of(gradient.weights, VISIBLE, HIDDEN),
                                    sgbl_vector_of(gradient.visible_bias, VISIBLE),
                                    sgbl_vector_of(gradient.hidden_bias, HIDDEN)};
    sgbl_status status = SGBL_OK;
    for (uint64_t iteration = 0; iteration < ITERATIONS && status == SGBL_OK; iteration++) {
        /* A rate that falls to 0 lets the chains catch up with the model. */
        double rate = 0.5 * (1 - (double)iteration / ITERATIONS);
        for (size_t block = 0; block < BLOCKS && status == SGBL_OK; block++)
            status = sgbl_optimizer_set_learning_rate(run->ssd, block, rate);
        if (status == SGBL_OK)
            status = find_gradient(run, iteration, &gradient);
        if (status == SGBL_OK)
            status = sgbl_optimizer_step(run->ssd, gradients);
    }
    return status;
}

/* After a failure, whatever was made is still in `run`, to be freed. */
static sgbl_status set_up(training *run, values *model) {
    sgbl_rng rng = sgbl_rng_at(sgbl_key_named(run->key, "weights"), 0, 0);
    for (size_t i = 0; i < VISIBLE * HIDDEN; i++)
        model->weights[i] = 0.1 * sgbl_random_normal(&rng);
    run->rbm = (sgbl_rbm){.visible = VISIBLE,
                          .hidden = HIDDEN,
                          .parameters = {model->weights, model->visible_bias, model->hidden_bias}};
    sgbl_named_array parameters[BLOCKS] = {
        {"weights", sgbl_matrix_of(model->weights, VISIBLE, HIDDEN)},
        {"visible_bias", sgbl_vector_of(model->visible_bias, VISIBLE)},
        {"hidden_bias", sgbl_vector_of(model->hidden_bias, HIDDEN)}};

    sgbl_status status = sgbl_optimizer_new("ssd", parameters, BLOCKS, NULL, &run->ssd);
    if (status == SGBL_OK)
        status = sgbl_rbm_workspace_new(&run->work);
    if (status == SGBL_OK)
        status = sgbl_array_new(SGBL_BITS, CHAINS, VISIBLE, 0, &run->chains);
    if (status == SGBL_OK)
        status = sgbl_array_new(SGBL_BITS, ROWS, VISIBLE, 0, &run->images);
    if (status == SGBL_OK)
        draw_images(&run->images);
    return status;
}

static sgbl_status mean_log_likelihood(const training *run, double *out) {
    double log_z = 0, energies[ROWS];
    sgbl_status status = sgbl_rbm_log_z(run->work, &run->rbm, NULL, &log_z);
    if (status == SGBL_OK)
        status = sgbl_rbm_free_energy(run->work, &run->rbm, &run->images, NULL, energies);
    *out = -log_z;
    for (size_t row = 0; row < ROWS && status == SGBL_OK; row++)
        *out -= energies[row] / ROWS;
    return status;
}

int main(int argc, char **argv) {
    training run = {.key = sgbl_key_from_seed(argc > 1 ? strtoull(argv[1], NULL, 10) : 1)};
    values model = {0};
    double learned = 0;
    sgbl_status status = set_up(&run, &model);
    if (status == SGBL_OK)
        status = train(&run);
    if (status == SGBL_OK)
        status = mean_log_likelihood(&run, &learned);
    sgbl_optimizer_free(run.ssd);
    sgbl_rbm_workspace_free(run.work);
    sgbl_array_free(&run.chains);
    sgbl_array_free(&run.images);
    if (status != SGBL_OK) {
        (void)fprintf(stderr, "%s\n", sgbl_last_error());
        return EXIT_FAILURE;
    }

    /* No model beats the data's own frequencies, where the blank and the full image count twice.
     * Every pixel is on half the time, so independent pixels cost one bit each. */
    double best = -log(ROWS) + 4.0 / ROWS * log(2), independent = -VISIBLE * log(2);
    printf("nats an image: %.3f learned, %.3f at best, %.3f with independent pixels\n", learned,
           best, independent);
    bool is_close = learned <= best && best - learned < (best - independent) / 5;
    return is_close ? EXIT_SUCCESS : EXIT_FAILURE;
}
