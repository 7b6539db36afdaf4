#include "sections/timeline_detail.h"

#include <math.h>

#include "analysis/idle.h"

/* What a summarised timeline spends its rows on. */
#define ROWS_AT_OPENING 150000
#define ROWS_AT_GAP 5000
#define WORST_GAPS 8
#define MOST_LONG_ROWS 40000
#define MOST_STEPS 20000
#define MOST_NAMES 5000

/* Without steps, the opening shows about this many operations. */
#define OPENING_OPS 400

static const struct step *typical_step(const struct step_series *series)
{
    const struct step *best = NULL;
    double best_distance = INFINITY;

    for (uint32_t i = 0; series && i < series->steps.count; i++) {
        const struct step *step = &series->steps.items[i];

        if (!step_is_steady(step) || step->group != series->main_group ||
            step->group >= series->groups.count)
            continue;
        double distance =
            fabs((double)step->duration_ns - series->groups.items[step->group].duration.median);
        /* The wait before the first step's work lies outside the GPU's span, so it shows no gap. */
        if (distance < best_distance || best == series->steps.items) {
            best = step;
            best_distance = distance;
        }
    }
    return best;
}

struct timeline_opening timeline_opening(const struct report *report)
{
    const struct device_time *device = report->verdict.device;
    const struct step *step = typical_step(device->window.series);
    if (step) {
        struct interval both = interval_hull(step->host, step->work.hull);
        bool host_is_far_ahead = interval_length(both) / 2 > step->duration_ns;

        return (struct timeline_opening){host_is_far_ahead ? step->work.hull : both,
                                         "Typical step"};
    }
    struct timeline ops = view_device_ops(&report->analysis->view, device->device);
    struct interval steady = device->window.time;
    uint32_t first = timeline_rank(&ops, steady.start_ns - 1, 0);
    uint32_t end = timeline_rank(&ops, steady.end_ns, first);
    if (end - first > 5 * OPENING_OPS) {
        first += (end - first) / 2;
        return (struct timeline_opening){
            interval_hull(timeline_time(&ops, first), timeline_time(&ops, first + OPENING_OPS)),
            "Typical stretch"};
    }
    return (struct timeline_opening){steady, device->window.basis == STEADY_GIVEN ? "Chosen window"
                                             : device->window.basis == STEADY_WHOLE
                                                 ? "GPU work"
                                                 : "Steady state"};
}

static int64_t rows_starting_in(const struct tracks *tracks, struct interval time)
{
    int64_t count = 0;

    for (uint32_t i = 0; i < tracks->list.count; i++) {
        const struct timeline *rows = &tracks->list.items[i].rows;
        uint32_t first = timeline_rank(rows, time.start_ns - 1, 0);

        count += timeline_rank(rows, time.end_ns, first) - first;
    }
    return count;
}

/* `core` with equal margins, as wide as `most` rows allow; or as much of its start as they do. */
static struct interval window_around(const struct tracks *tracks, struct interval core,
                                     int64_t most)
{
    bool fits = rows_starting_in(tracks, core) <= most;
    struct interval best = {core.start_ns, fits ? core.end_ns : core.start_ns};
    int64_t low = 0, high = interval_length(fits ? tracks->extent : core);

    while (low < high) {
        int64_t ns = high - (high - low) / 2;
        struct interval tried = {core.start_ns, core.start_ns + (fits ? 0 : ns)};

        if (fits)
            tried =
                (struct interval){core.start_ns - MIN(ns, core.start_ns - tracks->extent.start_ns),
                                  core.end_ns + MIN(ns, tracks->extent.end_ns - core.end_ns)};
        if (rows_starting_in(tracks, tried) <= most) {
            best = tried;
            low = ns;
        } else {
            high = ns - 1;
        }
    }
    return best;
}

static void add_window(struct arena *arena, struct timeline_detail *detail, struct interval window)
{
    if (interval_length(window) > 0)
        *VEC_PUSH(arena, &detail->windows) = window;
}

/* The longest gaps of all, and the longest of each cause: the report points at those. */
static void add_gap_windows(struct arena *arena, const struct tracks *tracks,
                            struct timeline_detail *detail)
{
    const struct gap *worst[WORST_GAPS + IDLE_CAUSES] = {0};

    for (uint32_t i = 0; i < tracks->list.count; i++) {
        const struct track *track = &tracks->list.items[i];

        for (uint32_t at = 0; track->kind == TRACK_GAPS && at < track->rows.count; at++) {
            const struct gap *gap = timeline_row(&track->rows, at);
            const struct gap **of_cause = &worst[WORST_GAPS + gap->cause];

            if (!*of_cause || gap->idle_ns > (*of_cause)->idle_ns)
                *of_cause = gap;
            for (int n = WORST_GAPS; n-- > 0 && (!worst[n] || gap->idle_ns > worst[n]->idle_ns);) {
                if (n + 1 < WORST_GAPS)
                    worst[n + 1] = worst[n];
                worst[n] = gap;
            }
        }
    }
    for (size_t i = 0; i < COUNT_OF(worst); i++)
        if (worst[i])
            add_window(
                arena, detail,
                window_around(tracks, interval_clip(worst[i]->time, tracks->extent), ROWS_AT_GAP));
}

