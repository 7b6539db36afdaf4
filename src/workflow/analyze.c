#include "workflow/analyze.h"

#include <stdlib.h>
#include <time.h>

#include "advice/source_advice.h"
#include "advice/throttling.h"

#define LAST_SECOND_OF_9999 INT64_C(253402300799)

static const char *timestamp(struct arena *arena)
{
    const char *fixed = getenv("SOURCE_DATE_EPOCH");
    int64_t seconds = fixed ? slice_integer(slice_of(fixed)) : UNKNOWN;
    time_t now = seconds >= 0 && seconds <= LAST_SECOND_OF_9999 ? (time_t)seconds : time(NULL);
    char text[32];
    struct tm parts;

    strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%S+00:00", gmtime_r(&now, &parts));
    return text_copy(arena, slice_of(text));
}

struct report *workflow_report(struct arena *arena, const struct trace *trace,
                               const struct source_scan *scan, const struct knowledge *knowledge,
                               const struct view_options *options, const struct control *control,
                               struct error *err)
{
    const struct analysis *analysis = analysis_run(arena, trace, knowledge, options, control, err);

    if (!analysis)
        return NULL;
    struct report *report = NEW(arena, struct report);
    report->arena = arena;
    report->analysis = analysis;
    report->scan = scan;
    if (trace->path)
        report->quality = quality_assess(arena, analysis);
    report->verdict = trace->path ? verdict_reach(arena, analysis, &report->quality)
                                  : source_verdict(arena, scan);
    throttling_amend_verdict(arena, analysis, &report->verdict);
    report->recommendations =
        recommendations_make(arena, analysis, &report->quality, &report->verdict, scan);
    report->timestamp = timestamp(arena);
    return report;
}

/* So that a report on source alone has every key, with nothing measured. */
static const struct trace *empty_trace(struct arena *arena, const struct knowledge *knowledge,
                                       const struct control *control, struct error *err)
{
    struct trace *trace = trace_new(arena, NULL);

    trace->format = "source";
    trace->format_title = "source code";
    trace->is_supplement = true;
    return trace_finish(trace, knowledge, control, err) ? trace : NULL;
}

struct report *workflow_analyze(struct arena *arena, const struct inputs *inputs,
                                const char *source_dir, const struct view_options *options,
                                const struct control *control, struct error *err)
{
    const struct knowledge *knowledge = knowledge_load(arena);
    const struct trace *trace = inputs->count
                                    ? workflow_load(arena, inputs, knowledge, control, err)
                                    : empty_trace(arena, knowledge, control, err);
    const struct source_scan *scan =
        trace && source_dir ? source_scan_folder(arena, source_dir, control, err) : NULL;

    if (!trace || (source_dir && !scan))
        return NULL;
    return workflow_report(arena, trace, scan, knowledge, options, control, err);
}
