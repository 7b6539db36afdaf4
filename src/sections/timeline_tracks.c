#include "sections/timeline_tracks.h"

#include <inttypes.h>

#include "analysis/idle.h"
#include "analysis/span_times.h"

/* A track, with what it is sorted by. */
struct placed {
    struct track track;
    int64_t key[6];
};

struct sorter {
    struct arena *arena;
    const struct analysis *analysis;
    const struct trace *trace;
    VEC(struct placed) placed;
    int64_t *device_ranks; /* UNKNOWN for one that processes share */
};

enum place { PLACE_STEPS, PLACE_GPU, PLACE_HOST };

static void place(struct sorter *s, struct placed placed)
{
    placed.key[5] = s->placed.count;
    *VEC_PUSH(s->arena, &s->placed) = placed;
}

static int compare_placed(const void *a, const void *b)
{
    const struct placed *x = a, *y = b;

    for (size_t i = 0; i < COUNT_OF(x->key); i++)
        if (x->key[i] != y->key[i])
            return COMPARE(x->key[i], y->key[i]);
    return 0;
}

/* One process that calls itself rank 0 need not be named. */
static const char *with_rank(const struct sorter *s, int64_t rank, const char *text)
{
    if (rank == UNKNOWN || (rank == 0 && s->trace->processes.count == 1))
        return text;
    return text_format(s->arena, "Rank %" PRId64 " · %s", rank, text);
}

static const char *device_title(const struct sorter *s, uint32_t index)
{
    const struct device *device = &s->trace->devices.items[index];

    return with_rank(s, s->device_ranks[index],
                     text_format(s->arena, "GPU %" PRId64 "%s%s", device->number,
                                 device->info.name ? " · " : "",
                                 trace_text(s->trace, device->info.name)));
}

static void add_steps(struct sorter *s, const struct step_series *series)
{
    VEC(struct step_mark) marks = {0};
    int64_t rank = s->trace->processes.items[series->process].rank;

    for (uint32_t i = 0; i < series->steps.count; i++) {
        const struct step *step = &series->steps.items[i];
        bool by_work = series->only_enqueues && work_is_timed(&step->work);

        *VEC_PUSH(s->arena, &marks) =
            (struct step_mark){by_work ? step->work.hull : step->host, step, i};
    }
    VEC_SORT_BY_TIME(s->arena, &marks);
    uint32_t *order = NEW_ARRAY(s->arena, uint32_t, marks.count);
    for (uint32_t i = 0; i < marks.count; i++)
        order[i] = i;
    const char *label = series->source == STEPS_INFERRED ? "Steps (inferred)" : "Steps";
    struct timeline rows = {marks.items, sizeof *marks.items, order, marks.count};
    if (marks.count)
        place(s, (struct placed){{TRACK_STEPS, "", with_rank(s, rank, label), NONE, rows},
                                 {rank, PLACE_STEPS, series->process}});
}

struct gap_list {
    const struct trace *trace;
    struct gaps gaps;
};

static uint32_t device_of_gap(const void *arg, uint32_t row)
{
    const struct gap_list *list = arg;

    return op_stream(list->trace, &list->trace->ops.items[list->gaps.items[row].op])->device;
}

static void add_gaps(struct sorter *s)
{
    struct gap_list list = {s->trace,
                            idle_list_gaps(s->arena, &s->analysis->view, &s->analysis->devices)};
    uint32_t devices = s->trace->devices.count;
    struct groups groups = groups_build(s->arena, list.gaps.count, devices, device_of_gap, &list);

    for (uint32_t i = 0; i < devices; i++) {
        struct timeline rows = groups_timeline(&groups, i, list.gaps.items, sizeof(struct gap));

        if (rows.count)
            place(s, (struct placed){{TRACK_GAPS, device_title(s, i), "Idle", i, rows},
                                     {s->device_ranks[i], PLACE_GPU,
                                      s->trace->devices.items[i].number, INT64_MIN, INT64_MIN}});
    }
}

static uint32_t stream_of_op(const void *arg, uint32_t row)
{
    const struct view *view = arg;
    const struct gpu_op *op = &view->trace->ops.items[row];

    return view_has_op(view, row) && !(op->flags & OP_UNTIMED) ? op->stream : NONE;
}

