/* An epoch's order is a keyed bijection of the row numbers, so none is stored. The rows are laid in
 * a grid that is nearly square, and each round of a Feistel network slides every line of the grid
 * by a hash of its number. A point that lands past the last row is mapped again until it is in. */
#include "sgbl/batches.h"

#include <math.h>

/* On a small grid the rounds mix less, so it gets more of them and a least size. */
enum { ROUNDS = 6, SMALL_ROUNDS = 16, SMALL_SIDE = 64, LEAST_SIDE = 4, BLOCK = 64 };

typedef struct {
    uint32_t height, width;
    size_t rounds;
    uint64_t keys[SMALL_ROUNDS];
} ordering;

static ordering epoch_ordering(const sgbl_batches *batches, uint64_t epoch) {
    double rows = (double)batches->rows, height = fmax(ceil(sqrt(rows)), LEAST_SIDE);
    ordering order = {.height = (uint32_t)height,
                      .width = (uint32_t)fmax(ceil(rows / height), LEAST_SIDE),
                      .rounds = height < SMALL_SIDE ? SMALL_ROUNDS : ROUNDS};
    sgbl_rng rng = sgbl_rng_at(batches->key, 0, epoch);
    for (size_t round = 0; round < order.rounds; round++)
        order.keys[round] = sgbl_rng_next(&rng);
    return order;
}

static void slide(uint32_t *place, const uint32_t *line, size_t count, uint32_t length,
                  uint64_t key) {
    for (size_t i = 0; i < count; i++) {
        uint64_t hash = (line[i] + key) * 0xbf58476d1ce4e5b9U;
        hash = (hash ^ (hash >> 32)) * 0x94d049bb133111ebU;
        uint32_t moved = place[i] + (uint32_t)((hash >> 32) * length >> 32);
        place[i] = moved >= length ? moved - length : moved;
    }
}

/* Maps up to BLOCK points a round at a time, so that their multiplications overlap. */
static void map_points(const ordering *order, size_t *points, size_t count) {
    uint32_t down[BLOCK], across[BLOCK];
    for (size_t i = 0; i < count; i++) {
        down[i] = (uint32_t)points[i] / order->width;
        across[i] = (uint32_t)points[i] % order->width;
    }
    for (size_t round = 0; round < order->rounds; round += 2) {
        slide(down, across, count, order->height, order->keys[round]);
        slide(across, down, count, order->width, order->keys[round + 1]);
    }
    for (size_t i = 0; i < count; i++)
        points[i] = (size_t)down[i] * order->width + across[i];
}

static void shuffle(const sgbl_batches *batches, uint64_t epoch, size_t *indices, size_t count) {
    ordering order = epoch_ordering(batches, epoch);
    for (size_t first = 0; first < count; first += BLOCK)
        map_points(&order, indices + first, count - first < BLOCK ? count - first : BLOCK);
    for (size_t i = 0; i < count; i++)
        while (indices[i] >= batches->rows)
            map_points(&order, indices + i, 1);
}

size_t sgbl_batches_size(const sgbl_batches *batches) {
    if (batches->rows == 0 || batches->rows > INT32_MAX)
        return 0;
    bool fits = batches->row_weights || batches->batch_size <= batches->rows;
    return fits && batches->batch_size > 0 ? batches->batch_size : batches->rows;
}

size_t sgbl_batches_per_epoch(const sgbl_batches *batches) {
    size_t size = sgbl_batches_size(batches);
    if (size == 0)
        return 0;
    size_t full = batches->rows / size;
    bool has_short = batches->rows % size != 0 && !batches->drop_last;
    return full == 0 ? 1 : full + has_short;
}

size_t sgbl_batches_at(const sgbl_batches *batches, uint64_t iteration, size_t *indices) {
    size_t size = sgbl_batches_size(batches);
    if (size == 0)
        return 0;
    if (batches->row_weights) {
        sgbl_rng rng = sgbl_rng_at(batches->key, 1, iteration);
        sgbl_alias_draw(&rng, batches->row_weights, batches->rows, size, indices);
        return size;
    }

    size_t per_epoch = sgbl_batches_per_epoch(batches);
    size_t first = iteration % per_epoch * size;
    size_t count = batches->rows - first < size ? batches->rows - first : size;
    for (size_t i = 0; i < count; i++)
        indices[i] = first + i;
    if (batches->shuffle)
        shuffle(batches, iteration / per_epoch, indices, count);
    return count;
}
