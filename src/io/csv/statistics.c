#include "io/csv/statistics.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/c_locale.h"

#define SD_NAMES " sd std stdev stddev standarddeviation "

/* In lower case and without spaces or punctuation, each between spaces. */
static const char *const names[SGBL_STATISTICS] = {
    [SGBL_STAT_MEAN] = " mean average avg mittelwert durchschnitt moyenne ",
    [SGBL_STAT_MEDIAN] = " median mediana 50% ",
    [SGBL_STAT_LOWER_QUARTILE] = " 25% q1 ",
    [SGBL_STAT_UPPER_QUARTILE] = " 75% q3 ",
    [SGBL_STAT_LEAST] = " min minimum ",
    [SGBL_STAT_MOST] = " max maximum ",
    [SGBL_STAT_RANGE] = " range ",
    [SGBL_STAT_COUNT] = " count n anzahl ",
    [SGBL_STAT_SD] = SD_NAMES,
    [SGBL_STAT_POPULATION_SD] = SD_NAMES,
    [SGBL_STAT_VARIANCE] = " var variance ",
    [SGBL_STAT_POPULATION_VARIANCE] = " var variance ",
    [SGBL_STAT_STANDARD_ERROR] = " se sem stderr standarderror "};

unsigned sgbl_statistics_called(const char *label) {
    char word[24] = " ";
    size_t length = 1;
    for (; *label && length + 2 < sizeof word; label++)
        if (!strchr(" .:_", *label))
            word[length++] = (char)tolower_l((unsigned char)*label, sgbl_c_locale());
    word[length] = ' ';
    unsigned called = 0;
    for (unsigned statistic = 0; statistic < SGBL_STATISTICS; statistic++)
        called |= strstr(names[statistic], word) ? 1U << statistic : 0;
    return called;
}

static int compare(const void *a, const void *b) {
    double left = *(const double *)a, right = *(const double *)b;
    return (left > right) - (left < right);
}

/* As in spreadsheets, R and pandas. The share is below 1. */
static double quantile(const double *sorted, size_t count, double share) {
    double place = share * (double)(count - 1);
    size_t below = (size_t)place;
    return sorted[below] + (place - (double)below) * (sorted[below + 1] - sorted[below]);
}

void sgbl_statistics_of(double *values, size_t count, double out[SGBL_STATISTICS]) {
    qsort(values, count, sizeof *values, compare);
    double size = (double)count, mean = 0, squares = 0;
    for (size_t i = 0; i < count; i++)
        mean += values[i] / size;
    for (size_t i = 0; i < count; i++)
        squares += (values[i] - mean) * (values[i] - mean);
    out[SGBL_STAT_MEAN] = mean;
    out[SGBL_STAT_MEDIAN] = quantile(values, count, 0.5);
    out[SGBL_STAT_LOWER_QUARTILE] = quantile(values, count, 0.25);
    out[SGBL_STAT_UPPER_QUARTILE] = quantile(values, count, 0.75);
    out[SGBL_STAT_LEAST] = values[0];
    out[SGBL_STAT_MOST] = values[count - 1];
    out[SGBL_STAT_RANGE] = values[count - 1] - values[0];
    out[SGBL_STAT_COUNT] = size;
    out[SGBL_STAT_VARIANCE] = squares / (size - 1);
    out[SGBL_STAT_POPULATION_VARIANCE] = squares / size;
    out[SGBL_STAT_SD] = sqrt(squares / (size - 1));
    out[SGBL_STAT_POPULATION_SD] = sqrt(squares / size);
    out[SGBL_STAT_STANDARD_ERROR] = sqrt(squares / (size - 1) / size);
}
