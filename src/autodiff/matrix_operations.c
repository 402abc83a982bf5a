/* Products, factorizations and solves. A matrix that is singular, or not positive definite where it
 * must be, gives NaN, so that a sampler rejects the point. LAPACK reads our row-major matrices as
 * their transposes. */
#include "autodiff/operation.h"
#include "core/blas.h"

static void fill_with_nan(const sgbl_slot *out) {
    for (size_t i = 0; i < sgbl_slot_size(out); i++)
        out->value[i] = NAN;
}

/* out (rows x cols) += scale * a * b', where both have `inner` columns. */
static void add_times_transposed(size_t rows, size_t cols, size_t inner, double scale,
                                 const double *a, const double *b, double *out) {
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, (int)rows, (int)cols, (int)inner, scale, a,
                (int)inner, b, (int)inner, 1, out, (int)cols);
}

static sgbl_design design_of(const sgbl_slot *matrix) {
    return (sgbl_design){.rows = matrix->rows, .cols = matrix->cols, .values = matrix->value};
}

static sgbl_status measure_product(const sgbl_tape *tape, sgbl_node *node) {
    sgbl_extent a = sgbl_input(tape, node, 0)->extent, b = sgbl_input(tape, node, 1)->extent;
    node->extent = (sgbl_extent){a.rows, b.cols, a.by_row};
    return sgbl_require_fit(!b.by_row && a.cols == b.rows && sgbl_extent_size(b) > 0, node);
}

static void product(const sgbl_step *step) {
    sgbl_design a = design_of(step->inputs[0]);
    sgbl_design_multiply(&a, sgbl_batch_of(NULL, a.rows), step->inputs[1]->value, step->out->cols,
                         step->out->value);
}

static void product_back(const sgbl_step *step) {
    const sgbl_slot *b = step->inputs[1], *out = step->out;
    sgbl_design a = design_of(step->inputs[0]);
    if (step->inputs[0]->adjoint)
        add_times_transposed(a.rows, a.cols, out->cols, 1, out->adjoint, b->value,
                             step->inputs[0]->adjoint);
    if (b->adjoint)
        sgbl_design_add_transposed(&a, sgbl_batch_of(NULL, a.rows), out->adjoint, out->cols,
                                   b->adjoint);
}

static bool is_square(sgbl_extent extent) {
    return !extent.by_row && extent.rows == extent.cols && extent.rows > 0;
}

static sgbl_status measure_cholesky(const sgbl_tape *tape, sgbl_node *node) {
    node->extent = sgbl_input(tape, node, 0)->extent;
    node->extra_size = sgbl_extent_size(node->extent);
    return sgbl_require_fit(is_square(node->extent), node);
}

/* Reads the lower triangle, and gives the lower factor. */
static void cholesky(const sgbl_step *step) {
    size_t n = step->out->rows;
    double *factor = step->out->value;
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < n; j++)
            factor[i * n + j] = j <= i ? step->inputs[0]->value[i * n + j] : 0;
    if (LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'U', (int)n, factor, (int)n) != 0)
        fill_with_nan(step->out);
}

/* Murray (2016): with P the lower triangle of L' * adjoint, its diagonal halved, the gradient is
 * inverse(L') * P * inverse(L), folded onto the lower triangle. */
static void cholesky_back(const sgbl_step *step) {
    size_t n = step->out->rows;
    int size = (int)n;
    const double *factor = step->out->value;
    double *work = step->extra, *target = step->inputs[0]->adjoint;
    memcpy(work, step->out->adjoint, n * n * sizeof *work);
    cblas_dtrmm(CblasRowMajor, CblasLeft, CblasLower, CblasTrans, CblasNonUnit, size, size, 1,
                factor, size, work, size);
    for (size_t i = 0; i < n; i++) {
        work[i * n + i] *= 0.5;
        memset(work + i * n + i + 1, 0, (n - i - 1) * sizeof *work);
    }
    cblas_dtrsm(CblasRowMajor, CblasLeft, CblasLower, CblasTrans, CblasNonUnit, size, size, 1,
                factor, size, work, size);
    cblas_dtrsm(CblasRowMajor, CblasRight, CblasLower, CblasNoTrans, CblasNonUnit, size, size, 1,
                factor, size, work, size);
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j <= i; j++)
            target[i * n + j] += work[i * n + j] + (j < i ? work[j * n + i] : 0);
}

/* `extra` holds an n x n matrix, n pivots, and room for a right-hand side or another n x n. */
static sgbl_status measure_solve(const sgbl_tape *tape, sgbl_node *node) {
    sgbl_extent a = sgbl_input(tape, node, 0)->extent;
    sgbl_extent b = sgbl_input(tape, node, node->input_count - 1)->extent;
    node->extent = node->input_count == 2 ? b : (sgbl_extent){1, 1, false};
    node->extra_size = sgbl_extent_size(a) + a.rows + sgbl_extent_size(b);
    return sgbl_require_fit(is_square(a) && sgbl_same_rows(a, b) && b.cols > 0, node);
}

typedef struct {
    int n;
    double *square;
    int *pivots;
    double *side;
} solve_memory;

static solve_memory memory_of(const sgbl_step *step) {
    size_t n = step->inputs[0]->rows;
    return (solve_memory){(int)n, step->extra, (int *)(step->extra + n * n),
                          step->extra + n * n + n};
}

static void solve_triangle(const sgbl_step *step, CBLAS_TRANSPOSE how, const double *side,
                           double *out) {
    int n = (int)step->out->rows, cols = (int)step->out->cols;
    memcpy(out, side, sgbl_slot_size(step->out) * sizeof *out);
    cblas_dtrsm(CblasRowMajor, CblasLeft, CblasLower, how, CblasNonUnit, n, cols, 1,
                step->inputs[0]->value, n, out, cols);
}

