/* With real units on both sides the energy is quadratic far out, and Z is finite if that form is
 * positive. Let A be the weights of the Gaussian inputs, each column times its unit's largest
 * width. It is so if every singular value of A is below 1, and for Gaussian units only then. */
#include "rbm/proper.h"

#include <math.h>

#include "core/blas.h"
#include "core/sizes.h"
#include "rbm/rbm_internal.h"
#include "simd/sums.h"

static double largest_width(const rbm_layer *layer, size_t unit) {
    double width = 0;
    for (size_t k = 0; k < layer->unit->precisions; k++)
        width = fmax(width, layer->shape.widths[k][unit]);
    return width;
}

static bool is_contraction(const double *matrix, size_t rows, size_t columns, double *gram) {
    if (simd_dot(matrix, matrix, rows * columns) < 1)
        return true;
    int side = (int)sgbl_smaller(rows, columns), length = (int)sgbl_larger(rows, columns);
    cblas_dsyrk(CblasRowMajor, CblasUpper, rows < columns ? CblasNoTrans : CblasTrans, side, length,
                -1, matrix, (int)columns, 0, gram, side);
    for (size_t i = 0; i < (size_t)side; i++)
        gram[i * (size_t)side + i] += 1;
    return LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', side, gram, side) == 0;
}

static sgbl_status is_coupling_below(const rbm_form *form, double limit, bool *answer) {
    *answer = true;
    if (form->hidden.kind != RBM_REAL || form->visible.reals == 0)
        return SGBL_OK;
    size_t inputs = form->visible.reals, hidden = form->hidden.units;
    size_t side = sgbl_smaller(inputs, hidden);
    double *scaled = sgbl_rbm_take(form->work, (inputs + side + 1) * hidden, sizeof *scaled);
    if (!scaled)
        return SGBL_ENOMEM;
    double *widths = scaled + inputs * hidden;
    for (size_t j = 0; j < hidden; j++)
        widths[j] = largest_width(&form->hidden, j) / limit;
    double *next = scaled;
    for (size_t i = 0; i < form->visible.units; i++)
        for (size_t j = 0; rbm_is_real(&form->visible, i) && j < hidden; j++)
            *next++ = form->weights[i * hidden + j] * widths[j];
    *answer = is_contraction(scaled, inputs, hidden, widths + hidden);
    return SGBL_OK;
}

sgbl_status sgbl_rbm_is_coupling_below(sgbl_rbm_workspace *work, const sgbl_rbm *rbm, double limit,
                                       bool *answer) {
    rbm_form form;
    sgbl_status status = sgbl_rbm_begin(work, rbm, 1, NULL, &form);
    return status ? status : is_coupling_below(&form, limit, answer);
}

/* A state is a float, which must resolve the unit's noise. */
static sgbl_status check_reach(const rbm_form *form) {
    /* Gaussian inputs that are far from zero cancel most of a bias. */
    double most_widths = form->visible.reals > 0 ? 1e9 : 1e6;
    for (size_t k = 0; k < rbm_count_shapes(form->hidden.unit); k++)
        for (size_t j = 0; j < form->hidden.units; j++) {
            bool is_precision = k < form->hidden.unit->precisions;
            double pull = is_precision ? form->hidden_bias[j] : form->hidden.shape.values[k][j];
            if (fabs(pull) * largest_width(&form->hidden, j) > most_widths)
                return sgbl_fail(SGBL_ENUMERIC,
                                 "%s[%zu] is over %g times the root of that unit's precision, "
                                 "which is more than chains can resolve",
                                 is_precision ? "hidden_bias" : form->hidden.unit->shapes[k], j + 1,
                                 most_widths);
        }
    return SGBL_OK;
}

sgbl_status sgbl_rbm_check_proper(const rbm_form *form) {
    bool is_proper = false;
    sgbl_status status = check_reach(form);
    if (status == SGBL_OK)
        status = is_coupling_below(form, 1, &is_proper);
    if (status != SGBL_OK || is_proper)
        return status;
    return sgbl_fail(SGBL_ENUMERIC,
                     "Gaussian visible units and real hidden units are coupled so strongly that Z "
                     "may be infinite: their weights, over the root of each hidden unit's least "
                     "precision, need singular values below 1");
}
