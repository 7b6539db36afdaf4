/* Where in the program a call was made. */
#include "sections/listing.h"

/* The innermost of a deeper nest are kept. */
#define MOST_LEVELS 16

static void write_nest(const struct report *report, const struct span_set *set, uint32_t thread,
                       struct interval time, struct json_writer *w)
{
    const struct trace *trace = report->analysis->trace;
    uint32_t hint = 0, levels[MOST_LEVELS], count = 0;

    for (uint32_t at = span_around(set, thread, time, &hint); at != NONE && count < MOST_LEVELS;
         at = set->items[at].parent)
        levels[count++] = at;
    while (count > 0) {
        const struct span *span = &set->items[levels[--count]];

        jw_text(w, NULL,
                set == &trace->ranges
                    ? range_full_name(report->arena, trace, span->name, span->detail)
                    : trace_text(trace, span->name));
    }
}

void call_write_place(const struct report *report, uint32_t call, struct json_writer *w)
{
    const struct view *view = &report->analysis->view;
    const struct trace *trace = view->trace;

    if (call == NONE) {
        jw_null(w, "ranges");
        jw_null(w, "operators");
        jw_null(w, "python_line");
        return;
    }
    const struct call *own = &trace->calls.items[call];
    jw_array(w, "ranges");
    for (uint32_t owner = 0; owner < trace->threads.count && view->runs_backward[own->thread];
         owner++)
        if (owner != own->thread && view_thread_serves(view, own->thread, owner))
            write_nest(report, &trace->ranges, owner, own->time, w);
    write_nest(report, &trace->ranges, own->thread, own->time, w);
    jw_end(w);
    jw_array(w, "operators");
    write_nest(report, &trace->operators, own->thread, own->time, w);
    jw_end(w);
    jw_text(w, "python_line",
            trace_text_or_null(trace, code_place_of(trace, own->thread, own->time).python_line));
}