/* Reads only the lower triangle. */
static void solve_lower(const sgbl_step *step) {
    solve_triangle(step, CblasNoTrans, step->inputs[1]->value, step->out->value);
}

/* memory.side is the adjoint of the right-hand side; the matrix gets minus side * solution'. */
static void finish_solve_back(const sgbl_step *step, solve_memory memory, bool is_triangle) {
    const sgbl_slot *a = step->inputs[0], *b = step->inputs[1];
    for (size_t i = 0; b->adjoint && i < sgbl_slot_size(b); i++)
        b->adjoint[i] += memory.side[i];
    if (!a->adjoint)
        return;
    size_t n = a->rows;
    memset(memory.square, 0, n * n * sizeof(double));
    add_times_transposed(n, n, b->cols, -1, memory.side, step->out->value, memory.square);
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < (is_triangle ? i + 1 : n); j++)
            a->adjoint[i * n + j] += memory.square[i * n + j];
}

static void solve_lower_back(const sgbl_step *step) {
    solve_memory memory = memory_of(step);
    solve_triangle(step, CblasTrans, step->out->adjoint, memory.side);
    finish_solve_back(step, memory, true);
}

/* On failure the factors become NaN with harmless pivots, and so does all that uses them. */
static void factor_lu(const sgbl_step *step, solve_memory memory) {
    size_t size = sgbl_slot_size(step->inputs[0]);
    bool is_finite = true;
    for (size_t i = 0; i < size; i++) {
        memory.square[i] = step->inputs[0]->value[i];
        is_finite = is_finite && isfinite(memory.square[i]);
    }
    if (is_finite && LAPACKE_dgetrf_work(LAPACK_COL_MAJOR, memory.n, memory.n, memory.square,
                                         memory.n, memory.pivots) == 0)
        return;
    for (size_t i = 0; i < size; i++)
        memory.square[i] = NAN;
    for (int i = 0; i < memory.n; i++)
        memory.pivots[i] = i + 1;
}

/* Replaces B (n x cols) by inverse(A) * B, or by inverse(A') * B. LAPACK factored A' = P L U, and
 * read by rows its factors are L' above the diagonal and U' on and below it. */
static void apply_inverse(solve_memory memory, bool is_transposed, int cols, double *b) {
    int n = memory.n;
    for (int i = 0; is_transposed && i < n; i++)
        cblas_dswap(cols, b + (size_t)i * cols, 1, b + (size_t)(memory.pivots[i] - 1) * cols, 1);
    for (int pass = 0; pass < 2; pass++) {
        bool is_unit = is_transposed == (pass == 0);
        cblas_dtrsm(CblasRowMajor, CblasLeft, is_unit ? CblasUpper : CblasLower,
                    is_transposed ? CblasTrans : CblasNoTrans, is_unit ? CblasUnit : CblasNonUnit,
                    n, cols, 1, memory.square, n, b, cols);
    }
    for (int i = n; !is_transposed && i-- > 0;)
        cblas_dswap(cols, b + (size_t)i * cols, 1, b + (size_t)(memory.pivots[i] - 1) * cols, 1);
}

static void solve(const sgbl_step *step) {
    solve_memory memory = memory_of(step);
    factor_lu(step, memory);
    memcpy(step->out->value, step->inputs[1]->value, sgbl_slot_size(step->out) * sizeof(double));
    apply_inverse(memory, false, (int)step->out->cols, step->out->value);
}

static void solve_back(const sgbl_step *step) {
    solve_memory memory = memory_of(step);
    memcpy(memory.side, step->out->adjoint, sgbl_slot_size(step->out) * sizeof(double));
    apply_inverse(memory, true, (int)step->out->cols, memory.side);
    finish_solve_back(step, memory, false);
}

/* The logarithm of the determinant's magnitude. */
static void log_determinant(const sgbl_step *step) {
    solve_memory memory = memory_of(step);
    factor_lu(step, memory);
    double total = 0;
    for (size_t i = 0, n = step->inputs[0]->rows; i < n; i++)
        total += log(fabs(memory.square[i * n + i]));
    step->out->value[0] = total;
}

static void log_determinant_back(const sgbl_step *step) {
    solve_memory memory = memory_of(step);
    size_t n = step->inputs[0]->rows;
    for (size_t i = 0; i < n * n; i++)
        memory.side[i] = i % (n + 1) == 0 ? step->out->adjoint[0] : 0;
    apply_inverse(memory, true, memory.n, memory.side);
    for (size_t i = 0; i < n * n; i++)
        step->inputs[0]->adjoint[i] += memory.side[i];
}

static sgbl_status measure_determinant_sign(const sgbl_tape *tape, sgbl_node *node) {
    node->is_smooth = false;
    return measure_solve(tape, node);
}

static void determinant_sign(const sgbl_step *step) {
    solve_memory memory = memory_of(step);
    factor_lu(step, memory);
    bool is_negative = false;
    for (size_t i = 0, n = step->inputs[0]->rows; i < n; i++)
        is_negative ^= (memory.square[i * n + i] < 0) ^ ((size_t)memory.pivots[i] != i + 1);
    step->out->value[0] = is_negative ? -1 : 1;
}

const sgbl_tape_operation sgbl_matrix_operations[] = {
    {"product", 2, measure_product, product, product_back},
    {"cholesky", 1, measure_cholesky, cholesky, cholesky_back},
    {"solve_lower", 2, measure_solve, solve_lower, solve_lower_back},
    {"solve", 2, measure_solve, solve, solve_back},
    {"log_determinant", 1, measure_solve, log_determinant, log_determinant_back},
    {"determinant_sign", 1, measure_determinant_sign, determinant_sign, NULL},
    {.name = NULL}};
