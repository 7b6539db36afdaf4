#include "analysis/steady.h"

#define FEWEST_KERNELS 20
#define STALL_RATIO 10

/* A step owns the gap before its work, back to where its marker begins. */
static bool by_steps(struct steady *steady, const struct interval_set *loading,
                     struct interval span)
{
    const struct step_series *series = steady->series;
    const struct step *first = NULL, *last = NULL;

    for (uint32_t i = 0; series && i < series->steps.count; i++) {
        const struct step *step = &series->steps.items[i];

        if (!step_is_steady(step))
            continue;
        first = first ? first : step;
        last = step;
        steady->steps++;
    }
    if (!first)
        return false;
    int64_t start_ns = first->host.start_ns;
    if (first > series->steps.items && work_is_timed(&first[-1].work))
        start_ns = MAX(start_ns, first[-1].work.hull.end_ns);
    start_ns = MIN(start_ns, first->work.hull.start_ns);
    steady->time = interval_clip((struct interval){start_ns, last->work.hull.end_ns}, span);
    if (start_ns < span.start_ns)
        steady->lead_in_ns =
            interval_set_overlap(loading, (struct interval){start_ns, span.start_ns});
    return interval_length(steady->time) > 0;
}

/* Libraries load, tune and compile as each kernel first runs, so warm-up lasts as long as new
 * names keep coming. Names that first come in the second half belong to a later phase. */
static bool after_warmup(struct arena *arena, struct steady *steady, const struct view *view,
                         const struct timeline *line)
{
    bool *seen = NEW_ARRAY(arena, bool, view->trace->strings.count);
    uint32_t kernels = 0, position = 0;

    steady->time = INTERVAL_NOTHING;
    for (uint32_t i = 0; i < line->count; i++)
        kernels += op_runs_code(timeline_row(line, i));
    for (uint32_t i = 0; i < line->count && kernels >= FEWEST_KERNELS; i++) {
        const struct gpu_op *op = timeline_row(line, i);

        if (!op_runs_code(op))
            continue;
        if (!seen[op->name] && position < kernels / 2)
            steady->time.start_ns = op->time.start_ns;
        seen[op->name] = true;
        steady->time.end_ns = MAX(steady->time.end_ns, op->time.end_ns);
        position++;
    }
    return steady->time.start_ns < steady->time.end_ns;
}

/* What follows a loop is no warm-up. If it is much work, and not one last copy, it is judged too.
 */
static void take_in_later_work(struct steady *steady, const struct timeline *line,
                               struct interval span)
{
    int64_t inside_ns = 0, later_ns = 0, later_ops = 0;
    bool has_kernel = false;

    for (uint32_t i = 0; i < line->count; i++) {
        const struct gpu_op *op = timeline_row(line, i);

        if (op->time.end_ns > steady->time.end_ns) {
            later_ns += op->time.end_ns - MAX(op->time.start_ns, steady->time.end_ns);
            later_ops++;
            has_kernel |= op_runs_code(op);
        } else if (op->time.start_ns >= steady->time.start_ns && op_runs_code(op)) {
            inside_ns += interval_length(op->time);
        }
    }
    bool goes_on = span.end_ns - steady->time.end_ns > interval_length(steady->time) &&
                   later_ops >= FEWEST_KERNELS;
    if (goes_on || (later_ns > inside_ns / 2 && (has_kernel || later_ops >= 3))) {
        steady->basis = STEADY_AFTER_WARMUP;
        steady->time.end_ns = span.end_ns;
    }
}

/* Among few steps, a gap that comes once or twice may come in every one. */
static uint32_t stalls_allowed(const struct steady *steady)
{
    if (steady->basis == STEADY_STEPS)
        return steady->steps >= 6 ? 2 : steady->steps >= 4;
    return steady->basis == STEADY_AFTER_WARMUP ? MOST_STALLS : 0;
}

