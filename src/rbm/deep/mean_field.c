/* Mean field, in floats. The layers take turns from the bottom up, and each passes on only those
 * changes of its means that exceed the tolerance. Fewer do in each round, so the later
 * ones cost little. */
#include <math.h>
#include <string.h>

#include "linalg/array_internal.h"
#include "linalg/float_product.h"
#include "rbm/deep/changes.h"
#include "rbm/deep/deep.h"
#include "rbm/workspace.h"
#include "sgbl/threads.h"

enum { UP, DOWN };
enum { MOST_TILE_ROWS = 96, LISTED_COST = 3 /* of a unit, against one in a dense product */ };

/* No draw is impossible, so that importance weights are finite. */
static const float least_chance = 0x1p-24F;

typedef struct {
    size_t units, padded;
    size_t place;     /* in a row of all the layers */
    float *panels[2]; /* its weights to the layer above, and to a hidden one below */
} packed_layer;

typedef struct {
    const sgbl_dbm *dbm;
    const sgbl_array *data;
    const sgbl_dbm_inference *request;
    const sgbl_stop *stop;
    packed_layer layers[SGBL_DBM_MOST_LAYERS];
    size_t width, stride, tile_rows; /* of a row of all the layers, and of the widest one */
    float *biases, *scratch;
    uint32_t *lists;
    double *values;
} inference_job;

/* A slot's memory, and the rows that it is working on. */
typedef struct {
    const inference_job *job;
    size_t first, count;
    float *fields, *told, *sums;
    dbm_changes changes;
    size_t counts[MOST_TILE_ROWS], changed_rows[MOST_TILE_ROWS];
    bool has_changed[MOST_TILE_ROWS];
    sgbl_rng streams[MOST_TILE_ROWS];
} tile;

static size_t target_of(size_t layer, size_t way) {
    return way == UP ? layer + 1 : layer - 1;
}

static bool has_target(const inference_job *job, size_t layer, size_t way) {
    return way == UP ? layer + 1 < job->dbm->layers : layer > 1;
}

static sgbl_status pack_panels(void *context, size_t index, size_t slot) {
    (void)slot;
    const inference_job *job = context;
    size_t layer = index / 2, way = index % 2;
    if (!has_target(job, layer, way))
        return SGBL_OK;
    size_t target = target_of(layer, way), columns = sgbl_dbm_side_units(job->dbm, 1);
    size_t source_step = layer % 2 ? 1 : columns, target_step = layer % 2 ? columns : 1;
    const double *weights = job->dbm->parameters.weights +
                            sgbl_dbm_start(job->dbm, layer) * source_step +
                            sgbl_dbm_start(job->dbm, target) * target_step;
    size_t sources = job->layers[layer].units, units = job->layers[target].units;
    float *out = job->layers[layer].panels[way];
    for (size_t first = 0; first < job->layers[target].padded; first += RBM_GROUP) {
        size_t count = first < units ? sgbl_smaller(RBM_GROUP, units - first) : 0;
        if (count < RBM_GROUP)
            memset(out, 0, sources * RBM_GROUP * sizeof *out);
        for (size_t source = 0; source < sources; source++, out += RBM_GROUP)
            for (size_t k = 0; k < count; k++)
                out[k] = (float)weights[source * source_step + (first + k) * target_step];
    }
    return SGBL_OK;
}

static float *layer_in(const tile *own, float *rows, size_t row, size_t layer) {
    return rows + row * own->job->width + own->job->layers[layer].place;
}

static float *next_values(const tile *own) {
    return own->changes.amounts + own->changes.rows * own->changes.stride;
}

/* Lists how a row's next values differ from those that the layer's neighbors were told. */
static void note_changes(tile *own, size_t row, size_t layer, float tolerance) {
    dbm_changes *changes = &own->changes;
    size_t count = sgbl_dbm_list_changes(changes, own->job->layers[layer].padded, tolerance,
                                         layer_in(own, own->told, row, layer));
    own->counts[changes->rows] = count;
    own->changed_rows[changes->rows] = row;
    changes->rows += count > 0;
    own->has_changed[row] |= count > 0;
}

static void tell_neighbor(tile *own, size_t layer, size_t way) {
    const dbm_changes *changes = &own->changes;
    const packed_layer *source = &own->job->layers[layer];
    size_t target = target_of(layer, way), padded = own->job->layers[target].padded, listed = 0;
    float *fields[MOST_TILE_ROWS];
    for (size_t k = 0; k < changes->rows; k++) {
        fields[k] = layer_in(own, own->fields, own->changed_rows[k], target);
        listed += changes->counts[k];
    }
    if (LISTED_COST * listed <= changes->rows * source->units) {
        sgbl_dbm_add_listed(changes, source->panels[way], source->units, padded, fields);
        return;
    }
    for (size_t unit = 0; unit < padded; unit += RBM_GROUP)
        sgbl_multiply_floats(
            &(sgbl_float_product){.left = {changes->amounts, changes->stride, 1},
                                  .right = source->panels[way] + unit * source->units,
                                  .out = own->sums + unit,
                                  .rows = changes->rows,
                                  .inner = source->units,
                                  .cols = RBM_GROUP,
                                  .out_step = changes->stride});
    for (size_t k = 0; k < changes->rows; k++)
        sgbl_dbm_add_floats(own->sums + k * changes->stride, padded, fields[k]);
}

