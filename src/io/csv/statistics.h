/* What people write below a column, besides its sum. */
#pragma once
#include <stddef.h>

typedef enum {
    SGBL_STAT_MEAN,
    SGBL_STAT_MEDIAN,
    SGBL_STAT_LOWER_QUARTILE,
    SGBL_STAT_UPPER_QUARTILE,
    SGBL_STAT_LEAST,
    SGBL_STAT_MOST,
    SGBL_STAT_RANGE,
    SGBL_STAT_COUNT,
    SGBL_STAT_SD,
    SGBL_STAT_POPULATION_SD,
    SGBL_STAT_VARIANCE,
    SGBL_STAT_POPULATION_VARIANCE,
    SGBL_STAT_STANDARD_ERROR,
    SGBL_STATISTICS
} sgbl_statistic;

/* Bit k is set if the label is a usual name of statistic k. */
unsigned sgbl_statistics_called(const char *label);

/* Of two or more finite values, which it sorts. */
void sgbl_statistics_of(double *values, size_t count, double out[SGBL_STATISTICS]);
