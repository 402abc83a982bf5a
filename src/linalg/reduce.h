/* Summaries and running transforms of a whole array, of each column or of each row. */
#pragma once
#include "sgbl/array.h"
#include "sgbl/stop.h"

typedef enum {
    SGBL_OVER_ALL,    /* every element, row by row */
    SGBL_OVER_ROWS,   /* down each column */
    SGBL_OVER_COLUMNS /* along each row */
} sgbl_over;

/* NaN spreads to the result. Positions start at 1; that of a NaN or the first of equals wins. */
typedef enum {
    SGBL_SUM,
    SGBL_MEAN,
    SGBL_PROD,
    SGBL_MIN,
    SGBL_MAX,
    SGBL_ARGMIN,
    SGBL_ARGMAX,
    SGBL_VARIANCE, /* divides by the count less `parameter` */
    SGBL_SD,       /* likewise */
    SGBL_QUANTILE, /* at `parameter`, from 0 to 1, interpolating linearly */
    SGBL_NORM,     /* of order `parameter`, which is positive and may be infinite */
    SGBL_LOGSUMEXP,
    SGBL_ANY,
    SGBL_ALL
} sgbl_statistic;

typedef struct {
    sgbl_statistic statistic;
    sgbl_over over;
    double parameter;
    bool skip_nan; /* not for positions */
} sgbl_reduce_options;

/* Writes one value, one for each column, or one for each row. Any storage. The mean, variance and
 * quantile of nothing are NaN; its extremes are EINVAL. */
sgbl_status sgbl_array_reduce(const sgbl_reduce_options *reduction, const sgbl_array *array,
                              double *out, const sgbl_stop *stop);

/* Sorting is stable and puts NaN last in either direction. Positions start at 1. */
typedef enum {
    SGBL_CUMSUM,
    SGBL_CUMPROD,
    SGBL_SOFTMAX,
    SGBL_LOG_SOFTMAX,
    SGBL_SORT,
    SGBL_ARGSORT
} sgbl_transform;

/* Rewrites contiguous doubles in place. `descending` applies to sorting. */
sgbl_status sgbl_transform_in_place(sgbl_transform transform, sgbl_over over, bool descending,
                                    const sgbl_array *array, const sgbl_stop *stop);

/* The cols x cols covariance, or correlation, of the columns, in any storage. The divisor is
 * the number of rows less `ddof`. */
sgbl_status sgbl_covariance(const sgbl_array *array, double ddof, double *out,
                            const sgbl_stop *stop);
sgbl_status sgbl_correlation(const sgbl_array *array, double *out, const sgbl_stop *stop);
