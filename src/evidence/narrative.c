#include "evidence/narrative.h"

#include "advice/phrases.h"
#include "base/units.h"

/* A part is worth a word if it moved this much of what the leading one did. */
#define WORTH_A_WORD 0.25

const char *phrase_signed_time(struct arena *arena, int64_t ns)
{
    return text_format(arena, "%s%s", ns > 0 ? "+" : "", units_time(arena, ns));
}

const char *phrase_signed_pct(struct arena *arena, double pct)
{
    if (isnan(pct))
        return "-";
    return fabs(pct) < 0.05 ? "0.0%" : text_format(arena, "%+.*f%%", fabs(pct) < 999.95, pct);
}

const char *phrase_movement(struct arena *arena, struct delta time)
{
    double pct = fabs(delta_pct(time));

    if (time.before == time.after)
        return text_format(arena, "stayed at %s", units_time(arena, time.before));
    return text_format(arena, "%s%s from %s to %s", time.after > time.before ? "grew" : "fell",
                       isnan(pct) ? "" : text_format(arena, " %s,", units_percent(arena, pct)),
                       units_time(arena, time.before), units_time(arena, time.after));
}

static const char *phrase_metric(const struct comparison *c)
{
    switch (c->gate.metric) {
    case METRIC_STEP:
        return "the median step";
    case METRIC_SPAN:
        return "the span";
    case METRIC_STEADY:
        return c->is_per_step ? "the steady state per step" : "the steady state";
    default:
        return c->is_per_step                ? "kernel time per step"
               : c->kernels.basis == BY_CALL ? "kernel time at the baseline's calls"
                                             : "kernel time";
    }
}

const char *narrative_headline(const struct comparison *c)
{
    static const char *const words[] = {[JUDGED_NEUTRAL] = "Neutral",
                                        [JUDGED_IMPROVED] = "Improved",
                                        [JUDGED_REGRESSED] = "Regressed"};

    if (c->judgement == JUDGED_NOT)
        return text_format(c->arena, "No verdict: %s", c->unjudged_reason);
    return text_format(c->arena, "%s: %s %s", words[c->judgement], phrase_metric(c),
                       phrase_movement(c->arena, c->value));
}

static bool is_of_all_idle(const struct breakdown *breakdown)
{
    struct delta unknown = breakdown->parts[CAUSE_UNKNOWN];

    return breakdown->cause == CAUSE_UNKNOWN && (breakdown->of_cause.before != unknown.before ||
                                                 breakdown->of_cause.after != unknown.after);
}

static const char *phrase_leader(const struct breakdown *breakdown)
{
    return breakdown->cause == CAUSE_UNKNOWN ? "idle time that the captures do not explain"
                                             : phrase_cause(breakdown->cause);
}

/* "kernels -1.20 ms, host work +900 µs": the parts that moved by `least_ns`, the largest first. */
static const char *phrase_parts(const struct comparison *c, const struct breakdown *breakdown,
                                enum cause but, double least_ns)
{
    bool splits_idle = delta_is_known(breakdown->parts[CAUSE_HOST]) && !is_of_all_idle(breakdown);
    struct buffer text = {.arena = c->arena};
    bool is_told[CAUSES + 1] = {false};

    for (is_told[but] = true;;) {
        enum cause best = CAUSES;

        for (enum cause cause = splits_idle ? 0 : IDLE_CAUSES; cause < CAUSES; cause++)
            if (!is_told[cause] && delta_weight(breakdown->parts[cause]) > least_ns &&
                (best == CAUSES ||
                 delta_weight(breakdown->parts[cause]) > delta_weight(breakdown->parts[best])))
                best = cause;
        if (best == CAUSES)
            break;
        is_told[best] = true;
        buffer_format(&text, "%s%s %s", text.size ? ", " : "", phrase_cause(best),
                      phrase_signed_time(c->arena, delta_size(breakdown->parts[best])));
    }
    if (!splits_idle && but >= IDLE_CAUSES && delta_weight(breakdown->idle) > least_ns)
        buffer_format(&text, "%sidle time %s", text.size ? ", " : "",
                      phrase_signed_time(c->arena, delta_size(breakdown->idle)));
    return buffer_text(&text);
}

