#include "evidence/counter_changes.h"

double counter_change_pct(const struct counter_change *change)
{
    if (change->before == change->after)
        return 0;
    return change->before == 0 ? NAN
                               : 100 * (change->after - change->before) / fabs(change->before);
}

static void add_if_measured(struct arena *arena, struct counter_change_list *list,
                            struct counter_change change)
{
    if (isfinite(change.before) && isfinite(change.after))
        *VEC_PUSH(arena, list) = change;
}

/* An estimate is left out: its change could be one of method. */
static struct counter_change_list compare_figures(struct arena *arena, const struct figures *before,
                                                  const struct figures *after)
{
    static const struct {
        enum figure figure;
        const char *name, *unit, *label;
    } shown[] = {
        {COMPUTE_PCT, "compute_pct", "%", "Busiest arithmetic unit"},
        {MATRIX_PCT, "matrix_pct", "%", "Matrix units"},
        {MEMORY_PCT, "memory_pct", "%", "Device-memory bandwidth"},
        {ON_CHIP_PCT, "on_chip_memory_pct", "%", "On-chip memory"},
        {OCCUPANCY_PCT, "achieved_occupancy_pct", "%", "Achieved occupancy"},
        {L1_HIT_PCT, "l1_hit_pct", "%", "L1 hits"},
        {L2_HIT_PCT, "l2_hit_pct", "%", "L2 hits"},
        {ACCESS_EXCESS, "access_excess", NULL, "Transactions, over a coalesced access's"},
        {CONFLICTS, "conflicts_per_access", NULL, "Bank conflicts per access"},
        {READ_BYTES, "read_bytes", "byte", "Read"},
        {WRITE_BYTES, "write_bytes", "byte", "Written"},
    };
    struct counter_change_list list = {0};

    for (size_t i = 0; i < COUNT_OF(shown); i++)
        if (shown[i].figure != READ_BYTES ||
            !(before->reads_are_estimated || after->reads_are_estimated))
            add_if_measured(arena, &list,
                            (struct counter_change){shown[i].name, shown[i].unit, shown[i].label,
                                                    before->of[shown[i].figure],
                                                    after->of[shown[i].figure]});
    return list;
}

/* From 0 to 1, so that a rise from nothing ranks with a fall to nothing. */
static double relative_change(const struct counter_change *change)
{
    double size = fabs(change->before) + fabs(change->after);

    return size > 0 && isfinite(size) ? fabs(change->after - change->before) / size : 0;
}

static int by_relative_change(const void *a, const void *b)
{
    const struct counter_change *x = a, *y = b;
    int order = COMPARE(relative_change(y), relative_change(x));

    if (order == 0)
        order = COMPARE(fabs(y->after - y->before), fabs(x->after - x->before));
    return order ? order : strcmp(x->name, y->name);
}

static struct counter_change_list compare_counters(struct arena *arena,
                                                   const struct counter_list *before,
                                                   const struct counter_list *after)
{
    struct counter_change_list list = {0};

    for (uint32_t i = 0; i < before->count; i++) {
        const struct counter *x = &before->items[i], *y = counter_find(after, x->name);

        if (y && (!x->unit || !y->unit || strcmp(x->unit, y->unit) == 0))
            add_if_measured(arena, &list,
                            (struct counter_change){x->name, x->unit ? x->unit : y->unit, x->name,
                                                    x->total / (double)x->samples,
                                                    y->total / (double)y->samples});
    }
    VEC_SORT(&list, by_relative_change);
    return list;
}

static const struct kernel_limit *limit_of(const struct side *sides,
                                           const struct kernel_change *change, int side)
{
    const struct kernel *kernel = change->pair.of[side]->kernel;

    return kernel ? limit_of_kernel(&sides[side].analysis->limits, kernel) : NULL;
}

struct counter_changes counters_compare(struct arena *arena, const struct side *sides,
                                        const struct kernel_changes *kernels)
{
    struct counter_changes changes = {0};

    for (uint32_t i = 0; i < kernels->matched.count; i++) {
        const struct kernel_change *kernel = &kernels->matched.items[i];
        const struct kernel_limit *before = limit_of(sides, kernel, BEFORE),
                                  *after = before ? limit_of(sides, kernel, AFTER) : NULL;

        if (!after)
            continue;
        struct kernel_counters row = {
            kernel,
            {before->bound, after->bound},
            compare_figures(arena, &before->figures, &after->figures),
            compare_counters(arena, &before->profiled->counters, &after->profiled->counters)};
        if (row.figures.count > 0 || row.counters.count > 0)
            *VEC_PUSH(arena, &changes) = row;
    }
    return changes;
}
