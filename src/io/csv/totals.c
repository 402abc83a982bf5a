/* The evidence for a row is counted in digits: -log10 of the chance that a row of data would come
 * as close to the other rows' sums, means or other statistics. */
#include "io/csv/totals.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/c_locale.h"
#include "io/csv/span.h"
#include "io/csv/statistics.h"

enum { MOST_COLUMNS = 32, LAST_ROWS = 6, LAST_NAMED_ROWS = 12, ROWS_TO_COMPARE = 1000 };

static const double LIKELY = 4, SURE = 7, FOR_THE_USUAL_FORM = 1.5;
static const double FOR_A_NAME = 3, FOR_STANDING_APART = 1.5, FOR_A_MISMATCH = -0.7,
                    FOR_AN_ODD_PLACE = -1, FOR_ANY_STATISTIC = -1;

typedef struct {
    double sum, size, least, most;
    size_t count;
} column_summary;

/* Of the rows from `first` to `end`. */
typedef struct {
    column_summary columns[MOST_COLUMNS];
    size_t first, end;
} summary;

typedef struct {
    const sgbl_array *array;
    const sgbl_csv_labels *labels;
    size_t columns[MOST_COLUMNS], count; /* of numbers, spread over the table */
    double precision;
    bool has_text;
} table;

static bool holds_text(const table *self, size_t col) {
    const sgbl_csv_labels *labels = self->labels;
    return (labels->levels && labels->levels[col].count > 0) ||
           (labels->masks && labels->masks[col]);
}

static table table_of(const sgbl_array *array, const sgbl_csv_labels *labels) {
    table self = {array, labels, .precision = array->storage == SGBL_FLOAT ? 2e-7 : 1e-13};
    size_t numeric = 0, seen = 0, wanted = array->rows > 10 * ROWS_TO_COMPARE ? 4 : MOST_COLUMNS;
    for (size_t col = 0; col < array->cols; col++)
        numeric += !holds_text(&self, col);
    for (size_t col = 0; col < array->cols; col++)
        if (!holds_text(&self, col) && seen++ * wanted >= self.count * numeric)
            self.columns[self.count++] = col;
    self.has_text = numeric < array->cols || labels->row_names.count > 0;
    return self;
}

static double value_at(const table *self, size_t row, size_t index) {
    const sgbl_array *array = self->array;
    if (array->storage == SGBL_DOUBLE)
        return ((const double *)array->data)[row * array->stride + self->columns[index]];
    return sgbl_array_get(array, row, self->columns[index]);
}

static summary empty_summary(size_t first, size_t end) {
    summary self = {.first = first, .end = end};
    for (size_t index = 0; index < MOST_COLUMNS; index++)
        self.columns[index] = (column_summary){.least = INFINITY, .most = -INFINITY};
    return self;
}

static void add_row(summary *self, const table *rows, size_t row) {
    for (size_t index = 0; index < rows->count; index++) {
        column_summary *column = &self->columns[index];
        double value = value_at(rows, row, index);
        if (!isfinite(value))
            continue;
        column->sum += value;
        column->size += fabs(value);
        column->least = value < column->least ? value : column->least;
        column->most = value > column->most ? value : column->most;
        column->count++;
    }
}

/* A name only adds to what the values say, so this list need not be whole. */
static bool is_name_of_totals(const char *text) {
    static const char *const names[] = {
        "total",  "totals", "grand total", "subtotal", "sum",   "all",    "mean",   "average",
        "avg",    "median", "min",         "max",      "summe", "gesamt", "totale", "totaal",
        "totalt", "suma",   "soma",        "somme",    "sd",    "std",    "count"};
    size_t length = strcspn(text, ":");
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (strlen(names[i]) == length &&
            strncasecmp_l(text, names[i], length, sgbl_c_locale()) == 0)
            return true;
    return false;
}

