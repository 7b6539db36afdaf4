#include "analysis/loading.h"

static bool names_loader(const char *label)
{
    static const char *const words[] = {
        "dataloader", "data_loader", "data loader", "data_load",       "data load",
        "data-load",  "load_data",   "load data",   "load_batch",      "next_batch",
        "next batch", "get_batch",   "fetch_batch", "IteratorGetNext", NULL,
    };

    return text_has_any(label, words);
}

/* A thread that launches no kernel loads in the background, and holds nothing up. A range around
 * most of its thread's calls is the training loop, whatever it is called. */
static bool holds_up_launches(const struct view *view, const struct span *range)
{
    struct timeline calls = thread_calls(view->trace, range->thread);
    uint32_t first = 0, end;

    if (view->trace->calls.count == 0)
        return true;
    calls_inside(&calls, range->time, &first, &end);
    return view->launches_work[range->thread] && (end - first) * 2 <= calls.count;
}

struct loading *loading_find(struct arena *arena, const struct view *view)
{
    const struct trace *trace = view->trace;
    struct loading *loading = NEW_ARRAY(arena, struct loading, trace->processes.count);
    int8_t *verdicts = NEW_ARRAY(arena, int8_t, trace->strings.count);

    for (uint32_t i = 0; i < trace->ranges.count; i++) {
        const struct span *range = &trace->ranges.items[i];
        struct loading *own = &loading[thread_process(trace, range->thread)];

        if (verdicts[range->name] == 0)
            verdicts[range->name] = names_loader(trace_text(trace, range->name)) ? 1 : -1;
        if (verdicts[range->name] < 0 || !holds_up_launches(view, range))
            continue;
        interval_set_add(arena, &own->times, range->time);
        if (!own->name || strstr(trace_text(trace, range->name), "DataLoaderIter"))
            own->name = range->name;
    }
    return loading;
}
