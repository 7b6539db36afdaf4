#include "analysis/calls.h"

#include "analysis/totals.h"

/* Drivers queue about a thousand operations; well before that, no launch blocks. */
#define DEEP_QUEUE 500
#define MOST_USUAL_LAUNCH_NS (20 * MICROSECOND)

static int compare_rows(const void *a, const void *b)
{
    const struct call_row *x = a, *y = b;

    return rank_by_time(x->time.total, x->name, y->time.total, y->name);
}

void calls_sort(struct call_table *table)
{
    VEC_SORT(&table->rows, compare_rows);
}

static void add_summarized(struct arena *arena, const struct view *view, struct call_table *table)
{
    struct total_list totals = totals_of(arena, view, TOTAL_CALL);

    for (uint32_t i = 0; i < totals.count; i++) {
        const char *name = trace_text(view->trace, totals.items[i].name);
        struct call_row row = {name, knowledge_call_kind(view->knowledge, name),
                               total_stats(&totals.items[i])};

        table->count += row.time.count;
        table->total_ns += row.time.total;
        table->kind_count[row.kind] += row.time.count;
        table->kind_ns[row.kind] += row.time.total;
        *VEC_PUSH(arena, &table->rows) = row;
    }
}

struct call_table calls_analyze(struct arena *arena, const struct view *view)
{
    const struct trace *trace = view->trace;
    struct arena *scratch = arena_child(arena);
    struct samples *by_name = NEW_ARRAY(scratch, struct samples, trace->strings.count);
    const struct call **outer =
        NEW_ARRAY(scratch, const struct call *, (size_t)trace->threads.count *CALL_KINDS);
    struct call_table table = {0};

    for (uint32_t i = 0; i < trace->calls.count; i++) {
        const struct call *call = &trace->calls.items[i];
        enum call_kind kind = call_kind(trace, call);
        const struct call **around = &outer[(size_t)call->thread * CALL_KINDS + kind];

        if (!view_has_call(view, i))
            continue;
        *VEC_PUSH(scratch, &by_name[call->name]) = interval_length(call->time);
        if (*around && (*around)->name != call->name &&
            interval_contains((*around)->time, call->time))
            continue;
        *around = call;
        table.kind_count[kind]++;
        table.kind_ns[kind] += interval_length(call->time);
    }
    for (uint32_t name = 0; name < trace->strings.count; name++) {
        if (by_name[name].count == 0)
            continue;
        struct call_row row = {trace_text(trace, name), trace->call_kinds[name],
                               stats_of(by_name[name].items, by_name[name].count)};
        table.count += row.time.count;
        table.total_ns += row.time.total;
        *VEC_PUSH(arena, &table.rows) = row;
    }
    add_summarized(arena, view, &table);
    calls_sort(&table);
    arena_free(scratch);
    return table;
}

struct delay_samples {
    struct arena *arena;
    struct samples all, when_idle;
    struct samples shallow, deep; /* durations of launch calls, by the queue that they met */
    int64_t early;
};

static void sample_device(struct delay_samples *samples, const struct view *view, uint32_t device)
{
    const struct trace *trace = view->trace;
    struct timeline line = view_device_ops(view, device);
    int64_t busy_until_ns = INT64_MIN;
    uint32_t started = 0;

    for (uint32_t i = 0; i < line.count; i++) {
        const struct gpu_op *op = timeline_row(&line, i);
        int64_t idle_since_ns = busy_until_ns;

        busy_until_ns = MAX(busy_until_ns, op->time.end_ns);
        if (!op_runs_code(op) || op->call == NONE ||
            ((op->flags & OP_IN_GRAPH) && call_first_op(trace, op->call) != op))
            continue;
        struct interval call = trace->calls.items[op->call].time;
        int64_t delay_ns = MAX(op->time.start_ns - call.start_ns, 0);
        samples->early += op->time.start_ns < call.start_ns;
        *VEC_PUSH(samples->arena, &samples->all) = delay_ns;
        if (idle_since_ns <= call.start_ns)
            *VEC_PUSH(samples->arena, &samples->when_idle) = delay_ns;
        if ((op->flags & OP_IN_GRAPH) || !view_has_call(view, op->call))
            continue;
        started = timeline_rank(&line, call.start_ns, started);
        struct samples *durations = i > started + DEEP_QUEUE ? &samples->deep : &samples->shallow;
        *VEC_PUSH(samples->arena, durations) = interval_length(call);
    }
}

static void count_blocked(struct launch_delays *delays, struct delay_samples *samples)
{
    if (samples->deep.count == 0)
        return;
    int64_t usual_ns = samples->shallow.count
                           ? stats_median(samples->shallow.items, samples->shallow.count)
                           : MOST_USUAL_LAUNCH_NS;
    usual_ns = MIN(usual_ns, MOST_USUAL_LAUNCH_NS);
    for (uint32_t i = 0; i < samples->deep.count; i++) {
        if (samples->deep.items[i] > MAX(3 * usual_ns, MOST_USUAL_LAUNCH_NS)) {
            delays->blocked++;
            delays->blocked_ns += samples->deep.items[i] - usual_ns;
        }
    }
}

struct launch_delays delays_analyze(struct arena *arena, const struct view *view)
{
    uint32_t devices = view->trace->devices.count;
    struct delay_samples samples = {.arena = arena_child(arena)};
    struct launch_delays delays = {.by_device = NEW_ARRAY(arena, struct stats, devices)};

    VEC_RESERVE(samples.arena, &samples.all, 1);
    for (uint32_t device = 0; device < devices; device++) {
        uint32_t first = samples.all.count;

        sample_device(&samples, view, device);
        delays.by_device[device] = stats_of(samples.all.items + first, samples.all.count - first);
    }
    delays.all =
        devices == 1 ? delays.by_device[0] : stats_of(samples.all.items, samples.all.count);
    delays.when_idle = stats_of(samples.when_idle.items, samples.when_idle.count);
    delays.early = samples.early;
    count_blocked(&delays, &samples);
    arena_free(samples.arena);
    return delays;
}
