#include "evidence/comparison.h"

#include "evidence/caveats.h"

#define EXPLAINED_RATIO 2.0

enum judgement gate_judge(struct gate gate, struct delta value)
{
    double pct = delta_pct(value);

    if (isnan(pct) || value.before <= 0)
        return JUDGED_NOT;
    return pct > gate.threshold_pct    ? JUDGED_REGRESSED
           : pct < -gate.threshold_pct ? JUDGED_IMPROVED
                                       : JUDGED_NEUTRAL;
}

static bool windows_differ(const struct side *sides)
{
    const int64_t *before = sides[BEFORE].launches, *after = sides[AFTER].launches;
    double x = percent(before[SCOPE_STEADY], before[SCOPE_WHOLE]),
           y = percent(after[SCOPE_STEADY], after[SCOPE_WHOLE]);

    return sides[BEFORE].device && sides[AFTER].device &&
           before[SCOPE_STEADY] != after[SCOPE_STEADY] && fabs(x - y) > SAME_SHARE * fmax(x, y);
}

static void find_common_ground(struct comparison *c)
{
    const struct step_series *before = c->sides[BEFORE].series, *after = c->sides[AFTER].series;

    c->step = (struct delta){before ? stats_round(before->duration.median) : UNKNOWN,
                             after ? stats_round(after->duration.median) : UNKNOWN};
    c->totals_compare = !c->sides[BEFORE].is_cut && !c->sides[AFTER].is_cut;
    if (before && after && (before->source == STEPS_INFERRED || after->source == STEPS_INFERRED)) {
        struct kernel_changes stepped = kernels_compare(c->arena, c->sides, SCOPE_STEPS, BY_STEP);
        double ratio = kernels_call_ratio(&stepped);

        c->steps_differ =
            before->steps.count != after->steps.count && fmax(ratio, 1 / ratio) >= OTHER_LOOP_RATIO;
    }
    c->has_steps = before && after && !c->steps_differ;
    c->windows_differ = !c->has_steps && windows_differ(c->sides);
    if (c->has_steps)
        c->totals_compare &= before->steps.count == after->steps.count;
}

/* A counter pass takes the launches that it is asked for, so their number says nothing. */
static bool counts_are_chosen(const struct comparison *c, const struct kernel_changes *totals)
{
    bool before = side_is_counter_pass(&c->sides[BEFORE]),
         after = side_is_counter_pass(&c->sides[AFTER]);

    for (uint32_t i = 0; before && after && i < totals->matched.count; i++)
        if (totals->matched.items[i].calls[BEFORE] != totals->matched.items[i].calls[AFTER])
            return true;
    return before != after;
}

static void compare_kernels(struct comparison *c)
{
    if (c->has_steps &&
        (!c->totals_compare || side_steps(&c->sides[BEFORE]) != side_steps(&c->sides[AFTER]))) {
        c->kernels = kernels_compare(c->arena, c->sides, SCOPE_STEPS, BY_STEP);
    } else {
        c->kernels = kernels_compare(c->arena, c->sides, SCOPE_WHOLE, BY_TOTAL);
        if (counts_are_chosen(c, &c->kernels))
            c->kernels = kernels_compare(c->arena, c->sides, SCOPE_WHOLE, BY_CALL);
    }
    c->totals_compare &= c->kernels.basis != BY_CALL;
    c->counters = counters_compare(c->arena, c->sides, &c->kernels);
}

static void compare_copies(struct comparison *c)
{
    bool by_step = c->kernels.basis == BY_STEP;

    for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
        struct copy_change row = {direction, {NAN, NAN}, NO_DELTA, NO_DELTA};

        for (int i = 0; i < SIDES; i++) {
            const struct side *side = &c->sides[i];
            struct copy_usage traffic =
                side->copies[by_step ? SCOPE_STEPS : SCOPE_WHOLE][direction];
            double divisor = by_step ? (double)side_steps(side) : 1;

            if (!side->knows_copies)
                continue;
            row.count[i] = (double)traffic.count / divisor;
            *(i == BEFORE ? &row.time.before : &row.time.after) = share_of(traffic.ns, divisor);
            *(i == BEFORE ? &row.bytes.before : &row.bytes.after) =
                share_of(traffic.bytes, divisor);
        }
        if (row.count[BEFORE] > 0 || row.count[AFTER] > 0)
            *VEC_PUSH(c->arena, &c->copies) = row;
    }
}

