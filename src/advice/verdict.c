#include "advice/verdict.h"

#include <math.h>

#include "advice/findings.h"
#include "base/units.h"

#define FEW_OPERATIONS 10
#define FEW_KERNELS 3

static const struct {
    const char *headline, *bottleneck, *finding;
} wording[CAUSES] = {
    [CAUSE_KERNELS] = {"Bound by its kernels", "data_insufficient", "Kernels run"},
    [CAUSE_COPIES] = {"Bound by copies", "memory_transfer", "The GPU only copies memory"},
    [CAUSE_COMMUNICATION] = {"Bound by communication", "latency",
                             "The GPU only runs communication kernels"},
    [CAUSE_DATA_LOADING] = {"Starved by the data loader", "latency",
                            "The GPU waits for the data loader"},
    [CAUSE_HOST] = {"Bound by the host", "latency", "The GPU waits for host work between launches"},
    [CAUSE_LAUNCH] = {"Bound by launches", "api_overhead", "The GPU waits on launch calls"},
    [CAUSE_SYNCHRONIZATION] =
        {"Held up by synchronization", "api_overhead",
         "The host waits for the GPU and only then prepares more work, which leaves the GPU idle"},
    [CAUSE_ALLOCATION] = {"Held up by allocation", "api_overhead",
                          "The GPU waits while memory is allocated and freed"},
    [CAUSE_DEPENDENCY] = {"Held up by dependencies", "latency", "Work is queued but cannot start"},
    [CAUSE_STARTUP] = {"Mostly start-up", "latency", "The GPU waits for one-time set-up"},
    [CAUSE_UNKNOWN] = {"Cause unknown", "data_insufficient",
                       "The GPU is idle for no recorded reason"},
};

static const char *why_no_work(const struct analysis *analysis)
{
    const struct trace *trace = analysis->trace;
    const int64_t *counts = analysis->calls.kind_count;

    if (trace->ops.count > 0 && analysis->coverage.untimed > 0)
        return "Every GPU operation lost its time stamps, so there is no timeline to judge.";
    if (trace->ops.count > 0)
        return "No GPU work was launched in the part of the trace that was selected.";
    if (trace->notes[NOTE_TRUNCATED])
        return "The file is cut off before any GPU work; profilers write that after the host's "
               "events.";
    if (trace->notes[NOTE_COUNTER_MODE])
        return "No GPU work is recorded: the profiler ran in counter mode, which records metrics "
               "in place of kernels.";
    if (counts[CALL_LAUNCH] + counts[CALL_GRAPH_LAUNCH] > 0)
        return trace->notes[NOTE_UNSUPPORTED_DRIVER]
                   ? "No GPU work is recorded, though kernels were launched: the profiler does not "
                     "support the installed driver."
                   : "No GPU work is recorded, though kernels were launched: the launches failed, "
                     "or the profiler could not trace the GPU.";
    if (trace->calls.count > 0)
        return "No GPU work is recorded: the program made API calls, but launched no kernel during "
               "the capture.";
    if (trace->notes[NOTE_NO_GPU_EVENTS])
        return "No GPU work is recorded: the profiler reports that it collected no CUDA events.";
    return trace->from_pytorch ? "No GPU work is recorded, nor any GPU API call: the program ran "
                                 "on the CPU, or only CPU activity was profiled."
                               : "No GPU work is recorded, nor any GPU API call: the program used "
                                 "no GPU, or GPU tracing was off.";
}

