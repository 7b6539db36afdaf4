#include "base/stats.h"

#include <math.h>

/* Moves the values under `limit` to the front, without a branch to mispredict. */
static size_t gather_below(int64_t *values, size_t count, int64_t limit)
{
    size_t below = 0;

    for (size_t i = 0; i < count; i++) {
        int64_t value = values[i];

        values[i] = values[below];
        values[below] = value;
        below += value < limit;
    }
    return below;
}

/* Quickselect. Afterwards nothing before `rank` is larger, and nothing after it smaller. */
int64_t stats_select(int64_t *values, size_t count, size_t rank)
{
    for (uint64_t seed = count; count > 1;) {
        seed = seed * 6364136223846793005U + 1442695040888963407U;
        int64_t pivot = values[(seed >> 32) % count];
        size_t below = gather_below(values, count, pivot);

        if (rank < below) {
            count = below;
            continue;
        }
        if (pivot == INT64_MAX)
            return pivot;
        if (below < count / 8 + 1) /* the pivot may be a value that repeats: step over them all */
            below += gather_below(values + below, count - below, pivot + 1);
        if (rank < below)
            return pivot;
        values += below;
        count -= below;
        rank -= below;
    }
    return values[0];
}

static double exact_median(int64_t *values, size_t count)
{
    int64_t upper = stats_select(values, count, count / 2), lower = INT64_MIN;

    if (count % 2)
        return (double)upper;
    for (size_t i = 0; i < count / 2; i++)
        lower = MAX(lower, values[i]);
    return ((double)lower + (double)upper) / 2;
}

int64_t stats_median(int64_t *values, size_t count)
{
    return count ? (int64_t)exact_median(values, count) : 0;
}

struct stats stats_of(int64_t *values, size_t count)
{
    struct stats stats = {0, 0, UNKNOWN, UNKNOWN, UNKNOWN, NAN, NAN, NAN};
    double squares = 0;

    if (count == 0)
        return stats;
    stats.count = (int64_t)count;
    stats.min = stats.max = values[0];
    for (size_t i = 0; i < count; i++) {
        stats.total += values[i];
        stats.min = MIN(stats.min, values[i]);
        stats.max = MAX(stats.max, values[i]);
    }
    stats.mean = (double)stats.total / (double)count;
    for (size_t i = 0; i < count; i++)
        squares += ((double)values[i] - stats.mean) * ((double)values[i] - stats.mean);
    stats.stddev = count > 1 ? sqrt(squares / (double)(count - 1)) : 0;
    stats.median = exact_median(values, count);
    size_t half = count / 2, rank = (count * 99 + 99) / 100 - 1;
    stats.p99 = stats_select(values + half, count - half, rank - half);
    return stats;
}

int64_t stats_round(double value)
{
    return isnan(value) ? UNKNOWN : llround(value);
}

struct stats stats_merge(struct stats a, struct stats b)
{
    if (a.count == 0 || b.count == 0)
        return a.count ? a : b;
    struct stats both = {.count = a.count + b.count,
                         .min = MIN(a.min, b.min),
                         .max = MAX(a.max, b.max),
                         .p99 = UNKNOWN,
                         .median = NAN};
    double m = (double)a.count, n = (double)b.count, apart = a.mean - b.mean;
    double squares = a.stddev * a.stddev * (m - 1) + b.stddev * b.stddev * (n - 1) +
                     apart * apart * m * n / (m + n);

    if (__builtin_add_overflow(a.total, b.total, &both.total))
        both.total = INT64_MAX;
    both.mean = (double)both.total / (m + n);
    both.stddev = sqrt(squares / (m + n - 1));
    return both;
}
