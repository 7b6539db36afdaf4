#include "evidence/caveats.h"

#include <inttypes.h>

#include "advice/phrases.h"
#include "base/units.h"
#include "evidence/narrative.h"

#define SAME_WORKLOAD_PCT 50.0
#define SAME_MIX_PCT 5.0
#define SAME_AMOUNT 0.02

static void add(struct comparison *c, const char *code, const char *format, ...) PRINTF_LIKE(3, 4);

static void add(struct comparison *c, const char *code, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    const char *message = text_vformat(c->arena, format, args);
    va_end(args);
    *VEC_PUSH(c->arena, &c->caveats) = (struct caveat){code, message};
}

/* One tool writes "NVIDIA A100", and another "A100". */
static bool gpus_differ(const char *a, const char *b)
{
    return a && b && !slice_ends(slice_of(a), b) && !slice_ends(slice_of(b), a);
}

static void check_hardware(struct comparison *c)
{
    const struct analysis *before = c->sides[BEFORE].analysis, *after = c->sides[AFTER].analysis;
    const char *old_gpu = side_gpu(&c->sides[BEFORE]), *new_gpu = side_gpu(&c->sides[AFTER]);
    uint32_t old_count = before->devices.rows.count, new_count = after->devices.rows.count;

    if (gpus_differ(old_gpu, new_gpu))
        add(c, "other_gpu", "The GPUs differ: %s, then %s.", phrase_name(c->arena, old_gpu),
            phrase_name(c->arena, new_gpu));
    else if (before->trace->vendor && after->trace->vendor &&
             before->trace->vendor != after->trace->vendor)
        add(c, "other_gpu", "The GPUs are of different vendors.");
    if (old_count && new_count && old_count != new_count)
        add(c, "other_gpu_count", "The baseline uses %s, and the new run %u.",
            units_counted(c->arena, old_count, "GPU"), new_count);
}

/* Ranks of one job differ by more than most changes do. */
static void check_ranks(struct comparison *c)
{
    const struct device_time *before = c->sides[BEFORE].device, *after = c->sides[AFTER].device;

    if (before && after && before->rank != UNKNOWN && after->rank != UNKNOWN &&
        before->rank != after->rank)
        add(c, "other_rank",
            "The baseline's rank %" PRId64 " is compared with the new run's rank %" PRId64
            ". `--rank` picks one rank of both jobs.",
            before->rank, after->rank);
}

static void check_workload(struct comparison *c)
{
    const struct kernel_changes *kernels = &c->kernels;
    struct delta shared = kernels->matched_time;
    double old_pct = percent(shared.before, shared.before + kernels->removed_ns),
           new_pct = percent(shared.after, shared.after + kernels->added_ns);
    double ratio = kernels_call_ratio(kernels);

    if (kernels->added_ns > 0 && kernels->removed_ns > 0 && kernels->matched.count == 0)
        add(c, "other_workload", "No kernel is in both runs: they may be of different programs.");
    else if (kernels->added_ns > 0 && kernels->removed_ns > 0 &&
             fmax(old_pct, new_pct) < SAME_WORKLOAD_PCT)
        add(c, "other_workload",
            "The kernels that are in both runs have only %s of the baseline's kernel time and %s "
            "of the new run's: the programs, or their libraries, differ.",
            units_percent(c->arena, old_pct), units_percent(c->arena, new_pct));
    else if (kernels->basis != BY_CALL && fabs(ratio - 1) > SAME_AMOUNT)
        add(c, "other_amount_of_work",
            "The new run calls nearly all of the same kernels %.3g times as often%s, so it may "
            "hold another amount of work. The time per call does not depend on that.",
            ratio, c->has_steps ? " in a step" : "");
}

static const char *phrase_steps(struct arena *arena, const struct step_series *series)
{
    const char *role = series->groups.items[series->main_group].role;

    return text_format(
        arena, "%s%s%s",
        series->source == STEPS_INFERRED
            ? text_format(arena, "inferred from %s", phrase_kernel(arena, series->anchor))
        : series->only_enqueues ? "marked, and timed on the GPU"
                                : "marked, and timed on the host",
        role ? ", mostly " : "", role ? role : "");
}

/* Steps that are inferred from different kernels are the same if they are as many, or as long. */
static bool are_one_loop(const struct side *sides)
{
    const struct step_series *before = sides[BEFORE].series, *after = sides[AFTER].series;

    return before->source == STEPS_INFERRED && after->source == STEPS_INFERRED &&
           (before->steps.count == after->steps.count ||
            before->groups.items[before->main_group].kernels ==
                after->groups.items[after->main_group].kernels);
}

static void check_steps(struct comparison *c)
{
    const struct step_series *before = c->sides[BEFORE].series, *after = c->sides[AFTER].series;

    if (!before || !after) {
        if ((before || after) && c->sides[BEFORE].device && c->sides[AFTER].device)
            add(c, "steps_differ", "Only %s has steps, so the runs are not compared per step.",
                side_title(before ? BEFORE : AFTER));
        return;
    }
    const char *old_words = phrase_steps(c->arena, before),
               *new_words = phrase_steps(c->arena, after);
    if (c->steps_differ)
        add(c, "steps_differ",
            "A step is not the same work in both: the baseline has %s, %s, and the new run %u, %s. "
            "So they are not compared per step; `--step-marker` names the steps.",
            units_counted(c->arena, before->steps.count, "step"), old_words, after->steps.count,
            new_words);
    else if (strcmp(old_words, new_words) != 0 && !are_one_loop(c->sides))
        add(c, "steps_differ", "The baseline's steps are %s; the new run's are %s.", old_words,
            new_words);
}