static void keep_longest(struct interval *longest, struct interval gap)
{
    for (int i = 0; i <= MOST_STALLS; i++) {
        if (interval_length(gap) > interval_length(longest[i])) {
            struct interval shorter = longest[i];

            longest[i] = gap;
            gap = shorter;
        }
    }
}

static void find_stalls(struct steady *steady, const struct timeline *line,
                        const struct interval_set *periods, const struct interval_set *loading)
{
    struct interval longest[MOST_STALLS + 1] = {{0}};
    int64_t reach_ns = steady->time.start_ns;
    uint32_t allowed = stalls_allowed(steady);

    for (uint32_t i = 0; i < line->count; i++) {
        struct interval time = timeline_time(line, i);
        struct interval gap =
            interval_clip((struct interval){reach_ns, time.start_ns}, steady->time);

        steady->ops +=
            time.start_ns >= steady->time.start_ns && time.start_ns < steady->time.end_ns;
        if (interval_length(gap) > interval_length(longest[MOST_STALLS]) &&
            interval_set_overlap(periods, gap) == interval_length(gap))
            keep_longest(longest, gap);
        reach_ns = MAX(reach_ns, time.end_ns);
    }
    for (uint32_t i = 0; i < allowed; i++) {
        int64_t gap_ns = interval_length(longest[i]);
        /* A loader with several workers starves the GPU in bursts, and will again. */
        bool is_loader = interval_set_overlap(loading, longest[i]) > gap_ns / 2;

        if (gap_ns / STALL_RATIO > interval_length(longest[allowed]) &&
            gap_ns > interval_length(steady->time) / 50 && !is_loader)
            steady->stalls[steady->stall_count++] = longest[i];
    }
    if (steady->stall_count == 2 && longest[1].start_ns < longest[0].start_ns) {
        steady->stalls[0] = longest[1];
        steady->stalls[1] = longest[0];
    }
}

/* The first instance's wait for the loader, once the GPU had finished other work. */
static int64_t lead_in_of_range(const struct view *view, uint32_t device, uint32_t process,
                                const struct interval_set *loading, int64_t start_ns)
{
    const struct interval_set *host = &view->host[process];

    if (host->count == 0 || host->items[0].start_ns >= start_ns)
        return 0;
    int64_t from_ns =
        view_idle_since(view, device, (struct interval){host->items[0].start_ns, start_ns});
    return interval_set_overlap(loading, (struct interval){from_ns, start_ns});
}

struct steady steady_find(struct arena *arena, const struct view *view,
                          const struct step_table *steps, uint32_t device, uint32_t process,
                          const struct interval_set *loading)
{
    const struct interval_set *periods = &view->periods[device];
    struct interval span = {periods->items[0].start_ns, periods->items[periods->count - 1].end_ns};
    struct timeline line = view_device_ops(view, device);
    struct steady steady = {.series = steps_of_process(steps, process)};

    if (view->window.start_ns != INT64_MIN)
        steady.basis = STEADY_GIVEN;
    else if (by_steps(&steady, loading, span))
        steady.basis = STEADY_STEPS;
    else if (!view->host && after_warmup(arena, &steady, view, &line))
        steady.basis = STEADY_AFTER_WARMUP;
    if (steady.basis == STEADY_AFTER_WARMUP ||
        (steady.basis == STEADY_STEPS && steady.series->source == STEPS_INFERRED))
        take_in_later_work(&steady, &line, span);
    if (steady.basis != STEADY_STEPS)
        steady.steps = 0;
    if (steady.basis != STEADY_STEPS || view->host)
        steady.lead_in_ns = 0;
    if (view->host && steady.basis != STEADY_GIVEN &&
        (steady.basis == STEADY_WHOLE || steady.time.start_ns == span.start_ns))
        steady.lead_in_ns = lead_in_of_range(view, device, process, loading, span.start_ns);
    if (steady.basis == STEADY_WHOLE || steady.basis == STEADY_GIVEN)
        steady.time = span;
    find_stalls(&steady, &line, periods, loading);
    return steady;
}
