#include "analysis/activity.h"

#include "analysis/idle.h"

static int compare_doings(const void *a, const void *b)
{
    const struct doing *x = a, *y = b;

    return rank_by_time(x->ns, x->name, y->ns, y->name);
}

/* `ns` has a time for each string. */
static struct doings top_doings(struct arena *arena, const struct trace *trace, const int64_t *ns)
{
    struct doings list = {0};

    for (uint32_t i = 0; i < trace->strings.count; i++)
        if (ns[i] > 0 && !text_starts(trace_text(trace, i), "ProfilerStep#"))
            *VEC_PUSH(arena, &list) = (struct doing){trace_text(trace, i), ns[i]};
    VEC_SORT(&list, compare_doings);
    list.count = MIN(list.count, MOST_DOINGS);
    return list;
}

static struct doings host_doings(struct arena *arena, const struct trace *trace,
                                 const struct span_set *set, uint32_t process,
                                 const struct interval_set *periods)
{
    int64_t *ns = NEW_ARRAY(arena, int64_t, trace->strings.count);
    bool is_outermost = set == &trace->operators;

    for (uint32_t i = 0; i < set->count; i++) {
        const struct span *span = &set->items[i];

        if (thread_process(trace, span->thread) != process ||
            (is_outermost && span->parent != NONE))
            continue;
        int64_t overlap_ns = interval_set_overlap(periods, span->time);
        ns[span->name] += overlap_ns;
        if (span->parent != NONE)
            ns[set->items[span->parent].name] -= overlap_ns;
    }
    return top_doings(arena, trace, ns);
}

static void add_busy_time(struct arena *arena, const struct view *view, uint32_t device,
                          const struct interval_set *periods, struct activity *activity)
{
    static const enum cause causes[] = {CAUSE_KERNELS, CAUSE_COMMUNICATION, CAUSE_COPIES};
    struct timeline line = view_device_ops(view, device);
    int64_t *kernel_ns = NEW_ARRAY(arena, int64_t, view->trace->strings.count);
    int64_t reach_ns[] = {INT64_MIN, INT64_MIN, INT64_MIN}, union_ns[] = {0, 0, 0};

    /* Each union holds the ones before it. */
    for (uint32_t i = 0; i < line.count; i++) {
        const struct gpu_op *op = timeline_row(&line, i);
        size_t first = !op_runs_code(op) ? 2 : view_is_communication(view, op);

        for (size_t u = first; u < COUNT_OF(causes); u++) {
            struct interval added = {MAX(op->time.start_ns, reach_ns[u]), op->time.end_ns};
            int64_t ns = added.start_ns < added.end_ns ? interval_set_overlap(periods, added) : 0;

            union_ns[u] += ns;
            kernel_ns[op->name] += u == 0 ? ns : 0;
            reach_ns[u] = MAX(reach_ns[u], op->time.end_ns);
        }
    }
    for (size_t u = 0; u < COUNT_OF(causes); u++)
        activity->account.ns[causes[u]] = union_ns[u] - (u ? union_ns[u - 1] : 0);
    activity->kernels = top_doings(arena, view->trace, kernel_ns);
}

static int64_t first_of(const struct trace *trace, const struct span_set *set, uint32_t process)
{
    for (uint32_t i = 0; i < set->count; i++)
        if (thread_process(trace, set->items[i].thread) == process)
            return set->items[i].time.start_ns;
    return INT64_MAX;
}

static int64_t capture_start_ns(const struct trace *trace, const struct device_time *time)
{
    int64_t start_ns = time->span.start_ns;

    for (uint32_t i = 0; i < trace->calls.count && trace->calls.items[i].time.start_ns < start_ns;
         i++)
        if (thread_process(trace, trace->calls.items[i].thread) == time->process)
            start_ns = trace->calls.items[i].time.start_ns;
    int64_t range_ns = first_of(trace, &trace->ranges, time->process);
    int64_t operator_ns = first_of(trace, &trace->operators, time->process);
    return MIN(start_ns, MIN(range_ns, operator_ns));
}

struct activity activity_during(struct arena *arena, const struct view *view,
                                const struct device_time *time, const struct interval_set *periods)
{
    const struct trace *trace = view->trace;
    struct view during = *view;
    struct device_time idle = {.device = time->device,
                               .process = time->process,
                               .span = interval_hull(time->span, periods->items[0]),
                               .window = time->window};

    during.periods = NEW_ARRAY(arena, struct interval_set, trace->devices.count);
    during.periods[time->device] = interval_set_inside(
        arena, periods, (struct interval){capture_start_ns(trace, time), INT64_MAX});
    idle_explain(arena, &during, loading_find(arena, view), &idle);
    struct activity activity = {
        .account = idle.whole,
        .operators = host_doings(arena, trace, &trace->operators, time->process, periods),
        .ranges = host_doings(arena, trace, &trace->ranges, time->process, periods),
    };
    activity.account.total_ns = interval_set_length(periods);
    activity.unrecorded_ns =
        activity.account.total_ns - interval_set_length(&during.periods[time->device]);
    activity.account.ns[CAUSE_UNKNOWN] += activity.unrecorded_ns;
    add_busy_time(arena, view, time->device, periods, &activity);
    return activity;
}
