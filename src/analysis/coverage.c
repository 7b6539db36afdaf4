#include "analysis/coverage.h"

enum capture_mark { MARK_UNSEEN, MARK_NONE, MARK_BEGIN, MARK_END };

struct tallying {
    const struct view *view;
    struct coverage *coverage;
    uint8_t *marks;     /* for each name */
    int64_t *proven_ns; /* for each process: launches before this must have run */
};

static enum capture_mark mark_of(const struct tallying *tallying, uint32_t name)
{
    if (tallying->marks[name] == MARK_UNSEEN) {
        const char *text = trace_text(tallying->view->trace, name);

        tallying->marks[name] = strstr(text, "BeginCapture") ? MARK_BEGIN
                                : strstr(text, "EndCapture") ? MARK_END
                                                             : MARK_NONE;
    }
    return tallying->marks[name];
}

/* Calls inside one another are one launch, whichever of them the work is linked to. */
static void tally_thread(const struct tallying *tallying, uint32_t thread,
                         const struct interval_set *capturing)
{
    const struct trace *trace = tallying->view->trace;
    struct timeline calls = thread_calls(trace, thread);
    struct coverage *coverage = tallying->coverage;

    for (uint32_t i = 0, next; i < calls.count; i = next) {
        const struct call *outer = timeline_row(&calls, i);
        enum call_kind kind = call_kind(trace, outer);
        bool has_work = false;

        for (next = i; next < calls.count &&
                       (next == i || timeline_time(&calls, next).start_ns < outer->time.end_ns);
             next++)
            has_work |= groups_size(&trace->ops_by_call, calls.order[next]) > 0;
        if ((kind != CALL_LAUNCH && kind != CALL_GRAPH_LAUNCH) ||
            !view_has_call(tallying->view, calls.order[i]))
            continue;
        if (!has_work &&
            interval_set_overlap(
                capturing, (struct interval){outer->time.start_ns, outer->time.end_ns + 1}) > 0)
            continue;
        bool is_empty =
            !has_work && outer->time.start_ns < tallying->proven_ns[thread_process(trace, thread)];
        *(kind == CALL_LAUNCH ? &coverage->launches : &coverage->replays) += 1;
        *(kind == CALL_LAUNCH ? &coverage->empty_launches : &coverage->empty_replays) += is_empty;
    }
}

static struct interval_set survey_calls(struct arena *arena, const struct tallying *tallying)
{
    const struct trace *trace = tallying->view->trace;
    struct interval_set capturing = {0};
    int64_t began_ns = UNKNOWN;

    for (uint32_t i = 0; i < trace->processes.count; i++)
        tallying->proven_ns[i] = INT64_MIN;
    for (uint32_t i = 0; i < trace->calls.count; i++) {
        const struct call *call = &trace->calls.items[i];
        enum capture_mark mark = mark_of(tallying, call->name);

        if (groups_size(&trace->ops_by_call, i) > 0 ||
            call_kind(trace, call) == CALL_SYNCHRONIZATION)
            tallying->proven_ns[thread_process(trace, call->thread)] = call->time.start_ns;
        if (mark == MARK_BEGIN && began_ns == UNKNOWN)
            began_ns = call->time.start_ns;
        if (mark == MARK_END && began_ns != UNKNOWN) {
            interval_set_add(arena, &capturing, (struct interval){began_ns, call->time.end_ns});
            began_ns = UNKNOWN;
        }
    }
    return capturing;
}

struct coverage coverage_analyze(struct arena *arena, const struct view *view)
{
    const struct trace *trace = view->trace;
    struct coverage coverage = {0};
    struct tallying tallying = {view, &coverage, NEW_ARRAY(arena, uint8_t, trace->strings.count),
                                NEW_ARRAY(arena, int64_t, trace->processes.count)};
    struct interval_set capturing = survey_calls(arena, &tallying);

    for (uint32_t thread = 0; thread < trace->threads.count; thread++)
        tally_thread(&tallying, thread, &capturing);
    for (uint32_t i = 0; i < trace->ops.count; i++) {
        const struct gpu_op *op = &trace->ops.items[i];

        if (!view_has_op(view, i))
            continue;
        coverage.untimed += (op->flags & OP_UNTIMED) != 0;
        coverage.ops_without_call += op->call == NONE && !(op->flags & OP_MIGRATION);
    }
    for (uint32_t i = 0; i < trace->cuts.count; i++) {
        const struct cut *cut = &trace->cuts.items[i];

        if (!view_has_op(view, cut->op))
            continue;
        coverage.cut++;
        coverage.cut_ns += cut->recorded_ns - interval_length(trace->ops.items[cut->op].time);
    }
    return coverage;
}