/* The least of 1 µs, 2 µs, 5 µs, 10 µs and so on that few enough rows reach. */
static int64_t long_threshold_ns(const struct tracks *tracks)
{
    int64_t limits[3 * 15], counts[COUNT_OF(limits)] = {0}, decade = MICROSECOND, longer = 0;

    for (size_t i = 0; i < COUNT_OF(limits); i += 3, decade *= 10) {
        limits[i] = decade;
        limits[i + 1] = 2 * decade;
        limits[i + 2] = 5 * decade;
    }
    for (uint32_t i = 0; i < tracks->list.count; i++) {
        const struct timeline *rows = &tracks->list.items[i].rows;

        for (uint32_t at = 0; at < rows->count; at++) {
            int64_t ns = interval_length(timeline_time(rows, at));

            for (size_t n = 0; n < COUNT_OF(limits) && ns >= limits[n]; n++)
                counts[n]++;
        }
    }
    while (longer + 1 < (int64_t)COUNT_OF(limits) && counts[longer] > MOST_LONG_ROWS)
        longer++;
    return limits[longer];
}

/* So that a link from the report to a kernel always has a launch to go to. */
static void keep_longest_launches(struct arena *arena, const struct analysis *analysis,
                                  struct timeline_detail *detail)
{
    const struct trace *trace = analysis->trace;
    uint32_t *longest = arena_indexes(arena, trace->strings.count);

    for (uint32_t i = 0; i < trace->ops.count; i++) {
        const struct gpu_op *op = &trace->ops.items[i];
        uint32_t *best = &longest[op->name];

        if (view_has_op(&analysis->view, i) && !(op->flags & OP_UNTIMED) &&
            (*best == NONE ||
             interval_length(op->time) > interval_length(trace->ops.items[*best].time)))
            *best = i;
    }
    for (uint32_t i = 0; i < MIN(analysis->kernels.all.count, MOST_NAMES); i++) {
        uint32_t name = analysis->kernels.all.items[i].string;

        if (longest[name] != NONE)
            detail->has_op[longest[name]] = true;
    }
}

/* Keeps the first work of each call that is kept, and then the call of all work that is. */
static void keep_links(const struct trace *trace, const struct tracks *tracks,
                       struct timeline_detail *detail, enum track_kind from)
{
    for (uint32_t i = 0; i < tracks->list.count; i++) {
        const struct track *track = &tracks->list.items[i];

        for (uint32_t at = 0; track->kind == from && at < track->rows.count; at++) {
            if (!timeline_keeps(detail, track, at))
                continue;
            uint32_t row = track->rows.order[at];
            const struct gpu_op *op =
                from == TRACK_CALLS ? call_first_op(trace, row) : &trace->ops.items[row];

            if (op && from == TRACK_CALLS)
                detail->has_op[op - trace->ops.items] = true;
            else if (op && op->call != NONE)
                detail->has_call[op->call] = true;
        }
    }
}

struct timeline_detail timeline_detail(struct arena *arena, const struct report *report,
                                       const struct tracks *tracks, struct interval opening)
{
    const struct trace *trace = report->analysis->trace;
    struct timeline_detail detail = {.is_whole = tracks->rows <= TIMELINE_MOST_ROWS};

    if (detail.is_whole)
        return detail;
    add_window(arena, &detail,
               window_around(tracks, interval_clip(opening, tracks->extent), ROWS_AT_OPENING));
    add_gap_windows(arena, tracks, &detail);
    interval_set_normalize(arena, &detail.windows);
    detail.long_ns = long_threshold_ns(tracks);
    detail.has_op = NEW_ARRAY(arena, bool, trace->ops.count);
    detail.has_call = NEW_ARRAY(arena, bool, trace->calls.count);
    keep_longest_launches(arena, report->analysis, &detail);
    keep_links(trace, tracks, &detail, TRACK_CALLS);
    keep_links(trace, tracks, &detail, TRACK_STREAM);
    return detail;
}

bool timeline_keeps(const struct timeline_detail *detail, const struct track *track,
                    uint32_t position)
{
    if (detail->is_whole || (track->kind == TRACK_STEPS && track->rows.count <= MOST_STEPS))
        return true;
    struct interval time = timeline_time(&track->rows, position);
    uint32_t row = track->rows.order[position];
    if (interval_length(time) >= detail->long_ns ||
        (track->kind == TRACK_STREAM && detail->has_op[row]) ||
        (track->kind == TRACK_CALLS && detail->has_call[row]))
        return true;
    uint32_t at = interval_set_seek(&detail->windows, time.start_ns);
    return at < detail->windows.count && detail->windows.items[at].start_ns <= time.end_ns;
}
