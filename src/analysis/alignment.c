#include "analysis/alignment.h"

#include <math.h>
#include <stdlib.h>

#include "analysis/samples.h"

#define SAMPLED_PAIRS 48
#define LEAST_OVERLAP 3
#define SLACK_NS (10 * MICROSECOND)
#define MOST_NUMBERED_JITTER_NS (200 * MICROSECOND)
#define MOST_DRIFT 2e-4
#define LEAST_PAIRED 0.8

struct lists {
    const struct timeline *a, *b;
};

static const struct arrival *at(const struct timeline *list, int64_t position)
{
    return timeline_row(list, (uint32_t)position);
}

static int64_t end_gap(struct lists l, int64_t i, int64_t j)
{
    return at(l.b, j)->time.end_ns - at(l.a, i)->time.end_ns;
}

/* An all-to-all may send each rank another amount. */
static bool sizes_differ(const struct arrival *x, const struct arrival *y)
{
    return x->bytes != UNKNOWN && y->bytes != UNKNOWN && x->bytes != y->bytes &&
           (x->type == ALL_REDUCE || x->type == BROADCAST || x->type == REDUCE);
}

static bool is_numbered(const struct timeline *list)
{
    for (uint32_t i = 0; i < list->count; i++)
        if (at(list, i)->sequence == UNKNOWN ||
            (i > 0 && at(list, i)->sequence <= at(list, i - 1)->sequence))
            return false;
    return true;
}

static void pair_by_number(struct lists l, struct alignment *result)
{
    for (uint32_t i = 0, j = 0; i < l.a->count && j < l.b->count;) {
        int order = COMPARE(at(l.a, i)->sequence, at(l.b, j)->sequence);

        if (order == 0) {
            result->partners[i] = j;
            result->pairs++;
        }
        i += order <= 0;
        j += order >= 0;
    }
}

/* The positions [first, end) of the reference that have a partner `shift` further on. */
struct overlap {
    int64_t first, end;
};

static struct overlap overlap_at(struct lists l, int64_t shift)
{
    return (struct overlap){MAX(0, -shift), MIN(l.a->count, l.b->count - shift)};
}

/* How far the times between successive ends differ under a shift. A clock's offset cancels out. */
static double misfit(struct lists l, int64_t shift)
{
    struct overlap o = overlap_at(l, shift);
    int64_t steps = o.end - o.first - 1, taken = MIN(steps, SAMPLED_PAIRS);
    double sum_ns = 0;

    for (int64_t k = 0; k < taken; k++) {
        /* In runs of four, since a stride alone can fall in step with the program. */
        int64_t i = o.first + (k - k % 4) * steps / taken + k % 4;

        sum_ns += fabs((double)end_gap(l, i + 1, i + 1 + shift) - (double)end_gap(l, i, i + shift));
        if (sizes_differ(at(l.a, i), at(l.b, i + shift)))
            sum_ns += (double)(at(l.a, i + 1)->time.end_ns - at(l.a, i)->time.start_ns) + SLACK_NS;
    }
    return taken > 0 ? sum_ns / (double)taken : 0;
}

/* A very regular program fits several shifts. One that makes the clocks agree is then taken, and
 * failing that the smallest. */
static int64_t find_shift(struct arena *arena, struct lists l)
{
    int64_t shorter = MIN(l.a->count, l.b->count);
    int64_t least = MAX(MIN(shorter, LEAST_OVERLAP), shorter / 3);
    int64_t first = least - l.a->count, last = l.b->count - least, chosen = last;
    double *misfits = NEW_ARRAY(arena, double, (size_t)(last - first + 1)), best = INFINITY;
    int64_t chosen_cost = INT64_MAX;

    for (int64_t shift = first; shift <= last; shift++) {
        misfits[shift - first] = misfit(l, shift);
        best = fmin(best, misfits[shift - first]);
    }
    for (int64_t shift = first; shift <= last; shift++) {
        int64_t i = overlap_at(l, shift).first;
        bool clocks_agree = fabs((double)end_gap(l, i, i + shift)) <= SLACK_NS + 2 * best;
        int64_t cost = llabs(shift) + (clocks_agree ? 0 : (int64_t)UINT32_MAX);

        if (misfits[shift - first] <= 2 * best + 2 * MICROSECOND && cost < chosen_cost) {
            chosen = shift;
            chosen_cost = cost;
        }
    }
    return chosen;
}

