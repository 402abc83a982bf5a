/* Lays a corpus out in tiles, and keeps the counts of its tokens' topics. */
#include "models/lda/tiles.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/huge_pages.h"
#include "core/memory.h"
#include "models/lda/batch.h"

/* A token costs about as much as this many topics do, whatever their number. A tile is to cost
 * enough for threads to gain by sharing a round. */
enum { TOKEN_COST = 64, LEAST_TILE_COST = 100000 };

/* A document or a word, while it is given its place. */
typedef struct {
    double tokens;
    uint32_t number, block, row;
} item;

static int heavier_first(const void *first, const void *second) {
    const item *a = first, *b = second;
    if (a->tokens != b->tokens)
        return a->tokens > b->tokens ? -1 : 1;
    return a->number < b->number ? -1 : 1;
}

/* Gives each item, the heaviest first, to the block that has the fewest tokens so far. */
static sgbl_status deal(lda_side *side, item *items, size_t blocks) {
    item *sorted = sgbl_allocate(side->rows, sizeof *sorted);
    if (!sorted)
        return SGBL_ENOMEM;
    memcpy(sorted, items, side->rows * sizeof *sorted);
    qsort(sorted, side->rows, sizeof *sorted, heavier_first);
    double loads[SGBL_LDA_MAX_BLOCKS] = {0};
    size_t next_row[SGBL_LDA_MAX_BLOCKS] = {0};
    for (size_t i = 0; i < side->rows; i++) {
        size_t lightest = 0;
        for (size_t block = 1; block < blocks; block++)
            lightest = loads[block] < loads[lightest] ? block : lightest;
        loads[lightest] += fmax(sorted[i].tokens, 1);
        items[sorted[i].number].block = (uint32_t)lightest;
        side->block_start[lightest + 1]++;
    }
    for (size_t block = 0; block < blocks; block++) {
        next_row[block] = side->block_start[block];
        side->block_start[block + 1] += side->block_start[block];
    }
    for (size_t i = 0; i < side->rows; i++) {
        items[i].row = (uint32_t)next_row[items[i].block]++;
        side->item_of_row[items[i].row] = items[i].number;
    }
    free(sorted);
    return SGBL_OK;
}

/* Floats hold the counts, and are exact up to this limit. */
static sgbl_status check_tokens(const item *items, size_t count, const char *noun) {
    for (size_t i = 0; i < count; i++)
        if (items[i].tokens > SGBL_LDA_MAX_SAMPLED)
            return sgbl_fail(SGBL_ETOOBIG, "%s %zu has %.0f tokens, and at most %d can be sampled",
                             noun, i + 1, items[i].tokens, SGBL_LDA_MAX_SAMPLED);
    return SGBL_OK;
}

static sgbl_status weigh(sgbl_lda_chain *chain, const sgbl_array *corpus, item *documents,
                         item *words) {
    double tokens = 0;
    for (size_t word = 0; word < chain->words.rows; word++)
        words[word].number = (uint32_t)word;
    for (size_t row = 0; row < corpus->rows; row++) {
        lda_document document = lda_document_at(corpus, row);
        documents[row].number = (uint32_t)row;
        for (size_t i = 0; i < document.length; i++) {
            documents[row].tokens += document.counts[i];
            words[document.words[i]].tokens += document.counts[i];
        }
        tokens += documents[row].tokens;
    }
    if (tokens > SGBL_LDA_MAX_CHAIN)
        return sgbl_fail(SGBL_ETOOBIG, "the corpus has %.0f tokens, and at most %d can be sampled",
                         tokens, SGBL_LDA_MAX_CHAIN);
    chain->token_count = (size_t)tokens;
    sgbl_status status = check_tokens(documents, corpus->rows, "document");
    return status == SGBL_OK ? check_tokens(words, chain->words.rows, "word") : status;
}

static size_t choose_blocks(const sgbl_lda_chain *chain, const item *documents) {
    size_t filled = 0, blocks = SGBL_LDA_MAX_BLOCKS;
    for (size_t row = 0; row < chain->documents.rows; row++)
        filled += documents[row].tokens > 0;
    size_t most = sgbl_smaller(filled, chain->words.rows);
    size_t tiles = chain->token_count * (chain->width + TOKEN_COST) / LEAST_TILE_COST;
    while (blocks > 1 && (blocks > most || blocks * blocks > tiles))
        blocks /= 2;
    return blocks;
}

