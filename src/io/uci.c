/* UCI's bag of words: the numbers of documents, words and entries on a line each, then lines of
 * "document word count". */
#include "io/documents.h"
#include "io/words.h"

static sgbl_status read_size(sgbl_input *input, const char *what, size_t most, size_t *out) {
    char *line;
    sgbl_status status = sgbl_words_line(input, '#', &line);
    if (status != SGBL_OK)
        return status;
    if (!line)
        return sgbl_bad_file(input, "the file ends before %s", what);
    status = sgbl_word_count(input, sgbl_words_next(&line), what, 0, most, out);
    return status == SGBL_OK ? sgbl_words_end(input, line) : status;
}

sgbl_status sgbl_uci_header(sgbl_input *input, sgbl_coordinates *header) {
    *header = (sgbl_coordinates){.comment = '#', .holds_counts = true};
    sgbl_status status =
        read_size(input, "the number of documents", SGBL_MAX_DIMENSION, &header->rows);
    if (status == SGBL_OK)
        status = read_size(input, "the number of words", SGBL_MAX_DIMENSION, &header->cols);
    if (status == SGBL_OK)
        status =
            read_size(input, "the number of entries", header->rows * header->cols, &header->count);
    return status;
}

sgbl_status sgbl_uci_read(sgbl_input *input, sgbl_maker *maker) {
    sgbl_coordinates header;
    sgbl_status status = sgbl_uci_header(input, &header);
    return status == SGBL_OK ? sgbl_coordinates_read(input, &header, maker) : status;
}

sgbl_status sgbl_uci_write(sgbl_output *output, const sgbl_array *counts) {
    sgbl_status status = sgbl_expect_counts(counts);
    return status == SGBL_OK ? sgbl_coordinates_write(output, counts, "\n") : status;
}