static void tell_neighbors(tile *own, size_t layer) {
    for (size_t way = UP; way <= DOWN; way++)
        if (has_target(own->job, layer, way))
            tell_neighbor(own, layer, way);
    own->changes.rows = 0;
}

/* Starts every hidden unit at 0, and gives the first layer the fields of the data. */
static void begin_rows(tile *own, double *values) {
    const inference_job *job = own->job;
    const packed_layer *visible = &job->layers[0];
    memset(own->told, 0, own->count * job->width * sizeof *own->told);
    for (size_t row = 0; row < own->count; row++) {
        memcpy(layer_in(own, own->fields, row, 0), job->biases, job->width * sizeof *job->biases);
        own->streams[row] = sgbl_rng_at(job->request->key, own->first + row, job->request->step);
        sgbl_array_read_span(job->data, own->first + row, 0, visible->units, values);
        bool needs_draws = job->request->draws && job->data->storage != SGBL_BITS;
        for (size_t i = 0; needs_draws && i < visible->units; i++)
            if (values[i] > 0 && values[i] < 1)
                values[i] = sgbl_rng_uniform(&own->streams[row]) < values[i];
        float *next = next_values(own);
        for (size_t i = 0; i < visible->units; i++)
            next[i] = (float)values[i];
        memset(next + visible->units, 0, (visible->padded - visible->units) * sizeof *next);
        note_changes(own, row, 0, 0);
        own->has_changed[row] = true;
    }
    tell_neighbors(own, 0);
}

/* Returns whether any row is still moving. */
static bool run_round(tile *own) {
    const inference_job *job = own->job;
    size_t moving[MOST_TILE_ROWS], count = 0;
    for (size_t row = 0; row < own->count; row++) {
        moving[count] = row;
        count += own->has_changed[row];
        own->has_changed[row] = false;
    }
    for (size_t layer = 1; layer < job->dbm->layers; layer++) {
        for (size_t k = 0; k < count; k++) {
            sgbl_dbm_find_means(layer_in(own, own->fields, moving[k], layer),
                                job->layers[layer].padded, next_values(own));
            note_changes(own, moving[k], layer, job->request->tolerance);
        }
        tell_neighbors(own, layer);
    }
    return count > 0;
}

static void set_bit(uint64_t *bits, size_t place) {
    bits[place / 64] |= (uint64_t)1 << place % 64;
}

/* One uniform number finds the next unit that is on, since few are: it is the first at which the
 * chance that all so far are off falls below that number. Returns the log chance of the draw. */
static double draw_layer(const float *chances, size_t units, sgbl_rng *stream, uint64_t *bits,
                         size_t start, bool wants_chance) {
    double all_off = 1, limit = sgbl_rng_uniform(stream), log_chance = 0;
    for (size_t i = 0; i < units; i++) {
        double next = all_off * (1 - (double)chances[i]);
        if (next < limit) {
            set_bit(bits, start + i);
            log_chance += wants_chance ? log(all_off * chances[i]) : 0;
            next = 1;
            limit = sgbl_rng_uniform(stream);
        }
        all_off = next;
    }
    return wants_chance ? log_chance + log(all_off) : 0;
}

/* The row's `told` holds its visible values, and its `fields` the means of the other layers. */
static void draw_row(tile *own, size_t row) {
    const inference_job *job = own->job;
    const sgbl_dbm_inference *request = job->request;
    const float *visible = layer_in(own, own->told, row, 0);
    for (size_t copy = 0; copy < request->copies; copy++) {
        size_t index = (own->first + row) * request->copies + copy;
        uint64_t *bits = (uint64_t *)request->draws->data + index * request->draws->stride;
        memset(bits, 0, sgbl_words_for_bits(request->draws->cols) * sizeof *bits);
        sgbl_dbm_pack_bits(visible, job->layers[0].padded, bits);
        double log_chance = 0;
        for (size_t layer = 2; layer < job->dbm->layers; layer += 2)
            log_chance += draw_layer(layer_in(own, own->fields, row, layer),
                                     job->layers[layer].units, &own->streams[row], bits,
                                     sgbl_dbm_start(job->dbm, layer), request->log_chances != NULL);
        if (request->log_chances)
            request->log_chances[index] = log_chance;
    }
}