static bool allocate_side(lda_side *side, size_t width) {
    side->item_of_row = sgbl_allocate(side->rows, sizeof *side->item_of_row);
    side->counts = sgbl_allocate_huge_pages(side->rows, width * sizeof(float));
    return side->item_of_row && side->counts;
}

static bool allocate(sgbl_lda_chain *chain) {
    size_t blocks = chain->blocks;
    chain->lengths = sgbl_allocate(chain->documents.rows, sizeof *chain->lengths);
    chain->tokens = sgbl_allocate(chain->token_count, sizeof *chain->tokens);
    chain->tile_start = sgbl_allocate_zeros(blocks * blocks + 1, sizeof *chain->tile_start);
    chain->place_of_token = sgbl_allocate(chain->token_count, sizeof *chain->place_of_token);
    chain->totals = sgbl_allocate_aligned(blocks, chain->width * sizeof(double));
    chain->shares = sgbl_allocate_aligned(blocks, chain->width * sizeof(double));
    chain->factors = sgbl_allocate_aligned(blocks, chain->width * sizeof(float));
    return chain->lengths && chain->tokens && chain->tile_start && chain->place_of_token &&
           chain->totals && chain->shares && chain->factors &&
           allocate_side(&chain->documents, chain->width) &&
           allocate_side(&chain->words, chain->width);
}

/* A counting sort, which keeps the corpus's order within a tile. */
static void sort_tokens(sgbl_lda_chain *chain, const sgbl_array *corpus, const item *documents,
                        const item *words) {
    uint32_t *start = chain->tile_start;
    size_t blocks = chain->blocks, token = chain->token_count;
    for (size_t row = 0; row < corpus->rows; row++) {
        lda_document document = lda_document_at(corpus, row);
        chain->lengths[documents[row].row] = (uint32_t)documents[row].tokens;
        for (size_t i = 0; i < document.length; i++)
            start[words[document.words[i]].block * blocks + documents[row].block] +=
                (uint32_t)document.counts[i];
    }
    for (size_t tile = 0; tile < blocks * blocks; tile++)
        start[tile + 1] += start[tile];
    for (size_t row = corpus->rows; row-- > 0;) {
        lda_document document = lda_document_at(corpus, row);
        for (size_t i = document.length; i-- > 0;) {
            const item *word = &words[document.words[i]];
            for (size_t copy = 0; copy < (size_t)document.counts[i]; copy++) {
                uint32_t place = --start[word->block * blocks + documents[row].block];
                chain->tokens[place] = (lda_token){documents[row].row, word->row, 0};
                chain->place_of_token[--token] = place;
            }
        }
    }
}

static sgbl_status lay_out(sgbl_lda_chain *chain, const sgbl_array *corpus, item *documents,
                           item *words) {
    sgbl_status status = weigh(chain, corpus, documents, words);
    if (status != SGBL_OK)
        return status;
    if (chain->blocks == 0)
        chain->blocks = choose_blocks(chain, documents);
    size_t bytes = sgbl_lda_chain_measure(chain).bytes;
    if (sgbl_check_memory(bytes, 1) != SGBL_OK || !allocate(chain) ||
        deal(&chain->documents, documents, chain->blocks) != SGBL_OK ||
        deal(&chain->words, words, chain->blocks) != SGBL_OK)
        return SGBL_ENOMEM;
    sort_tokens(chain, corpus, documents, words);
    sgbl_lda_count_documents(chain);
    sgbl_lda_count_words(chain);
    return SGBL_OK;
}

