#include "analysis/range_filter.h"

#define SUGGESTIONS 5

/* "label", "domain:label", or the part of a label before "#", as in "ProfilerStep". */
static bool is_named(const struct trace *trace, uint32_t label, uint32_t domain, const char *wanted)
{
    const char *text = trace_text(trace, label), *prefix = trace_text(trace, domain);
    size_t size = strlen(wanted), prefix_size = strlen(prefix);

    if (strncmp(text, wanted, size) == 0 && (text[size] == '\0' || text[size] == '#'))
        return true;
    return text_starts(wanted, prefix) && wanted[prefix_size] == ':' &&
           strcmp(wanted + prefix_size + 1, text) == 0;
}

static bool collect(struct arena *arena, const struct view *view, const struct span_set *set,
                    struct interval_set *by_thread)
{
    bool found = false;

    for (uint32_t i = 0; i < set->count; i++) {
        const struct span *span = &set->items[i];
        uint32_t domain = set == &view->trace->ranges ? span->detail : 0;
        struct interval_set *times = &by_thread[span->thread];

        if (!is_named(view->trace, span->name, domain, view->options->range))
            continue;
        found = true;
        /* Instances that only touch stay apart, so that each has its own time on the GPU. */
        if (times->count && span->time.start_ns == times->items[times->count - 1].end_ns)
            *VEC_PUSH(arena, times) = span->time;
        else
            interval_set_add(arena, times, span->time);
    }
    return found;
}

struct suggestion {
    size_t distance;
    const char *name;
};

static int compare_suggestions(const void *a, const void *b)
{
    const struct suggestion *x = a, *y = b;

    return x->distance != y->distance ? COMPARE(x->distance, y->distance)
                                      : strcmp(x->name, y->name);
}

static const char *nearest_names(struct arena *arena, const struct trace *trace, const char *wanted)
{
    bool *seen = NEW_ARRAY(arena, bool, trace->strings.count);
    VEC(struct suggestion) names = {0};
    struct buffer hint = {.arena = arena};

    if (trace->ranges.count == 0)
        return "this trace has no ranges; mark the code with NVTX, ROCTx or record_function";
    for (uint32_t i = 0; i < trace->ranges.count; i++) {
        uint32_t label = trace->ranges.items[i].name;
        const char *name = trace_text(trace, label);

        if (!seen[label])
            *VEC_PUSH(arena, &names) = (struct suggestion){
                strcasestr(name, wanted) ? 0 : text_distance(name, wanted), name};
        seen[label] = true;
    }
    VEC_SORT(&names, compare_suggestions);
    buffer_put(&hint, "the nearest names are");
    for (uint32_t i = 0; i < MIN(names.count, SUGGESTIONS); i++)
        buffer_format(&hint, "%s \"%s\"", i ? "," : "",
                      text_shorten(arena, names.items[i].name, 70));
    return buffer_text(&hint);
}

static void take_calls(struct view *view, uint32_t thread, struct interval time,
                       struct interval *hulls)
{
    const struct trace *trace = view->trace;
    const struct groups *ops = &trace->ops_by_call;
    struct timeline calls = thread_calls(trace, thread);
    uint32_t first = 0, end;

    calls_inside(&calls, time, &first, &end);
    for (uint32_t i = first; i < end; i++) {
        uint32_t call = calls.order[i];

        view->call_in[call] = true;
        for (uint32_t at = ops->first[call]; at < ops->first[call + 1]; at++) {
            const struct gpu_op *op = &trace->ops.items[ops->members[at]];
            uint32_t device = op_stream(trace, op)->device;

            if (!(op->flags & OP_UNTIMED))
                hulls[device] = interval_hull(hulls[device], op->time);
        }
    }
}

static void take_instance(struct arena *arena, struct view *view, uint32_t owner,
                          struct interval time, struct interval *hulls)
{
    const struct trace *trace = view->trace;

    for (uint32_t i = 0; i < trace->devices.count; i++)
        hulls[i] = INTERVAL_NOTHING;
    take_calls(view, owner, time, hulls);
    for (uint32_t i = 0; i < view->backward_threads.count; i++)
        if (view_thread_serves(view, view->backward_threads.items[i], owner))
            take_calls(view, view->backward_threads.items[i], time, hulls);
    for (uint32_t i = 0; i < trace->devices.count; i++) {
        if (hulls[i].start_ns > hulls[i].end_ns)
            continue;
        *VEC_PUSH(arena, &view->periods[i]) = hulls[i];
        if (time.start_ns < hulls[i].start_ns)
            *VEC_PUSH(arena, &view->leads[i]) = (struct interval){time.start_ns, hulls[i].start_ns};
    }
    *VEC_PUSH(arena, &view->host[thread_process(trace, owner)]) = time;
}

bool range_filter(struct arena *arena, struct view *view, struct error *err)
{
    const struct trace *trace = view->trace;
    struct interval_set *by_thread = NEW_ARRAY(arena, struct interval_set, trace->threads.count);
    struct interval *hulls = NEW_ARRAY(arena, struct interval, trace->devices.count);

    if (!collect(arena, view, &trace->ranges, by_thread) &&
        !collect(arena, view, &trace->operators, by_thread))
        return error_set(err, ERROR_NO_MATCH, nearest_names(arena, trace, view->options->range),
                         "%s: no range is named \"%s\"", trace->path, view->options->range);
    view->call_in = NEW_ARRAY(arena, bool, trace->calls.count);
    view->leads = NEW_ARRAY(arena, struct interval_set, trace->devices.count);
    view->host = NEW_ARRAY(arena, struct interval_set, trace->processes.count);
    for (uint32_t thread = 0; thread < trace->threads.count; thread++)
        for (uint32_t i = 0; i < by_thread[thread].count; i++)
            take_instance(arena, view, thread, by_thread[thread].items[i], hulls);
    for (uint32_t i = 0; i < trace->devices.count; i++)
        interval_set_normalize(arena, &view->periods[i]);
    for (uint32_t i = 0; i < trace->processes.count; i++)
        interval_set_normalize(arena, &view->host[i]);
    return true;
}