/* NULL if the cell is missing. */
static const char *label_at(const table *self, size_t row, size_t col) {
    sgbl_texts levels = self->labels->levels ? self->labels->levels[col] : (sgbl_texts){0};
    double code = levels.count > 0 ? sgbl_array_get(self->array, row, col) : 0;
    return code >= 1 && code <= (double)levels.count ? levels.items[(size_t)code - 1] : NULL;
}

static bool is_named(const table *self, size_t row) {
    const sgbl_csv_labels *labels = self->labels;
    for (size_t col = 0; col < self->array->cols; col++)
        if (label_at(self, row, col) && is_name_of_totals(label_at(self, row, col)))
            return true;
    return row < labels->row_names.count && is_name_of_totals(labels->row_names.items[row]);
}

static bool recurs(const table *self, const char *label, size_t col, const summary *others) {
    for (size_t other = others->first; other < others->end; other++)
        if (label_at(self, other, col) == label)
            return true;
    return false;
}

/* Unlike one of several people called Max. */
static bool is_alone_in_name(const table *self, size_t row, const summary *others) {
    for (size_t col = 0; col < self->array->cols; col++) {
        const char *label = label_at(self, row, col);
        if (label && is_name_of_totals(label) && recurs(self, label, col, others))
            return false;
    }
    return is_named(self, row);
}

static size_t stride_of(const summary *others) {
    return (others->end - others->first) / ROWS_TO_COMPARE + 1;
}

/* As "Summe" does below "shop1" and "shop2", or below many of "north" and "south". */
static bool has_odd_label(const table *self, size_t row, size_t col, const summary *others) {
    static const char digits[] = "0123456789";
    const char *label = label_at(self, row, col);
    if (!label || strpbrk(label, digits))
        return false;
    bool are_numbered = true;
    for (size_t other = others->first; other < others->end; other += stride_of(others)) {
        const char *text = label_at(self, other, col);
        if (text == label)
            return false;
        are_numbered = are_numbered && text && strpbrk(text, digits);
    }
    return are_numbered || self->labels->levels[col].count * 4 <= others->end - others->first;
}

/* Whether the row has such a label, or leaves a cell empty that the others fill. */
static bool stands_apart(const table *self, size_t row, const summary *others) {
    for (size_t col = 0; col < self->array->cols && col < MOST_COLUMNS; col++) {
        bool is_own = isnan(sgbl_array_get(self->array, row, col));
        for (size_t other = others->first; is_own && other < others->end;
             other += stride_of(others))
            is_own = !isnan(sgbl_array_get(self->array, other, col));
        if (is_own || has_odd_label(self, row, col, others))
            return true;
    }
    return row < self->labels->row_names.count && *self->labels->row_names.items[row] == '\0';
}

/* The worth of the value's last digit, up to 1. */
static double last_digit(double value, double precision) {
    double scale = 1;
    while (scale < 1e300 &&
           fabs(value * scale - round(value * scale)) > precision * fabs(value * scale))
        scale *= 10;
    return 1 / scale;
}

/* 100, 200, 300 and 1, 2, 4, 8 end in their sums by design. */
static bool continues_series(const table *self, size_t row, size_t index, double digit) {
    double value = value_at(self, row, index);
    double near = value_at(self, row == 0 ? 1 : row - 1, index);
    double far = value_at(self, row == 0 ? 2 : row - 2, index);
    return fabs(value - 2 * near + far) <= 2 * digit ||
           (fabs(value - 2 * near) <= digit && fabs(near - 2 * far) <= digit);
}

/* Levels that rise by design, as 150, 300 and 450 do, leave a sum few other values to take. */
static double step_of_levels(const table *self, size_t index, const summary *others, double digit) {
    double step = 0, before = -INFINITY;
    for (size_t row = others->first; row < others->end; row++) {
        double value = value_at(self, row, index), rest = round(fabs(value) / digit);
        if (!isfinite(rest) || value < before)
            return digit;
        before = value;
        while (rest > 0) {
            double next = fmod(step, rest);
            step = rest;
            rest = next;
        }
    }
    return fmax(step, 1) * digit;
}

