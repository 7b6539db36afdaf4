#include "analysis/ranges.h"

#include "analysis/totals.h"
#include "analysis/work_tree.h"

struct tally {
    uint32_t label, domain;
    struct samples host;
    struct range_row row;
};

static void add_instance(struct arena *arena, struct tally *tally, const struct span *range,
                         const struct work *work)
{
    *VEC_PUSH(arena, &tally->host) = interval_length(range->time);
    work_add(&tally->row.work, work);
    tally->row.with_work += work->ops > 0;
    tally->row.projected_ns += work_span(work);
}

static int compare_rows(const void *a, const void *b)
{
    const struct range_row *x = a, *y = b;

    return x->work.gpu_ns != y->work.gpu_ns
               ? COMPARE(y->work.gpu_ns, x->work.gpu_ns)
               : rank_by_time(x->host.total, x->name, y->host.total, y->name);
}

static struct range_row finish_row(struct arena *arena, const struct trace *trace,
                                   struct tally *tally)
{
    struct range_row row = tally->row;

    row.name = range_full_name(arena, trace, tally->label, tally->domain);
    row.label = trace_text(trace, tally->label);
    row.domain = trace_text_or_null(trace, tally->domain);
    row.is_host_only = trace->calls.count == 0 || trace_lacks_timeline(trace);
    row.host = stats_of(tally->host.items, tally->host.count);
    return row;
}

static struct range_table list_summarized(struct arena *arena, const struct view *view)
{
    const struct trace *trace = view->trace;
    struct total_list totals = totals_of(arena, view, TOTAL_RANGE);
    struct range_table table = {0};

    for (uint32_t i = 0; i < totals.count; i++) {
        const struct total *total = &totals.items[i];
        struct range_row row = {.name = range_full_name(arena, trace, total->name, total->domain),
                                .label = trace_text(trace, total->name),
                                .domain = trace_text_or_null(trace, total->domain),
                                .host = total_stats(total),
                                .work = NO_WORK,
                                .is_host_only = true};

        *VEC_PUSH(arena, &table) = row;
    }
    VEC_SORT(&table, compare_rows);
    return table;
}

struct range_table ranges_analyze(struct arena *arena, const struct view *view)
{
    const struct trace *trace = view->trace;
    struct range_table table = {0};

    if (trace->ranges.count == 0)
        return list_summarized(arena, view);
    struct arena *scratch = arena_child(arena);
    struct work_tree tree = work_tree_build(scratch, view);
    TABLE(struct tally) tallies = {0};

    for (uint32_t i = 0; i < trace->ranges.count; i++) {
        const struct span *range = &trace->ranges.items[i];
        struct tally blank = {.label = range->name, .domain = range->detail, .row.work = NO_WORK};
        struct work work = work_of_span(&tree, range, true);

        if (!view_has_span(view, range) && (work.ops == 0 || view->host))
            continue;
        uint32_t row = TABLE_ADD(scratch, &tallies, &blank, offsetof(struct tally, host));
        add_instance(scratch, &tallies.items[row], range, &work);
    }
    for (uint32_t i = 0; i < tallies.count; i++) {
        struct range_row row = finish_row(arena, trace, &tallies.items[i]);

        *VEC_PUSH(arena, &table) = row;
    }
    VEC_SORT(&table, compare_rows);
    arena_free(scratch);
    return table;
}