/* A step keeps its whole length under --range, so it would not measure the range. */
static enum gate_metric choose_metric(const struct comparison *c)
{
    for (int i = 0; i < SIDES; i++)
        if (!c->sides[i].device || c->sides[i].analysis->trace->notes[NOTE_SERIALIZED])
            return METRIC_KERNEL_TIME;
    if (c->has_steps && !c->sides[BEFORE].analysis->view.options->range)
        return METRIC_STEP;
    return c->windows_differ ? METRIC_SPAN : METRIC_STEADY;
}

static void read_metric(struct comparison *c)
{
    enum gate_metric metric = c->gate.metric;

    c->value = metric == METRIC_STEP          ? c->step
               : metric == METRIC_KERNEL_TIME ? c->kernels.time
                                              : comparison_breakdown(c)->total;
    c->is_per_step = metric == METRIC_KERNEL_TIME ? c->kernels.basis == BY_STEP
                     : metric == METRIC_STEADY    ? c->has_steps
                                                  : metric == METRIC_STEP;
}

static const char *why_side_fails(const struct comparison *c, const struct side *side)
{
    if (side->quality->worst == SEVERITY_PARTIAL)
        return "is only part of a recording";
    if (side->kernel_ns[SCOPE_WHOLE] == UNKNOWN &&
        (!side->device || c->gate.metric == METRIC_KERNEL_TIME))
        return "has no timed kernel";
    if (c->gate.metric != METRIC_KERNEL_TIME && !side->device)
        return "has no timeline; `--metric kernel-time` needs none";
    return c->gate.metric == METRIC_STEP && !side->series
               ? "has no steps; `--step-marker` names the ranges that are"
               : NULL;
}

static const char *why_unjudged(const struct comparison *c)
{
    for (int i = 0; i < SIDES; i++) {
        const char *fault = why_side_fails(c, &c->sides[i]);

        if (fault)
            return text_format(c->arena, "%s %s", side_title(i), fault);
    }
    if ((c->sides[BEFORE].launches[SCOPE_WHOLE] > 0) != (c->sides[AFTER].launches[SCOPE_WHOLE] > 0))
        return "only one of the runs has kernels";
    if (c->gate.metric == METRIC_STEP && c->steps_differ)
        return "a step is not the same work in both runs; `--step-marker` names the steps";
    if (c->gate.metric == METRIC_STEADY && c->windows_differ)
        return "the steady states hold different parts of the runs; try `--metric span`";
    if (c->gate.metric == METRIC_SPAN && c->has_steps && !c->totals_compare)
        return "the spans do not hold the same steps; try `--metric step`";
    if (!c->is_per_step && c->kernels.basis != BY_CALL && !c->totals_compare)
        return "`--window` cuts both runs to one length, whatever their speed; use `--range`";
    if (c->kernels.basis == BY_CALL && c->kernels.matched.count == 0)
        return "a counter pass holds only some launches, and no kernel is in both runs";
    return gate_judge(c->gate, c->value) == JUDGED_NOT ? "the metric was not measured in both runs"
                                                       : NULL;
}

static bool is_communication(const struct kernel_change *change)
{
    const struct kernel *kernel = change->pair.of[change->pair.of[BEFORE] ? BEFORE : AFTER]->kernel;

    return kernel && (kernel->traits & KERNEL_COMMUNICATION);
}

/* The kernel that moved furthest the way of the metric; of one cause, unless that is CAUSES. Where
 * kernels were both added and removed, only what is left of the one by the other counts. */
