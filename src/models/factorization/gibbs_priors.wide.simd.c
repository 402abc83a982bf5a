/* Draws the priors of one side's rows: in each column the feedback of the partners, one after
 * another, and then the mean, the slope and the two sds. The columns of a band fill the lanes. */
#include <string.h>

#include "core/sizes.h"
#include "models/factorization/gibbs_chain.h"
#include "sgbl/random.h"
#include "simd/lanes.h"

enum { PARTS = GIBBS_BAND / SIMD_FLOATS, NORMALS_AHEAD = 32, LIST_AHEAD = 16 };

/* The sd of the feedback is half normal, with this scale. */
static const double FEEDBACK_SCALE = 0.3;

/* At the usual scale, factors that are not needed would stay large enough to widen intervals. */
static const double VARIANCE_SCALE = 0.01;

typedef struct {
    simd_floats parts[PARTS];
} band_row;

/* A band of one side. Its feedback belongs to the other. */
typedef struct {
    const gibbs_side *side, *other;
    const float *rows;
    size_t stride, first, size;
    band_row *centers, *feedback;
    float *sd, *feedback_sd;
} prior_band;

/* The sum of the rows of `table` that are the partners of `row`. */
SGBL_INLINED band_row sum_partners(const gibbs_side *side, size_t row, const band_row *table) {
    band_row even = {0}, odd = {0};
    const uint32_t *partner = side->partners + side->starts[row];
    const uint32_t *end = side->partners + side->starts[row + 1];
    for (; end - partner >= 2; partner += 2) {
        SIMD_UNROLLED(p, PARTS) {
            even.parts[p] += table[partner[0]].parts[p];
            odd.parts[p] += table[partner[1]].parts[p];
        }
    }
    SIMD_UNROLLED(p, PARTS) {
        if (partner < end)
            even.parts[p] += table[*partner].parts[p];
        even.parts[p] += odd.parts[p];
    }
    return even;
}

/* Meanwhile a row's center holds its distance from it, times its share. */
SGBL_INLINED void draw_feedback(const prior_band *band, sgbl_rng *rng) {
    const gibbs_side *side = band->side, *other = band->other;
    band_row *gaps = band->centers, ratio, prior_sd, normals[NORMALS_AHEAD];
    for (size_t row = 0; row < side->count; row++) {
        const band_row *values = (const band_row *)(band->rows + row * band->stride);
        SIMD_UNROLLED(p, PARTS)
            gaps[row].parts[p] = (values->parts[p] - gaps[row].parts[p]) * side->shares[row];
    }
    for (size_t col = 0; col < GIBBS_BAND; col++) {
        float relative = col < band->size ? band->feedback_sd[col] / band->sd[col] : 0;
        ratio.parts[col / SIMD_FLOATS][col % SIMD_FLOATS] = relative * relative;
        prior_sd.parts[col / SIMD_FLOATS][col % SIMD_FLOATS] = band->feedback_sd[col];
    }
    const uint32_t *partners = other->partners;
    const float *shares = side->shares;
    for (size_t giver = 0; giver < other->count; giver++) {
        if (giver % NORMALS_AHEAD == 0)
            sgbl_random_fill_float_normal(
                rng, sgbl_smaller(NORMALS_AHEAD, other->count - giver) * GIBBS_BAND,
                (float *)normals);
        band_row sum = sum_partners(other, giver, gaps), change;
        SIMD_UNROLLED(p, PARTS) {
            simd_floats *feedback = &band->feedback[giver].parts[p];
            simd_floats kept = 1 / (1 + other->influence[giver] * ratio.parts[p]);
            simd_floats noise = prior_sd.parts[p] * normals[giver % NORMALS_AHEAD].parts[p];
            change.parts[p] =
                kept * (ratio.parts[p] * sum.parts[p] - *feedback) + simd_rootsf(kept) * noise;
            *feedback += change.parts[p];
        }
        for (size_t i = other->starts[giver], end = other->starts[giver + 1]; i < end; i++) {
            band_row *gap = &gaps[partners[i]];
            float share = shares[partners[i]];
            SIMD_UNROLLED(p, PARTS)
                gap->parts[p] = simd_add_scaledf(gap->parts[p], -share * share, change.parts[p]);
        }
    }
}

/* Sums over the rows, for each column: x is the value, f its summed feedback, p the popularity. */
typedef struct {
    double x[GIBBS_BAND], f[GIBBS_BAND];
    double xx[GIBBS_BAND], xf[GIBBS_BAND], ff[GIBBS_BAND], xp[GIBBS_BAND], fp[GIBBS_BAND], pp;
    double feedback_squares[GIBBS_BAND]; /* over the partners */
} band_sums;

/* It leaves f in the centers. */
SGBL_INLINED void sum_band(const prior_band *band, bool has_feedback, band_sums *sums) {
    const gibbs_side *side = band->side;
    for (size_t row = 0; row < side->count; row++) {
        band_row total = has_feedback ? sum_partners(side, row, band->feedback) : (band_row){0};
        SIMD_UNROLLED(p, PARTS)
            band->centers[row].parts[p] = total.parts[p] * side->shares[row];
    }
    for (size_t row = 0; row < side->count; row++) {
        const float *values = band->rows + row * band->stride;
        const float *totals = (const float *)&band->centers[row];
        double p = has_feedback ? side->popularity[row] : 0;
        sums->pp += p * p;
        SIMD_ACROSS(col, GIBBS_BAND) {
            double x = values[col], f = totals[col];
            sums->x[col] += x;
            sums->f[col] += f;
            sums->xx[col] += x * x;
            sums->xf[col] += x * f;
            sums->ff[col] += f * f;
            sums->xp[col] += x * p;
            sums->fp[col] += f * p;
        }
    }
    for (size_t giver = 0; giver < band->other->count; giver++) {
        const float *feedback = (const float *)&band->feedback[giver];
        SIMD_ACROSS(col, GIBBS_BAND)
            sums->feedback_squares[col] += (double)feedback[col] * feedback[col];
    }
}

