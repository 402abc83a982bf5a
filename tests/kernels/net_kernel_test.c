/* The nets' sparse kernel against BLAS, at every width. */
#include <cblas.h>
#include <string.h>

#include "check.h"
#include "models/net/sparse.h"

/* More rows than one band, more columns than two panels, and a gap after each row. */
enum { ROWS = 131, INNER = 23, WIDEST = 2 * SPARSE_WIDEST + 9, STRIDE = WIDEST + 3 };

/* Small whole numbers, so that sums are exact in any order. */
static void fill(sgbl_rng *rng, double density, size_t count, float *out) {
    for (size_t i = 0; i < count; i++)
        out[i] = sgbl_rng_uniform(rng) < density ? (float)sgbl_rng_below(rng, 15) - 7 : 0;
}

static void compare_products(bool is_transposed) {
    static float left[ROWS * INNER], right[INNER * STRIDE];
    static float expected[ROWS * STRIDE], serial[ROWS * STRIDE], threaded[ROWS * STRIDE];
    sgbl_rng rng = sgbl_rng_at(sgbl_key_from_seed(1), is_transposed, 0);
    sparse_axis rows = {ROWS, is_transposed ? 1 : INNER, NULL, STRIDE};
    sparse_axis cols = {INNER, is_transposed ? ROWS : 1, NULL, STRIDE};
    void *memory = malloc(sgbl_sparse_memory(ROWS, INNER) * sizeof(float));

    for (size_t width = SPARSE_NARROWEST; width <= WIDEST; width++) {
        /* The lower density leaves some rows empty. */
        fill(&rng, width % 2 == 0 ? 0.05 : 0.25, ROWS * INNER, left);
        fill(&rng, 1, INNER * STRIDE, right);
        fill(&rng, 1, ROWS * STRIDE, expected);
        CHECK(sgbl_sparse_pays(left, ROWS * INNER, width), "width %zu", width);
        memcpy(serial, expected, sizeof expected);
        memcpy(threaded, expected, sizeof expected);

        cblas_sgemm(CblasRowMajor, is_transposed ? CblasTrans : CblasNoTrans, CblasNoTrans, ROWS,
                    (int)width, INNER, 1, left, is_transposed ? ROWS : INNER, right, STRIDE, 1,
                    expected, STRIDE);
        sparse_factor factor = sgbl_sparse_list(left, rows, cols, memory);
        sgbl_sparse_add(&factor, right, width, serial);
        sgbl_sparse_add_on_threads(&factor, right, width, threaded);
        size_t differences = 0;
        for (size_t i = 0; i < ROWS * STRIDE; i++)
            differences += serial[i] != expected[i] || threaded[i] != expected[i];
        CHECK(differences == 0, "width %zu", width);
    }
    free(memory);
}

/* Lines of whole masks, several runs of them, and a tail. */
static void compare_long_lists(bool is_transposed) {
    enum { LINES = 3, LENGTH = 2100 };
    static float values[LINES * LENGTH];
    sgbl_rng rng = sgbl_rng_at(sgbl_key_from_seed(2), 0, 0);
    fill(&rng, 0.3, LINES * LENGTH, values);
    sparse_axis lines = {LINES, LENGTH, NULL, 1}, places = {LENGTH, 1, NULL, 1};
    sparse_axis rows = is_transposed ? places : lines, cols = is_transposed ? lines : places;
    void *memory = malloc(sgbl_sparse_memory(LINES, LENGTH) * sizeof(float));
    sparse_factor factor = sgbl_sparse_list(values, rows, cols, memory);
    size_t count = 0, differences = 0;
    for (size_t row = 0; row < rows.count; row++) {
        for (size_t col = 0; col < cols.count; col++) {
            float value = values[row * rows.step + col * cols.step];
            if (value == 0)
                continue;
            sparse_entry entry = factor.entries[count++];
            differences += entry.place != col || entry.value != value;
        }
        differences += factor.starts[row + 1] != count;
    }
    CHECK(differences == 0 && factor.starts[0] == 0, "%zu differences", differences);
    free(memory);
}

static void test(void) {
    compare_long_lists(false);
    compare_long_lists(true);
    compare_products(false);
    compare_products(true);
}

int main(void) {
    return on_every_target(test);
}
