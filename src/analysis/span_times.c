#include "analysis/span_times.h"

#include "analysis/work_tree.h"

static void add_spans(struct arena *arena, const struct work_tree *tree, bool are_ranges,
                      struct span_times *list)
{
    const struct view *view = tree->view;
    const struct trace *trace = view->trace;
    const struct span_set *set = are_ranges ? &trace->ranges : &trace->operators;
    bool has_links = trace->calls.count > 0 && !trace_lacks_timeline(trace);

    for (uint32_t i = 0; i < set->count; i++) {
        const struct span *span = &set->items[i];
        struct work work = work_of_span(tree, span, are_ranges);

        if (view_has_span(view, span) || (work.ops > 0 && !view->host))
            *VEC_PUSH(arena, list) = (struct span_time){span->time,
                                                        span,
                                                        are_ranges,
                                                        NONE,
                                                        interval_length(span->time),
                                                        has_links ? work.gpu_ns : UNKNOWN,
                                                        has_links ? work.ops : UNKNOWN};
    }
}

/* An NVTX range that stands for an operator is in both sets, and is listed as the operator. */
static bool repeats(const struct span_time *range, const struct span_time *inner)
{
    return range->is_range && !inner->is_range && range->span->name == inner->span->name &&
           interval_contains(inner->time, range->time);
}

/* Spans that start and stop apart from the stack can overlap their siblings. */
static void nest(struct arena *arena, const struct trace *trace, struct span_times *list)
{
    uint32_t *latest = arena_indexes(arena, trace->threads.count), kept = 0;
    int64_t *covered_ns = NEW_ARRAY(arena, int64_t, list->count);
    struct span_time *rows = list->items;

    for (uint32_t i = 0; i < list->count; i++) {
        struct span_time row = rows[i];

        row.parent = latest[row.span->thread];
        while (row.parent != NONE && rows[row.parent].time.end_ns < row.time.end_ns)
            row.parent = rows[row.parent].parent;
        if (row.parent != NONE && repeats(&rows[row.parent], &row)) {
            rows[row.parent].span = row.span;
            rows[row.parent].is_range = false;
            continue;
        }
        if (row.parent != NONE) {
            int64_t from_ns = MAX(covered_ns[row.parent], row.time.start_ns);

            rows[row.parent].self_ns -= MAX(row.time.end_ns - from_ns, 0);
            covered_ns[row.parent] = MAX(from_ns, row.time.end_ns);
        }
        covered_ns[kept] = row.time.start_ns;
        latest[row.span->thread] = kept;
        rows[kept++] = row;
    }
    list->count = kept;
}

struct span_times span_times_list(struct arena *arena, const struct view *view)
{
    struct span_times list = {0};

    if (view->trace->ranges.count + view->trace->operators.count == 0)
        return list;
    struct arena *scratch = arena_child(arena);
    struct work_tree tree = work_tree_build(scratch, view);

    add_spans(arena, &tree, true, &list);
    add_spans(arena, &tree, false, &list);
    VEC_SORT_BY_TIME(arena, &list);
    nest(scratch, view->trace, &list);
    arena_free(scratch);
    return list;
}