/* A center is mean + slope x popularity + gain x summed feedback. */
typedef struct {
    float mean[GIBBS_BAND], slope[GIBBS_BAND], gain[GIBBS_BAND];
} band_line;

/* Given the feedback, which is proposed from as if log sd had a flat prior. */
static double draw_feedback_sd(double sd, double count, double squares, sgbl_rng *rng) {
    double proposed = sqrt(squares / 2 / sgbl_random_gamma(rng, count / 2));
    double fall = (proposed * proposed - sd * sd) / (2 * FEEDBACK_SCALE * FEEDBACK_SCALE);
    return sgbl_rng_uniform(rng) < proposed / sd * exp(-fall) ? proposed : sd;
}

/* Thousands of feedbacks that the rows say little about pin their sd down, so it is drawn a second
 * time with the feedback as a multiple of it. That is a regression of the rows on the sums. */
static double draw_gain(double feedback_sd, double sd, double products, double squares,
                        sgbl_rng *rng) {
    double precision = squares / (sd * sd) + pow(feedback_sd / FEEDBACK_SCALE, 2);
    return (products / (sd * sd) + sqrt(precision) * sgbl_random_normal(rng)) / precision;
}

static void draw_column(const prior_band *band, const band_sums *sums, size_t col, band_line *line,
                        sgbl_rng *rng) {
    double count = (double)band->side->count, f = sums->f[col], fp = sums->fp[col];
    double total = sums->x[col] - f, along = sums->xp[col] - fp;
    double mean = total / (count + 1), slope = along / (sums->pp + 1);
    double squares = sums->xx[col] - 2 * sums->xf[col] + sums->ff[col];
    double sd =
        sgbl_factor_draw_sd(VARIANCE_SCALE, count, squares - mean * total - slope * along, rng);
    mean += sd / sqrt(count + 1) * sgbl_random_normal(rng);
    slope += sd / sqrt(sums->pp + 1) * sgbl_random_normal(rng);

    double gain = 0, feedback_sd = band->feedback_sd[col];
    if (feedback_sd > 0) {
        feedback_sd = draw_feedback_sd(feedback_sd, (double)band->other->count,
                                       sums->feedback_squares[col], rng);
        gain =
            draw_gain(feedback_sd, sd, sums->xf[col] - mean * f - slope * fp, sums->ff[col], rng);
    }
    band->sd[col] = (float)sd;
    band->feedback_sd[col] = (float)(feedback_sd * fabs(gain));
    line->mean[col] = (float)mean;
    line->slope[col] = sums->pp > 0 ? (float)slope : 0;
    line->gain[col] = (float)gain;

    /* A new row is centered like a random one of those that are known. */
    double spread = slope * slope * sums->pp + 2 * slope * gain * fp +
                    gain * gain * (sums->ff[col] - f * f / count);
    band->side->unseen_mean[band->first + col] = (float)(mean + gain * f / count);
    band->side->unseen_sd[band->first + col] = (float)sqrt(sd * sd + spread / count);
}

SGBL_INLINED void set_centers(const prior_band *band, const band_line *line) {
    for (size_t row = 0; row < band->side->count; row++) {
        float *center = (float *)&band->centers[row], popularity = band->side->popularity[row];
        SIMD_ACROSS(col, GIBBS_BAND)
            center[col] =
                line->mean[col] + line->slope[col] * popularity + line->gain[col] * center[col];
    }
    for (size_t giver = 0; giver < band->other->count; giver++) {
        float *feedback = (float *)&band->feedback[giver];
        SIMD_ACROSS(col, GIBBS_BAND)
            feedback[col] *= line->gain[col];
    }
}

SIMD_EXTERN_KERNEL(bool, sgbl_gibbs_draw_priors,
                   (const sgbl_factor_gibbs *chain, int role, size_t index), (chain, role, index)) {
    const gibbs_side *side = &chain->sides[role], *other = &chain->sides[1 - role];
    size_t first = index * GIBBS_BAND;
    prior_band band = {.side = side,
                       .other = other,
                       .rows = side->rows + first,
                       .stride = chain->stride,
                       .first = first,
                       .size = sgbl_smaller(GIBBS_BAND, chain->width - first),
                       .centers = (band_row *)gibbs_band(side, side->centers, index),
                       .feedback = (band_row *)gibbs_band(other, other->feedback, index),
                       .sd = side->sd + first,
                       .feedback_sd = side->feedback_sd + first};
    sgbl_rng rng = sgbl_rng_at(chain->prior_keys[role], index, chain->sweeps);
    if (chain->options.has_feedback)
        draw_feedback(&band, &rng);
    band_sums sums = {0};
    sum_band(&band, chain->options.has_feedback, &sums);
    band_line line = {0};
    for (size_t col = 0; col < band.size; col++) {
        if (!isfinite(sums.xx[col]))
            return false;
        if (factor_fixed_sd(&chain->options, first + col) == 0)
            draw_column(&band, &sums, col, &line, &rng);
    }
    set_centers(&band, &line);
    return true;
}
