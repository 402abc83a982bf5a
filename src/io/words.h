/* Lines of words parted by white space, as the sparse formats have them. */
#pragma once
#include "io/input.h"

/* The next line that has a word, cut off at `comment` (0 for none); NULL at the end. */
sgbl_status sgbl_words_line(sgbl_input *input, char comment, char **line);

/* Cuts the next word off *line, or returns NULL. */
char *sgbl_words_next(char **line);

/* These take a word, which may be NULL, and call it `what` in their errors. */
sgbl_status sgbl_word_number(const sgbl_input *input, const char *word, const char *what,
                             double *out);
sgbl_status sgbl_word_count(const sgbl_input *input, const char *word, const char *what,
                            size_t least, size_t most, size_t *out);

/* Reads "index:value", with an index of at most `most`. */
sgbl_status sgbl_word_pair(const sgbl_input *input, char *word, size_t most, size_t *index,
                           double *value);

sgbl_status sgbl_words_end(const sgbl_input *input, char *line);
