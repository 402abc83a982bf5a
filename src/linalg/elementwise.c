#include "linalg/elementwise.h"

#include "core/sizes.h"
#include "linalg/arrange.h"
#include "linalg/array_internal.h"
#include "sgbl/threads.h"

/* A span's buffers fit the first-level cache. A task is whole words of a bit-packed row. */
enum { SPAN = 256, TASK_ELEMENTS = 1 << 16 };

typedef struct {
    const sgbl_operation *operation;
    sgbl_array inputs[SGBL_MAX_OPERANDS]; /* matrices: a number is 1 x 1 and a vector is a row */
    double numbers[SGBL_MAX_OPERANDS];
    sgbl_array out;
    size_t task_rows, tasks_across;
    const sgbl_stop *stop;

    /* An input of one element, repeated once for all spans. */
    double repeated[SGBL_MAX_OPERANDS][SPAN];
    float repeated_floats[SGBL_MAX_OPERANDS][SPAN];
    bool stays_in_floats;
} map_job;

static bool stretch(size_t *length, size_t other) {
    if (*length == 1)
        *length = other;
    return other == 1 || other == *length;
}

static bool join_shapes(sgbl_array *shape, const sgbl_array *other) {
    if (shape->is_vector && other->is_vector)
        return shape->rows == other->rows;
    if (other->is_vector)
        return shape->cols == other->rows;
    if (!shape->is_vector)
        return stretch(&shape->rows, other->rows) && stretch(&shape->cols, other->cols);
    size_t length = shape->rows;
    *shape = (sgbl_array){.rows = other->rows, .cols = other->cols};
    return other->cols == length;
}

sgbl_status sgbl_broadcast(const sgbl_operand *operands, size_t count, sgbl_array *shape) {
    bool is_first = true;
    *shape = (sgbl_array){.rows = 1, .cols = 1};
    for (size_t i = 0; i < count; i++) {
        const sgbl_array *array = operands[i].array;
        if (!array)
            continue;
        sgbl_array before = *shape;
        if (is_first) {
            *shape = (sgbl_array){.rows = array->rows, .cols = array->cols};
            shape->is_vector = array->is_vector;
        } else if (!join_shapes(shape, array)) {
            bool wants_column = before.is_vector != array->is_vector && before.rows == array->rows;
            return sgbl_fail(SGBL_EINVAL, "a %s and a %s do not match%s",
                             sgbl_array_shape(&before).text, sgbl_array_shape(array).text,
                             wants_column ? "; beside a matrix a vector is a row, and "
                                            "x:as_column() is a column"
                                          : "");
        }
        is_first = false;
    }
    return SGBL_OK;
}

static const double *read_input(const sgbl_array *input, size_t row, size_t first, size_t count,
                                double *buffer) {
    if (input->rows == 1)
        row = 0;
    if (input->cols == 1) {
        double value = sgbl_array_get(input, row, 0);
        for (size_t i = 0; i < count; i++)
            buffer[i] = value;
        return buffer;
    }
    if (input->storage == SGBL_DOUBLE)
        return (const double *)input->data + row * input->stride + first;
    sgbl_array_read_span(input, row, first, count, buffer);
    return buffer;
}

static bool is_single(const sgbl_array *input) {
    return input->rows == 1 && input->cols == 1;
}

static const float *float_input(const map_job *job, size_t i, size_t row, size_t first) {
    const sgbl_array *input = &job->inputs[i];
    if (is_single(input))
        return job->repeated_floats[i];
    return (const float *)input->data + (input->rows == 1 ? 0 : row) * input->stride + first;
}

static void map_span(const map_job *job, size_t row, size_t first, size_t count) {
    if (job->stays_in_floats) {
        float *out = (float *)job->out.data + row * job->out.stride + first;
        job->operation->floats(float_input(job, 0, row, first), float_input(job, 1, row, first),
                               count, out);
        return;
    }
    double buffers[SGBL_MAX_OPERANDS + 1][SPAN];
    const double *inputs[SGBL_MAX_OPERANDS] = {NULL};
    for (size_t i = 0; i < job->operation->arity; i++)
        inputs[i] = is_single(&job->inputs[i])
                        ? job->repeated[i]
                        : read_input(&job->inputs[i], row, first, count, buffers[i]);
    if (job->out.storage == SGBL_DOUBLE) {
        double *out = (double *)job->out.data + row * job->out.stride + first;
        sgbl_operation_apply(job->operation, inputs, count, out);
    } else {
        sgbl_operation_apply(job->operation, inputs, count, buffers[SGBL_MAX_OPERANDS]);
        sgbl_array_write_span(&job->out, row, first, count, buffers[SGBL_MAX_OPERANDS]);
    }
}

static sgbl_status map_task(void *context, size_t index, size_t slot) {
    (void)slot;
    const map_job *job = context;
    size_t first_row = index / job->tasks_across * job->task_rows;
    size_t first_col = index % job->tasks_across * TASK_ELEMENTS;
    size_t end_row = sgbl_smaller(first_row + job->task_rows, job->out.rows);
    size_t end_col = sgbl_smaller(first_col + TASK_ELEMENTS, job->out.cols);
    for (size_t row = first_row; row < end_row; row++)
        for (size_t col = first_col; col < end_col; col += SPAN)
            map_span(job, row, col, sgbl_smaller(SPAN, end_col - col));
    return sgbl_poll(job->stop);
}

static bool has_shape_of(const sgbl_array *a, const sgbl_array *b) {
    return a->rows == b->rows && a->cols == b->cols;
}

