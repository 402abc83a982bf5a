/* LDA-C: a document a line, as the number of its different words and then "word:count" for each.
 * Words count from 0. */
#include <stdlib.h>

#include "io/documents.h"
#include "io/number.h"
#include "io/words.h"

sgbl_status sgbl_ldac_line(sgbl_input *input, char *line, size_t row, size_t cols,
                           sgbl_entries *entries) {
    size_t promised = 0, first = entries->count;
    sgbl_status status = sgbl_word_count(input, sgbl_words_next(&line), "a number of words", 0,
                                         SGBL_MAX_DIMENSION, &promised);
    for (char *word = sgbl_words_next(&line); word && status == SGBL_OK;
         word = sgbl_words_next(&line)) {
        size_t col = 0;
        double count = 0;
        status = sgbl_word_pair(input, word, cols - 1, &col, &count);
        if (status == SGBL_OK)
            status = sgbl_check_count(input, count);
        if (status == SGBL_OK)
            status = sgbl_entries_add(entries, row, col, count);
    }
    if (status == SGBL_OK && entries->count - first != promised)
        return sgbl_bad_line(input, "the line promises %zu words, but has %zu", promised,
                             entries->count - first);
    sgbl_entries_sort(entries, first);
    return status;
}

sgbl_status sgbl_ldac_read(sgbl_input *input, size_t cols, sgbl_maker *maker) {
    sgbl_entries entries = {0};
    sgbl_status status = SGBL_OK;
    size_t rows = 0;
    for (; status == SGBL_OK; rows++) {
        char *line;
        status = sgbl_words_line(input, '#', &line);
        if (status != SGBL_OK || !line)
            break;
        status = sgbl_ldac_line(input, line, rows, cols > 0 ? cols : SGBL_MAX_DIMENSION, &entries);
    }
    if (status == SGBL_OK && rows == 0)
        status = sgbl_bad_file(input, "it holds no documents");
    if (status == SGBL_OK)
        status = sgbl_entries_make(&entries, input, rows, cols > 0 ? cols : entries.cols, maker);
    free(entries.items);
    return status;
}

sgbl_status sgbl_ldac_write(sgbl_output *output, const sgbl_array *counts) {
    sgbl_status status = sgbl_expect_counts(counts);
    for (size_t row = 0; row < counts->rows && status == SGBL_OK; row++) {
        sgbl_output_number(output, (double)(counts->row_start[row + 1] - counts->row_start[row]));
        status = sgbl_pairs_write(output, counts, row, 0);
    }
    return status;
}
