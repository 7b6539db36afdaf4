#include "workflow/analyze.h"

#include <stdlib.h>
#include <time.h>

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
                               const struct knowledge *knowledge,
                               const struct view_options *options, const struct control *control,
                               struct error *err)
{
    const struct analysis *analysis = analysis_run(arena, trace, knowledge, options, control, err);

    if (!analysis)
        return NULL;
    struct report *report = NEW(arena, struct report);
    report->arena = arena;
    report->analysis = analysis;
    report->quality = quality_assess(arena, analysis);
    report->verdict = verdict_reach(arena, analysis, &report->quality);
    throttling_amend_verdict(arena, analysis, &report->verdict);
    report->recommendations =
        recommendations_make(arena, analysis, &report->quality, &report->verdict);
    report->timestamp = timestamp(arena);
    return report;
}

struct report *workflow_analyze(struct arena *arena, const struct inputs *inputs,
                                const struct view_options *options, const struct control *control,
                                struct error *err)
{
    const struct knowledge *knowledge = knowledge_load(arena);
    const struct trace *trace = workflow_load(arena, inputs, knowledge, control, err);

    return trace ? workflow_report(arena, trace, knowledge, options, control, err) : NULL;
}
