/* Medians, and the bootstrap that candle-graph's comparison/6 prescribes draw for draw. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/inference.h"
#include "base/stats.h"
#include "base/vec.h"

#define ROUNDS 10000
#define LOWER_RANK 249
#define UPPER_RANK 9749

static int by_value(const void *a, const void *b)
{
    return COMPARE(*(const double *)a, *(const double *)b);
}

void reals_sort(double *values, size_t count)
{
    vec_sort(values, count, sizeof *values, by_value);
}

double sorted_quantile(const double *sorted, size_t count, double q)
{
    double position = q * (double)(count - 1), weight = position - floor(position);

    return sorted[(size_t)floor(position)] * (1 - weight) + sorted[(size_t)ceil(position)] * weight;
}

/* Values that are sorted once, so that the median of a redraw is found by counting. */
struct urn {
    size_t count;
    double *sorted;
    size_t *place; /* of each value among the sorted ones */
    size_t *drawn; /* how often each place was */
};

static struct urn urn_of(struct arena *arena, const double *values, size_t count)
{
    struct urn urn = {count, NEW_ARRAY(arena, double, count), NEW_ARRAY(arena, size_t, count),
                      NEW_ARRAY(arena, size_t, count)};

    reals_sort(memcpy(urn.sorted, values, count * sizeof *values), count);
    for (size_t i = 0; i < count; i++) {
        const double *found = bsearch(&values[i], urn.sorted, count, sizeof *values, by_value);

        urn.place[i] = (size_t)(found - urn.sorted);
    }
    return urn;
}

static double urn_median(const struct urn *urn)
{
    return sorted_quantile(urn->sorted, urn->count, 0.5);
}

static double redrawn_median(const struct urn *urn, uint64_t *state)
{
    size_t place = 0;
    double middle[2];

    memset(urn->drawn, 0, urn->count * sizeof *urn->drawn);
    for (size_t i = 0; i < urn->count; i++)
        urn->drawn[urn->place[draw_below(state, urn->count)]]++;
    size_t seen = urn->drawn[0];
    for (size_t i = 0; i < COUNT_OF(middle); i++) {
        while (seen <= (urn->count - 1 + i) / 2)
            seen += urn->drawn[++place];
        middle[i] = urn->sorted[place];
    }
    return middle[0] * 0.5 + middle[1] * 0.5;
}

static struct urn urn_after(struct arena *arena, struct two_samples samples)
{
    double *values = NEW_ARRAY(arena, double, samples.after_count);

    for (size_t i = 0; i < samples.after_count; i++)
        values[i] = samples.after[i] - (samples.is_paired ? samples.before[i] : 0);
    return urn_of(arena, values, samples.after_count);
}

double median_change(struct arena *arena, struct two_samples samples)
{
    struct urn before = urn_of(arena, samples.before, samples.before_count),
               after = urn_after(arena, samples);

    return urn_median(&after) - (samples.is_paired ? 0 : urn_median(&before));
}

/* A double's bits, changed so that they order as it does. Doing it twice gives the bits back. */
union ordered {
    double real;
    int64_t key;
};

static union ordered flipped(union ordered value)
{
    return (union ordered){.key = value.key < 0 ? value.key ^ INT64_MAX : value.key};
}

static double nth_result(int64_t *keys, size_t rank)
{
    return flipped((union ordered){.key = stats_select(keys, ROUNDS, rank)}).real;
}

struct shift bootstrap_change(struct arena *arena, struct two_samples samples)
{
    struct arena *scratch = arena_child(arena);
    struct urn before = urn_of(scratch, samples.before, samples.before_count),
               after = urn_after(scratch, samples);
    int64_t *keys = NEW_ARRAY(scratch, int64_t, ROUNDS);
    uint64_t state = DRAW_SEED;

    for (size_t i = 0; i < ROUNDS; i++) {
        double from = samples.is_paired ? 0 : redrawn_median(&before, &state);

        keys[i] = flipped((union ordered){redrawn_median(&after, &state) - from}).key;
    }
    struct shift change = {median_change(scratch, samples), nth_result(keys, LOWER_RANK),
                           nth_result(keys, UPPER_RANK)};
    arena_free(scratch);
    return change;
}
