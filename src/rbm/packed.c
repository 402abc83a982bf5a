#include "rbm/packed.h"

#include <math.h>
#include <string.h>

#include "core/sizes.h"
#include "linalg/array_internal.h"
#include "rbm/kernels/squares.h"
#include "rbm/proper.h"
#include "rbm/rbm_internal.h"
#include "sgbl/threads.h"

static const double coarsest_step = 0x1p-8, finest_step = 0x1p-16;

enum { MEASURE_PARTS = 4 };

/* For each unit, the sum of its weights and the sum of their magnitudes. */
typedef struct {
    const rbm_form *form;
    double *sums[2], *magnitudes[2];
} measures;

static sgbl_status measure_part(void *context, size_t part, size_t slot) {
    (void)slot;
    const measures *job = context;
    size_t inputs = job->form->visible.units, hidden = job->form->hidden.units;
    double *sums = job->sums[RBM_HIDDEN] + part * rbm_slot_stride(hidden);
    double *magnitudes = job->magnitudes[RBM_HIDDEN] + part * rbm_slot_stride(hidden);
    memset(sums, 0, hidden * sizeof *sums);
    memset(magnitudes, 0, hidden * sizeof *magnitudes);
    for (size_t i = inputs * part / MEASURE_PARTS; i < inputs * (part + 1) / MEASURE_PARTS; i++) {
        double totals[2];
        sgbl_rbm_measure_row(job->form->weights + i * hidden, hidden, totals, sums, magnitudes);
        job->sums[RBM_VISIBLE][i] = totals[0];
        job->magnitudes[RBM_VISIBLE][i] = totals[1];
    }
    return SGBL_OK;
}

static sgbl_status measure(const rbm_form *form, measures *out) {
    size_t inputs = form->visible.units, stride = rbm_slot_stride(form->hidden.units);
    size_t parts_size = MEASURE_PARTS * stride;
    double *memory = sgbl_rbm_take(form->work, 2 * (inputs + parts_size), sizeof *memory);
    if (!memory)
        return SGBL_ENOMEM;
    double *rows = memory + 2 * parts_size;
    *out = (measures){form, {rows, memory}, {rows + inputs, memory + parts_size}};
    (void)sgbl_parallel_for(MEASURE_PARTS, measure_part, out);
    for (size_t part = 1; part < MEASURE_PARTS; part++)
        for (size_t j = 0; j < form->hidden.units; j++) {
            out->sums[RBM_HIDDEN][j] += out->sums[RBM_HIDDEN][part * stride + j];
            out->magnitudes[RBM_HIDDEN][j] += out->magnitudes[RBM_HIDDEN][part * stride + j];
        }
    return SGBL_OK;
}

/* The finest step at which every centered sum fits, whatever the rounding of its terms. */
static double step_to_fit(double half_range, size_t sources, double largest_sum) {
    double room = largest_sum - (double)sources / 2 - 1;
    return room > 0 ? half_range / room : INFINITY;
}

/* Gaussian inputs lie about their biases, which are large if the data are far from zero. */
static double reach_of_inputs(const rbm_form *form) {
    double reach = form->visible.reals > 0 ? 2 : 1; /* their sums are not centered */
    for (size_t i = 0; form->visible.reals > 0 && i < form->visible.units; i++)
        if (rbm_is_real(&form->visible, i))
            reach = fmax(reach, 4 * fabs(form->visible_bias[i]));
    return reach;
}

/* A large state multiplies the rounding of its weights. Gaussian inputs need the range instead. */
static double reach_of_hidden(const rbm_form *form) {
    return form->hidden.kind == RBM_REAL && form->visible.reals == 0 ? 0x1p20 : 1;
}