/* One long row has less overhead than many short ones. */
static void flatten_if_possible(map_job *job) {
    bool possible = sgbl_array_is_contiguous(&job->out);
    for (size_t i = 0; i < job->operation->arity; i++) {
        const sgbl_array *input = &job->inputs[i];
        possible = possible && sgbl_array_is_contiguous(input) &&
                   (sgbl_array_count(input) == 1 || has_shape_of(input, &job->out));
    }
    if (!possible)
        return;
    job->out = sgbl_array_as_one_row(&job->out);
    for (size_t i = 0; i < job->operation->arity; i++)
        job->inputs[i] = sgbl_array_as_one_row(&job->inputs[i]);
}

/* Floats need no detour through doubles, unless a number among the inputs is not a float. */
static void repeat_single_inputs(map_job *job) {
    size_t length = sgbl_smaller(SPAN, job->out.cols);
    job->stays_in_floats = job->operation->floats && job->out.storage == SGBL_FLOAT;
    for (size_t i = 0; i < job->operation->arity; i++) {
        const sgbl_array *input = &job->inputs[i];
        bool is_float = input->storage == SGBL_FLOAT && input->cols > 1;
        if (is_single(input)) {
            double value = sgbl_array_get(input, 0, 0);
            for (size_t k = 0; k < length; k++) {
                job->repeated[i][k] = value;
                job->repeated_floats[i][k] = (float)value;
            }
            is_float = (float)value == value;
        }
        job->stays_in_floats = job->stays_in_floats && is_float;
    }
}

/* An input that is `out` itself is safe, because each element is read before it is written. */
static bool needs_copy(const sgbl_array *input, const sgbl_array *out) {
    if (input->is_vector && !out->is_vector && !sgbl_array_is_contiguous(input))
        return true;
    bool is_out = input->data == out->data && input->storage == out->storage &&
                  input->stride == out->stride && has_shape_of(input, out);
    return !is_out && sgbl_arrays_overlap(input, out);
}

static sgbl_status prepare_input(map_job *job, size_t i, const sgbl_operand *operand,
                                 sgbl_array *copy) {
    const sgbl_array *array = operand->array;
    job->numbers[i] = operand->number;
    job->inputs[i] = array ? *array : sgbl_matrix_of(&job->numbers[i], 1, 1);
    if (array && needs_copy(array, &job->out)) {
        sgbl_status status = sgbl_array_new(array->storage, array->rows, array->cols, 0, copy);
        if (status != SGBL_OK)
            return status;
        sgbl_array_copy(array, copy);
        job->inputs[i] = *copy;
    }
    if (array && array->is_vector && !job->out.is_vector)
        job->inputs[i] = sgbl_array_as_one_row(&job->inputs[i]);
    return SGBL_OK;
}

static sgbl_status check_fit(const sgbl_operand *operand, const sgbl_array *out) {
    sgbl_array shape;
    sgbl_status status = sgbl_broadcast((sgbl_operand[]){{.array = out}, *operand}, 2, &shape);
    if (status == SGBL_OK && (!has_shape_of(&shape, out) || shape.is_vector != out->is_vector))
        return sgbl_fail(SGBL_EINVAL, "a %s does not fit into a %s", sgbl_array_shape(&shape).text,
                         sgbl_array_shape(out).text);
    return status;
}

sgbl_status sgbl_map(const sgbl_operation *operation, const sgbl_operand *operands,
                     const sgbl_array *out, const sgbl_stop *stop) {
    map_job job; /* not cleared, which would cost a short array more than its arithmetic */
    job.operation = operation;
    job.out = *out;
    job.stop = stop;
    sgbl_array copies[SGBL_MAX_OPERANDS] = {{0}};
    sgbl_status status = SGBL_OK;
    for (size_t i = 0; i < operation->arity && status == SGBL_OK; i++) {
        status = check_fit(&operands[i], out);
        if (status == SGBL_OK)
            status = prepare_input(&job, i, &operands[i], &copies[i]);
    }
    if (status == SGBL_OK && out->rows > 0 && out->cols > 0) {
        flatten_if_possible(&job);
        repeat_single_inputs(&job);
        job.tasks_across = (job.out.cols + TASK_ELEMENTS - 1) / TASK_ELEMENTS;
        job.task_rows = (TASK_ELEMENTS + job.out.cols - 1) / job.out.cols;
        size_t tasks_down = (job.out.rows + job.task_rows - 1) / job.task_rows;
        status = sgbl_parallel_for(tasks_down * job.tasks_across, map_task, &job);
    }
    for (size_t i = 0; i < operation->arity; i++)
        if (copies[i].data)
            sgbl_array_free(&copies[i]);
    return status;
}

static double value_at(const sgbl_operand *operand, size_t i, size_t j) {
    const sgbl_array *array = operand->array;
    if (!array)
        return operand->number;
    if (array->is_vector)
        return sgbl_array_get(array, j, 0);
    return sgbl_array_get(array, array->rows == 1 ? 0 : i, array->cols == 1 ? 0 : j);
}

void sgbl_map_stored(const sgbl_operation *operation, const sgbl_operand *operands,
                     const sgbl_array *out) {
    double values[SGBL_MAX_OPERANDS] = {0};
    const double *inputs[SGBL_MAX_OPERANDS] = {&values[0], &values[1], &values[2]};
    for (size_t row = 0; row < out->rows; row++) {
        for (size_t k = out->row_start[row]; k < out->row_start[row + 1]; k++) {
            for (size_t i = 0; i < operation->arity; i++)
                values[i] = value_at(&operands[i], row, out->columns[k]);
            sgbl_operation_apply(operation, inputs, 1, (double *)out->data + k);
        }
    }
}
