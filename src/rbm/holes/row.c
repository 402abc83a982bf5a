/* Setting up the RBM over each row's holes, and its conditionals. */
#include "rbm/holes/row.h"

#include <string.h>

#include "core/blas.h"
#include "sgbl/random.h"
#include "sgbl/threads.h"
#include "simd/sums.h"

typedef struct {
    const sgbl_array *data;
    const sgbl_rbm_hole_options *options;
    hole_visitor visit;
    void *context;
    /* Of the present chunk. */
    const rbm_form *form;
    const rbm_lists *lists;
    size_t first_row, most_inputs, slot_doubles, slot_runs;
    double *fields, *memory;
    size_t *indices;
    rbm_layer *runs;
} visit_job;

double *sgbl_rbm_hole_take(hole_row *row, size_t count) {
    double *taken = memset(row->memory, 0, count * sizeof *taken);
    row->memory += count;
    return taken;
}

/* Each run of the whole layer gives one of its missing columns, if it has any. */
static void find_holes(hole_row *row, rbm_layer *runs) {
    row->layer = (rbm_layer){.unit = &sgbl_rbm_mixed, .kind = RBM_MIXED, .runs = runs};
    RBM_FOR_RUNS(run, &row->form->visible) {
        size_t first_hole = row->holes, first_input = row->inputs;
        for (size_t k = 0, columns = rbm_columns(run); k < columns; k++) {
            if (!isnan(row->values[run->first_column + k]))
                continue;
            row->columns[row->holes++] = run->first_column + k;
            for (size_t a = 0; a < run->categories; a++)
                row->places[row->inputs++] = run->first_input + k * run->categories + a;
        }
        if (row->holes == first_hole)
            continue;
        rbm_layer *own = &runs[row->layer.run_count++];
        *own = *run;
        own->units = row->inputs - first_input;
        own->reals = run->reals > 0 ? own->units : 0;
        own->first_column = first_hole;
        own->first_input = first_input;
        row->layer.reals += own->reals;
    }
    row->layer.units = row->inputs;
}

static void gather_parameters(hole_row *row, rbm_combination known) {
    const rbm_form *form = row->form;
    size_t inputs = row->inputs, hidden = row->hidden;
    row->weights = row->memory;
    row->memory += inputs * hidden;
    row->visible_bias = sgbl_rbm_hole_take(row, inputs);
    row->constant = form->constant;
    for (size_t i = 0; i < inputs; i++) {
        size_t place = row->places[i];
        memcpy(row->weights + i * hidden, form->weights + place * hidden, hidden * sizeof(double));
        row->visible_bias[i] = form->visible_bias[place];
        row->constant += rbm_is_real(&form->visible, place) ? log(rbm_sd(form, place)) : 0;
    }
    for (size_t k = 0; k < known.count; k++) {
        double value = known.factors[k];
        double curvature = rbm_is_real(&form->visible, known.rows[k]) ? 0.5 : 0;
        row->constant += value * (form->visible_bias[known.rows[k]] - curvature * value);
    }
}

static sgbl_status visit_row(void *context, size_t place, size_t slot) {
    const visit_job *job = context;
    const rbm_form *form = job->form;
    size_t hidden = form->hidden.units, index = job->first_row + place;
    hole_row row = {.form = form,
                    .index = index,
                    .rng = sgbl_rng_at(job->options->key, index, job->options->step),
                    .hidden = hidden,
                    .columns = job->indices + 2 * slot * job->most_inputs,
                    .places = job->indices + (2 * slot + 1) * job->most_inputs,
                    .hidden_bias = job->fields + place * hidden,
                    .memory = job->memory + slot * job->slot_doubles};
    row.values = sgbl_rbm_hole_take(&row, job->data->cols);
    sgbl_array_read_row(job->data, index, row.values);
    find_holes(&row, job->runs + slot * job->slot_runs);
    gather_parameters(&row, rbm_list(job->lists, place));
    row.states = row.memory;
    row.down = row.states + HOLE_BLOCK * row.inputs;
    row.features = row.down + HOLE_BLOCK * row.inputs;
    row.up = row.features + HOLE_BLOCK * hidden;
    row.spare = row.up + HOLE_BLOCK * hidden;
    row.memory = row.spare + sgbl_larger(row.inputs + hidden, job->data->cols);
    sgbl_status status = job->visit(&row, job->context);
    return status ? status : sgbl_poll(form->stop);
}

static size_t count_most_inputs(const visit_job *job, double *values) {
    size_t most = 0;
    for (size_t row = 0; row < job->lists->count; row++) {
        sgbl_array_read_row(job->data, job->first_row + row, values);
        size_t inputs = 0;
        RBM_FOR_RUNS(run, &job->form->visible)
            for (size_t k = 0, columns = rbm_columns(run); k < columns; k++)
                inputs += isnan(values[run->first_column + k]) ? run->categories : 0;
        most = sgbl_larger(most, inputs);
    }
    return most;
}

static sgbl_status visit_chunk(const rbm_form *form, const rbm_lists *lists, size_t first_row,
                               void *context) {
    visit_job *job = context;
    size_t hidden = form->hidden.units, columns = job->data->cols, slots = sgbl_threads();
    double *values = sgbl_rbm_take(form->work, columns, sizeof *values);
    if (!values)
        return SGBL_ENOMEM;
    job->form = form;
    job->lists = lists;
    job->first_row = first_row;
    size_t inputs = job->most_inputs = count_most_inputs(job, values);
    size_t vectors = HOLE_VECTORS + 2 * HOLE_BLOCK + 2;
    job->slot_doubles =
        rbm_slot_stride(inputs * hidden + vectors * (inputs + hidden) + 2 * columns);
    job->slot_runs = sgbl_larger(form->visible.run_count, 1);
    job->fields = sgbl_rbm_take(form->work, lists->count * hidden, sizeof *job->fields);
    job->memory = sgbl_rbm_take(form->work, job->slot_doubles, slots * sizeof *job->memory);
    job->indices = sgbl_rbm_take(form->work, 2 * inputs + 1, slots * sizeof *job->indices);
    job->runs = sgbl_rbm_take(form->work, job->slot_runs, slots * sizeof *job->runs);
    if (!job->fields || !job->memory || !job->indices || !job->runs)
        return SGBL_ENOMEM;
    sgbl_rbm_hidden_fields(form, lists, job->fields);
    return sgbl_parallel_for(lists->count, visit_row, job);
}