static void describe_totals(struct buffer *text, const struct analysis *analysis)
{
    struct arena *arena = text->arena;
    const struct kernel_table *kernels = &analysis->kernels;
    const struct kernel *top = kernels->all.items;
    const struct call_row *call = analysis->calls.rows.items;

    if (kernels->total_ns > 0)
        buffer_format(text, " Kernels take %s in %s, and %s is %s of that.",
                      units_time(arena, kernels->total_ns),
                      units_counted(arena, kernels->calls, "launch"),
                      phrase_name(arena, top->label),
                      units_percent(arena, percent(top->time.total, kernels->total_ns)));
    if (analysis->copies.all.total_ns > 0)
        buffer_format(text, " Copies take %s.", units_time(arena, analysis->copies.all.total_ns));
    if (analysis->calls.rows.count > 0)
        buffer_format(text, " API calls take %s, most of all %s.",
                      units_time(arena, analysis->calls.total_ns), phrase_name(arena, call->name));
}

/* The counted kernel with most time, if its limit is known. */
static const struct kernel_limit *leading_limit(const struct analysis *analysis)
{
    const struct kernel_limit *limit =
        analysis->kernels.all.count
            ? limit_of_kernel(&analysis->limits, analysis->kernels.all.items)
            : NULL;

    return limit && limit->bound ? limit : NULL;
}

/* What an input without a timeline does tell. */
static const char *describe_supplement(struct arena *arena, const struct analysis *analysis)
{
    const struct trace *trace = analysis->trace;

    struct buffer text = {.arena = arena};
    const struct kernel_limit *limit = leading_limit(analysis);

    if (limit)
        buffer_format(&text, "%s ", finding_of_bound(arena, analysis, limit).evidence);
    buffer_put(&text, "The input has no timeline of GPU work, so it cannot say whether the GPU "
                      "waits, or for what.");
    if (!limit || analysis->kernels.all.count > 1)
        describe_totals(&text, analysis);
    if (analysis->counters.all.count > 0 && !leading_limit(analysis))
        buffer_format(&text, " It has %s for %s.",
                      units_counted(arena, analysis->counters.all.count, "hardware counter"),
                      units_counted(arena, analysis->counters.kernels.count, "kernel"));
    if (analysis->stalls.count > 0)
        buffer_format(&text, " It has the stalls of %s, by instruction.",
                      units_counted(arena, analysis->stalls.count, "kernel"));
    else if (trace->lists_instructions)
        buffer_put(&text, " Its thread trace has no instruction.");
    if (analysis->ranges.count > 0)
        buffer_format(&text, " It has %s.",
                      units_counted(arena, analysis->ranges.count, "named range"));
    if (trace->samples.count > 0)
        buffer_format(&text, " It has %s from a device monitor.",
                      units_counted(arena, trace->samples.count, "value"));
    return buffer_text(&text);
}

/* A host that sits in a large blocking copy is waiting for bytes, not for a needless sync. */
static void judge(const struct account *steady, struct verdict *verdict, int64_t *runner_up_ns)
{
    int64_t ns[CAUSES], bulk_ns = steady->detail_ns[DETAIL_BULK_COPY_CALL];
    enum cause worst = CAUSE_UNKNOWN;

    memcpy(ns, steady->ns, sizeof ns);
    if (bulk_ns > ns[CAUSE_SYNCHRONIZATION] / 2) {
        ns[CAUSE_COPIES] += bulk_ns;
        ns[CAUSE_SYNCHRONIZATION] -= bulk_ns;
    }
    for (enum cause cause = 0; cause < CAUSES; cause++)
        if (cause != CAUSE_KERNELS && ns[cause] > ns[worst])
            worst = cause;
    int64_t lost_ns = steady->total_ns - ns[CAUSE_KERNELS];
    verdict->cause = lost_ns > 0 && lost_ns * 4 >= steady->total_ns ? worst : CAUSE_KERNELS;
    verdict->share_pct = percent(ns[verdict->cause], steady->total_ns);
    *runner_up_ns = 0;
    for (enum cause cause = 0; cause < CAUSES; cause++)
        if (cause != CAUSE_KERNELS && cause != verdict->cause)
            *runner_up_ns = MAX(*runner_up_ns, ns[cause]);
}

