#include "analysis/ranges.h"

#include "analysis/totals.h"

#define LEAF_CALLS 32

/* The work of each run of LEAF_CALLS calls, in the order of `calls_by_thread`, under a segment
 * tree. A range then costs a logarithm, however long it is and however deep ranges nest. */
struct work_tree {
    const struct view *view;
    struct work *nodes;
    size_t leaves;
};

static void add_calls(struct work *work, const struct view *view, size_t first, size_t end)
{
    for (; first < end; first++)
        work_add_call(work, view, view->trace->calls_by_thread.members[first]);
}

static struct work_tree build_tree(struct arena *arena, const struct view *view)
{
    size_t leaves = view->trace->calls.count / LEAF_CALLS;
    struct work *nodes = NEW_ARRAY(arena, struct work, 2 * leaves);

    for (size_t i = 0; i < leaves; i++) {
        nodes[leaves + i] = NO_WORK;
        add_calls(&nodes[leaves + i], view, i * LEAF_CALLS, (i + 1) * LEAF_CALLS);
    }
    for (size_t i = leaves; i-- > 1;) {
        nodes[i] = nodes[2 * i];
        work_add(&nodes[i], &nodes[2 * i + 1]);
    }
    return (struct work_tree){view, nodes, leaves};
}

static void add_run(struct work *work, const struct work_tree *tree, size_t first, size_t end)
{
    size_t low = (first + LEAF_CALLS - 1) / LEAF_CALLS, high = end / LEAF_CALLS;

    if (low >= high) {
        add_calls(work, tree->view, first, end);
        return;
    }
    add_calls(work, tree->view, first, low * LEAF_CALLS);
    add_calls(work, tree->view, high * LEAF_CALLS, end);
    for (low += tree->leaves, high += tree->leaves; low < high; low /= 2, high /= 2) {
        if (low % 2)
            work_add(work, &tree->nodes[low++]);
        if (high % 2)
            work_add(work, &tree->nodes[--high]);
    }
}

static void add_thread(struct work *work, const struct work_tree *tree, uint32_t thread,
                       struct interval time, uint32_t *hints)
{
    const struct trace *trace = tree->view->trace;
    struct timeline calls = thread_calls(trace, thread);
    size_t base = trace->calls_by_thread.first[thread];
    uint32_t end;

    calls_inside(&calls, time, &hints[thread], &end);
    add_run(work, tree, base + hints[thread], base + end);
}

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
    struct work_tree tree = build_tree(scratch, view);
    uint32_t *hints = NEW_ARRAY(scratch, uint32_t, trace->threads.count);
    TABLE(struct tally) tallies = {0};

    for (uint32_t i = 0; i < trace->ranges.count; i++) {
        const struct span *range = &trace->ranges.items[i];
        struct tally blank = {.label = range->name, .domain = range->detail, .row.work = NO_WORK};
        struct work work = NO_WORK;

        add_thread(&work, &tree, range->thread, range->time, hints);
        for (uint32_t j = 0; j < view->backward_threads.count; j++)
            if (view->backward_threads.items[j] != range->thread &&
                view_thread_serves(view, view->backward_threads.items[j], range->thread))
                add_thread(&work, &tree, view->backward_threads.items[j], range->time, hints);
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
