#include "analysis/region.h"

struct walk {
    struct arena *arena;
    const struct run_trace *run;
    struct interval *times;       /* of each span that is inside, clipped to its parent */
    bool *is_inside;              /* the measured span and its descendants */
    struct interval_set *covered; /* for each span: by its children, and then by its ops too */
    struct region_row *by_name;
};

static bool time_of(const struct run_trace *run, const struct run_span *span, struct interval *time)
{
    return run_interval_of(span->start_ns,
                           span->is_closed
                               ? span->duration_ns
                               : run_subtract(run->terminal.timestamp_ns, span->start_ns),
                           time);
}

static uint32_t only_measured(const struct run_trace *run)
{
    uint32_t found = NONE;

    for (uint32_t i = 0; i < run->spans.count; i++) {
        if (run->spans.items[i].is_measured && found != NONE)
            return NONE;
        if (run->spans.items[i].is_measured)
            found = i;
    }
    return found;
}

static const char *last_open(const struct run_trace *run)
{
    const struct run_span *last = NULL;

    for (uint32_t i = 0; i < run->spans.count; i++) {
        const struct run_span *span = &run->spans.items[i];

        if (!span->is_closed && (!last || span->start_ns >= last->start_ns))
            last = span;
    }
    return last ? run_text(run, last->name) : NULL;
}

/* A span is queued once at most, so a cycle does no harm. */
static void descend(struct walk *walk, uint32_t measured)
{
    const struct run_trace *run = walk->run;
    uint32_t *first = arena_indexes(walk->arena, run->spans.count);
    uint32_t *next = arena_indexes(walk->arena, run->spans.count);
    VEC(uint32_t) queue = {0};

    for (uint32_t i = 0; i < run->spans.count; i++) {
        uint32_t parent = run_find_span(run, run->spans.items[i].parent_id);

        if (parent != NONE && i != measured) {
            next[i] = first[parent];
            first[parent] = i;
        }
    }
    *VEC_PUSH(walk->arena, &queue) = measured;
    for (uint32_t done = 0; done < queue.count; done++) {
        uint32_t span = queue.items[done];
        struct interval time;

        walk->is_inside[span] = true;
        for (uint32_t child = first[span]; child != NONE; child = next[child]) {
            if (!time_of(run, &run->spans.items[child], &time))
                continue;
            walk->times[child] = interval_clip(time, walk->times[span]);
            *VEC_PUSH(walk->arena, &walk->covered[span]) = walk->times[child];
            *VEC_PUSH(walk->arena, &queue) = child;
        }
        if (walk->covered[span].count > 0)
            interval_set_normalize(walk->arena, &walk->covered[span]);
    }
}

/* The span that holds the op, if that is inside; else NONE. */
static uint32_t place_op(const struct walk *walk, const struct run_op *op, struct interval *time)
{
    uint32_t span = run_find_span(walk->run, op->span_id);

    if (span == NONE || !walk->is_inside[span] ||
        !run_interval_of(op->timestamp_ns, op->duration_ns, time))
        return NONE;
    *time = interval_clip(*time, walk->times[span]);
    return span;
}

static void add_self_time(struct walk *walk, uint32_t name, uint32_t span, struct interval time)
{
    int64_t ns = interval_length(time) - interval_set_overlap(&walk->covered[span], time);
    struct region_row *row = &walk->by_name[name];

    row->self_ns += MIN(ns, INT64_MAX - row->self_ns);
}

static void add_ops(struct walk *walk)
{
    const struct run_trace *run = walk->run;
    struct interval time;

    for (uint32_t i = 0; i < run->ops.count; i++) {
        uint32_t span = place_op(walk, &run->ops.items[i], &time);

        if (span != NONE) {
            walk->by_name[run->ops.items[i].name].ops++;
            add_self_time(walk, run->ops.items[i].name, span, time);
        }
    }
    for (uint32_t i = 0; i < run->ops.count; i++) {
        uint32_t span = place_op(walk, &run->ops.items[i], &time);

        if (span != NONE)
            *VEC_PUSH(walk->arena, &walk->covered[span]) = time;
    }
}

static void add_spans(struct walk *walk, struct region *region)
{
    struct interval_set steps[RUN_NO_STEP] = {{0}};

    for (uint32_t i = 0; i < walk->run->spans.count; i++) {
        const struct run_span *span = &walk->run->spans.items[i];

        if (!walk->is_inside[i])
            continue;
        if (walk->covered[i].count > 0)
            interval_set_normalize(walk->arena, &walk->covered[i]);
        walk->by_name[span->name].spans++;
        add_self_time(walk, span->name, i, walk->times[i]);
        if (span->step < RUN_NO_STEP)
            *VEC_PUSH(walk->arena, &steps[span->step]) = walk->times[i];
    }
    for (size_t step = 0; step < RUN_NO_STEP; step++) {
        if (steps[step].count == 0)
            continue;
        interval_set_normalize(walk->arena, &steps[step]);
        region->step_ns[step] = interval_set_length(&steps[step]);
    }
}

static int compare_rows(const void *a, const void *b)
{
    const struct region_row *x = a, *y = b;

    return x->self_ns != y->self_ns ? COMPARE(y->self_ns, x->self_ns) : strcmp(x->name, y->name);
}

struct region region_analyze(struct arena *arena, const struct run_trace *run)
{
    struct region region = {.duration_ns = UNKNOWN,
                            .step_ns = {UNKNOWN, UNKNOWN, UNKNOWN},
                            .last_open = last_open(run)};
    uint32_t measured = only_measured(run);
    struct interval time;

    if (measured == NONE || !time_of(run, &run->spans.items[measured], &time))
        return region;
    struct arena *scratch = arena_child(arena);
    struct walk walk = {scratch,
                        run,
                        NEW_ARRAY(scratch, struct interval, run->spans.count),
                        NEW_ARRAY(scratch, bool, run->spans.count),
                        NEW_ARRAY(scratch, struct interval_set, run->spans.count),
                        NEW_ARRAY(scratch, struct region_row, run->texts.count)};
    int64_t left_ns = interval_length(time);

    region.name = run_text(run, run->spans.items[measured].name);
    region.duration_ns = interval_length(time);
    region.is_open = !run->spans.items[measured].is_closed;
    walk.times[measured] = time;
    descend(&walk, measured);
    add_ops(&walk);
    add_spans(&walk, &region);
    for (uint32_t name = 0; name < run->texts.count; name++) {
        struct region_row row = walk.by_name[name];

        if (row.spans + row.ops == 0)
            continue;
        row.name = run_text(run, name);
        region.overlaps |= row.self_ns > left_ns;
        left_ns -= MIN(row.self_ns, left_ns);
        *VEC_PUSH(arena, &region.rows) = row;
    }
    VEC_SORT(&region.rows, compare_rows);
    arena_free(scratch);
    return region;
}