static double share_near(const table *self, size_t index, const summary *others, double center,
                         double distance) {
    size_t near = 0, all = 0;
    for (size_t row = others->first; row < others->end; row += stride_of(others), all++)
        near += fabs(value_at(self, row, index) - center) <= distance;
    return (double)near / (double)all;
}

typedef struct {
    double beyond;    /* the evidence of sums that lie beyond all values */
    double within[3]; /* the best of the rest: columns move together, so a typical row fits many */
    size_t filled, matched, sums, separate_sums, extremes;
    sgbl_span summed; /* the columns of the sums that count as evidence */
} findings;

/* A combination of columns that end in their sums must end in its own. */
static bool is_new_evidence(findings *found, const table *self, size_t index,
                            const summary *others) {
    double values[SGBL_SPAN_ROWS];
    size_t all = others->end - others->first, rows = all < SGBL_SPAN_ROWS ? all : SGBL_SPAN_ROWS;
    for (size_t i = 0; i < rows; i++) {
        double value = value_at(self, others->first + i * all / rows, index);
        values[i] = isfinite(value) ? value : 0;
    }
    /* Among many rows, these few may all be zeros. */
    return sgbl_span_add(&found->summed, values, rows) || all > rows;
}

static void add_within(findings *found, double evidence) {
    for (size_t i = 0; i < sizeof found->within / sizeof *found->within; i++) {
        double displaced = fmin(found->within[i], evidence);
        found->within[i] = fmax(found->within[i], evidence);
        evidence = displaced;
    }
}

static void weigh_cell(findings *found, const table *self, size_t row, size_t index,
                       const summary *others, bool has_name) {
    const column_summary *column = &others->columns[index];
    double value = value_at(self, row, index), count = (double)column->count;
    if (!isfinite(value) || column->count < 2 || !isfinite(column->size))
        return;
    double digit = last_digit(value, self->precision), mean = column->sum / count;
    double noise = 4 * self->precision * column->size, range = column->most - column->least;
    /* Each value may have been rounded after the sum was taken. */
    bool is_sum = fabs(value - column->sum) <= digit * (0.5 + 0.5 * sqrt(count)) + noise;
    bool is_mean = fabs(value - mean) <= 0.6 * digit + noise / count;
    /* A total may be round by chance, as 100% is. */
    digit = fmin(digit, fmin(last_digit(column->least, self->precision),
                             last_digit(column->most, self->precision)));
    found->filled++;
    found->extremes += value >= column->most || value <= column->least;
    found->matched += is_sum || is_mean;
    if ((!is_sum && !is_mean) || (!has_name && continues_series(self, row, index, digit)))
        return;
    double target = is_sum ? column->sum : mean, window = digit + 2 * fabs(value - target);
    if (is_sum && (fmin(value, target) > column->most || fmax(value, target) < column->least)) {
        found->sums++;
        if (!is_new_evidence(found, self, index, others))
            return;
        found->separate_sums++;
        window += step_of_levels(self, index, others, digit) - digit;
        found->beyond += fmax(0, log10((range + digit + 2 * fabs(target - mean)) * count / window));
    } else {
        double share = share_near(self, index, others, target, window / 2);
        add_within(found, -log10(fmax(window / (range / 2 + digit), share)));
    }
}

static findings weigh_row(const table *self, size_t row, const summary *others, bool has_name) {
    findings found = {0};
    for (size_t index = 0; index < self->count; index++)
        weigh_cell(&found, self, row, index, others, has_name);
    return found;
}

static double evidence_of_sums(const findings *found, bool has_name) {
    return found->beyond + FOR_A_MISMATCH * (double)(found->filled - found->matched) +
           FOR_A_NAME * has_name;
}

