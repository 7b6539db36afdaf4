#include "evidence/series.h"

#include <inttypes.h>

#define APART_HINT "make a series of each"

static bool check_run(const struct kept_run *first, const struct kept_run *run, struct error *err)
{
    if (!first->profile != !run->profile)
        return error_set(err, ERROR_NO_MATCH, APART_HINT,
                         "of %s and %s, one holds a run trace and the other a profile", first->path,
                         run->path);
    if (!run->capture_step.is_set)
        return error_set(err, ERROR_NO_MATCH, "publish its recording with --capture-step",
                         "%s: has no capture step", run->path);
    if (!texts_match(first->entrypoint, run->entrypoint))
        return error_set(err, ERROR_NO_MATCH, APART_HINT, "%s and %s have different %s",
                         first->path, run->path, run->profile ? "workloads" : "entrypoints");
    if (run->trace && run->trace->provenance.phase != first->trace->provenance.phase)
        return error_set(err, ERROR_NO_MATCH, APART_HINT, "%s and %s have different phases",
                         first->path, run->path);
    return true;
}

static int by_step(const void *x, const void *y)
{
    const struct kept_run *a = x, *b = y;
    int order = COMPARE(a->capture_step.value, b->capture_step.value);

    return order ? order : strcmp(a->path, b->path);
}

static bool check_runs(struct arena *arena, struct kept_runs *runs, struct error *err)
{
    const struct kept_run *items = runs->items;

    for (uint32_t i = 0; i < runs->count; i++)
        if (!check_run(items, &items[i], err))
            return false;
    VEC_SORT(runs, by_step);
    for (uint32_t i = 1; i < runs->count; i++)
        if (items[i].capture_step.value == items[i - 1].capture_step.value)
            return error_set(err, ERROR_NO_MATCH,
                             "leave one out; `compare` takes repeats of a step",
                             "%s and %s are both of step %" PRIu64, items[i - 1].path,
                             items[i].path, items[i].capture_step.value);
    for (const struct profile_check *check = profile_checks; items->profile && check->code;
         check++) {
        const char *message = profile_check_runs(arena, check, runs);

        if (message)
            return error_set(err, ERROR_NO_MATCH, APART_HINT, "%s (%s)", message, check->code);
    }
    return true;
}

struct builder {
    struct series *series;
    struct strings names[CURVE_KINDS];
};

/* The prefix may match `name` or, if there is one, `label`. */
static void add_point(struct builder *b, enum curve_kind kind, const char *name, const char *label,
                      struct curve_point point)
{
    struct arena *arena = b->series->arena;
    struct curves *curves = &b->series->curves[kind];
    const char *prefix = b->series->label_prefix;

    if (prefix && !text_starts(name, prefix) && !(label && text_starts(label, prefix)))
        return;
    uint32_t id = strings_add(arena, &b->names[kind], slice_of(name));
    if (id == curves->count)
        *VEC_PUSH(arena, curves) = (struct curve){.name = name};
    *VEC_PUSH(arena, &curves->items[id].points) = point;
}

static void add_trace(struct builder *b, const struct kept_run *run)
{
    const struct run_trace *trace = run->trace;

    for (uint32_t i = 0; i < trace->stats.count; i++)
        add_point(b, CURVE_STATS, run_text(trace, trace->stats.items[i].label), NULL,
                  (struct curve_point){run, .stats = &trace->stats.items[i]});
    for (uint32_t i = 0; i < trace->gradients.count; i++) {
        const struct run_gradient *gradient = &trace->gradients.items[i];

        add_point(b, CURVE_GRADIENT,
                  text_format(b->series->arena, "%s/%s", run_text(trace, gradient->root),
                              run_text(trace, gradient->key)),
                  NULL, (struct curve_point){run, .gradient = gradient});
    }
}

static void add_parts(struct builder *b, enum curve_kind kind, const struct kept_run *run,
                      const struct sample_parts *parts)
{
    for (uint32_t i = 0; i < parts->count; i++)
        add_point(b, kind, parts->items[i].name, parts->items[i].label,
                  (struct curve_point){run, .part = &parts->items[i]});
}

static int by_name(const void *a, const void *b)
{
    return run_compare(((const struct curve *)a)->name, ((const struct curve *)b)->name);
}

const struct series *series_make(struct arena *arena, struct kept_runs runs,
                                 const char *label_prefix, struct error *err)
{
    struct series *series = NEW(arena, struct series);
    struct builder builder = {.series = series};

    if (!check_runs(arena, &runs, err))
        return NULL;
    *series = (struct series){.arena = arena,
                              .runs = runs,
                              .label_prefix = label_prefix,
                              .has_profiles = runs.items->profile != NULL};
    for (uint32_t i = 0; i < runs.count; i++) {
        const struct kept_run *run = &runs.items[i];

        if (run->trace) {
            series->metric = RUN_TRACE_METRIC;
            add_trace(&builder, run);
        } else if (run->profile && run->sample_ns.is_set) {
            series->metric = run->profile->metric;
            add_parts(&builder, CURVE_CAUSE, run, &run->profile->causes);
            add_parts(&builder, CURVE_KERNEL, run, &run->profile->kernels);
        }
    }
    for (enum curve_kind kind = 0; kind < CURVE_KINDS; kind++)
        VEC_SORT(&series->curves[kind], by_name);
    return series;
}