static void finish_row(tile *own, size_t row) {
    const inference_job *job = own->job;
    for (size_t layer = 1; layer < job->dbm->layers; layer++) {
        float *means = layer_in(own, own->fields, row, layer), *out = job->request->means[layer];
        size_t units = job->layers[layer].units;
        sgbl_dbm_find_means(means, job->layers[layer].padded, means);
        for (size_t i = 0; i < units; i++) {
            float mean = means[i] < least_chance ? least_chance : means[i];
            means[i] = mean > 1 - least_chance ? 1 - least_chance : mean;
        }
        if (out)
            memcpy(out + (own->first + row) * units, means, units * sizeof *means);
    }
    if (job->request->draws)
        draw_row(own, row);
}

static size_t floats_per_slot(const inference_job *job) {
    return 2 * job->tile_rows * (job->width + job->stride);
}

static sgbl_status infer_tile(void *context, size_t index, size_t slot) {
    const inference_job *job = context;
    size_t rows = job->tile_rows;
    tile own = {job, .first = index * rows, .fields = job->scratch + slot * floats_per_slot(job)};
    own.count = sgbl_smaller(rows, job->data->rows - own.first);
    own.told = own.fields + rows * job->width;
    own.sums = own.told + rows * job->width;
    own.changes = (dbm_changes){.amounts = own.sums + rows * job->stride,
                                .units = job->lists + slot * rows * job->stride,
                                .counts = own.counts,
                                .stride = job->stride};
    begin_rows(&own, job->values + slot * rbm_slot_stride(job->dbm->sizes[0]));
    sgbl_status status = SGBL_OK;
    for (size_t round = 0; round < job->request->most_rounds && !status && run_round(&own); round++)
        status = sgbl_poll(job->stop);
    for (size_t row = 0; row < own.count && !status; row++) {
        finish_row(&own, row);
        status = sgbl_poll(job->stop);
    }
    return status;
}

static sgbl_status lay_out(sgbl_rbm_workspace *work, inference_job *job) {
    for (size_t layer = 0; layer < job->dbm->layers; layer++) {
        size_t units = job->dbm->sizes[layer], padded = sgbl_round_up(units, 64);
        job->layers[layer] = (packed_layer){units, padded, .place = job->width};
        job->width += padded;
        job->stride = sgbl_larger(job->stride, padded + RBM_LIST_SLACK);
    }
    for (size_t layer = 0; layer < job->dbm->layers; layer++)
        for (size_t way = UP; way <= DOWN; way++) {
            if (!has_target(job, layer, way))
                continue;
            size_t count = job->layers[layer].units * job->layers[target_of(layer, way)].padded;
            job->layers[layer].panels[way] = sgbl_rbm_take(work, count, sizeof(float));
            if (!job->layers[layer].panels[way])
                return SGBL_ENOMEM;
        }
    size_t slots = sgbl_threads(), rows = job->data->rows;
    job->tile_rows =
        sgbl_divide_up(rows, sgbl_round_up(sgbl_divide_up(rows, MOST_TILE_ROWS), slots));
    job->biases = sgbl_rbm_take(work, job->width, sizeof *job->biases);
    job->scratch = sgbl_rbm_take(work, slots * floats_per_slot(job), sizeof *job->scratch);
    job->lists = sgbl_rbm_take(work, slots * job->tile_rows * job->stride, sizeof *job->lists);
    job->values = sgbl_rbm_take_per_slot(work, job->dbm->sizes[0]);
    return job->biases && job->scratch && job->lists && job->values ? SGBL_OK : SGBL_ENOMEM;
}

/* The padding is surely off, so it never has a change to pass on. */
static void copy_biases(const inference_job *job) {
    const sgbl_rbm_parameters *parameters = &job->dbm->parameters;
    for (size_t layer = 0; layer < job->dbm->layers; layer++) {
        const packed_layer *own = &job->layers[layer];
        const double *side = layer % 2 ? parameters->hidden_bias : parameters->visible_bias;
        side += sgbl_dbm_start(job->dbm, layer);
        for (size_t i = 0; i < own->padded; i++)
            job->biases[own->place + i] = i < own->units ? (float)side[i] : -INFINITY;
    }
}

sgbl_status sgbl_dbm_infer(sgbl_rbm_workspace *work, const sgbl_dbm *dbm, const sgbl_array *data,
                           const sgbl_dbm_inference *request, const sgbl_stop *stop) {
    if (data->cols < dbm->sizes[0])
        return sgbl_fail(SGBL_EINVAL, "expected %zu columns, got a %s", dbm->sizes[0],
                         sgbl_array_shape(data).text);
    if (data->rows == 0)
        return SGBL_OK;
    inference_job job = {dbm, data, request, .stop = stop};
    work->taken = 0;
    sgbl_status status = lay_out(work, &job);
    if (status != SGBL_OK)
        return status;
    copy_biases(&job);
    (void)sgbl_parallel_for(2 * dbm->layers, pack_panels, &job);
    return sgbl_parallel_for(sgbl_divide_up(data->rows, job.tile_rows), infer_tile, &job);
}