static void add_streams(struct sorter *s)
{
    const struct trace *trace = s->trace;
    struct groups groups = groups_build(s->arena, trace->ops.count, trace->streams.count,
                                        stream_of_op, &s->analysis->view);

    for (uint32_t i = 0; i < trace->streams.count; i++) {
        const struct stream *stream = &trace->streams.items[i];
        struct timeline rows = groups_timeline(&groups, i, trace->ops.items, sizeof(struct gpu_op));
        int64_t rank = s->device_ranks[stream->device];
        int64_t own_rank = trace->processes.items[stream->process].rank;

        if (!rows.count)
            continue;
        const char *label =
            stream->id != UNKNOWN      ? text_format(s->arena, "Stream %" PRId64, stream->id)
            : stream->queue != UNKNOWN ? text_format(s->arena, "Queue %" PRId64, stream->queue)
                                       : "Stream";
        if (stream->id != UNKNOWN && stream->queue > 0)
            label = text_format(s->arena, "%s, queue %" PRId64, label, stream->queue);
        if (rank == UNKNOWN)
            label = with_rank(s, own_rank, label);
        place(s, (struct placed){
                     {TRACK_STREAM, device_title(s, stream->device), label, stream->device, rows},
                     {rank, PLACE_GPU, trace->devices.items[stream->device].number, own_rank,
                      stream->id}});
    }
}

static uint32_t thread_of_span(const void *arg, uint32_t row)
{
    return ((const struct span_time *)arg)[row].span->thread;
}

static uint32_t thread_of_call(const void *arg, uint32_t row)
{
    const struct view *view = arg;
    struct work work = NO_WORK;

    if (!view_has_call(view, row)) {
        work_add_call(&work, view, row);
        if (!work.ops)
            return NONE;
    }
    return view->trace->calls.items[row].thread;
}

/* The busiest thread of each process comes first. */
static void add_threads(struct sorter *s)
{
    const struct trace *trace = s->trace;
    const struct view *view = &s->analysis->view;
    struct span_times spans = span_times_list(s->arena, view);
    uint32_t threads = trace->threads.count;
    struct groups of_spans =
        groups_build(s->arena, spans.count, threads, thread_of_span, spans.items);
    struct groups of_calls =
        groups_build(s->arena, trace->calls.count, threads, thread_of_call, view);

    for (uint32_t i = 0; i < threads; i++) {
        const struct thread *thread = &trace->threads.items[i];
        int64_t rank = trace->processes.items[thread->process].rank;
        struct timeline above = groups_timeline(&of_spans, i, spans.items, sizeof *spans.items);
        struct timeline calls =
            groups_timeline(&of_calls, i, trace->calls.items, sizeof(struct call));
        const char *group = with_rank(
            s, rank,
            thread->tid == UNKNOWN ? "Host thread"
                                   : text_format(s->arena, "Host thread %" PRId64, thread->tid));
        struct placed placed = {.key = {rank == UNKNOWN ? INT64_MAX : rank, PLACE_HOST,
                                        thread->process, -(int64_t)calls.count, thread->tid}};

        placed.track =
            (struct track){TRACK_SPANS, group,
                           trace->operators.count ? "Ranges, operators" : "Ranges", NONE, above};
        if (above.count)
            place(s, placed);
        placed.track = (struct track){TRACK_CALLS, group, "API calls", NONE, calls};
        if (calls.count)
            place(s, placed);
    }
}

struct tracks timeline_tracks(struct arena *arena, const struct analysis *analysis)
{
    struct sorter s = {.arena = arena, .analysis = analysis, .trace = analysis->trace};
    struct tracks tracks = {.extent = INTERVAL_NOTHING};

    s.device_ranks = NEW_ARRAY(arena, int64_t, s.trace->devices.count);
    for (uint32_t i = 0; i < analysis->devices.rows.count; i++)
        s.device_ranks[analysis->devices.rows.items[i].device] =
            analysis->devices.rows.items[i].rank;
    for (uint32_t i = 0; i < analysis->steps.count; i++)
        add_steps(&s, &analysis->steps.items[i]);
    add_gaps(&s);
    add_streams(&s);
    add_threads(&s);
    VEC_SORT(&s.placed, compare_placed);
    for (uint32_t i = 0; i < s.placed.count; i++) {
        const struct track *track = &s.placed.items[i].track;

        *VEC_PUSH(arena, &tracks.list) = *track;
        tracks.rows += track->rows.count;
        for (uint32_t at = 0; at < track->rows.count; at++)
            tracks.extent = interval_hull(tracks.extent, timeline_time(&track->rows, at));
    }
    return tracks;
}
