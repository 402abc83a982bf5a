/* Documents as word counts: from plain text, and from files that are too large to load. */
#pragma once
#include "io/formats.h"
#include "sgbl/stop.h"

/* Words, as io/tokens.h has them, and their numbers from 0 in the order of adding. One thread at a
 * time may use it. */
typedef struct sgbl_vocabulary sgbl_vocabulary;

/* The caller owns *out, which is NULL on failure. */
sgbl_status sgbl_vocabulary_new(sgbl_vocabulary **out);
void sgbl_vocabulary_free(sgbl_vocabulary *vocabulary); /* accepts NULL */

/* Gives the word the next number. If it is there already, in any case, text keeps the earlier. */
sgbl_status sgbl_vocabulary_add(sgbl_vocabulary *vocabulary, const char *word);
size_t sgbl_vocabulary_size(const sgbl_vocabulary *vocabulary);
const char *sgbl_vocabulary_word(const sgbl_vocabulary *vocabulary, size_t number);

/* Adds the words of a text with one document a line, and counts its lines that have any. The
 * second function then tells in how many of them a word occurs. */
sgbl_status sgbl_vocabulary_learn(sgbl_vocabulary *vocabulary, sgbl_input *input,
                                  size_t *documents);
size_t sgbl_vocabulary_documents(const sgbl_vocabulary *vocabulary, size_t number);

/* Makes a sparse matrix with a row for each line, and counts the tokens that the vocabulary lacks.
 */
sgbl_status sgbl_text_read(sgbl_input *input, const sgbl_vocabulary *vocabulary, sgbl_maker *maker,
                           double *unknown_tokens);

/* An open file that gives any of its blocks of documents. It keeps 64 bytes for each block. */
enum { SGBL_CORPUS_BLOCK = 256 };
typedef struct sgbl_corpus sgbl_corpus;
typedef enum { SGBL_CORPUS_LDAC, SGBL_CORPUS_UCI, SGBL_CORPUS_TEXT } sgbl_corpus_format;

typedef struct {
    size_t documents, words, blocks;
    size_t filled; /* documents that have a token */
    double tokens, unknown_tokens;
    uint32_t checksum; /* of the counts */
    bool is_gzipped;   /* or not in UTF-8: blocks are then quick to read only in ascending order */
} sgbl_corpus_facts;

/* Reads the whole file once, to check and index it. UCI's entries must be in the order of their
 * documents. Text needs a vocabulary, which must outlast the corpus. `words` is for LDA-C, where 0
 * stands for as many as the file uses. The caller owns *out, which is NULL on failure. */
sgbl_status sgbl_corpus_open(const char *path, const char *encoding, sgbl_corpus_format format,
                             size_t words, const sgbl_vocabulary *vocabulary, const sgbl_stop *stop,
                             sgbl_corpus **out);
void sgbl_corpus_close(sgbl_corpus *corpus); /* accepts NULL */
sgbl_corpus_facts sgbl_corpus_describe(const sgbl_corpus *corpus);

/* Makes one sparse matrix of the documents of these blocks, which count from 0. EFORMAT if they
 * are no longer what they were. */
sgbl_status sgbl_corpus_read(sgbl_corpus *corpus, const size_t *blocks, size_t count,
                             sgbl_maker *maker);
