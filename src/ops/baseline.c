#include "ops/baseline.h"

#include <stdlib.h>

#include "evidence/comparison.h"
#include "workflow/analyze.h"

const char *const baseline_metrics[] = {[METRIC_AUTO] = "auto",
                                        [METRIC_STEP] = "step",
                                        [METRIC_STEADY] = "steady-state",
                                        [METRIC_SPAN] = "span",
                                        [METRIC_KERNEL_TIME] = "kernel-time",
                                        NULL};

static double usual_threshold(const struct display *display)
{
    const char *text = display->regression_threshold;
    char *end = NULL;
    double pct = text ? strtod(text, &end) : NAN;

    return text && end > text && slice_trim(slice_of(end)).size == 0 && isfinite(pct) && pct >= 0
               ? pct
               : DEFAULT_THRESHOLD_PCT;
}

static struct gate read_gate(const struct invocation *invocation)
{
    const char *name = request_text(invocation->request, "metric");
    struct gate gate = {METRIC_AUTO, request_number(invocation->request, "threshold",
                                                    usual_threshold(invocation->display))};

    for (enum gate_metric metric = 0; name && baseline_metrics[metric]; metric++)
        if (strcmp(name, baseline_metrics[metric]) == 0)
            gate.metric = metric;
    return gate;
}

struct report *baseline_load(const struct invocation *invocation, const char *path,
                             const struct view_options *options, struct error *err)
{
    struct inputs *inputs = NEW(invocation->arena, struct inputs);

    inputs->is_job = request_flag(invocation->request, "job");
    *VEC_PUSH(invocation->arena, inputs) = path;
    return workflow_analyze(invocation->arena, inputs, NULL, options, invocation->control, err);
}

const struct comparison *baseline_compare(const struct invocation *invocation,
                                          const struct report *before, const struct report *after)
{
    struct arena *arena = invocation->arena;
    struct side old_side = side_measure(arena, before->analysis, &before->quality);

    return comparison_make(arena, old_side, side_measure(arena, after->analysis, &after->quality),
                           read_gate(invocation));
}

static void note_missing(const struct invocation *invocation, struct report *report)
{
    static const char message[] = "The baseline does not exist, so nothing is compared.";

    *VEC_PUSH(report->arena, &report->quality.issues) =
        (struct issue){"missing_baseline", message, 1, SEVERITY_NOTE};
    if (invocation->display->notify)
        invocation->display->notify(message);
}

bool baseline_attach(const struct invocation *invocation, struct report *report, struct error *err)
{
    const char *path = request_text(invocation->request, "baseline");
    struct error failure = {0};

    if (!path)
        return !(request_text(invocation->request, "metric") ||
                 request_number(invocation->request, "threshold", -1) >= 0) ||
               error_set(err, ERROR_USAGE, "name the earlier run with --baseline",
                         "--metric and --threshold need a baseline");
    if (!report->analysis->trace->path)
        return error_set(err, ERROR_USAGE, "name the new run too",
                         "--baseline needs a profile to compare with");
    const struct report *before =
        baseline_load(invocation, path, report->analysis->view.options, &failure);
    report->baseline = before;
    if (before)
        report->comparison = baseline_compare(invocation, before, report);
    else if (failure.code == ERROR_NOT_FOUND)
        note_missing(invocation, report);
    else
        *err = failure;
    return before || failure.code == ERROR_NOT_FOUND;
}
