/* Each of Wilcoxon's tests counts the positive ones of a set of sums, so its interval runs between
 * two of those sums: a run after plus a negated run before, or two pairs' differences. */
#include <math.h>

#include "base/inference.h"

#define TAIL ((1 - CONFIDENCE_LEVEL) / 2)
#define NORMAL_QUANTILE 1.959964
/* Beyond this many sums, the count's distribution is as good as normal. */
#define MOST_EXACT_SUMS 2500

/* x[i] + y[j], with both sorted; for pairs, x is y and only i <= j counts. */
struct sums {
    const double *x, *y;
    size_t x_count, y_count;
    bool is_paired;
    uint64_t count;
};

static uint64_t count_up_to(const struct sums *sums, int64_t limit)
{
    uint64_t count = 0;
    size_t end = sums->y_count;

    for (size_t i = 0; i < sums->x_count; i++) {
        size_t first = sums->is_paired ? i : 0;

        while (end > 0 && (int64_t)sums->x[i] + (int64_t)sums->y[end - 1] > limit)
            end--;
        count += end > first ? end - first : 0;
    }
    return count;
}

/* From 0. By bisection, because the sums are too many to list. */
static double nth_change(const struct sums *sums, uint64_t rank)
{
    int64_t low = (int64_t)sums->x[0] + (int64_t)sums->y[0],
            high = (int64_t)sums->x[sums->x_count - 1] + (int64_t)sums->y[sums->y_count - 1];

    while (low < high) {
        int64_t middle = low + (high - low) / 2;

        if (count_up_to(sums, middle) > rank)
            high = middle;
        else
            low = middle + 1;
    }
    return (double)low / (sums->is_paired ? 2 : 1);
}

/* The chance of each count below `size` if nothing changed: the coefficients of the product of
 * (1 + q^i) / 2, or of the Gaussian binomial, which is that of (1 - q^(n+i)) / (1 - q^i). */
static double *chances_of(struct arena *arena, const struct sums *sums, size_t size)
{
    double *chance = NEW_ARRAY(arena, double, size);
    size_t fewer = MIN(sums->x_count, sums->y_count), more = MAX(sums->x_count, sums->y_count);

    chance[0] = 1;
    for (size_t i = 1; i <= fewer; i++) {
        size_t power = sums->is_paired ? i : more + i;

        for (size_t k = size; k-- > power;)
            chance[k] += sums->is_paired ? chance[k - power] : -chance[k - power];
        for (size_t k = i; k < size && !sums->is_paired; k++)
            chance[k] += chance[k - i];
        for (size_t k = 0; k < size; k++)
            chance[k] *= sums->is_paired ? 0.5 : (double)i / (double)power;
    }
    return chance;
}

/* How many sums lie outside the interval at each end. */
static uint64_t count_outside(struct arena *arena, const struct sums *sums)
{
    double count = (double)sums->count, runs = (double)(sums->x_count + sums->y_count);

    /* The variance of either count, for `runs` is twice the pairs. */
    if (sums->count > MOST_EXACT_SUMS)
        return (uint64_t)(count / 2 - 0.5 - NORMAL_QUANTILE * sqrt(count * (runs + 1) / 12));
    size_t size = (size_t)sums->count / 2 + 1, outside = 0;
    const double *chance = chances_of(arena, sums, size);
    double tail = chance[0];

    while (outside + 1 < size && tail + chance[outside + 1] <= TAIL)
        tail += chance[++outside];
    return outside;
}

struct shift rank_change(struct arena *arena, struct two_samples samples)
{
    struct arena *scratch = arena_child(arena);
    size_t m = samples.after_count, n = samples.before_count;
    double *x = NEW_ARRAY(scratch, double, m), *y = NEW_ARRAY(scratch, double, n);

    samples.is_paired = samples_use_pairs(&samples);
    for (size_t i = 0; i < m; i++)
        x[i] = samples.after[i] - (samples.is_paired ? samples.before[i] : 0);
    for (size_t i = 0; i < n; i++)
        y[i] = samples.is_paired ? x[i] : -samples.before[i];
    reals_sort(x, m);
    reals_sort(y, n);
    struct sums sums = {x, y, m, n, samples.is_paired, samples.is_paired ? m * (m + 1) / 2 : m * n};
    uint64_t outside = count_outside(scratch, &sums), last = sums.count - 1;
    struct shift change = {(nth_change(&sums, last / 2) + nth_change(&sums, sums.count / 2)) / 2,
                           nth_change(&sums, outside), nth_change(&sums, last - outside)};
    arena_free(scratch);
    return change;
}
