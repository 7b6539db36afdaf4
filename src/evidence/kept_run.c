#include "evidence/kept_run.h"

#include <math.h>

#include "advice/phrases.h"
#include "base/units.h"
#include "evidence/comparison.h"

struct kept_run kept_run_of_trace(const struct run_trace *trace)
{
    const struct run_provenance *p = &trace->provenance;
    struct kept_run run = {.run_id = p->run_id,
                           .trace = trace,
                           .entrypoint = p->entrypoint,
                           .implementation = p->identity ? p->identity->implementation_id : NULL,
                           .pair = p->identity ? p->identity->pair_id : NULL,
                           .capture_step = SOME(p->capture_step),
                           .failure = trace->terminal.reason};

    for (uint32_t i = 0; i < trace->spans.count; i++) {
        const struct run_span *span = &trace->spans.items[i];

        if (span->is_measured && span->is_closed && run.measured_spans++ == 0)
            run.sample_ns = SOME(span->duration_ns);
    }
    return run;
}

static struct maybe if_known(int64_t value)
{
    return value == UNKNOWN ? (struct maybe){0} : SOME((uint64_t)value);
}

struct kept_run kept_run_of_profile(const struct profile_sample *profile)
{
    return (struct kept_run){.run_id = profile->run_id,
                             .profile = profile,
                             .entrypoint = profile->identity.workload,
                             .implementation = profile->identity.implementation,
                             .pair = profile->identity.pair,
                             .capture_step = if_known(profile->identity.capture_step),
                             .failure = profile->unmeasured_reason,
                             .sample_ns = if_known(profile->sample_ns),
                             .measured_spans = profile->sample_ns != UNKNOWN};
}

static const char *against(struct arena *arena, const char *a, const char *b)
{
    return text_format(arena, "%s against %s", a, b);
}

static const char *texts_differ(struct arena *arena, const char *what, const char *a, const char *b)
{
    if (texts_match(a, b))
        return NULL;
    return text_format(
        arena, "%s%s", what,
        against(arena, a ? phrase_name(arena, a) : "none", b ? phrase_name(arena, b) : "none"));
}

static const char *counts_differ(struct arena *arena, const char *noun, int64_t a, int64_t b)
{
    return a == b ? NULL : against(arena, units_counted(arena, a, noun), units_count(arena, b));
}

static const char *devices_differ(struct arena *arena, const struct profile_sample *a,
                                  const struct profile_sample *b)
{
    const char *how = texts_differ(arena, "", a->gpu, b->gpu);

    how = how ? how : texts_differ(arena, "vendor ", a->vendor, b->vendor);
    return how ? how : counts_differ(arena, "GPU", a->gpu_count, b->gpu_count);
}

/* Ranks differ by more than most changes do, and those of one job are not separate runs. */
static const char *ranks_differ(struct arena *arena, const struct profile_sample *a,
                                const struct profile_sample *b)
{
    return a->rank == b->rank
               ? NULL
               : against(arena, a->rank == UNKNOWN ? "none" : units_count(arena, a->rank),
                         b->rank == UNKNOWN ? "none" : units_count(arena, b->rank));
}

static const char *profiler_words(struct arena *arena, const struct profile_sample *sample)
{
    struct buffer words = {.arena = arena};

    buffer_put(&words, sample->profiler ? sample->profiler : "unknown");
    for (uint32_t i = 0; i < sample->settings.count; i++)
        buffer_format(&words, "%s%s", i ? ", " : " with ", sample->settings.items[i]);
    return buffer_text(&words);
}

static const char *profilers_differ(struct arena *arena, const struct profile_sample *a,
                                    const struct profile_sample *b)
{
    const char *x = profiler_words(arena, a), *y = profiler_words(arena, b);

    return strcmp(x, y) == 0 ? NULL : against(arena, x, y);
}

static const char *workloads_differ(struct arena *arena, const struct profile_sample *a,
                                    const struct profile_sample *b)
{
    return texts_differ(arena, "", a->identity.workload, b->identity.workload);
}

static bool has_setting(const struct profile_sample *sample, const char *name)
{
    for (uint32_t i = 0; i < sample->settings.count; i++)
        if (strcmp(sample->settings.items[i], name) == 0)
            return true;
    return false;
}

/* For two runs with one metric: whether it covers other parts of them, by the rules of `diff`. */
static const char *regions_differ(struct arena *arena, const struct profile_sample *a,
                                  const struct profile_sample *b)
{
    double x = percent(a->launches, a->all_launches), y = percent(b->launches, b->all_launches);
    bool is_kernel_time = strcmp(a->metric, SAMPLE_KERNEL_TIME) == 0;

    if (a->window_start_ns != b->window_start_ns && (is_kernel_time || a->steps <= 0))
        return text_format(arena, "a window from %s",
                           against(arena, units_time(arena, MAX(a->window_start_ns, 0)),
                                   units_time(arena, MAX(b->window_start_ns, 0))));
    if (is_kernel_time)
        return has_setting(a, "counters") && a->launches != b->launches
                   ? counts_differ(arena, "profiled launch", a->launches, b->launches)
                   : counts_differ(arena, "step", a->steps, b->steps);
    if (a->steps > 0 && b->steps > 0) {
        x = (double)a->launches / (double)a->steps;
        y = (double)b->launches / (double)b->steps;
        return texts_match(a->step_source, "inferred") && a->steps != b->steps &&
                       fmax(x, y) > OTHER_LOOP_RATIO * fmin(x, y)
                   ? text_format(arena, "inferred steps of %.0f launches against %.0f", x, y)
                   : NULL;
    }
    return a->launches != b->launches && fabs(x - y) > SAME_SHARE * fmax(x, y)
               ? text_format(arena, "a steady state with %s of the launches against %s",
                             units_percent(arena, x), units_percent(arena, y))
               : NULL;
}

static const char *measurements_differ(struct arena *arena, const struct profile_sample *a,
                                       const struct profile_sample *b)
{
    const char *how = texts_differ(arena, "the range ", a->range, b->range);

    how = how ? how : texts_differ(arena, "", a->metric, b->metric);
    how = how ? how : texts_differ(arena, "steps from ", a->step_source, b->step_source);
    how = how ? how : texts_differ(arena, "the step marker ", a->step_marker, b->step_marker);
    return how ? how : regions_differ(arena, a, b);
}

const struct profile_check profile_checks[] = {
    {"device_mismatch", "GPUs", devices_differ},
    {"rank_mismatch", "ranks", ranks_differ},
    {"profiler_mismatch", "profilers or their settings", profilers_differ},
    {"workload_mismatch", "workloads", workloads_differ},
    {"measurement_mismatch", "measured regions", measurements_differ},
    {0},
};

/* A run without a sample is refused for that, and what else it lacks would only repeat it. */
const char *profile_check_runs(struct arena *arena, const struct profile_check *check,
                               const struct kept_runs *runs)
{
    const struct kept_run *first = NULL;

    for (uint32_t i = 0; i < runs->count; i++) {
        const struct kept_run *run = &runs->items[i];

        if (!run->sample_ns.is_set)
            continue;
        first = first ? first : run;
        const char *how = check->differ(arena, first->profile, run->profile);
        if (how)
            return text_format(arena, "the %s differ between %s and %s: %s", check->subject,
                               first->path, run->path, how);
    }
    return NULL;
}
