/* Exact log Z of a binary RBM with no exponential in its inner loop.
 *
 * Split the counted layer into low and high units. With the high ones fixed, let unit i of the
 * other layer have field x. A state of the low units adds d to that field, and
 * 1 + exp(x + d) = exp(x) (exp(-x) + exp(d)). exp(d) comes from a table, so a state costs one
 * addition and one multiplication for each unit, which many processors do side by side. */
#include "rbm/log_z_products.h"

#include <math.h>

#include "core/sizes.h"
#include "rbm/factors.h"
#include "sgbl/threads.h"

enum {
    PARTS = 64,
    FEWEST_HIGH_UNITS = 2, /* whose states fill a tile */
    FEWEST_LOW_UNITS = 5,  /* whose states fill a page */
    MOST_LOW_UNITS = 10,
    MOST_LOW_STATES = 1 << MOST_LOW_UNITS,
    MOST_TABLE_ENTRIES = 1 << 20,
    MOST_KEPT_ODDS = 1 << 23
};

/* A double holds up to exp(709). */
static const double largest_log_product = 650;
/* Below this, 1 + exp(field) is 1 to the last bit. So a lower field can be raised to it. */
static const double idle_field = -45;

typedef struct {
    const rbm_enumeration *enumeration;
    size_t low_units, batch_highs;
    double low_bias[MOST_LOW_STATES];
    double *table;  /* pages of other units x RBM_FACTOR_STATES */
    double *floors; /* of the fields x, which keep exp(-x) in range */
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

/* Sets the table's entries and the floor for one unit. Returns a bound on |log factor|. */
static double enter_unit(products_job *job, size_t unit) {
    const rbm_enumeration *enumeration = job->enumeration;
    const double *weights = enumeration->weights + unit;
    size_t others = enumeration->other.units;
    double least_shift = 0, most_shift = 0, least_field = enumeration->other_bias[unit];
    for (size_t low = 0; low < (size_t)1 << job->low_units; low++) {
        double shift = sum_selected(weights, others, 0, low);
        size_t page = low / RBM_FACTOR_STATES, lane = low % RBM_FACTOR_STATES;
        job->table[(page * others + unit) * RBM_FACTOR_STATES + lane] = exp(shift);
        least_shift = shift < least_shift ? shift : least_shift;
        most_shift = shift > most_shift ? shift : most_shift;
    }
    for (size_t high = job->low_units; high < enumeration->own.units; high++)
        least_field += fmin(weights[high * others], 0);
    job->floors[unit] = idle_field - most_shift;
    return fmax(-least_shift, fmax(most_shift, -fmax(least_field, job->floors[unit])) + M_LN2);
}

/* Returns false if a single factor could overflow. */
static bool fill_table(products_job *job) {
    for (size_t low = 0; low < (size_t)1 << job->low_units; low++)
        job->low_bias[low] = sum_selected(job->enumeration->own_bias, 1, 0, low);

    size_t others = job->enumeration->other.units, first = 0;
    double segment_bound = 0;
    for (size_t unit = 0; unit < others; unit++) {
        double bound = enter_unit(job, unit);
        if (bound > largest_log_product)
            return false;
        if (segment_bound + bound > largest_log_product || unit - first == RBM_LONGEST_SEGMENT) {
            job->segment_ends[job->segments++] = first = unit;
            segment_bound = 0;
        }
        segment_bound += bound;
    }
    job->segment_ends[job->segments++] = others;
    return true;
}

/* Writes exp(-x), and returns the log of what the products leave out. */
static double enter_high_state(const products_job *job, size_t high, double *factors) {
    const rbm_enumeration *enumeration = job->enumeration;
    double bias = sgbl_rbm_enter_state(enumeration, high << job->low_units, factors).bias;
    return bias + sgbl_rbm_make_high_factors(factors, job->floors, enumeration->other.units);
}

static void keep_page(const rbm_enumeration *enumeration, size_t place, const rbm_page *page) {
    if (enumeration->pages)
        enumeration->pages[place] = page->total.shift + log(page->total.scaled);
    for (size_t s = 0; enumeration->odds && s < RBM_FACTOR_STATES; s++)
        enumeration->odds[place * RBM_FACTOR_STATES + s] = (float)page->odds[s];
}

/* Adds the states of a batch of high ones, from `first` on. */
static void add_batch(const products_job *job, size_t first, double *scratch, rbm_log_sum *sum) {
    const rbm_enumeration *enumeration = job->enumeration;
    size_t others = enumeration->other.units, count = job->batch_highs;
    double log_weights[RBM_BATCH_HIGHS];
    for (size_t k = 0; k < count; k++)
        log_weights[k] = enter_high_state(job, first + k, scratch + k * others);

    size_t page_count = ((size_t)1 << job->low_units) / RBM_FACTOR_STATES;
    for (size_t page = 0; page < page_count; page++) {
        rbm_page_factors factors = {.high = scratch,
                                    .low = job->table + page * others * RBM_FACTOR_STATES,
                                    .low_bias = job->low_bias + page * RBM_FACTOR_STATES,
                                    .highs = count,
                                    .units = others,
                                    .segment_ends = job->segment_ends,
                                    .segments = job->segments};
        rbm_page pages[RBM_BATCH_HIGHS];
        sgbl_rbm_multiply_factors(&factors, pages);
        for (size_t k = 0; k < count; k++) {
            pages[k].total.shift += log_weights[k];
            keep_page(enumeration, (first + k) * page_count + page, pages + k);
            sgbl_rbm_add_to_log_sum(sum, pages[k].total);
        }
    }
}

static sgbl_status sum_part(void *context, size_t part, size_t slot) {
    products_job *job = context;
    const rbm_enumeration *enumeration = job->enumeration;
    size_t batches = (enumeration->states >> job->low_units) / job->batch_highs;
    double *scratch =
        job->scratch + slot * rbm_slot_stride(enumeration->other.units * job->batch_highs);

    rbm_log_sum sum = RBM_EMPTY_LOG_SUM;
    sgbl_status status = SGBL_OK;
    size_t end = batches * (part + 1) / PARTS;
    for (size_t batch = batches * part / PARTS; batch < end && !status; batch++) {
        add_batch(job, batch * job->batch_highs, scratch, &sum);
        status = sgbl_poll(enumeration->form->stop);
    }
    job->parts[part] = sum;
    return status;
}

/* Entering a low state takes about eight times as long as entering a high one. */
static size_t count_low_units(size_t units, size_t others) {
    size_t count = sgbl_smaller(sgbl_larger((units - 3) / 2, FEWEST_LOW_UNITS), MOST_LOW_UNITS);
    while (count > FEWEST_LOW_UNITS && others << count > MOST_TABLE_ENTRIES)
        count--;
    return count;
}

sgbl_status sgbl_rbm_log_z_by_products(rbm_enumeration *enumeration, bool *applies, double *out) {
    sgbl_rbm_workspace *work = enumeration->form->work;
    size_t units = enumeration->own.units, others = enumeration->other.units;
    *applies = enumeration->form->visible.kind == RBM_BITS &&
               enumeration->form->hidden.kind == RBM_BITS &&
               units >= FEWEST_LOW_UNITS + FEWEST_HIGH_UNITS;
    if (!*applies)
        return SGBL_OK;

    products_job job = {.enumeration = enumeration, .low_units = count_low_units(units, others)};
    job.batch_highs = sgbl_smaller(RBM_BATCH_HIGHS, enumeration->states >> job.low_units);
    job.table =
        sgbl_rbm_take(work, (others << job.low_units) + RBM_FACTORS_AHEAD, sizeof *job.table);
    job.floors = sgbl_rbm_take(work, others, sizeof *job.floors);
    job.segment_ends = sgbl_rbm_take(work, others + 1, sizeof *job.segment_ends);
    job.scratch = sgbl_rbm_take_per_slot(work, others * job.batch_highs);
    if (!job.table || !job.floors || !job.segment_ends || !job.scratch)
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
