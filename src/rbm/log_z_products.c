/* Exact log Z of a binary RBM with no exponential in its inner loop.
 *
 * Split the counted layer into low and high units. With the high ones fixed, let unit i of the
 * other layer have field x and be on with chance p. A state of the low units adds d to that field,
 * and 1 + exp(x + d) = (1 + exp(x)) ((1 - p) + p exp(d)). exp(d) comes from a table, so a state
 * costs one multiply-add and one multiplication for each unit. */
#include <math.h>

#include "core/sizes.h"
#include "rbm/enumeration.h"
#include "sgbl/threads.h"

enum {
    PARTS = 64,
    HIGH_BATCH = 8, /* high states that use a page of the table while it is in the cache */
    FEW_LOW_UNITS = 5,
    MANY_LOW_UNITS = 8,
    WIDEST_FOR_MANY = 4096,
    MOST_KEPT_ODDS = 1 << 23,
    MOST_LOW_STATES = 1 << MANY_LOW_UNITS
};

/* A factor lies between exp(-|d|) and exp(|d|), and a double holds up to exp(709). */
static const double largest_log_product = 650;

typedef struct {
    const rbm_enumeration *enumeration;
    size_t low_units;
    double low_bias[MOST_LOW_STATES];
    double *table; /* pages of other units x RBM_FACTOR_STATES */
    size_t *segment_ends, segments;
    double *scratch;
    rbm_log_sum parts[PARTS];
} products_job;

/* The sum of values[(first + k) * stride] over the set bits k of `bits`. */
static double sum_selected(const double *values, size_t stride, size_t first, size_t bits) {
    double sum = 0;
    for (; bits; bits &= bits - 1)
        sum += values[(first + (size_t)__builtin_ctzll(bits)) * stride];
    return sum;
}

/* Returns false if a single factor could overflow. */
static bool fill_table(products_job *job) {
    const rbm_enumeration *enumeration = job->enumeration;
    size_t others = enumeration->other.units, low_states = (size_t)1 << job->low_units;
    for (size_t low = 0; low < low_states; low++)
        job->low_bias[low] = sum_selected(enumeration->own_bias, 1, 0, low);

    double segment_bound = 0;
    for (size_t i = 0; i < others; i++) {
        double bound = 0;
        for (size_t low = 0; low < low_states; low++) {
            double shift = sum_selected(enumeration->weights + i, others, 0, low);
            size_t page = low / RBM_FACTOR_STATES, lane = low % RBM_FACTOR_STATES;
            job->table[(page * others + i) * RBM_FACTOR_STATES + lane] = exp(shift);
            bound = fmax(bound, fabs(shift));
        }
        if (bound > largest_log_product / 2)
            return false;
        if (segment_bound + bound > largest_log_product) {
            job->segment_ends[job->segments++] = i;
            segment_bound = 0;
        }
        segment_bound += bound;
    }
    job->segment_ends[job->segments++] = others;
    return true;
}

/* Writes p and 1 - p, and returns the log weight of the state with every low unit off. */
static double enter_high_state(const products_job *job, size_t high, double *on, double *off) {
    const rbm_enumeration *enumeration = job->enumeration;
    const rbm_kernel *kernel = enumeration->form->kernel;
    size_t others = enumeration->other.units, count = 0;
    uint32_t units[SGBL_RBM_MAX_EXACT_BITS];
    double ones[SGBL_RBM_MAX_EXACT_BITS];
    for (size_t bits = high; bits; bits &= bits - 1, count++) {
        units[count] = (uint32_t)job->low_units + (uint32_t)__builtin_ctzll(bits);
        ones[count] = 1;
    }
    sgbl_rbm_combine(kernel, (rbm_combination){units, ones, count}, enumeration->weights,
                     enumeration->other_bias, others, on);
    double log_weight = sum_selected(enumeration->own_bias, 1, job->low_units, high) +
                        kernel->softplus_sum(on, 1, others);
    for (size_t i = 0; i < others; i++)
        off[i] = -on[i];
    kernel->sigmoid(on, others);
    kernel->sigmoid(off, others);
    return log_weight;
}