static sgbl_totals_kind judge_sums(const table *self, size_t row, const summary *others) {
    bool has_name = is_named(self, row), is_last = row + 1 == self->array->rows;
    findings found = weigh_row(self, row, others, has_name);
    double within = found.within[0] + found.within[1] + found.within[2];
    bool is_apart = !has_name && found.beyond + within > 0 && stands_apart(self, row, others);
    double evidence = evidence_of_sums(&found, has_name) + within + FOR_STANDING_APART * is_apart +
                      FOR_AN_ODD_PLACE * !is_last;
    if (has_name && found.sums * 2 > found.filled && row > 0)
        return SGBL_SURE_TOTALS;
    /* A row of means alone could be one whose gaps were filled with them. */
    if (evidence >= SURE && (has_name || is_apart || found.separate_sums >= 2))
        return SGBL_SURE_TOTALS;
    /* Totals may include rows that are not shown. */
    bool is_extreme = found.filled > 0 && found.extremes == found.filled;
    bool is_suspect = is_extreme && row >= 3 && is_alone_in_name(self, row, others);
    bool is_usual = is_last && self->has_text && found.sums == found.filled;
    return evidence >= LIKELY - FOR_THE_USUAL_FORM * is_usual || is_suspect ? SGBL_LIKELY_TOTALS
                                                                            : SGBL_NO_TOTALS;
}

/* The statistics that a label of the row names, unless other rows have it too. *is_short for "Max"
 * and "SD", which have other meanings. */
static unsigned statistics_named(const table *self, size_t row, const summary *others,
                                 bool *is_short) {
    const sgbl_texts *row_names = &self->labels->row_names;
    const char *label = row < row_names->count ? row_names->items[row] : NULL;
    unsigned named = label ? sgbl_statistics_called(label) : 0;
    for (size_t col = 0; !named && col < self->array->cols; col++) {
        label = label_at(self, row, col);
        named = label ? sgbl_statistics_called(label) : 0;
        named = named && recurs(self, label, col, others) ? 0 : named;
    }
    *is_short = named && strlen(label) <= 3;
    return named;
}

/* Leaves in *fitting those of its statistics that the cell shows. */
static void weigh_statistics(findings *found, unsigned *fitting, const table *self, size_t row,
                             size_t index, const summary *others, double *scratch) {
    const column_summary *column = &others->columns[index];
    double value = value_at(self, row, index), statistics[SGBL_STATISTICS];
    if (!isfinite(value) || column->count < 3)
        return;
    size_t count = 0;
    for (size_t other = others->first; other < others->end; other++)
        if (isfinite(value_at(self, other, index)))
            scratch[count++] = value_at(self, other, index);
    sgbl_statistics_of(scratch, count, statistics);
    double digit = last_digit(value, self->precision), range = column->most - column->least;
    for (unsigned statistic = 0; statistic < SGBL_STATISTICS; statistic++) {
        bool is_copied = statistic == SGBL_STAT_LEAST || statistic == SGBL_STAT_MOST;
        double allowed = (is_copied ? 0 : 0.51 * digit) + 100 * self->precision * fabs(value);
        if (!(fabs(value - statistics[statistic]) <= allowed))
            *fitting &= ~(1U << statistic);
    }
    found->filled++;
    if (*fitting && !continues_series(self, row, index, digit)) {
        double share = share_near(self, index, others, value, digit / 2);
        add_within(found, -log10(fmax(digit / (range / 2 + digit), share)));
    }
}

/* A row that has the same statistic, such as the median, of every column. */
static sgbl_totals_kind judge_statistics(const table *self, size_t row, const summary *others) {
    static const unsigned extremes = 1U << SGBL_STAT_LEAST | 1U << SGBL_STAT_MOST;
    bool is_short, is_apart = stands_apart(self, row, others);
    unsigned named = statistics_named(self, row, others, &is_short);
    size_t rows = others->end - others->first;
    if (!self->has_text || (!named && !is_apart && rows > ROWS_TO_COMPARE))
        return SGBL_NO_TOTALS;
    /* Sorted data may end in their extremes. */
    unsigned fitting = named ? named : ((1U << SGBL_STATISTICS) - 1) & ~(is_apart ? 0 : extremes);
    double *scratch = malloc(rows * sizeof *scratch);
    if (!scratch)
        return named ? SGBL_LIKELY_TOTALS : SGBL_NO_TOTALS;
    findings found = {0};
    for (size_t index = 0; fitting && index < self->count; index++)
        weigh_statistics(&found, &fitting, self, row, index, others, scratch);
    free(scratch);
    if (!fitting || found.filled == 0)
        return SGBL_NO_TOTALS;
    double evidence = found.within[0] + found.within[1] + found.within[2];
    if (named && !is_short)
        return SGBL_SURE_TOTALS;
    bool heads_more = row + 1 < self->array->rows && is_named(self, row + 1);
    evidence += named ? FOR_A_NAME * (1 + heads_more)
                      : FOR_ANY_STATISTIC + FOR_STANDING_APART * is_apart +
                            FOR_AN_ODD_PLACE * (row + 1 < self->array->rows);
    if (evidence >= SURE && (named || is_apart))
        return SGBL_SURE_TOTALS;
    return evidence >= LIKELY ? SGBL_LIKELY_TOTALS : SGBL_NO_TOTALS;
}

