#include "evidence/run_verdict.h"

#include <math.h>

#include "advice/phrases.h"
#include "base/units.h"
#include "evidence/run_faults.h"

#define REASON_COLUMNS 200
#define LISTED_NAMES 3

/* These are about the model's training, and cast no doubt on any time. */
static bool is_about_gradients(const char *code)
{
    return strstr(code, "gradient") != NULL;
}

/* One issue for each code among the errors, and for open spans. True if the times are in doubt. */
static bool add_health(struct arena *arena, const struct run_trace *run, struct quality *quality)
{
    struct run_faults faults = run_faults_find(arena, run);
    bool is_broken = false;

    for (uint32_t i = 0; i < faults.count; i++) {
        const struct run_fault *fault = &faults.items[i];

        if (!fault->is_error && strcmp(fault->code, "open_span") != 0)
            continue;
        const char *more = fault->count > 1 ? text_format(arena, " (and %s more like it)",
                                                          units_count(arena, fault->count - 1))
                                            : "";
        const char *message = text_format(arena, "%s: %s%s.",
                                          fault->is_error ? "The capture is invalid" : "Left open",
                                          fault->message, more);

        quality_add(arena, quality,
                    (struct issue){fault->code, message, fault->count,
                                   fault->is_error ? SEVERITY_DOUBT : SEVERITY_NOTE});
        is_broken |= fault->is_error && !is_about_gradients(fault->code);
    }
    return is_broken;
}

static void add_device_limits(struct arena *arena, const struct run_projection *parts,
                              struct quality *quality)
{
    const struct run_provenance *provenance = &parts->whole->provenance;

    if (!run_device_is_host(provenance->device) && !provenance->is_region_synchronized &&
        provenance->timing_mode == RUN_HOST_TIMED)
        quality_add(
            arena, quality,
            (struct issue){"unsynchronized",
                           "The device was not synchronized around the measured region, so "
                           "its duration may leave out device work, or include earlier work.",
                           1, SEVERITY_DOUBT});
    if (parts->clocks.count == 0)
        return;
    quality_add(arena, quality,
                (struct issue){"separate_clocks",
                               "Device intervals are on a clock of their own, so launch delays and "
                               "the causes of idle time are unknown. They are not single kernels.",
                               1, SEVERITY_NOTE});
    if (provenance->contract.device_timing != RUN_COVERS_ALL)
        quality_add(arena, quality,
                    (struct issue){"sampled_device_time",
                                   "Only some of the device's work was timed, so it may be busy "
                                   "between the intervals too.",
                                   1, SEVERITY_IDLE});
    if (parts->clocks.count > 1)
        quality_add(arena, quality,
                    (struct issue){"several_device_clocks",
                                   "Device clocks cannot be set side by side, so only the busiest "
                                   "is broken down.",
                                   parts->clocks.count, SEVERITY_DOUBT});
}

static void describe_steps(struct buffer *text, const struct region *region)
{
    const char *lead = " By step:";

    for (size_t step = 0; step < RUN_NO_STEP; step++) {
        if (region->step_ns[step] == UNKNOWN)
            continue;
        buffer_format(
            text, "%s %s %s", lead, run_steps[step],
            units_percent(text->arena, percent(region->step_ns[step], region->duration_ns)));
        lead = ",";
    }
    buffer_put(text, *lead == ',' ? "." : "");
}

static void describe_region(struct buffer *text, const struct analysis *analysis)
{
    struct arena *arena = text->arena;
    const struct region *region = &analysis->region;
    const struct run_provenance *provenance = &analysis->trace->run->whole->provenance;

    buffer_format(text, "The measured region, %s, takes %s on the host.",
                  phrase_name(arena, region->name), units_time(arena, region->duration_ns));
    if (region->duration_ns == 0)
        return;
    describe_steps(text, region);
    for (uint32_t i = 0; i < MIN(region->rows.count, LISTED_NAMES); i++)
        buffer_format(
            text, "%s %s %s",
            i ? "," : " By self time:", phrase_name(arena, region->rows.items[i].name),
            units_percent(arena, percent(region->rows.items[i].self_ns, region->duration_ns)));
    buffer_put(text, region->overlaps ? "; some of this work overlaps." : ".");
    if (!run_device_is_host(provenance->device) && provenance->timing_mode == RUN_HOST_TIMED)
        buffer_format(text,
                      " %s runs apart from the host, so a span's host time may be only the "
                      "launching of its work, or a wait for other work.",
                      phrase_name(arena, provenance->device));
}

static const char *headline_of(struct arena *arena, const struct region *region)
{
    const struct region_row *top = region->rows.items;

    if (region->duration_ns == 0)
        return "The measured region took no measurable time";
    if (region->rows.count == 1)
        return "Nothing is recorded inside the measured region";
    return text_format(arena, "%s has the most host time of its own, %s of the measured region",
                       phrase_name(arena, top->name),
                       units_percent(arena, percent(top->self_ns, region->duration_ns)));
}

static void describe_failure(struct buffer *text, const struct region *region)
{
    struct arena *arena = text->arena;

    if (region->last_open)
        buffer_format(text, " The last span left open is %s.",
                      phrase_name(arena, region->last_open));
    if (region->name)
        buffer_format(text, " The measured region %s %s.",
                      region->is_open ? "never ended, and had run for" : "ended, after",
                      units_time(arena, region->duration_ns));
}

struct verdict run_verdict_reach(struct arena *arena, const struct analysis *analysis,
                                 struct quality *quality)
{
    const struct run_trace *run = analysis->trace->run->whole;
    const struct region *region = &analysis->region;
    struct buffer text = {.arena = arena};
    struct verdict verdict = {.cause = CAUSE_UNKNOWN,
                              .share_pct = NAN,
                              .is_withheld = true,
                              .bottleneck = "data_insufficient"};
    bool is_broken = add_health(arena, run, quality);

    if (run->terminal.outcome == RUN_FAILED) {
        buffer_format(&text, "The capture failed (%s).",
                      text_shorten(arena, run->terminal.reason, REASON_COLUMNS));
        quality_add(arena, quality,
                    (struct issue){"capture_failed",
                                   text_format(arena, "%s Its figures cover only what came before.",
                                               buffer_text(&text)),
                                   1, SEVERITY_PARTIAL});
        verdict.headline = "None, as the capture failed";
        describe_failure(&text, region);
    } else if (is_broken || !region->name) {
        verdict.headline =
            is_broken ? "None, as the capture is invalid" : "None, as its times are implausible";
        buffer_put(&text, "The figures below cover the parts that could be used. `gpuscope "
                          "summary` lists every fault.");
    } else {
        verdict.headline = headline_of(arena, region);
        describe_region(&text, analysis);
    }
    add_device_limits(arena, analysis->trace->run, quality);
    verdict.summary = buffer_text(&text);
    return verdict;
}