static rbm_log_sum sum_page(const products_job *job, size_t page, const double *on,
                            const double *off, float *odds) {
    const rbm_kernel *kernel = job->enumeration->form->kernel;
    const double *table = job->table + page * job->enumeration->other.units * RBM_FACTOR_STATES;
    rbm_factors factors = {on, off, table, job->segment_ends, job->segments};
    double mantissas[RBM_FACTOR_STATES], scales[RBM_FACTOR_STATES];
    kernel->multiply_factors(&factors, mantissas, scales);

    rbm_log_sum sum = RBM_EMPTY_LOG_SUM;
    for (size_t s = 0; s < RBM_FACTOR_STATES; s++) {
        scales[s] = scales[s] * M_LN2 + job->low_bias[page * RBM_FACTOR_STATES + s];
        sum.shift = scales[s] > sum.shift ? scales[s] : sum.shift;
    }
    for (size_t s = 0; s < RBM_FACTOR_STATES; s++)
        scales[s] -= sum.shift;
    kernel->exponentiate(scales, RBM_FACTOR_STATES);
    for (size_t s = 0; s < RBM_FACTOR_STATES; s++)
        sum.scaled += mantissas[s] * scales[s];
    for (size_t s = 0; odds && s < RBM_FACTOR_STATES; s++)
        odds[s] = (float)(mantissas[s] * scales[s]);
    return sum;
}

static sgbl_status sum_part(void *context, size_t part, size_t slot) {
    products_job *job = context;
    size_t others = job->enumeration->other.units;
    size_t highs = job->enumeration->states >> job->low_units, end = highs * (part + 1) / PARTS;
    size_t pages = ((size_t)1 << job->low_units) / RBM_FACTOR_STATES;
    double *on = job->scratch + slot * rbm_slot_stride(others * 2 * HIGH_BATCH);
    double *off = on + HIGH_BATCH * others;

    float *all_odds = job->enumeration->odds;
    rbm_log_sum sum = RBM_EMPTY_LOG_SUM;
    sgbl_status status = SGBL_OK;
    for (size_t first = highs * part / PARTS; first < end && !status; first += HIGH_BATCH) {
        size_t count = sgbl_smaller(HIGH_BATCH, end - first);
        double log_weights[HIGH_BATCH];
        for (size_t k = 0; k < count; k++)
            log_weights[k] = enter_high_state(job, first + k, on + k * others, off + k * others);
        for (size_t page = 0; page < pages; page++)
            for (size_t k = 0; k < count; k++) {
                size_t place = (first + k) * pages + page;
                float *odds = all_odds ? all_odds + place * RBM_FACTOR_STATES : NULL;
                rbm_log_sum term = sum_page(job, page, on + k * others, off + k * others, odds);
                term.shift += log_weights[k];
                if (job->enumeration->pages)
                    job->enumeration->pages[place] = term.shift + log(term.scaled);
                sgbl_rbm_add_to_log_sum(&sum, term);
            }
        status = sgbl_poll(job->enumeration->form->stop);
    }
    job->parts[part] = sum;
    return status;
}

sgbl_status sgbl_rbm_log_z_by_products(rbm_enumeration *enumeration, bool *applies, double *out) {
    sgbl_rbm_workspace *work = enumeration->form->work;
    size_t others = enumeration->other.units;
    products_job job = {.enumeration = enumeration,
                        .low_units = others <= WIDEST_FOR_MANY ? MANY_LOW_UNITS : FEW_LOW_UNITS};
    *applies =
        enumeration->form->visible.kind == RBM_BITS && enumeration->own.units > job.low_units;
    if (!*applies)
        return SGBL_OK;

    job.table = sgbl_rbm_take(work, others << job.low_units, sizeof *job.table);
    job.segment_ends = sgbl_rbm_take(work, others + 1, sizeof *job.segment_ends);
    job.scratch = sgbl_rbm_take_per_slot(work, others * 2 * HIGH_BATCH);
    if (!job.table || !job.segment_ends || !job.scratch)
        return SGBL_ENOMEM;
    *applies = fill_table(&job);
    if (!*applies)
        return SGBL_OK;

    /* Draws would take far longer to work them out again. Without the memory, they do. */
    if (enumeration->pages && enumeration->states <= MOST_KEPT_ODDS)
        enumeration->odds = sgbl_rbm_take(work, enumeration->states, sizeof *enumeration->odds);

    sgbl_status status = sgbl_parallel_for(PARTS, sum_part, &job);
    rbm_log_sum total = RBM_EMPTY_LOG_SUM;
    for (size_t part = 0; part < PARTS; part++)
        sgbl_rbm_add_to_log_sum(&total, job.parts[part]);
    *out = total.shift + log(total.scaled);
    return status;
}
