/* A stream runs its work in order, and a dependent launch overlaps only its neighbours. A
 * duration that covers several whole later operations, and is far beyond both theirs and its
 * own kernel's usual one, is a bad end time stamp: ROCm's tracer writes them now and then. */
#include "trace/link.h"

#include "base/stats.h"

#define COVERED_AT_LEAST 3
#define TIMES_USUAL 10

struct suspect {
    uint32_t op;
    int64_t next_start_ns;
};

struct search {
    struct trace *trace;
    struct arena *arena;
    VEC(struct suspect) found;
};

static bool runs_in_order(const struct gpu_op *op)
{
    return !(op->flags & (OP_UNTIMED | OP_IN_GRAPH | OP_MIGRATION));
}

static void find_suspects(struct search *search)
{
    const struct trace *trace = search->trace;
    struct recent {
        uint32_t ops[COVERED_AT_LEAST], seen;
    } *streams = NEW_ARRAY(search->arena, struct recent, trace->streams.count);

    for (uint32_t i = 0; i < trace->ops.count; i++) {
        const struct gpu_op *op = &trace->ops.items[i];
        struct recent *recent = &streams[op->stream];

        if (!runs_in_order(op))
            continue;
        uint32_t *oldest = &recent->ops[recent->seen % COVERED_AT_LEAST];
        uint32_t next = recent->ops[(recent->seen + 1) % COVERED_AT_LEAST];
        if (recent->seen >= COVERED_AT_LEAST &&
            trace->ops.items[*oldest].time.end_ns > op->time.end_ns)
            *VEC_PUSH(search->arena, &search->found) =
                (struct suspect){*oldest, trace->ops.items[next].time.start_ns};
        *oldest = i;
        recent->seen++;
    }
}

static uint32_t name_of(const void *arg, uint32_t row)
{
    const struct gpu_op *op = &((const struct trace *)arg)->ops.items[row];

    return op->flags & OP_UNTIMED ? NONE : op->name;
}

/* The lower median of the durations of one name. */
static int64_t usual_duration(struct search *search, const struct groups *by_name, uint32_t name)
{
    const struct trace *trace = search->trace;
    struct timeline line = groups_timeline(by_name, name, trace->ops.items, sizeof(struct gpu_op));
    int64_t *durations = NEW_ARRAY(search->arena, int64_t, line.count);

    for (uint32_t i = 0; i < line.count; i++)
        durations[i] = interval_length(timeline_time(&line, i));
    return stats_select(durations, line.count, (line.count - 1) / 2);
}

void cut_overlong_ops(struct trace *trace)
{
    struct search search = {.trace = trace, .arena = arena_child(trace->arena)};

    find_suspects(&search);
    struct groups by_name = groups_build(search.arena, search.found.count ? trace->ops.count : 0,
                                         trace->strings.count, name_of, trace);
    int64_t *usual_ns = NEW_ARRAY(search.arena, int64_t, trace->strings.count);
    for (uint32_t i = 0; i < search.found.count; i++) {
        const struct suspect *suspect = &search.found.items[i];
        struct gpu_op *op = &trace->ops.items[suspect->op];
        int64_t recorded_ns = interval_length(op->time);

        if (usual_ns[op->name] == 0)
            usual_ns[op->name] = 1 + usual_duration(&search, &by_name, op->name);
        /* A kernel that ran once has no usual duration, and is judged by the room that it had. */
        int64_t plausible_ns = groups_size(&by_name, op->name) > 1
                                   ? usual_ns[op->name]
                                   : TIMES_USUAL * (suspect->next_start_ns - op->time.start_ns);
        if (recorded_ns < MILLISECOND || recorded_ns / TIMES_USUAL < plausible_ns)
            continue;
        *VEC_PUSH(trace->arena, &trace->cuts) = (struct cut){suspect->op, recorded_ns};
        op->time.end_ns = suspect->next_start_ns;
    }
    arena_free(search.arena);
}