static sgbl_status choose_step(rbm_packed *packed, const measures *measured) {
    bool has_reals = packed->form->visible.reals > 0 || packed->form->hidden.kind == RBM_REAL;
    packed->step = finest_step / reach_of_hidden(packed->form);
    for (rbm_side side = RBM_VISIBLE; side <= RBM_HIDDEN; side++) {
        rbm_packed_layer *layer = &packed->sides[side];
        double half_range = 0;
        for (size_t unit = 0; unit < layer->layer.units; unit++) {
            double half = measured->magnitudes[side][unit] / 2;
            half_range = half > half_range ? half : half_range;
        }
        half_range *= side == RBM_HIDDEN ? reach_of_inputs(packed->form) : 1;
        double step = step_to_fit(half_range, layer->sources, INT16_MAX);
        layer->wide = step > coarsest_step || has_reals;
        /* A float holds a whole weight, where an integer may wrap. */
        if (layer->wide)
            step = step_to_fit(layer->are_floats ? 2 * half_range : half_range, layer->sources,
                               INT32_MAX);
        if (step > coarsest_step)
            return sgbl_fail(SGBL_ENUMERIC,
                             "the weights have diverged: those of one unit add up to %.3g in "
                             "magnitude, and chains can take 1.6e7",
                             2 * half_range);
        packed->step = fmax(packed->step, step);
    }
    return SGBL_OK;
}

static void store_sum(char *sums, bool wide, size_t unit, int32_t value) {
    if (wide)
        ((int32_t *)sums)[unit] = value;
    else
        ((int16_t *)sums)[unit] = (int16_t)value;
}

static sgbl_status lay_out(rbm_packed *packed, rbm_side side, const double *weight_sums) {
    const rbm_form *form = packed->form;
    rbm_packed_layer *layer = &packed->sides[side];
    layer->sum_bytes = layer->padded * (layer->wide ? sizeof(int32_t) : sizeof(int16_t));
    /* Visible lists are long, so narrow blocks cost little, and stay longer in the caches. */
    size_t widest = sgbl_rbm_block_bytes() / (side == RBM_HIDDEN ? 4 : 1);
    size_t blocks = sgbl_larger(sgbl_divide_up(layer->sum_bytes, widest), 1);
    /* Neither a strip nor a group of units straddles two blocks. */
    layer->block_bytes = sgbl_round_up(sgbl_divide_up(layer->sum_bytes, blocks), RBM_STRIP_BYTES);
    if (layer->are_floats)
        layer->block_bytes = RBM_STRIP_BYTES;
    layer->blocks = sgbl_rbm_take(form->work, layer->sources + 1, layer->sum_bytes);
    layer->start = sgbl_rbm_take(form->work, 1, layer->sum_bytes + RBM_STRIP_BYTES);
    layer->bias = sgbl_rbm_take(form->work, layer->padded, sizeof *layer->bias);
    if (!layer->blocks || !layer->start || !layer->bias)
        return SGBL_ENOMEM;

    const double *bias = side == RBM_VISIBLE ? form->visible_bias : form->hidden_bias;
    bool has_real_sources = layer->are_floats || (side == RBM_HIDDEN && form->visible.reals > 0);
    double centering = has_real_sources ? 0 : 0.5 / packed->step;
    for (size_t unit = 0; unit < layer->padded; unit++) {
        bool is_padding = unit >= layer->layer.units;
        int32_t center = is_padding ? 0 : (int32_t)(weight_sums[unit] * centering);
        store_sum(layer->start, layer->wide, unit, -center);
        layer->bias[unit] = is_padding ? 0 : bias[unit] + center * packed->step;
    }
    return SGBL_OK;
}

char *sgbl_rbm_weights_at(const rbm_packed_layer *layer, size_t byte, size_t *source_bytes) {
    size_t block_start = byte - byte % layer->block_bytes;
    *source_bytes = sgbl_smaller(layer->block_bytes, layer->sum_bytes - block_start);
    return layer->blocks + block_start * layer->sources + (byte - block_start);
}

static void store_square(const rbm_packed_layer *layer, size_t first_unit, size_t first_source,
                         size_t sources, const rbm_square *square) {
    size_t source_bytes;
    size_t byte = first_unit * (layer->wide ? sizeof(int32_t) : sizeof(int16_t));
    char *place = sgbl_rbm_weights_at(layer, byte, &source_bytes);
    rbm_format format = layer->are_floats ? RBM_FLOATS : layer->wide ? RBM_WIDE : RBM_NARROW;
    sgbl_rbm_store_square(square, sources, format, place + first_source * source_bytes,
                          source_bytes);
}

