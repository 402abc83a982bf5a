/* For a tall G = U diag(s) V', U V' is G times the inverse square root of G'G. If G'G is L L' for a
 * narrow L, that root is L (L'L)^(-3/2) L', and only a small matrix needs to be decomposed. */
#include "optim/sharp/matrix.h"

#include "core/sizes.h"
#include "optim/sharp/inverse_root.h"
#include "optim/sharp/low_rank.h"

size_t sgbl_sharp_of_tall_workspace(size_t rows, size_t cols) {
    size_t rank = sgbl_most_factor_columns(cols);
    size_t after_gram = sgbl_larger(sgbl_inverse_root_workspace(cols), (rows + cols) * rank);
    after_gram = sgbl_larger(after_gram, sgbl_low_rank_workspace(rows, cols));
    return cols * rank +
           sgbl_larger(sgbl_tall_gram_workspace(rows, cols), cols * cols + after_gram);
}

/* The last product, with the sum of the singular values. */
static sgbl_status add_product(sgbl_tall left, const double *transposed_right, double sum,
                               const sgbl_sharp_options *options, sgbl_tall out) {
    return sgbl_tall_multiply((sgbl_tall_product){.tall = left,
                                                  .small = transposed_right,
                                                  .small_is_transposed = true,
                                                  .out = out,
                                                  .alpha = options->scale * sum,
                                                  .beta = 1,
                                                  .stop = options->stop});
}

/* Overwrites the factor. */
static sgbl_status add_from_factor(sgbl_tall tall, sgbl_tall factor,
                                   const sgbl_sharp_options *options, double *workspace,
                                   sgbl_tall out) {
    size_t rank = factor.cols;
    double sum = 0, *root = workspace, *rest = root + rank * rank;
    sgbl_status status = sgbl_tall_gram(factor, root, options->stop);
    if (status == SGBL_OK)
        status = sgbl_inverse_root(root, rank, options->cut, rest, &sum);

    sgbl_tall basis = {rest, tall.cols, rank, true};
    sgbl_tall image = {rest + tall.cols * rank, tall.rows, rank, tall.by_column};
    sgbl_tall_product products[] = {{.tall = factor, .small = root, .out = basis},
                                    {.tall = basis, .small = root, .out = factor},
                                    {.tall = tall, .small = factor.data, .out = image}};
    for (size_t i = 0; i < sizeof products / sizeof *products && status == SGBL_OK; i++) {
        products[i].alpha = 1;
        products[i].stop = options->stop;
        status = sgbl_tall_multiply(products[i]);
    }
    return status == SGBL_OK ? add_product(image, basis.data, sum, options, out) : status;
}

sgbl_status sgbl_sharp_of_tall(sgbl_tall tall, double energy, const sgbl_sharp_options *options,
                               double *workspace, sgbl_tall out) {
    size_t cols = tall.cols;
    sgbl_tall factor = {.data = workspace, .rows = cols, .by_column = true};
    workspace += cols * sgbl_most_factor_columns(cols);

    /* The largest singular value is not known yet; it seldom holds under a tenth of the energy. */
    double allowance = options->cut * options->cut * energy / 10;
    factor.cols = sgbl_factor_by_sketch(tall, energy, allowance, workspace, factor.data);
    if (factor.cols > 0)
        return add_from_factor(tall, factor, options, workspace, out);

    double sum = 0, *gram = workspace, *rest = gram + cols * cols;
    sgbl_status status = sgbl_tall_gram(tall, gram, options->stop);
    if (status != SGBL_OK)
        return status;
    factor.cols = sgbl_factor_from_gram(gram, cols, allowance, rest, factor.data);
    if (factor.cols > 0)
        return add_from_factor(tall, factor, options, workspace, out);

    status = sgbl_inverse_root(gram, cols, options->cut, rest, &sum);
    return status == SGBL_OK ? add_product(tall, gram, sum, options, out) : status;
}
