#include "io/words.h"

#include <string.h>

#include "io/number.h"

static const char blanks[] = " \t\x1A"; /* DOS ends a file with ^Z */

sgbl_status sgbl_words_line(sgbl_input *input, char comment, char **line) {
    for (;;) {
        sgbl_status status = sgbl_input_line(input, line);
        if (status != SGBL_OK || !*line)
            return status;
        *strchrnul(*line, comment) = '\0';
        if ((*line)[strspn(*line, blanks)] != '\0')
            return SGBL_OK;
    }
}

char *sgbl_words_next(char **line) {
    return strtok_r(*line, blanks, line);
}

sgbl_status sgbl_word_number(const sgbl_input *input, const char *word, const char *what,
                             double *out) {
    if (!word)
        return sgbl_bad_line(input, "expected %s, but the line ends", what);
    if (!sgbl_parse_number(word, '.', out))
        return sgbl_bad_line(input, "expected %s, got \"%.40s\"", what, word);
    return SGBL_OK;
}

sgbl_status sgbl_word_count(const sgbl_input *input, const char *word, const char *what,
                            size_t least, size_t most, size_t *out) {
    if (!word)
        return sgbl_bad_line(input, "expected %s, but the line ends", what);
    if (!sgbl_parse_count(word, out) || *out < least || *out > most)
        return sgbl_bad_line(input, "expected %s from %zu to %zu, got \"%.40s\"", what, least, most,
                             word);
    return SGBL_OK;
}

sgbl_status sgbl_word_pair(const sgbl_input *input, char *word, size_t most, size_t *index,
                           double *value) {
    char *colon = strchr(word, ':');
    if (!colon)
        return sgbl_bad_line(input, "expected index:value, got \"%.40s\"", word);
    *colon = '\0';
    sgbl_status status = sgbl_word_count(input, word, "an index", 0, most, index);
    return status == SGBL_OK ? sgbl_word_number(input, colon + 1, "a number after the colon", value)
                             : status;
}

sgbl_status sgbl_words_end(const sgbl_input *input, char *line) {
    const char *extra = sgbl_words_next(&line);
    return extra ? sgbl_bad_line(input, "expected the end of the line, got \"%.40s\"", extra)
                 : SGBL_OK;
}