/* Rounds the weights of one group of inputs, a square at a time, and stores them both ways. */
static sgbl_status round_group(void *context, size_t group, size_t slot) {
    (void)slot;
    const rbm_packed *packed = context;
    const rbm_form *form = packed->form;
    size_t hidden = form->hidden.units, first = group * RBM_GROUP;
    size_t rows = sgbl_smaller(RBM_GROUP, form->visible.units - first);
    for (size_t column = 0; column < hidden; column += RBM_GROUP) {
        size_t columns = sgbl_smaller(RBM_GROUP, hidden - column);
        rbm_square square, flipped;
        sgbl_rbm_round_square(form->weights + first * hidden + column, hidden, rows, columns,
                              1 / packed->step, &square);
        store_square(&packed->sides[RBM_HIDDEN], column, first, rows, &square);
        sgbl_rbm_transpose_square(&square, &flipped);
        store_square(&packed->sides[RBM_VISIBLE], first, column, columns, &flipped);
    }
    return SGBL_OK;
}

static sgbl_status pack_reals(rbm_packed *packed) {
    const rbm_form *form = packed->form;
    size_t reals = form->visible.reals, hidden = form->hidden.units;
    size_t padded = packed->sides[RBM_HIDDEN].padded;
    packed->real_inputs = sgbl_rbm_take(form->work, reals, sizeof *packed->real_inputs);
    packed->real_weights = sgbl_rbm_take(form->work, reals * padded, sizeof(float));
    if (!packed->real_inputs || !packed->real_weights)
        return SGBL_ENOMEM;
    for (size_t i = 0, real = 0; real < reals; i++) {
        if (!rbm_is_real(&form->visible, i))
            continue;
        for (size_t j = 0; j < padded; j++)
            packed->real_weights[(j / RBM_GROUP * reals + real) * RBM_GROUP + j % RBM_GROUP] =
                j < hidden ? (float)(form->weights[i * hidden + j] / packed->step) : 0;
        packed->real_inputs[real++] = (uint32_t)i;
    }
    return SGBL_OK;
}

static rbm_packed_layer describe(rbm_layer layer, rbm_layer other) {
    return (rbm_packed_layer){.layer = layer,
                              .padded = sgbl_round_up(layer.units, RBM_GROUP),
                              .words = sgbl_words_for_bits(layer.units),
                              .sources = other.units,
                              .are_floats = layer.is_visible && other.kind == RBM_REAL};
}

sgbl_status sgbl_rbm_pack(const rbm_form *form, rbm_packed *packed) {
    *packed = (rbm_packed){
        .form = form,
        .sides = {describe(form->visible, form->hidden), describe(form->hidden, form->visible)}};
    measures measured;
    sgbl_status status = sgbl_rbm_check_proper(form);
    if (status == SGBL_OK)
        status = measure(form, &measured);
    if (status == SGBL_OK)
        status = choose_step(packed, &measured);
    for (rbm_side side = RBM_VISIBLE; side <= RBM_HIDDEN && status == SGBL_OK; side++)
        status = lay_out(packed, side, measured.sums[side]);
    if (status == SGBL_OK && form->visible.reals > 0)
        status = pack_reals(packed);
    if (status != SGBL_OK)
        return status;
    return sgbl_parallel_for(packed->sides[RBM_VISIBLE].padded / RBM_GROUP, round_group, packed);
}

sgbl_status sgbl_rbm_rounding_step(sgbl_rbm_workspace *work, const sgbl_rbm *rbm,
                                   const sgbl_stop *stop, double *out) {
    rbm_form form;
    rbm_packed packed;
    sgbl_status status = sgbl_rbm_begin(work, rbm, 1, stop, &form);
    if (status == SGBL_OK)
        status = sgbl_rbm_pack(&form, &packed);
    if (status == SGBL_OK)
        *out = packed.step;
    return status;
}
