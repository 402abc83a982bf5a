/* Finds each sequence's close relatives. A task lays out one block of sequences for the kernel and
 * runs the block itself and all earlier sequences past it, so each pair is met once. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/memory.h"
#include "sequences/neighbors.h"
#include "sequences/weights.h"
#include "sgbl/stop.h"
#include "sgbl/threads.h"

typedef struct {
    size_t rows, length, sites, categories, most_differences, blocks;
    uint8_t *codes; /* rows x sites, padded with zeros */
    atomic_uint *relatives;
    atomic_size_t *links; /* if clusters are wanted: an earlier row of each row's, or itself */
    const sgbl_stop *stop;
} census;

static sgbl_status pack_codes(census *self, const sgbl_array *codes) {
    memset(self->codes, 0, self->rows * self->sites);
    for (size_t row = 0; row < self->rows; row++) {
        for (size_t site = 0; site < self->length; site++) {
            double code = sgbl_array_get(codes, row, site);
            if (!(code >= 0 && code <= UINT8_MAX) || code != (uint8_t)code)
                return sgbl_fail(SGBL_EINVAL,
                                 "expected a code from 0 to 255 at row %zu, column %zu, got %g",
                                 row + 1, site + 1, code);
            self->codes[row * self->sites + site] = (uint8_t)code;
            if ((size_t)code >= self->categories)
                self->categories = (size_t)code + 1;
        }
    }
    return SGBL_OK;
}

static sgbl_lane_block lay_out(const census *self, size_t first, size_t end, sgbl_lanes *differs) {
    sgbl_lane_block block = {.differs = differs,
                             .sites = self->sites,
                             .categories = self->categories,
                             .most_differences = self->most_differences};
    memset(&block.unused, 0xFF, sizeof block.unused);
    memset(differs, 0xFF, self->sites * self->categories * sizeof *differs);
    for (size_t lane = 0; lane < end - first; lane++) {
        uint64_t others = ~((uint64_t)1 << lane % 64);
        const uint8_t *codes = self->codes + (first + lane) * self->sites;
        block.unused.words[lane / 64] &= others;
        for (size_t site = 0; site < self->sites; site++)
            differs[site * self->categories + codes[site]].words[lane / 64] &= others;
    }
    return block;
}

static void count_lanes(const sgbl_lanes *near, unsigned *counts) {
    for (size_t word = 0; word < SGBL_LANE_WORDS; word++)
        for (uint64_t bits = near->words[word]; bits; bits &= bits - 1)
            counts[word * 64 + (size_t)__builtin_ctzll(bits)]++;
}

static size_t first_of_cluster(atomic_size_t *links, size_t row) {
    for (size_t next = links[row]; next != row; next = links[row]) {
        size_t after = links[next];
        if (after != next)
            links[row] = after;
        row = after;
    }
    return row;
}

/* A cluster ends up under its first row, in whichever order the threads come. */
static void join_clusters(atomic_size_t *links, size_t one, size_t other) {
    while ((one = first_of_cluster(links, one)) != (other = first_of_cluster(links, other))) {
        size_t later = one > other ? one : other, earlier = one > other ? other : one;
        atomic_compare_exchange_strong(&links[later], &later, earlier);
    }
}

static void join_lanes(atomic_size_t *links, size_t row, const sgbl_lanes *near, size_t first) {
    for (size_t word = 0; word < SGBL_LANE_WORDS; word++)
        for (uint64_t bits = near->words[word]; bits; bits &= bits - 1)
            join_clusters(links, row, first + word * 64 + (size_t)__builtin_ctzll(bits));
}

static sgbl_status count_block(void *context, size_t index, size_t slot) {
    (void)slot;
    const census *self = context;
    /* The last block has the most work, so it goes first. */
    size_t first = (self->blocks - 1 - index) * SGBL_LANES;
    size_t end = self->rows - first < SGBL_LANES ? self->rows : first + SGBL_LANES;
    sgbl_lanes *differs = sgbl_allocate_aligned(self->sites * self->categories, sizeof *differs);
    if (!differs)
        return SGBL_ENOMEM;
    sgbl_lane_block block = lay_out(self, first, end, differs);

    unsigned earlier[SGBL_LANES] = {0};
    sgbl_status status = SGBL_OK;
    for (size_t row = 0; row < end && status == SGBL_OK; row++) {
        sgbl_lanes near;
        size_t count = sgbl_find_neighbors(&block, self->codes + row * self->sites, &near);
        if (count > 0)
            self->relatives[row] += (unsigned)count;
        if (count > 0 && row < first)
            count_lanes(&near, earlier);
        if (count > 0 && self->links)
            join_lanes(self->links, row, &near, first);
        status = sgbl_poll(self->stop);
    }
    for (size_t row = first; row < end; row++)
        self->relatives[row] += earlier[row - first];
    sgbl_free_aligned(differs);
    return status;
}

sgbl_status sgbl_sequence_weights(const sgbl_array *codes, double identity, const sgbl_stop *stop,
                                  double *weights, double *clusters) {
    if (!(identity >= 0 && identity <= 1))
        return sgbl_fail(SGBL_EINVAL, "identity must be from 0 to 1, got %g", identity);
    /* The margin keeps 0.7 * 10 from asking for 8 matches. */
    double least_matches = fmax(ceil(identity * (double)codes->cols * (1 - 1e-12)), 0);
    census self = {.rows = codes->rows,
                   .length = codes->cols,
                   .sites = (codes->cols + SGBL_SITE_GROUP - 1) / SGBL_SITE_GROUP * SGBL_SITE_GROUP,
                   .categories = 1,
                   .most_differences = codes->cols - (size_t)least_matches,
                   .blocks = (codes->rows + SGBL_LANES - 1) / SGBL_LANES,
                   .stop = stop};
    self.codes = sgbl_allocate(self.rows, self.sites);
    self.relatives = calloc(self.rows + 1, sizeof *self.relatives);
    self.links = clusters ? calloc(self.rows + 1, sizeof *self.links) : NULL;
    bool has_memory = self.codes && self.relatives && (self.links || !clusters);
    sgbl_status status = has_memory ? pack_codes(&self, codes) : sgbl_out_of_memory();
    for (size_t row = 0; self.links && row < self.rows; row++)
        self.links[row] = row;
    if (status == SGBL_OK)
        status = sgbl_parallel_for(self.blocks, count_block, &self);
    for (size_t row = 0; status == SGBL_OK && row < self.rows; row++)
        weights[row] = 1.0 / self.relatives[row];
    for (size_t row = 0, count = 0; status == SGBL_OK && clusters && row < self.rows; row++) {
        size_t first = first_of_cluster(self.links, row);
        clusters[row] = first == row ? (double)++count : clusters[first];
    }
    free(self.links);
    free(self.codes);
    free(self.relatives);
    return status;
}
