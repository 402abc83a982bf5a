/* Alignments of biological sequences. */
#pragma once

#include "io/stream.h"

typedef struct {
    size_t count, length;
    char *letters; /* count * length printable characters, by row, as the file has them */
    char *names;   /* the headers one after another, each ended by a zero byte */
} sgbl_alignment;

/* Reads aligned FASTA. With `drop_insertions` it reads A2M or A3M, where lower case and dots are
 * not columns. The caller owns *out, which is NULL on failure. */
sgbl_status sgbl_fasta_read(sgbl_input *input, bool drop_insertions, sgbl_alignment **out);
void sgbl_alignment_free(sgbl_alignment *alignment); /* accepts NULL */
