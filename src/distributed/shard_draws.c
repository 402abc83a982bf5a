#include "distributed/combine.h"

sgbl_status sgbl_check_shard_draws(sgbl_shard_draws shards) {
    if (shards.count == 0)
        return sgbl_fail(SGBL_EINVAL, "there are no shards");
    for (size_t j = 0; j < shards.count; j++) {
        const sgbl_array *draws = &shards.draws[j];
        if (draws->storage != SGBL_DOUBLE || !sgbl_array_is_contiguous(draws))
            return sgbl_fail(SGBL_EINVAL, "shard %zu is not of contiguous doubles", j + 1);
        if (sgbl_array_count(draws) == 0)
            return sgbl_fail(SGBL_EINVAL, "shard %zu is empty", j + 1);
        if (draws->cols != shards.draws[0].cols)
            return sgbl_fail(SGBL_EINVAL, "shard %zu has %zu columns, and shard 1 has %zu", j + 1,
                             draws->cols, shards.draws[0].cols);
    }
    return SGBL_OK;
}
