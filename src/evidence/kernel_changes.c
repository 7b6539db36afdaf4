#include "evidence/kernel_changes.h"

/* The contract's figures. */
#define PRIMARY_PCT 3.0
#define HOT_COVERAGE_PCT 80.0
#define HOT_PCT 3.0
/* Of the baseline's kernel time: a smaller change does not matter to the run. */
#define LEAST_WEIGHT_PCT 0.5

#define SAME_RATIO 0.1
#define NEARLY_ALL 0.8

double kernel_change_pct(const struct kernel_change *change)
{
    return change->pair.match == MATCH_ADDED ? 100 : delta_pct(change->time);
}

struct delta kernel_change_per_call(const struct kernel_change *change)
{
    const struct usage *before = change->usage[BEFORE], *after = change->usage[AFTER];

    return (struct delta){before ? stats_round(before->time.mean) : UNKNOWN,
                          after ? stats_round(after->time.mean) : UNKNOWN};
}

static int64_t time_of(const struct usage *usage, double divisor)
{
    if (!usage)
        return 0;
    return usage->time.count ? share_of(usage->time.total, divisor) : UNKNOWN;
}

static struct kernel_change measure(struct kernel_pair pair, const struct side *sides,
                                    enum scope scope, enum change_basis basis)
{
    struct kernel_change change = {.pair = pair, .by_duration_ns = UNKNOWN, .by_calls_ns = UNKNOWN};
    double divisors[SIDES] = {1, 1};

    for (int side = AFTER; side >= BEFORE; side--) {
        if (!pair.of[side])
            continue;
        change.name = pair.of[side]->name;
        change.label = pair.of[side]->label;
        change.usage[side] = &pair.of[side]->usage[scope];
        divisors[side] = basis == BY_STEP ? (double)side_steps(&sides[side]) : 1;
        change.calls[side] = (double)change.usage[side]->calls / divisors[side];
    }
    const struct usage *before = change.usage[BEFORE], *after = change.usage[AFTER];
    bool is_timed = before && after && before->time.count > 0 && after->time.count > 0;
    if (is_timed && basis == BY_CALL)
        divisors[AFTER] = (double)after->time.count / (double)before->time.count;
    change.time =
        (struct delta){time_of(before, divisors[BEFORE]), time_of(after, divisors[AFTER])};
    if (!is_timed || !delta_is_known(change.time))
        return change;
    double more_calls =
        (double)after->time.count / divisors[AFTER] - (double)before->time.count / divisors[BEFORE];
    /* At the mean of the two times per call, so that neither run is favoured. */
    change.by_calls_ns = stats_round(more_calls * (before->time.mean + after->time.mean) / 2);
    change.by_duration_ns = delta_size(change.time) - change.by_calls_ns;
    return change;
}

static int by_baseline_time(const void *a, const void *b)
{
    const struct kernel_change *x = a, *y = b;
    int order = rank_by_time(x->time.before, x->name, y->time.before, y->name);

    return order ? order : COMPARE(y->time.after, x->time.after);
}

static int by_change(const void *a, const void *b)
{
    const struct kernel_change *x = a, *y = b;
    int order = COMPARE(delta_weight(y->time), delta_weight(x->time));

    return order ? order : by_baseline_time(a, b);
}

static void mark_rows(struct kernel_change_list *all)
{
    int64_t total_ns = 0, covered_ns = 0;

    for (uint32_t i = 0; i < all->count; i++)
        total_ns += MAX(all->items[i].time.before, 0);
    for (uint32_t i = 0; i < all->count; i++) {
        struct kernel_change *change = &all->items[i];
        int64_t ns = MAX(change->time.before, 0);

        change->was_hot = ns > 0 && (percent(covered_ns, total_ns) < HOT_COVERAGE_PCT ||
                                     percent(ns, total_ns) >= HOT_PCT);
        change->is_primary =
            fabs(kernel_change_pct(change)) > PRIMARY_PCT &&
            delta_weight(change->time) * 100 >= LEAST_WEIGHT_PCT * (double)total_ns;
        covered_ns += ns;
    }
}

static void file_row(struct arena *arena, struct kernel_changes *changes,
                     const struct kernel_change *change)
{
    if (change->pair.match == MATCH_ADDED) {
        *VEC_PUSH(arena, &changes->added) = *change;
        changes->added_ns += MAX(change->time.after, 0);
        return;
    }
    if (change->pair.match == MATCH_REMOVED) {
        *VEC_PUSH(arena, &changes->removed) = *change;
        changes->removed_ns += MAX(change->time.before, 0);
        return;
    }
    *VEC_PUSH(arena, &changes->matched) = *change;
    *VEC_PUSH(arena, &changes->moved) = *change;
    if (!delta_is_known(change->time))
        return;
    changes->matched_time.before += change->time.before;
    changes->matched_time.after += change->time.after;
    changes->by_duration_ns += change->by_duration_ns;
    changes->by_calls_ns += change->by_calls_ns;
}

static int64_t kernel_time(const struct side *side, enum scope scope, enum change_basis basis)
{
    return share_of(side->kernel_ns[scope], basis == BY_STEP ? (double)side_steps(side) : 1);
}

struct kernel_changes kernels_compare(struct arena *arena, const struct side *sides,
                                      enum scope scope, enum change_basis basis)
{
    struct kernel_pairs pairs = renames_match(arena, sides, scope);
    struct kernel_changes changes = {.basis = basis};
    struct kernel_change_list all = {0};

    for (uint32_t i = 0; i < pairs.count; i++)
        *VEC_PUSH(arena, &all) = measure(pairs.items[i], sides, scope, basis);
    VEC_SORT(&all, by_baseline_time);
    mark_rows(&all);
    for (uint32_t i = 0; i < all.count; i++)
        file_row(arena, &changes, &all.items[i]);
    VEC_SORT(&changes.moved, by_change);
    VEC_SORT(&changes.added, by_change);
    if (basis == BY_CALL)
        changes.time = changes.matched_time.before > 0 ? changes.matched_time : NO_DELTA;
    else
        changes.time = (struct delta){kernel_time(&sides[BEFORE], scope, basis),
                                      kernel_time(&sides[AFTER], scope, basis)};
    return changes;
}

double kernels_call_ratio(const struct kernel_changes *changes)
{
    const struct kernel_change *rows = changes->matched.items;
    double alike_ns = 0;

    if (changes->matched_time.before <= 0)
        return 1;
    double ratio = rows[0].calls[AFTER] / rows[0].calls[BEFORE];
    for (uint32_t i = 0; i < changes->matched.count; i++)
        if (fabs(rows[i].calls[AFTER] / rows[i].calls[BEFORE] - ratio) <=
            MIN(SAME_RATIO * ratio, fabs(ratio - 1) / 2))
            alike_ns += (double)MAX(rows[i].time.before, 0);
    return alike_ns >= NEARLY_ALL * (double)changes->matched_time.before ? ratio : 1;
}
