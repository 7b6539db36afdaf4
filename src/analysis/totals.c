#include "analysis/totals.h"

#include <math.h>

struct merged {
    uint32_t name, domain, direction, row; /* the key */
    struct total total;
};

/* A name comes in several rows where the profiler splits it, as by grid. A copy's time and bytes
 * are two rows about the same copies. */
static void merge(struct total *sum, const struct total *more)
{
    if (more->total_ns == UNKNOWN) {
        sum->bytes = MAX(sum->bytes, 0) + MAX(more->bytes, 0);
        return;
    }
    int64_t bytes = sum->bytes;
    if (sum->total_ns == UNKNOWN) {
        *sum = *more;
    } else {
        sum->calls += more->calls;
        sum->total_ns += more->total_ns;
        sum->min_ns = MIN(sum->min_ns, more->min_ns);
        sum->max_ns = MAX(sum->max_ns, more->max_ns);
        sum->median_ns = sum->stddev_ns = NAN;
    }
    sum->bytes = bytes;
}

struct total_list totals_of(struct arena *arena, const struct view *view, enum total_kind kind)
{
    const struct trace *trace = view->trace;
    TABLE(struct merged) merged = {0};
    struct total_list list = {0};

    if (trace->totals.count == 0 || view_is_narrowed(view) || trace_has_timed(trace, kind))
        return list;
    for (uint32_t i = 0; i < trace->totals.count; i++) {
        const struct total *total = &trace->totals.items[i];
        /* Names that were cut to fit a column can be alike for different kernels. */
        bool is_cut = slice_ends(trace->strings.items[total->name], "…");
        struct merged row = {total->name, total->domain, total->direction, is_cut ? i : 0, *total};
        uint32_t known = merged.count;

        if (total->kind != kind)
            continue;
        uint32_t at = TABLE_ADD(arena, &merged, &row, offsetof(struct merged, total));
        if (at < known)
            merge(&merged.items[at].total, total);
    }
    for (uint32_t i = 0; i < merged.count; i++)
        *VEC_PUSH(arena, &list) = merged.items[i].total;
    return list;
}

struct stats total_stats(const struct total *total)
{
    return (struct stats){
        .count = total->calls,
        .total = total->total_ns,
        .min = total->min_ns,
        .max = total->max_ns,
        .p99 = UNKNOWN,
        .mean = (double)total->total_ns / (double)total->calls,
        .median = total->median_ns,
        .stddev = total->stddev_ns,
    };
}