sgbl_status sgbl_lda_chain_new(const sgbl_lda *lda, const sgbl_array *documents, size_t blocks,
                               sgbl_lda_chain **out) {
    sgbl_status status = sgbl_lda_check_model(lda);
    if (status == SGBL_OK)
        status = sgbl_lda_check_documents(documents, true, NULL);
    if (status != SGBL_OK)
        return status;
    if (documents->cols > lda->words)
        return sgbl_fail(SGBL_EINVAL, "the documents have %zu words, but the model only %zu",
                         documents->cols, lda->words);
    if (blocks > sgbl_smaller(lda->words, SGBL_LDA_MAX_BLOCKS))
        return sgbl_fail(SGBL_EINVAL, "cannot deal %zu words into %zu blocks", lda->words, blocks);

    sgbl_lda_chain *chain = sgbl_allocate_zeros(1, sizeof *chain);
    item *items = sgbl_allocate_zeros(documents->rows + lda->words, sizeof *items);
    status = chain && items ? SGBL_OK : SGBL_ENOMEM;
    if (status == SGBL_OK) {
        *chain = (sgbl_lda_chain){.topics = lda->topics,
                                  .width = sgbl_round_up(lda->topics, LDA_CHAIN_LANES),
                                  .blocks = blocks,
                                  .documents.rows = documents->rows,
                                  .words.rows = lda->words};
        status = lay_out(chain, documents, items, items + documents->rows);
    }
    free(items);
    if (status == SGBL_OK)
        *out = chain;
    else
        sgbl_lda_chain_free(chain);
    return status;
}

void sgbl_lda_chain_free(sgbl_lda_chain *chain) {
    if (!chain)
        return;
    free(chain->documents.item_of_row);
    free(chain->words.item_of_row);
    free(chain->lengths);
    free(chain->tokens);
    free(chain->tile_start);
    free(chain->place_of_token);
    sgbl_free_aligned(chain->documents.counts);
    sgbl_free_aligned(chain->words.counts);
    sgbl_free_aligned(chain->totals);
    sgbl_free_aligned(chain->shares);
    sgbl_free_aligned(chain->factors);
    free(chain);
}

sgbl_lda_chain_sizes sgbl_lda_chain_measure(const sgbl_lda_chain *chain) {
    size_t rows = chain->documents.rows + chain->words.rows;
    size_t bytes = rows * chain->width * sizeof(float) +
                   chain->token_count * (sizeof(lda_token) + sizeof(uint32_t));
    return (sgbl_lda_chain_sizes){chain->documents.rows, chain->words.rows, chain->topics,
                                  chain->token_count, bytes};
}

void sgbl_lda_count_documents(sgbl_lda_chain *chain) {
    float *counts = chain->documents.counts;
    memset(counts, 0, chain->documents.rows * chain->width * sizeof *counts);
    for (size_t i = 0; i < chain->token_count; i++)
        counts[chain->tokens[i].document * chain->width + chain->tokens[i].topic]++;
}

void sgbl_lda_count_words(sgbl_lda_chain *chain) {
    size_t blocks = chain->blocks, width = chain->width;
    memset(chain->words.counts, 0, chain->words.rows * width * sizeof(float));
    memset(chain->totals, 0, blocks * width * sizeof(double));
    for (size_t block = 0; block < blocks; block++) {
        size_t end = chain->tile_start[(block + 1) * blocks];
        for (size_t i = chain->tile_start[block * blocks]; i < end; i++) {
            chain->words.counts[chain->tokens[i].word * width + chain->tokens[i].topic]++;
            chain->totals[block * width + chain->tokens[i].topic]++;
        }
    }
}

void sgbl_lda_chain_get(const sgbl_lda_chain *chain, float *topics) {
    for (size_t i = 0; i < chain->token_count; i++)
        topics[i] = (float)(chain->tokens[chain->place_of_token[i]].topic + 1);
}

sgbl_status sgbl_lda_chain_set(sgbl_lda_chain *chain, const float *topics) {
    for (size_t i = 0; i < chain->token_count; i++)
        if (!(topics[i] >= 1 && topics[i] <= (float)chain->topics &&
              topics[i] == floorf(topics[i])))
            return sgbl_fail(SGBL_EINVAL, "expected a topic from 1 to %zu for token %zu, got %g",
                             chain->topics, i + 1, (double)topics[i]);
    for (size_t i = 0; i < chain->token_count; i++)
        chain->tokens[chain->place_of_token[i]].topic = (uint32_t)topics[i] - 1;
    sgbl_lda_count_documents(chain);
    sgbl_lda_count_words(chain);
    return SGBL_OK;
}