static void tell_kernel(const struct comparison *c, const struct kernel_change *change,
                        struct buffer *text)
{
    struct arena *arena = c->arena;
    struct delta per_call = kernel_change_per_call(change);
    const char *name = phrase_kernel(arena, change->name),
               *unit = c->kernels.basis == BY_STEP ? " a step" : "";

    if (change->pair.match == MATCH_ADDED) {
        buffer_format(text, " %s is new, and takes %s%s.", name,
                      units_time(arena, change->time.after), unit);
    } else if (change->pair.match == MATCH_REMOVED) {
        buffer_format(text, " %s is gone; it took %s%s.", name,
                      units_time(arena, change->time.before), unit);
    } else {
        buffer_format(text, " %s%s %s%s (%s to %s a call", name,
                      change->pair.match <= MATCH_SPELLING ? "" : ", renamed,",
                      phrase_movement(arena, change->time), unit,
                      units_time(arena, per_call.before), units_time(arena, per_call.after));
        if (change->calls[BEFORE] != change->calls[AFTER] && c->kernels.basis != BY_CALL)
            buffer_format(text, "; %s to %s calls", units_real(arena, change->calls[BEFORE]),
                          units_real(arena, change->calls[AFTER]));
        buffer_put(text, ").");
    }
}

/* Where much work passed from removed kernels to added ones, one kernel's change may only be work
 * that took another name. */
static void tell_kernels(const struct comparison *c, struct buffer *text)
{
    const struct kernel_changes *kernels = &c->kernels;
    const struct kernel_change *culprit = c->culprit;
    bool is_matched = culprit->usage[BEFORE] && culprit->usage[AFTER];

    if (kernels->basis != BY_CALL &&
        (double)MIN(kernels->added_ns, kernels->removed_ns) >
            (is_matched ? 1 : WORTH_A_WORD) * delta_weight(culprit->time)) {
        buffer_format(text, " %s of %s went, and %s of %s came%s.",
                      units_counted(c->arena, kernels->removed.count, "kernel"),
                      units_time(c->arena, kernels->removed_ns),
                      units_count(c->arena, kernels->added.count),
                      units_time(c->arena, kernels->added_ns),
                      kernels->basis == BY_STEP ? ", for each step" : "");
        return;
    }
    if (delta_weight(culprit->time) < delta_weight(kernels->time) / 2)
        buffer_put(text, " No one kernel has half of that; the most:");
    tell_kernel(c, culprit, text);
}

static void tell_cause(const struct comparison *c, struct buffer *text)
{
    const struct breakdown *breakdown = comparison_breakdown(c);

    if (!comparison_is_explained(c)) {
        buffer_put(text, " The mean step on the GPU moved otherwise, so no cause is given.");
        return;
    }
    if (breakdown) {
        const char *others = phrase_parts(c, breakdown, breakdown->cause,
                                          WORTH_A_WORD * delta_weight(breakdown->of_cause));

        buffer_format(text, " That is put on %s: %s%s%s%s.", phrase_leader(breakdown),
                      phrase_signed_time(c->arena, delta_size(breakdown->of_cause)),
                      c->is_per_step ? " a step" : "", *others ? "; beside it, " : "", others);
        if (c->cause != CAUSE_KERNELS &&
            fabs(delta_pct(breakdown->parts[CAUSE_KERNELS])) <= MIN(c->gate.threshold_pct, 2))
            buffer_format(text, " The kernels barely moved (%s).",
                          phrase_signed_pct(c->arena, delta_pct(breakdown->parts[CAUSE_KERNELS])));
    }
    if (c->culprit)
        tell_kernels(c, text);
}

