#include "rbm/gradient_rows.h"

#include <string.h>

#include "linalg/array_internal.h"
#include "rbm/bit_moments.h"

static sgbl_status plan_chunk(const rbm_form *form, const rbm_phase phases[2], rbm_chunk *out) {
    *out = (rbm_chunk){0};
    for (size_t p = 0; p < 2; p++) {
        if (rbm_rows_left(&phases[p]) == 0)
            continue;
        size_t count = sgbl_rbm_chunk_rows(form, phases[p].rows, phases[p].done);
        if (out->count + count > RBM_MOST_CHUNK_ROWS)
            break;
        out->count += out->counts[p] = count;
        if (count < rbm_rows_left(&phases[p]))
            break;
    }
    out->factors = sgbl_rbm_take(form->work, out->count, sizeof *out->factors);
    for (size_t p = 0, row = 0; out->factors && p < 2; p++)
        for (size_t k = 0; k < out->counts[p]; k++, row++)
            out->factors[row] = phases[p].sign * rbm_share_of(&phases[p], phases[p].done + k);
    return out->factors ? SGBL_OK : SGBL_ENOMEM;
}

static sgbl_status list_chunk(const rbm_form *form, const rbm_phase phases[2], rbm_chunk *rows) {
    sgbl_status status = SGBL_OK;
    for (size_t p = 0; p < 2 && status == SGBL_OK; p++) {
        if (rows->counts[p] == 0)
            continue;
        rbm_lists lists;
        status = sgbl_rbm_read_lists(form, RBM_VISIBLE, phases[p].rows, phases[p].done,
                                     rows->counts[p], &lists);
        if (status == SGBL_OK && rows->lists.count > 0)
            status = sgbl_rbm_join_lists(form, &rows->lists, &lists);
        else
            rows->lists = lists;
    }
    return status;
}

/* Rows that are stored as bits need no lists, unless they are too few for bit moments. */
static sgbl_status read_chunk_as_bits(const rbm_form *form, const rbm_phase phases[2],
                                      rbm_chunk *rows) {
    size_t words = sgbl_words_for_bits(form->visible.units);
    uint64_t *bits = sgbl_rbm_take(form->work, rows->count * words, sizeof *bits);
    if (!bits)
        return SGBL_ENOMEM;
    if (sgbl_rbm_holds_bits(&form->visible, phases[0].rows) &&
        sgbl_rbm_holds_bits(&form->visible, phases[1].rows)) {
        for (size_t p = 0, row = 0; p < 2; p++)
            for (size_t k = 0; k < rows->counts[p]; k++, row++)
                memcpy(bits + row * words, rbm_row_words(phases[p].rows, phases[p].done + k),
                       words * sizeof *bits);
        if (sgbl_rbm_suits_bit_moments(form, sgbl_rbm_count_bits(bits, rows->count * words))) {
            rows->bits = bits;
            return SGBL_OK;
        }
    }
    sgbl_status status = list_chunk(form, phases, rows);
    if (status == SGBL_OK && sgbl_rbm_suits_bit_moments(form, rows->lists.start[rows->count]) &&
        sgbl_rbm_lists_to_bits(&rows->lists, words, bits))
        rows->bits = bits;
    return status;
}

sgbl_status sgbl_rbm_read_chunk(const rbm_form *form, const rbm_phase phases[2], bool may_round,
                                rbm_chunk *out) {
    sgbl_status status = plan_chunk(form, phases, out);
    return status ? status : (may_round ? read_chunk_as_bits : list_chunk)(form, phases, out);
}
