/* Summaries of durations. */
#ifndef BASE_STATS_H
#define BASE_STATS_H

#include "base/common.h"

/* With no values, `count` and `total` are 0 and the rest is UNKNOWN or NaN. */
struct stats {
    int64_t count, total, min, max;
    int64_t p99;   /* by nearest rank, so the maximum of fewer than 100 values */
    double mean;   /* NaN without values, as are the next two */
    double median; /* of an even count, the mean of the middle two */
    double stddev; /* divides by count - 1; 0 for one value */
};

/* All three reorder `values`, and take linear time. */
struct stats stats_of(int64_t *values, size_t count);
int64_t stats_select(int64_t *values, size_t count, size_t rank); /* the rank-th smallest, from 0 */
int64_t stats_median(int64_t *values, size_t count);              /* rounded down; 0 if empty */

/* Of both sets of values. A zeroed one has none. Where both have some, the median and p99 are lost.
 */
struct stats stats_merge(struct stats a, struct stats b);

/* A mean or median as whole nanoseconds; UNKNOWN for NaN. */
int64_t stats_round(double value);

#endif