static int64_t transfer_ns(struct lists l, uint32_t i, uint32_t j)
{
    return MIN(interval_length(at(l.a, i)->time), interval_length(at(l.b, j)->time));
}

/* Walks both lists from the shift on, following the offset between the clocks, so that neither
 * drift nor a lost event throws it off. Two ends lie no further apart than the transfer takes. */
static void pair_by_time(struct lists l, int64_t shift, struct alignment *result)
{
    uint32_t i = (uint32_t)overlap_at(l, shift).first, j = (uint32_t)(i + shift), last = i;
    int64_t offset_ns = end_gap(l, i, j), allowed_ns = 0;

    while (i < l.a->count && j < l.b->count) {
        int64_t off_ns = end_gap(l, i, j) - offset_ns;
        int64_t since_ns = llabs(at(l.a, i)->time.end_ns - at(l.a, last)->time.end_ns);
        bool has_nearer =
            off_ns > 0
                ? i + 1 < l.a->count && llabs(end_gap(l, i + 1, j) - offset_ns) < off_ns / 4
                : j + 1 < l.b->count && llabs(end_gap(l, i, j + 1) - offset_ns) < -off_ns / 4;

        if (has_nearer || llabs(off_ns) > allowed_ns + transfer_ns(l, i, j) + SLACK_NS +
                                              scaled(since_ns, MOST_DRIFT)) {
            i += off_ns > 0;
            j += off_ns <= 0;
            continue;
        }
        if (!sizes_differ(at(l.a, i), at(l.b, j))) {
            result->partners[i] = j;
            result->pairs++;
        }
        offset_ns += off_ns;
        allowed_ns = transfer_ns(l, i, j);
        last = i++;
        j++;
    }
}

static void measure(struct arena *arena, struct lists l, struct alignment *result)
{
    int64_t *gaps = NEW_ARRAY(arena, int64_t, result->pairs);
    int64_t *changes = NEW_ARRAY(arena, int64_t, result->pairs);
    int64_t *transfers = NEW_ARRAY(arena, int64_t, result->pairs);
    uint32_t count = 0;

    for (uint32_t i = 0; i < l.a->count; i++) {
        if (result->partners[i] == NONE)
            continue;
        gaps[count] = end_gap(l, i, result->partners[i]);
        transfers[count] = transfer_ns(l, i, result->partners[i]);
        if (count > 0)
            changes[count - 1] = llabs(gaps[count] - gaps[count - 1]);
        count++;
    }
    result->transfer_ns = stats_median(transfers, count);
    result->jitter_ns = stats_median(changes, count - 1);
    result->offset_ns = stats_select(gaps, count, count / 2);
    for (uint32_t i = 0; i < count; i++)
        gaps[i] = llabs(gaps[i]);
    result->apart_ns = stats_select(gaps, count, count / 2);
}

struct alignment align(struct arena *arena, const struct timeline *reference,
                       const struct timeline *other)
{
    struct lists l = {reference, other};
    struct alignment result = {.partners = arena_indexes(arena, reference->count)};
    struct arena *scratch = arena_child(arena);
    bool is_by_number = is_numbered(reference) && is_numbered(other);

    if (is_by_number) {
        pair_by_number(l, &result);
    } else {
        int64_t shift = find_shift(scratch, l);
        struct overlap o = overlap_at(l, shift);

        pair_by_time(l, shift, &result);
        if (result.pairs < LEAST_PAIRED * (double)(o.end - o.first))
            result.pairs = 0;
    }
    if (result.pairs > 0)
        measure(scratch, l, &result);
    /* Another run has the same numbers, but not the same pace. */
    if (is_by_number && result.jitter_ns > 2 * result.transfer_ns + MOST_NUMBERED_JITTER_NS)
        result.pairs = 0;
    arena_free(scratch);
    return result;
}