static const struct kernel_change *leading_kernel(const struct kernel_changes *changes, int sign,
                                                  enum cause cause)
{
    const struct kernel_change_list *lists[] = {&changes->moved,
                                                sign > 0 ? &changes->added : &changes->removed};
    const struct kernel_change *best = NULL;
    int64_t best_ns = 0;
    int64_t net_ns = changes->basis == BY_CALL ? 0 : changes->added_ns - changes->removed_ns;

    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        for (uint32_t j = 0; j < lists[i]->count; j++) {
            const struct kernel_change *change = &lists[i]->items[j];
            int64_t ns = delta_is_known(change->time) ? sign * delta_size(change->time) : 0;

            ns = i == 0 ? ns : MIN(ns, sign * net_ns);
            if (ns > best_ns &&
                (cause == CAUSES || is_communication(change) == (cause == CAUSE_COMMUNICATION))) {
                best = change;
                best_ns = ns;
            }
        }
    }
    return best;
}

/* The listed row of the kernel that leads in the judged time. A warm-up's kernels may lead the
 * totals, yet they have no part in a step. */
static const struct kernel_change *find_culprit(const struct comparison *c, int sign)
{
    const struct kernel_change_list *lists[] = {&c->kernels.matched, &c->kernels.added,
                                                &c->kernels.removed};

    if (c->gate.metric == METRIC_SPAN || c->kernels.basis == BY_STEP)
        return leading_kernel(&c->kernels, sign, c->cause);
    struct kernel_changes judged =
        c->has_steps ? kernels_compare(c->arena, c->sides, SCOPE_STEPS, BY_STEP)
                     : kernels_compare(c->arena, c->sides, SCOPE_STEADY, BY_TOTAL);
    const struct kernel_change *leader = leading_kernel(&judged, sign, c->cause);
    for (size_t i = 0; leader && i < COUNT_OF(lists); i++) {
        int side = leader->pair.of[BEFORE] ? BEFORE : AFTER;

        for (uint32_t j = 0; j < lists[i]->count; j++)
            if (lists[i]->items[j].pair.of[side] == leader->pair.of[side])
                return &lists[i]->items[j];
    }
    return NULL;
}

static void attribute(struct comparison *c)
{
    const struct breakdown *breakdown = comparison_breakdown(c);
    int sign = c->judgement == JUDGED_REGRESSED ? 1 : -1;

    if (!breakdown) {
        c->culprit = leading_kernel(&c->kernels, sign, CAUSES);
        c->cause = c->culprit && is_communication(c->culprit) ? CAUSE_COMMUNICATION : CAUSE_KERNELS;
    } else if (!comparison_is_explained(c)) {
        c->cause = CAUSE_UNKNOWN;
    } else {
        c->cause = breakdown->cause;
        if (c->cause == CAUSE_KERNELS || c->cause == CAUSE_COMMUNICATION)
            c->culprit = find_culprit(c, sign);
    }
}

bool comparison_is_explained(const struct comparison *c)
{
    const struct breakdown *breakdown = comparison_breakdown(c);

    if (!breakdown || breakdown->cause == CAUSES)
        return !breakdown;
    double ratio = (double)delta_size(breakdown->total) / (double)delta_size(c->value);
    return ratio >= 1 / EXPLAINED_RATIO && ratio <= EXPLAINED_RATIO;
}

const struct comparison *comparison_make(struct arena *arena, struct side before, struct side after,
                                         struct gate gate)
{
    struct comparison *c = NEW(arena, struct comparison);

    *c = (struct comparison){
        .arena = arena, .sides = {before, after}, .gate = gate, .cause = CAUSES};
    find_common_ground(c);
    c->whole = breakdown_compare(c->sides, SCOPE_WHOLE);
    c->steady = breakdown_compare(c->sides, c->has_steps ? SCOPE_STEPS : SCOPE_STEADY);
    compare_kernels(c);
    compare_copies(c);
    if (gate.metric == METRIC_AUTO)
        c->gate.metric = choose_metric(c);
    read_metric(c);
    c->unjudged_reason = why_unjudged(c);
    c->judgement = c->unjudged_reason ? JUDGED_NOT : gate_judge(c->gate, c->value);
    if (c->judgement == JUDGED_IMPROVED || c->judgement == JUDGED_REGRESSED)
        attribute(c);
    caveats_find(c);
    return c;
}
