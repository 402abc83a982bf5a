/* Pairs are tried in rounds. Each round keeps a few, so the memory does not grow with the tries. */
#include <math.h>

#include "distributed/combine.h"
#include "distributed/distance.h"
#include "sgbl/random.h"
#include "sgbl/threads.h"

enum { KEPT_IN_ROUND = 64 };

typedef struct {
    double distance;
    size_t rows[2];
} pair;

typedef struct {
    const sgbl_array *shards;
    size_t tries, count;
    sgbl_key key;
    const sgbl_stop *stop;
    size_t *out;
} pair_job;

static pair random_pair(const sgbl_array *shards, sgbl_rng *rng) {
    pair tried;
    tried.rows[0] = sgbl_rng_below(rng, shards[0].rows);
    tried.rows[1] = sgbl_rng_below(rng, shards[1].rows);
    tried.distance = squared_distance(draw_at(&shards[0], tried.rows[0]),
                                      draw_at(&shards[1], tried.rows[1]), shards[0].cols);
    return tried;
}

/* Puts a pair into the sorted list, in place of the one at `last`. */
static void insert(pair *closest, size_t last, pair tried) {
    for (; last > 0 && tried.distance < closest[last - 1].distance; last--)
        closest[last] = closest[last - 1];
    closest[last] = tried;
}

static sgbl_status run_round(void *context, size_t round, size_t slot) {
    (void)slot;
    const pair_job *job = context;
    sgbl_rng rng = sgbl_rng_at(job->key, 0, round);
    pair closest[KEPT_IN_ROUND];
    for (size_t i = 0; i < KEPT_IN_ROUND; i++)
        insert(closest, i, random_pair(job->shards, &rng));
    for (size_t i = KEPT_IN_ROUND; i < job->tries; i++) {
        sgbl_status status = sgbl_poll(job->stop);
        if (status != SGBL_OK)
            return status;
        pair tried = random_pair(job->shards, &rng);
        if (tried.distance < closest[KEPT_IN_ROUND - 1].distance)
            insert(closest, KEPT_IN_ROUND - 1, tried);
    }

    /* The last round may need only some, which must not be the closest of those kept. */
    size_t order[KEPT_IN_ROUND], first = round * KEPT_IN_ROUND;
    sgbl_random_permutation(&rng, KEPT_IN_ROUND, order);
    for (size_t i = 0; i < KEPT_IN_ROUND && first + i < job->count; i++) {
        job->out[2 * (first + i)] = closest[order[i]].rows[0];
        job->out[2 * (first + i) + 1] = closest[order[i]].rows[1];
    }
    return sgbl_poll(job->stop);
}

sgbl_status sgbl_close_pairs(const sgbl_array two_shards[2], double acceptance, sgbl_key key,
                             const sgbl_stop *stop, size_t count, size_t *out) {
    sgbl_status status = sgbl_check_shard_draws((sgbl_shard_draws){two_shards, 2});
    if (status != SGBL_OK)
        return status;
    if (!(acceptance >= SGBL_LEAST_PAIR_ACCEPTANCE && acceptance <= 1))
        return sgbl_fail(SGBL_EINVAL, "the acceptance must be from %g to 1",
                         SGBL_LEAST_PAIR_ACCEPTANCE);
    pair_job job = {two_shards, (size_t)round(KEPT_IN_ROUND / acceptance), count, key, stop, NULL};
    job.out = out;
    return sgbl_parallel_for((count + KEPT_IN_ROUND - 1) / KEPT_IN_ROUND, run_round, &job);
}