static sgbl_totals_kind judge(const table *self, size_t row, const summary *others) {
    sgbl_totals_kind sums = judge_sums(self, row, others);
    sgbl_totals_kind other = sums == SGBL_SURE_TOTALS ? sums : judge_statistics(self, row, others);
    return other > sums ? other : sums;
}

static bool sums_last_group(const table *self, size_t row) {
    bool has_name = is_named(self, row);
    summary group = empty_summary(row, row);
    while (group.first > 2 && row - group.first < ROWS_TO_COMPARE) {
        add_row(&group, self, --group.first);
        double value = value_at(self, row, self->count - 1);
        const column_summary *column = &group.columns[self->count - 1];
        if (fabs(value - column->sum) > fabs(value) / 100)
            continue;
        findings found = weigh_row(self, row, &group, has_name);
        double tries = log10((double)(row - group.first));
        if (found.sums * 2 > found.filled &&
            evidence_of_sums(&found, has_name) - tries >= LIKELY + 1)
            return true;
    }
    return false;
}

/* Rows below one of totals go with it, but surely so only if they are like it. */
static sgbl_totals from_row(const table *self, const summary *data, sgbl_totals_kind kind) {
    for (size_t row = data->end + 1; row < self->array->rows; row++)
        if (!is_named(self, row) && !statistics_named(self, row, data, &(bool){false}) &&
            judge(self, row, data) == SGBL_NO_TOTALS)
            kind = SGBL_LIKELY_TOTALS;
    return (sgbl_totals){kind, data->end, 0, data->end};
}

sgbl_totals sgbl_totals_find(const sgbl_array *array, const sgbl_csv_labels *labels) {
    size_t rows = array->rows;
    table self = table_of(array, labels);
    if (rows < 3 || self.count == 0)
        return (sgbl_totals){SGBL_NO_TOTALS, 0, 0, rows};
    size_t cut = rows > LAST_NAMED_ROWS + 2 ? rows - LAST_NAMED_ROWS : 2;
    summary below = empty_summary(1, rows);
    for (size_t row = 1; row < cut; row++)
        add_row(&below, &self, row);
    summary above = below;
    above.first = 0;
    add_row(&above, &self, 0);

    /* The last subtotal ends the table, or stands above the grand total. */
    for (size_t row = rows - 2; self.has_text && row < rows; row++)
        if (sums_last_group(&self, row))
            return (sgbl_totals){SGBL_SUBTOTALS, row, 0, rows};
    for (above.end = cut; above.end < rows; above.end++) {
        bool may_be_totals =
            above.end + LAST_ROWS >= rows || is_alone_in_name(&self, above.end, &above);
        sgbl_totals_kind kind = may_be_totals ? judge(&self, above.end, &above) : SGBL_NO_TOTALS;
        if (kind != SGBL_NO_TOTALS)
            return from_row(&self, &above, kind);
        add_row(&above, &self, above.end);
        add_row(&below, &self, above.end);
    }
    sgbl_totals_kind kind = judge(&self, 0, &below);
    return (sgbl_totals){kind, 0, kind != SGBL_NO_TOTALS, rows};
}