static const struct kernel *top_kernel(const struct kernel_table *kernels,
                                       const struct device_time *time)
{
    const struct kernel *top = NULL;
    int64_t most_ns = 0;

    for (uint32_t i = 0; i < kernels->all.count; i++) {
        int64_t ns = device_kernel_share(time, kernels->all.items[i].string).steady_ns;

        if (ns > most_ns) {
            top = &kernels->all.items[i];
            most_ns = ns;
        }
    }
    return top;
}

static void describe_limit(struct buffer *text, const struct analysis *analysis,
                           const struct kernel *top)
{
    const struct limit_table *limits = &analysis->limits;
    const struct kernel_limit *limit = top ? limit_of_kernel(limits, top) : NULL;
    enum bound leading = limits_leading(limits);
    int64_t all_ns = 0;

    for (enum bound bound = 0; bound < BOUNDS; bound++)
        all_ns += limits->bound_ns[bound];
    if (limit && limit->bound)
        buffer_format(text, " It is bound by %s.", phrase_bound(limit->bound));
    else if (leading != BOUND_UNKNOWN && leading != BOUNDS)
        buffer_format(text, " Kernels with %s of the time are bound by %s%s.",
                      units_percent(text->arena, percent(limits->bound_ns[leading], all_ns)),
                      phrase_bound(leading),
                      limits->count ? "" : ", as estimated from their shapes");
}

static void describe_kernels(struct buffer *text, const struct analysis *analysis,
                             const struct verdict *verdict)
{
    const struct kernel *top = verdict->top_kernel;
    const struct device_time *time = verdict->device;

    if (analysis->kernels.graph_ns > analysis->kernels.total_ns)
        buffer_put(text,
                   " Most of it is in graph replays, whose kernels this capture does not show.");
    else if (top)
        buffer_format(
            text, " The largest is %s, with %s of that.", phrase_name(text->arena, top->label),
            units_percent(text->arena, percent(device_kernel_share(time, top->string).steady_ns,
                                               time->steady.ns[CAUSE_KERNELS])));
}

/* How long the judged steps are on the host, if that is far more than their GPU work covers. */
static int64_t unjudged_steps_ns(const struct device_time *time)
{
    const struct step_series *series = time->window.series;
    bool is_marked = time->window.basis == STEADY_STEPS && series->source != STEPS_INFERRED &&
                     time->window.stall_count == 0;

    return is_marked && series->duration.total / 2 > time->steady.total_ns ? series->duration.total
                                                                           : 0;
}

static void describe_rest(struct buffer *text, const struct analysis *analysis,
                          const struct device_time *time)
{
    struct arena *arena = text->arena;
    const struct device_time *idlest = time;

    if (time->steady.total_ns * 2 < time->whole.total_ns)
        buffer_format(text, " This judges %s of the %s span; the rest is warm-up or one-off work.",
                      units_time(arena, time->steady.total_ns),
                      units_time(arena, time->whole.total_ns));
    else if (unjudged_steps_ns(time) && !analysis->view.host)
        buffer_format(text,
                      " But the GPU work covers only %s of %s in steps: the rest, before and after "
                      "it, is the host's.",
                      units_time(arena, time->steady.total_ns),
                      units_time(arena, unjudged_steps_ns(time)));
    for (uint32_t i = 0; i < analysis->devices.rows.count; i++)
        if (analysis->devices.rows.items[i].whole.ns[CAUSE_KERNELS] <
            idlest->whole.ns[CAUSE_KERNELS])
            idlest = &analysis->devices.rows.items[i];
    if (idlest->whole.ns[CAUSE_KERNELS] * 2 < time->whole.ns[CAUSE_KERNELS])
        buffer_format(text, " The load is uneven: %s computes for %s, and this GPU for %s.",
                      phrase_device(arena, idlest->rank, idlest->number),
                      units_time(arena, idlest->whole.ns[CAUSE_KERNELS]),
                      units_time(arena, time->whole.ns[CAUSE_KERNELS]));
}