/* Changes that cancel, such as faster kernels that only wait longer. */
static void tell_what_moved(const struct comparison *c, struct buffer *text)
{
    const struct breakdown *breakdown = comparison_breakdown(c);
    const struct kernel_change *top = c->kernels.moved.items;
    const char *parts =
        breakdown
            ? phrase_parts(c, breakdown, CAUSES,
                           (double)breakdown->total.before * fmax(c->gate.threshold_pct, 1) / 100)
            : "";

    if (c->value.before != c->value.after)
        buffer_format(text, " That is within the threshold of %g%%.", c->gate.threshold_pct);
    if (*parts)
        buffer_format(text, " Its parts moved%s: %s.", c->is_per_step ? ", for each step" : "",
                      parts);
    if (top && top->is_primary && fabs(kernel_change_pct(top)) > c->gate.threshold_pct)
        tell_kernel(c, top, text);
}

/* The span is told where it would give another verdict, or has another cause. */
static void tell_span(const struct comparison *c, struct buffer *text)
{
    enum judgement of_span = gate_judge(c->gate, c->whole.total);

    if (c->gate.metric == METRIC_SPAN || !c->totals_compare || c->whole.cause == CAUSES ||
        of_span == JUDGED_NOT || of_span == JUDGED_NEUTRAL ||
        (of_span == c->judgement && c->whole.cause == c->cause))
        return;
    buffer_format(text, " The whole span %s, which is put on %s (%s).",
                  phrase_movement(c->arena, c->whole.total), phrase_leader(&c->whole),
                  phrase_signed_time(c->arena, delta_size(c->whole.of_cause)));
}

const char *narrative_explanation(const struct comparison *c)
{
    struct buffer text = {.arena = c->arena};

    if (c->judgement == JUDGED_NOT)
        return "";
    if (c->judgement == JUDGED_NEUTRAL)
        tell_what_moved(c, &text);
    else
        tell_cause(c, &text);
    tell_span(c, &text);
    return buffer_text(&text) + (text.size > 0);
}

static const char *phrase_judged(const struct comparison *c, const struct side *side)
{
    const struct stats *steps = side->series ? &side->series->duration : NULL;

    if (c->gate.metric != METRIC_STEP || !steps)
        return phrase_window(c->arena, side->analysis, side->device);
    return text_format(
        c->arena, "%s%s",
        units_counted(c->arena, steps->count,
                      side->series->source == STEPS_INFERRED ? "inferred step" : "step"),
        steps->count == 1 ? ""
                          : text_format(c->arena, " of %s to %s", units_time(c->arena, steps->min),
                                        units_time(c->arena, steps->max)));
}

const char *narrative_method(const struct comparison *c)
{
    const struct side *before = &c->sides[BEFORE], *after = &c->sides[AFTER];
    struct buffer text = {.arena = c->arena};

    buffer_format(&text, "Metric: %s", phrase_metric(c));
    if (comparison_breakdown(c) == &c->steady && before->device && after->device)
        buffer_format(&text, " (%s, against %s)", phrase_judged(c, before),
                      phrase_judged(c, after));
    if (comparison_breakdown(c) &&
        MAX(before->analysis->devices.rows.count, after->analysis->devices.rows.count) > 1)
        buffer_put(&text, ", on the GPU that computes most");
    if (after->is_of_job && after->device)
        buffer_format(&text, ", on rank %s of the job", units_count(c->arena, after->device->rank));
    else if (before->is_of_job)
        buffer_put(&text, ", on one rank of the baseline's job");
    buffer_format(&text, "; threshold %g%%. One run a side cannot tell a small change from noise.",
                  c->gate.threshold_pct);
    return buffer_text(&text);
}

const char *narrative_gate_line(const struct comparison *c)
{
    struct buffer text = {.arena = c->arena};

    if (c->judgement == JUDGED_NOT)
        return text_format(c->arena, "FAIL: the gate on %s cannot be evaluated: %s",
                           phrase_metric(c), c->unjudged_reason);
    buffer_format(&text, "%s: %s %s (threshold +%g%%)",
                  c->judgement == JUDGED_REGRESSED ? "FAIL" : "PASS", phrase_metric(c),
                  phrase_movement(c->arena, c->value), c->gate.threshold_pct);
    for (uint32_t i = 0; i < c->caveats.count; i++)
        if (i == 0 || strcmp(c->caveats.items[i].code, c->caveats.items[i - 1].code) != 0)
            buffer_format(&text, "%s%s", i ? ", " : "; warnings: ", c->caveats.items[i].code);
    return buffer_text(&text);
}
