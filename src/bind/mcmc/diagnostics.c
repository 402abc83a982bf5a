/* sgbl.native.diagnostics. Draws come as one matrix, chain after chain. */
#include "mcmc/diagnostics.h"

#include "bind/array/object.h"
#include "mcmc/leave_one_out.h"

typedef struct {
    const sgbl_array *draws;
    const double *weights;
    size_t chains;
    const size_t *lengths;
    sgbl_summary *summaries;
} summary_job;

/* From a list of lengths, or a count of equal chains. Pushes the memory that holds them. */
static void read_lengths(lua_State *L, int index, summary_job *job) {
    const sgbl_array *given =
        lua_type(L, index) == LUA_TNUMBER ? NULL : bind_check_doubles(L, index);
    job->chains = given ? sgbl_array_count(given) : bind_check_size(L, index);
    size_t *lengths = bind_new_memory(L, job->chains, sizeof *lengths, 0), left = job->draws->rows;
    bool fits = job->chains > 0;
    for (size_t chain = 0; fits && chain < job->chains; chain++) {
        double length = given ? ((const double *)given->data)[chain]
                              : (double)job->draws->rows / (double)job->chains;
        fits = length >= 1 && length <= (double)left;
        lengths[chain] = fits ? (size_t)length : 0;
        left -= lengths[chain];
    }
    if (!fits || left > 0)
        bind_error(L, "cannot split %zu draws into %zu such chains", job->draws->rows, job->chains);
    job->lengths = lengths;
}

static void push_summary(lua_State *L, const sgbl_summary *summary) {
    const struct {
        const char *name;
        double value;
    } numbers[] = {{"mean", summary->mean},         {"sd", summary->sd},
                   {"q05", summary->q05},           {"q50", summary->q50},
                   {"q95", summary->q95},           {"mcse", summary->mcse},
                   {"ess_bulk", summary->ess_bulk}, {"ess_tail", summary->ess_tail},
                   {"rhat", summary->rhat}};
    lua_newtable(L);
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        lua_pushnumber(L, numbers[i].value);
        lua_setfield(L, -2, numbers[i].name);
    }

    int chain = (int)summary->defective_chain + 1;
    if (summary->defect == SGBL_CHAINS_NOT_FINITE)
        lua_pushfstring(L, "chain %d holds a NaN or an infinity", chain);
    else if (summary->defect == SGBL_CHAINS_TOO_SHORT)
        lua_pushfstring(L, "a chain has under %d draws", (int)SGBL_FEWEST_DRAWS);
    else if (summary->defect == SGBL_CHAINS_CONSTANT)
        lua_pushliteral(L, "every draw is the same constant");
    else if (summary->defect == SGBL_CHAINS_STUCK)
        lua_pushfstring(L, "chain %d is constant", chain);
    else
        lua_pushnil(L);
    lua_setfield(L, -2, "undefined");
}

static const double *read_weights(lua_State *L, int index, const sgbl_array *draws) {
    const sgbl_array *weights = lua_isnoneornil(L, index) ? NULL : bind_check_doubles(L, index);
    if (weights && sgbl_array_count(weights) != draws->rows)
        bind_argument_error(L, index, "one weight for each draw");
    return weights ? weights->data : NULL;
}

/* (draws, chains, weights) -> one table for each column */
static int diagnostics_summary(lua_State *L) {
    summary_job job = {.draws = bind_check_array(L, 1)};
    lua_settop(L, 3);
    read_lengths(L, 2, &job);
    job.weights = read_weights(L, 3, job.draws);
    job.summaries = bind_new_memory(L, job.draws->cols, sizeof *job.summaries, 0);
    bind_check_status(L, sgbl_summarize_columns(job.draws, job.weights, job.chains, job.lengths,
                                                bind_stop_flag(), job.summaries));
    lua_newtable(L);
    for (size_t col = 0; col < job.draws->cols; col++) {
        push_summary(L, &job.summaries[col]);
        lua_rawseti(L, -2, (lua_Integer)col + 1);
    }
    return 1;
}

/* (draws, levels, weights) -> a row of quantiles for each column */
static int diagnostics_quantiles(lua_State *L) {
    const sgbl_array *draws = bind_check_array(L, 1), *levels = bind_check_doubles(L, 2);
    const double *weights = read_weights(L, 3, draws), *level = levels->data;
    for (size_t k = 0; k < sgbl_array_count(levels); k++)
        if (!(level[k] >= 0 && level[k] <= 1))
            bind_argument_error(L, 2, "probabilities");
    double *out = bind_new_matrix(L, SGBL_DOUBLE, draws->cols, sgbl_array_count(levels))->data;
    bind_check_status(L, sgbl_weighted_quantiles(draws, weights, levels, out));
    return 1;
}

/* (log likelihoods, chains, log weights, wants raw) -> for each column, a row of sgbl_left_out's
 * fields, and perhaps its raw weights */
static int diagnostics_leave_one_out(lua_State *L) {
    summary_job job = {.draws = bind_check_doubles(L, 1)};
    bool wants_raw = lua_toboolean(L, 4);
    lua_settop(L, 3);
    read_lengths(L, 2, &job);
    sgbl_loo_draws draws = {job.draws, read_weights(L, 3, job.draws),
                            sgbl_halves_of(job.chains, job.lengths), bind_stop_flag()};
    size_t fields = sizeof(sgbl_left_out) / sizeof(double);
    sgbl_left_out *out = bind_new_matrix(L, SGBL_DOUBLE, job.draws->cols, fields)->data;
    double *raw =
        wants_raw ? bind_new_matrix(L, SGBL_DOUBLE, job.draws->cols, job.draws->rows)->data : NULL;
    bind_check_status(L, sgbl_leave_one_out(&draws, out, raw));
    return wants_raw ? 2 : 1;
}

/* (one chain's values) -> its autocovariances from lag 0 */
static int diagnostics_autocovariance(lua_State *L) {
    const sgbl_array *values = bind_check_doubles(L, 1);
    size_t count = sgbl_array_count(values);
    double *out = bind_new_vector(L, SGBL_DOUBLE, count)->data;
    bind_check_status(L, sgbl_autocovariance(values->data, 1, count, out));
    return 1;
}

/* (points, scores) -> discrepancy, baseline */
static int diagnostics_stein(lua_State *L) {
    const sgbl_array *points = bind_check_doubles(L, 1), *scores = bind_check_doubles(L, 2);
    if (scores->rows != points->rows || scores->cols != points->cols)
        bind_argument_error(L, 2, "one gradient for each point");
    sgbl_stein stein;
    bind_check_status(L, sgbl_stein_discrepancy(points->data, scores->data, points->rows,
                                                points->cols, bind_stop_flag(), &stein));
    lua_pushnumber(L, stein.discrepancy);
    lua_pushnumber(L, stein.baseline);
    return 2;
}

BIND_MODULE(diagnostics) {
    BIND_FUNCTIONS(
        L, "Draws:", {"summary", diagnostics_summary}, {"quantiles", diagnostics_quantiles},
        {"leave_one_out", diagnostics_leave_one_out},
        {"autocovariance", diagnostics_autocovariance}, {"stein_discrepancy", diagnostics_stein});
}
