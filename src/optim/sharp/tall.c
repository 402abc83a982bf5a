#include "optim/sharp/tall.h"

#include "core/blas.h"
#include "sgbl/stop.h"
#include "sgbl/threads.h"

enum { MAX_PANELS = 64, LEAST_PANEL_ROWS = 256 };

/* Multiplications that repay handing a panel to another thread. */
static const double least_panel_work = 1e6;

/* A power of two, to divide evenly among the usual counts of cores. Each panel has a small matrix
 * of its own to fill or pack, so it is kept at least half as tall as it is wide. */
static size_t count_panels(size_t rows, size_t cols, size_t other_cols) {
    size_t panels = 1;
    for (; panels < MAX_PANELS; panels *= 2) {
        size_t halved = rows / (2 * panels);
        double work = (double)halved * (double)cols * (double)other_cols;
        if (halved < LEAST_PANEL_ROWS || 2 * halved < cols || work < least_panel_work)
            break;
    }
    return panels;
}

typedef struct {
    double *data;
    int rows, stride;
} panel;

static panel panel_of(sgbl_tall tall, size_t index, size_t panels) {
    size_t first = tall.rows * index / panels, end = tall.rows * (index + 1) / panels;
    return (panel){.data = tall.data + first * (tall.by_column ? 1 : tall.cols),
                   .rows = (int)(end - first),
                   .stride = (int)(tall.by_column ? tall.rows : tall.cols)};
}

typedef struct {
    sgbl_tall tall;
    size_t panels;
    double *sums;
    const sgbl_stop *stop;
} gram_job;

static sgbl_status gram_of_panel(void *context, size_t index, size_t slot) {
    (void)slot;
    const gram_job *job = context;
    panel part = panel_of(job->tall, index, job->panels);
    size_t cols = job->tall.cols;
    cblas_dsyrk(CblasColMajor, CblasLower, job->tall.by_column ? CblasTrans : CblasNoTrans,
                (int)cols, part.rows, 1, part.data, part.stride, 0, job->sums + index * cols * cols,
                (int)cols);
    return sgbl_poll(job->stop);
}

size_t sgbl_tall_gram_workspace(size_t rows, size_t cols) {
    return count_panels(rows, cols, cols) * cols * cols;
}

sgbl_status sgbl_tall_gram(sgbl_tall tall, double *workspace, const sgbl_stop *stop) {
    size_t cols = tall.cols;
    gram_job job = {tall, count_panels(tall.rows, cols, cols), workspace, stop};
    sgbl_status status = sgbl_parallel_for(job.panels, gram_of_panel, &job);
    for (size_t index = 1; index < job.panels && status == SGBL_OK; index++) {
        const double *sum = workspace + index * cols * cols;
        for (size_t col = 0; col < cols; col++)
            for (size_t row = col; row < cols; row++)
                workspace[col * cols + row] += sum[col * cols + row];
    }
    return status;
}

static size_t count_product_panels(const sgbl_tall_product *product) {
    return count_panels(product->tall.rows, product->tall.cols, product->out.cols);
}

static sgbl_status multiply_panel(void *context, size_t index, size_t slot) {
    (void)slot;
    const sgbl_tall_product *product = context;
    size_t panels = count_product_panels(product);
    panel in = panel_of(product->tall, index, panels), out = panel_of(product->out, index, panels);
    int inner = (int)product->tall.cols, cols = (int)product->out.cols;
    bool by_column = product->out.by_column;
    cblas_dgemm(by_column ? CblasColMajor : CblasRowMajor,
                product->tall.by_column == by_column ? CblasNoTrans : CblasTrans,
                product->small_is_transposed == by_column ? CblasTrans : CblasNoTrans, in.rows,
                cols, inner, product->alpha, in.data, in.stride, product->small,
                product->small_is_transposed ? cols : inner, product->beta, out.data, out.stride);
    return sgbl_poll(product->stop);
}

sgbl_status sgbl_tall_multiply(sgbl_tall_product product) {
    return sgbl_parallel_for(count_product_panels(&product), multiply_panel, &product);
}