static double main_kind_pct(const struct step_series *series)
{
    int64_t main_ns = 0, all_ns = 0;

    for (uint32_t i = 0; i < series->steps.count; i++) {
        const struct step *step = &series->steps.items[i];

        all_ns += step_is_steady(step) ? step->work.gpu_ns : 0;
        main_ns +=
            step_is_steady(step) && step->group == series->main_group ? step->work.gpu_ns : 0;
    }
    return percent(main_ns, all_ns);
}

/* As when one prompt is followed by more tokens. */
static void check_mix(struct comparison *c)
{
    if (c->kernels.basis != BY_STEP)
        return;
    double before = main_kind_pct(c->sides[BEFORE].series),
           after = main_kind_pct(c->sides[AFTER].series);
    if (fabs(before - after) > SAME_MIX_PCT)
        add(c, "other_step_mix",
            "The commonest kind of step has %s of the baseline's GPU time and %s of the new run's, "
            "so "
            "the means per step are of different mixes.",
            units_percent(c->arena, before), units_percent(c->arena, after));
}

static void check_windows(struct comparison *c)
{
    const int64_t *before = c->sides[BEFORE].launches, *after = c->sides[AFTER].launches;

    if (c->windows_differ && c->gate.metric == METRIC_SPAN)
        add(c, "windows_differ",
            "The steady state holds %s of the baseline's launches and %s of the new run's, so the "
            "span is judged instead, start-up and all.",
            units_percent(c->arena, percent(before[SCOPE_STEADY], before[SCOPE_WHOLE])),
            units_percent(c->arena, percent(after[SCOPE_STEADY], after[SCOPE_WHOLE])));
}

static bool has_pauses(const struct side *side)
{
    return side_is_counter_pass(side) || side->analysis->trace->notes[NOTE_SERIALIZED];
}

static void check_captures(struct comparison *c)
{
    const struct trace *before = c->sides[BEFORE].analysis->trace,
                       *after = c->sides[AFTER].analysis->trace;
    bool is_timed_by_host = c->gate.metric != METRIC_KERNEL_TIME;

    for (int i = 0; i < SIDES; i++)
        if (!quality_is_trustworthy(c->sides[i].quality))
            add(c, "doubtful_capture", "In %s: %s", side_title(i),
                c->sides[i].quality->issues.items[0].message);
    if (has_pauses(&c->sides[BEFORE]) != has_pauses(&c->sides[AFTER]))
        add(c, "other_profiler",
            "Only %s was timed while counters were collected, which runs kernels alone and can "
            "change the clocks and the caches.",
            side_title(has_pauses(&c->sides[BEFORE]) ? BEFORE : AFTER));
    else if (is_timed_by_host && before->from_pytorch != after->from_pytorch)
        add(c, "other_profiler", "The profilers differ (%s, then %s), and so does their overhead.",
            before->format_title, after->format_title);
    else if (is_timed_by_host &&
             !before->notes[NOTE_SLOW_OPTIONS] != !after->notes[NOTE_SLOW_OPTIONS])
        add(c, "other_profiler",
            "Only %s was recorded with `with_stack` or `record_shapes`, which slow the host.",
            side_title(before->notes[NOTE_SLOW_OPTIONS] ? BEFORE : AFTER));
}

/* A median does not see a few slow steps, nor a marker the work that runs on after it. */
static void check_mean(struct comparison *c)
{
    if (c->gate.metric != METRIC_STEP || c->judgement == JUDGED_NOT)
        return;
    bool regressed = gate_judge(c->gate, c->steady.total) == JUDGED_REGRESSED;
    if (c->judgement == JUDGED_NEUTRAL ? regressed : !comparison_is_explained(c))
        add(c, "mean_disagrees",
            "The mean step on the GPU %s, unlike the median step. `--metric steady-state` judges "
            "that.",
            phrase_movement(c->arena, c->steady.total));
}

static int64_t stalled_ns(const struct side *side)
{
    int64_t ns = 0;

    for (uint32_t i = 0; i < side->device->window.stall_count; i++)
        ns += interval_length(side->device->window.stalls[i]);
    return ns;
}

/* The steady state leaves one-off stalls out. A span that is compared and grew has told of them. */
static void check_stalls(struct comparison *c)
{
    if (c->judgement == JUDGED_NOT || comparison_breakdown(c) != &c->steady ||
        (c->totals_compare && gate_judge(c->gate, c->whole.total) == JUDGED_REGRESSED))
        return;
    struct delta stalls = {stalled_ns(&c->sides[BEFORE]), stalled_ns(&c->sides[AFTER])};
    if (percent(delta_size(stalls), c->sides[AFTER].device->steady.total_ns) >
        c->gate.threshold_pct)
        add(c, "new_stalls", "The metric leaves out one-off stalls, whose time %s.",
            phrase_movement(c->arena, stalls));
}

void caveats_find(struct comparison *c)
{
    check_hardware(c);
    check_ranks(c);
    check_workload(c);
    check_steps(c);
    check_mix(c);
    check_windows(c);
    check_captures(c);
    check_mean(c);
    check_stalls(c);
}
