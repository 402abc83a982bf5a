#include "models/net/sparse.h"

#include "core/sizes.h"
#include "sgbl/threads.h"

/* The kernel loads a value for each multiplication, and BLAS one for several. */
enum { LEAST_VALUES_PER_ENTRY = 3 };

enum { BAND_ROWS = 128, LEAST_PRODUCTS_TO_SHARE = 200000 };

bool sgbl_sparse_pays(const float *values, size_t count, size_t width) {
    return width >= SPARSE_NARROWEST &&
           sgbl_sparse_count(values, count) <= count / LEAST_VALUES_PER_ENTRY;
}

size_t sgbl_sparse_memory(size_t rows, size_t cols) {
    return rows + cols + 2 * (rows * cols / LEAST_VALUES_PER_ENTRY + 1);
}

typedef struct {
    const sparse_factor *factor;
    const float *right;
    float *out;
    size_t width, panels, tiles;
} sparse_job;

static sparse_job cut_tiles(const sparse_factor *factor, const float *right, size_t width,
                            float *out) {
    size_t panels = (width + SPARSE_WIDEST - 1) / SPARSE_WIDEST;
    size_t bands = (factor->rows.count + BAND_ROWS - 1) / BAND_ROWS;
    return (sparse_job){factor, right, out, width, panels, bands * panels};
}

/* Panels are nearly equal, and all but the last hold whole vectors. */
static size_t panel_start(const sparse_job *job, size_t panel) {
    size_t vectors = (job->width + SPARSE_NARROWEST - 1) / SPARSE_NARROWEST;
    return sgbl_smaller(panel * vectors / job->panels * SPARSE_NARROWEST, job->width);
}

static sgbl_status add_tile(void *context, size_t index, size_t slot) {
    (void)slot;
    const sparse_job *job = context;
    size_t bands = job->tiles / job->panels, panel = index / bands;
    size_t first = index % bands * BAND_ROWS, left = panel_start(job, panel);
    sgbl_sparse_add_rows(job->factor, first,
                         sgbl_smaller(first + BAND_ROWS, job->factor->rows.count),
                         job->right + left, panel_start(job, panel + 1) - left, job->out + left);
    return SGBL_OK;
}

void sgbl_sparse_add(const sparse_factor *factor, const float *right, size_t width, float *out) {
    sparse_job job = cut_tiles(factor, right, width, out);
    for (size_t tile = 0; tile < job.tiles; tile++)
        add_tile(&job, tile, 0);
}

void sgbl_sparse_add_on_threads(const sparse_factor *factor, const float *right, size_t width,
                                float *out) {
    sparse_job job = cut_tiles(factor, right, width, out);
    if (factor->starts[factor->rows.count] * width < LEAST_PRODUCTS_TO_SHARE)
        sgbl_sparse_add(factor, right, width, out);
    else
        (void)sgbl_parallel_for(job.tiles, add_tile, &job); /* no task fails */
}
