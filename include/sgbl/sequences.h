/* Alignments of biological sequences. */
#pragma once
#include "sgbl/array.h"
#include "sgbl/stop.h"
#include "sgbl/stream.h"

SGBL_BEGIN_DECLS

typedef struct {
    size_t count, length;
    char *letters; /* count * length printable characters, by row, as the file has them */
    char *names;   /* the headers one after another, each ended by a zero byte */
} sgbl_alignment;

/* Reads aligned FASTA. With `drop_insertions` it reads A2M or A3M, where lower case and dots are
 * not columns. The caller owns *out, which is NULL on failure. */
sgbl_status sgbl_fasta_read(sgbl_input *input, bool drop_insertions, sgbl_alignment **out);
void sgbl_alignment_free(sgbl_alignment *alignment); /* accepts NULL */

/* weights[i] is 1 over the number of rows, i included, that agree with row i in at least the share
 * `identity` of the columns. Codes are whole numbers from 0 to 255, in any storage. */
sgbl_status sgbl_sequence_weights(const sgbl_array *codes, double identity, const sgbl_stop *stop,
                                  double *weights);

SGBL_END_DECLS