static const char *cause_remark(const struct analysis *analysis, const struct verdict *verdict)
{
    const struct account *steady = &verdict->device->steady;
    int64_t half_ns = steady->ns[verdict->cause] / 2;

    switch (verdict->cause) {
    case CAUSE_COMMUNICATION:
        return " Communication time includes waiting for slower ranks.";
    case CAUSE_COPIES:
        return steady->detail_ns[DETAIL_BULK_COPY_CALL] * 100 > steady->total_ns
                   ? " The copies' share includes the host's time in blocking copy calls."
                   : "";
    case CAUSE_UNKNOWN:
        return analysis->trace->calls.count == 0
                   ? " Record API calls too, to see what the host was doing."
                   : "";
    case CAUSE_DEPENDENCY:
        return steady->detail_ns[DETAIL_BACK_TO_BACK] > half_ns
                   ? " The kernels are so short that the step from one to the next counts."
                   : "";
    case CAUSE_HOST:
    case CAUSE_LAUNCH:
        if (steady->detail_ns[DETAIL_PAGE_FAULT] > half_ns)
            return " Most of the wait is the host touching unified memory, which migrates page by "
                   "page.";
        return analysis->trace->notes[NOTE_SLOW_OPTIONS]
                   ? " Recording stacks or shapes (`with_stack`, `record_shapes`) slows the host, "
                     "so the real wait is shorter."
                   : "";
    default:
        return "";
    }
}

static const char *summarize(struct arena *arena, const struct analysis *analysis,
                             const struct verdict *verdict)
{
    const struct device_time *time = verdict->device;
    const struct account *steady = &time->steady;
    struct buffer text = {.arena = arena};

    buffer_format(&text, "%s for %s of the time", wording[verdict->cause].finding,
                  units_percent(arena, verdict->share_pct));
    if (verdict->cause != CAUSE_KERNELS)
        buffer_format(&text, "; compute kernels run for %s",
                      units_percent(arena, percent(steady->ns[CAUSE_KERNELS], steady->total_ns)));
    buffer_put(&text, ".");
    if (verdict->cause == CAUSE_KERNELS) {
        describe_kernels(&text, analysis, verdict);
        describe_limit(&text, analysis, verdict->top_kernel);
    }
    buffer_put(&text, cause_remark(analysis, verdict));
    if (verdict->is_too_little)
        buffer_format(&text, " With only %s, this capture is too little to generalise from.",
                      units_counted(arena, time->ops, "GPU operation"));
    describe_rest(&text, analysis, time);
    return buffer_text(&text);
}

static struct verdict withheld(const struct device_time *time, const char *headline,
                               const char *summary)
{
    return (struct verdict){.cause = CAUSE_UNKNOWN,
                            .device = time,
                            .share_pct = NAN,
                            .is_withheld = true,
                            .headline = headline,
                            .summary = summary,
                            .bottleneck = wording[CAUSE_UNKNOWN].bottleneck};
}

/* 0.5 for a tie with the next loss, rising to 0.95 as the lead grows; halved on thin evidence. */
static double confidence_of(const struct verdict *verdict, const struct quality *quality,
                            int64_t runner_up_ns)
{
    double next_pct = percent(runner_up_ns, verdict->device->steady.total_ns);
    double lead = verdict->cause == CAUSE_KERNELS ? (verdict->share_pct - 75) / 25
                                                  : 1 - next_pct / verdict->share_pct;

    if (verdict->cause == CAUSE_UNKNOWN)
        return 0;
    return (0.5 + 0.45 * lead) / (verdict->is_too_little || !quality_is_trustworthy(quality) ||
                                          unjudged_steps_ns(verdict->device)
                                      ? 2
                                      : 1);
}

static bool is_too_little(const struct analysis *analysis, const struct device_time *time)
{
    int64_t kernels = analysis->kernels.calls + analysis->kernels.graphs;

    return time->ops < (kernels < FEW_KERNELS ? 2 : 1) * (int64_t)FEW_OPERATIONS;
}