sgbl_status sgbl_rbm_visit_holes(sgbl_rbm_workspace *work, const sgbl_rbm *rbm,
                                 const sgbl_array *data, const sgbl_rbm_hole_options *options,
                                 const sgbl_stop *stop, hole_visitor visit, void *context) {
    rbm_form form;
    sgbl_status status = sgbl_rbm_begin(work, rbm, 1, stop, &form);
    form.allows_holes = true;
    visit_job job = {.data = data, .options = options, .visit = visit, .context = context};
    return status ? status : sgbl_rbm_for_each_chunk(&form, RBM_VISIBLE, data, visit_chunk, &job);
}

/* out = bias + in x the weights, or x their transpose. */
static void multiply(const hole_row *row, bool is_down, size_t count, const double *in,
                     const double *bias, double *out) {
    int inputs = (int)row->inputs, hidden = (int)row->hidden;
    int inner = is_down ? hidden : inputs, width = is_down ? inputs : hidden;
    for (size_t k = 0; k < count; k++)
        memcpy(out + k * (size_t)width, bias, (size_t)width * sizeof *bias);
    if (inputs > 0 && count == 1)
        cblas_dgemv(CblasRowMajor, is_down ? CblasNoTrans : CblasTrans, inputs, hidden, 1,
                    row->weights, hidden, in, 1, 1, out, 1);
    else if (inputs > 0)
        cblas_dgemm(CblasRowMajor, CblasNoTrans, is_down ? CblasTrans : CblasNoTrans, (int)count,
                    width, inner, 1, in, inner, row->weights, hidden, 1, out, width);
}

void sgbl_rbm_hole_up(const hole_row *row, size_t count) {
    multiply(row, false, count, row->states, row->hidden_bias, row->up);
}

void sgbl_rbm_hole_down(const hole_row *row, size_t count) {
    multiply(row, true, count, row->features, row->visible_bias, row->down);
}

double sgbl_rbm_hole_log_normalizer(const hole_row *row, const rbm_layer *layer,
                                    const double *fields) {
    memcpy(row->spare, fields, layer->units * sizeof *fields);
    return layer->unit->log_normalizer(layer, row->spare);
}

void sgbl_rbm_hole_means(const rbm_layer *layer, const double *fields, double *means) {
    memcpy(means, fields, layer->units * sizeof *fields);
    layer->unit->means(layer, means);
}

void sgbl_rbm_hole_draw_features(hole_row *row, const double *fields, double *features) {
    memcpy(features, fields, row->hidden * sizeof *fields);
    row->form->hidden.unit->draw(&row->form->hidden, &row->rng, features);
}

static void draw_category(double *chances, size_t count, sgbl_rng *rng) {
    double left = sgbl_rng_uniform(rng);
    size_t drawn = 0;
    while (drawn + 1 < count && (left -= chances[drawn]) >= 0)
        drawn++;
    memset(chances, 0, count * sizeof *chances);
    chances[drawn] = 1;
}

void sgbl_rbm_hole_draw(hole_row *row, double *means) {
    sgbl_rng rng = row->rng;
    RBM_FOR_RUNS(run, &row->layer) {
        double *end = means + run->first_input + run->units;
        for (double *own = means + run->first_input; own < end; own += run->categories) {
            if (run->kind == RBM_BITS)
                *own = sgbl_rng_uniform(&rng) < *own;
            else if (run->kind == RBM_REAL)
                *own += sgbl_random_normal(&rng);
            else
                draw_category(own, run->categories, &rng);
        }
    }
    row->rng = rng;
}

double sgbl_rbm_hole_own_terms(const hole_row *row, const double *state) {
    double total = simd_dot(row->visible_bias, state, row->inputs);
    RBM_FOR_RUNS(run, &row->layer)
        total -= simd_dot(state + run->first_input, state + run->first_input, run->reals) / 2;
    return total;
}

void sgbl_rbm_hole_read(const hole_row *row, const double *complete, double *state) {
    RBM_FOR_RUNS(run, &row->layer)
        for (size_t i = 0; i < run->units; i++) {
            size_t input = run->first_input + i;
            double value = complete[row->columns[run->first_column + i / run->categories]];
            if (run->kind == RBM_ONE_HOT)
                state[input] = value == (double)(i % run->categories + 1);
            else if (run->kind == RBM_REAL)
                state[input] = value / rbm_sd(row->form, row->places[input]);
            else
                state[input] = (value - run->unit->intercept) / run->unit->slope;
        }
}

void sgbl_rbm_hole_write(const hole_row *row, const double *state) {
    RBM_FOR_RUNS(run, &row->layer)
        for (size_t i = 0; i < run->units; i++) {
            size_t input = run->first_input + i;
            double *value = &row->values[row->columns[run->first_column + i / run->categories]];
            if (run->kind == RBM_REAL)
                *value = state[input] * rbm_sd(row->form, row->places[input]);
            else if (run->kind == RBM_BITS)
                *value = run->unit->slope * state[input] + run->unit->intercept;
            else if (state[input] == 1)
                *value = (double)(i % run->categories + 1);
        }
}