/* A loss can be the largest and still be small beside the kernels. */
static const char *headline_of(struct arena *arena, const struct verdict *verdict)
{
    const struct account *steady = &verdict->device->steady;

    if (verdict->cause == CAUSE_KERNELS || verdict->cause == CAUSE_UNKNOWN ||
        steady->ns[CAUSE_KERNELS] * 3 < steady->total_ns * 2)
        return wording[verdict->cause].headline;
    return text_format(arena, "Mostly computing; the largest loss is %s",
                       phrase_cause(verdict->cause));
}

static struct verdict reach(struct arena *arena, const struct analysis *analysis,
                            const struct quality *quality, const struct device_time *judged)
{
    struct verdict verdict = {0};
    int64_t runner_up_ns;

    if (trace_lacks_timeline(analysis->trace))
        return withheld(NULL, "No timeline", describe_supplement(arena, analysis));
    if (analysis->devices.rows.count == 0)
        return withheld(NULL, "No GPU work", why_no_work(analysis));
    verdict.device = judged ? judged : devices_busiest(&analysis->devices);
    if (analysis->trace->is_supplement && !trace_has_timed(analysis->trace, TOTAL_KERNEL))
        return withheld(verdict.device, "No verdict",
                        "The input has the copies of a run and not its kernels, so what looks idle "
                        "may not be.");
    if (verdict.device->steady.total_ns == 0)
        return withheld(verdict.device, "No verdict",
                        "The GPU work took no measurable time: too little to judge.");
    judge(&verdict.device->steady, &verdict, &runner_up_ns);
    /* Unrecorded work can only add to the kernels' share, so that verdict alone survives it. */
    if (quality->worst == SEVERITY_PARTIAL ||
        (quality->worst == SEVERITY_IDLE && verdict.cause != CAUSE_KERNELS))
        return withheld(verdict.device, "No verdict",
                        text_format(arena, "The capture does not support one. %s",
                                    quality->issues.items[0].message));
    verdict.is_too_little = is_too_little(analysis, verdict.device);
    verdict.headline = headline_of(arena, &verdict);
    verdict.bottleneck = wording[verdict.cause].bottleneck;
    verdict.confidence = confidence_of(&verdict, quality, runner_up_ns);
    return verdict;
}

struct verdict verdict_reach(struct arena *arena, const struct analysis *analysis,
                             const struct quality *quality, const struct device_time *judged)
{
    static const char *const classes[] = {"data_insufficient", "compute", "memory_transfer",
                                          "memory_transfer",   "latency", "mixed"};
    struct verdict verdict = reach(arena, analysis, quality, judged);
    const struct stalled_kernel *stalled = analysis->stalls.items;
    const struct kernel_limit *limit = leading_limit(analysis);

    if (verdict.device && analysis->kernels.basis == BASIS_TIMELINE)
        verdict.top_kernel = top_kernel(&analysis->kernels, verdict.device);
    /* Without a timeline the run has no cause, but its kernels still have their class. */
    if (verdict.cause == CAUSE_KERNELS || trace_lacks_timeline(analysis->trace))
        verdict.bottleneck = classes[limits_leading(&analysis->limits)];
    if (limit && trace_lacks_timeline(analysis->trace)) {
        verdict.headline =
            text_format(arena, "%s is bound by %s", phrase_name(arena, limit->kernel->label),
                        phrase_bound(limit->bound));
        verdict.is_of_kernel = true;
        verdict.confidence = 0.5;
    }
    if (!verdict.is_of_kernel && trace_lacks_timeline(analysis->trace) && stalled &&
        stalled->classes.count > 0) {
        verdict.headline =
            text_format(arena, "%s stalls most on %s", phrase_kernel(arena, stalled->name),
                        stalled->classes.items[0].worst.class->what);
        verdict.is_of_kernel = true;
    }
    if (!verdict.is_withheld)
        verdict.summary = summarize(arena, analysis, &verdict);
    return verdict;
}
