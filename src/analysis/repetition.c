/* A kernel that returns at even distances through most of the run marks a loop. Loops nest (a
 * request, a token, a layer), so the rarest such kernel is taken, unless a finer loop makes the
 * host wait once each time round: that is where a program reads its result and starts again. */
#include "analysis/repetition.h"

#include "analysis/samples.h"

#define FEWEST_LAUNCHES 8
#define FEWEST_TURNS 3
#define MOST_LEVELS 8
/* No layer of a network launches this many kernels. */
#define WHOLE_MODEL_LAUNCHES 100

/* A kernel, or a whole graph replay. */
struct launch_token {
    uint32_t first, last; /* the operation that starts first, and the one that ends last */
    uint32_t key;         /* twice the name, plus one for a replay */
    uint32_t waits;       /* how often the host had waited for the GPU before it was launched */
};

/* The positions of one key among the tokens. */
struct turns {
    const uint32_t *order;
    uint32_t count;
};

struct candidate {
    struct turns turns;
    uint32_t period; /* the median distance */
    bool is_synced;
};

struct search {
    struct arena *arena;
    const struct view *view;
    VEC(struct launch_token) tokens;
    struct groups by_key;
    uint32_t keys;
    VEC(struct candidate) candidates;
    bool has_framework;
};

static uint32_t busiest_device(struct arena *arena, const struct view *view, uint32_t process)
{
    const struct trace *trace = view->trace;
    int64_t *busy_ns = NEW_ARRAY(arena, int64_t, trace->devices.count);
    uint32_t best = NONE;
    bool several = false;

    for (uint32_t i = 0; i < trace->streams.count; i++) {
        if (trace->streams.items[i].process != process)
            continue;
        several |= best != NONE && best != trace->streams.items[i].device;
        best = trace->streams.items[i].device;
    }
    for (uint32_t i = 0; i < trace->ops.count && several; i++) {
        const struct gpu_op *op = &trace->ops.items[i];
        const struct stream *stream = op_stream(trace, op);

        if (stream->process != process || !op_runs_code(op) || !view_has_op(view, i))
            continue;
        busy_ns[stream->device] += interval_length(op->time) + 1;
        if (busy_ns[stream->device] > busy_ns[best])
            best = stream->device;
    }
    return best;
}

static bool makes_host_wait(const struct trace *trace, uint32_t index)
{
    enum call_kind kind = call_kind(trace, &trace->calls.items[index]);

    if (kind != CALL_COPY)
        return kind == CALL_SYNCHRONIZATION;
    const struct gpu_op *op = call_first_op(trace, index);
    return !op || (op->kind == OP_COPY && op_transfer(trace, op)->direction == DEVICE_TO_HOST);
}

static void list_tokens(struct search *search, uint32_t process, uint32_t device)
{
    const struct trace *trace = search->view->trace;
    struct timeline line = view_device_ops(search->view, device);
    uint64_t replay = 0;
    uint32_t replay_token = 0, next_call = 0, waits = 0;

    VEC_RESERVE(search->arena, &search->tokens, line.count);
    for (uint32_t i = 0; i < line.count; i++) {
        const struct gpu_op *op = timeline_row(&line, i);
        bool in_graph = op->flags & OP_IN_GRAPH;

        if (!op_runs_code(op) || op_stream(trace, op)->process != process)
            continue;
        search->has_framework |= (search->view->traits[op->name] & KERNEL_PYTORCH) != 0;
        if (replay && op->correlation == replay) {
            struct launch_token *token = &search->tokens.items[replay_token];

            if (op->time.end_ns > trace->ops.items[token->last].time.end_ns)
                token->last = line.order[i];
            continue;
        }
        for (; op->call != NONE && next_call < op->call; next_call++)
            waits += makes_host_wait(trace, next_call) &&
                     thread_process(trace, trace->calls.items[next_call].thread) == process;
        if (in_graph) {
            replay = op->correlation;
            replay_token = search->tokens.count;
        }
        *VEC_PUSH(search->arena, &search->tokens) =
            (struct launch_token){line.order[i], line.order[i], op->name * 2 + in_graph, waits};
    }
}

static struct interval time_of(const struct search *search, uint32_t token)
{
    const struct gpu_op *ops = search->view->trace->ops.items;

    return (struct interval){ops[search->tokens.items[token].first].time.start_ns,
                             ops[search->tokens.items[token].last].time.end_ns};
}

static uint32_t key_of(const void *tokens, uint32_t row)
{
    return ((const struct launch_token *)tokens)[row].key;
}

static uint32_t distance_at(const struct turns *turns, uint32_t i)
{
    return turns->order[i + 1] - turns->order[i];
}

/* The median of up to 255 distances, spread over the run. */
static uint32_t usual_distance(const struct turns *turns)
{
    int64_t distances[255];
    size_t gaps = turns->count - 1, count = MIN(gaps, COUNT_OF(distances));

    for (size_t i = 0; i < count; i++)
        distances[i] = distance_at(turns, (uint32_t)(gaps * i / count));
    return (uint32_t)stats_select(distances, count, (count - 1) / 2);
}

static void consider_key(struct search *search, uint32_t key)
{
    const struct launch_token *tokens = search->tokens.items;
    struct candidate candidate = {.turns = {search->by_key.members + search->by_key.first[key],
                                            groups_size(&search->by_key, key)}};
    const struct turns *turns = &candidate.turns;
    uint64_t even = 0, synced = 0, gaps = turns->count - 1;

    candidate.period = usual_distance(turns);
    for (uint32_t i = 0; i < gaps; i++) {
        uint32_t distance = distance_at(turns, i);

        even += MAX(distance, candidate.period) - MIN(distance, candidate.period) <=
                candidate.period / 10;
        synced += tokens[turns->order[i + 1]].waits > tokens[turns->order[i]].waits;
    }
    candidate.is_synced = synced * 10 >= gaps * 9;
    bool covers = (even + 1) * candidate.period * 2 >= search->tokens.count;
    /* One kernel queued over and over is a loop only if it is a replay, or is waited for. */
    bool is_turn = candidate.period > 1 || candidate.is_synced || key % 2;
    if (even >= FEWEST_TURNS - 1 && even * 10 >= gaps * 7 && covers && is_turn)
        *VEC_PUSH(search->arena, &search->candidates) = candidate;
}

static int compare_candidates(const void *a, const void *b)
{
    const struct candidate *x = a, *y = b;

    return x->period != y->period ? COMPARE(y->period, x->period)
                                  : COMPARE(x->turns.order[0], y->turns.order[0]);
}

static bool is_same_level(const struct candidate *a, const struct candidate *b)
{
    return MAX(a->period, b->period) - MIN(a->period, b->period) <= a->period / 10;
}

static const struct candidate *choose_level(const struct search *search)
{
    const struct candidate *best = search->candidates.items, *level = best;

    for (uint32_t i = 1, levels = 1; i < search->candidates.count && levels < MOST_LEVELS; i++) {
        const struct candidate *candidate = &search->candidates.items[i];

        if (is_same_level(level, candidate))
            continue;
        level = candidate;
        levels++;
        /* Where the host waits after nearly every launch, a wait marks nothing. */
        const struct launch_token *last = &search->tokens.items[search->tokens.count - 1];
        if (candidate->is_synced && candidate->period >= FEWEST_LAUNCHES &&
            (uint64_t)last->waits * 4 < search->tokens.count)
            best = candidate;
    }
    return best;
}

/* The layers of one pass through a network repeat too, but they end in a head of other kernels. */
static bool is_single_pass(const struct search *search, const struct candidate *loop)
{
    const struct launch_token *tokens = search->tokens.items;
    uint32_t last = loop->turns.order[loop->turns.count - 1];

    if (!search->has_framework || loop->is_synced || loop->period >= WHOLE_MODEL_LAUNCHES ||
        tokens[last].key % 2)
        return false;
    for (uint32_t i = last; i < search->tokens.count; i++)
        if (groups_size(&search->by_key, tokens[i].key) * 2 < loop->turns.count)
            return true;
    return false;
}

static bool names_layer(const char *label)
{
    static const char *const lists[] = {"blocks.", "layers.", "layer.", "block."};

    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        const char *list = strstr(label, lists[i]);

        if (list && is_digit(list[strlen(lists[i])]))
            return true;
    }
    return false;
}

/* Ranges such as "blocks.7" come once a pass, so a loop with far more turns is the layers. */
static bool is_finer_than_passes(const struct search *search, uint32_t process,
                                 const struct candidate *loop)
{
    const struct trace *trace = search->view->trace;
    uint32_t *instances = NEW_ARRAY(search->arena, uint32_t, trace->strings.count);
    uint32_t layers = 0, passes = 0;

    for (uint32_t i = 0; i < trace->ranges.count; i++)
        instances[trace->ranges.items[i].name] +=
            thread_process(trace, trace->ranges.items[i].thread) == process;
    for (uint32_t label = 0; label < trace->strings.count; label++) {
        if (instances[label] > 0 && names_layer(trace_text(trace, label))) {
            layers++;
            passes = MAX(passes, instances[label]);
        }
    }
    return layers >= FEWEST_TURNS && loop->turns.count / FEWEST_TURNS >= passes;
}

/* Where a middle iteration begins: after the longest pause that follows a wait. */
static uint32_t start_by_wait(const struct search *search, const struct candidate *loop)
{
    const struct launch_token *tokens = search->tokens.items;
    uint32_t middle = (loop->turns.count - 1) / 2, best = loop->turns.order[middle + 1];
    int64_t longest_ns = INT64_MIN;

    for (uint32_t i = loop->turns.order[middle] + 1; i <= loop->turns.order[middle + 1]; i++) {
        int64_t pause_ns = time_of(search, i).start_ns - time_of(search, i - 1).end_ns;

        if (tokens[i].waits > tokens[i - 1].waits && pause_ns > longest_ns) {
            longest_ns = pause_ns;
            best = i;
        }
    }
    return best;
}

/* Picks the kernel of the loop that comes soonest in an iteration, so that unlike iterations are
 * cut alike. Returns how many launches come before it. */
static uint32_t choose_anchor(const struct search *search, const struct candidate **loop)
{
    const struct launch_token *tokens = search->tokens.items;
    const struct candidate *level = *loop;
    uint32_t start = level->is_synced ? start_by_wait(search, level) : 0, nearest = NONE, lead = 0;

    for (uint32_t i = 0; i < search->candidates.count; i++) {
        const struct candidate *candidate = &search->candidates.items[i];
        uint32_t at = 0;

        while (at < candidate->turns.count && candidate->turns.order[at] < start)
            at++;
        if (is_same_level(level, candidate) && at < candidate->turns.count &&
            candidate->turns.order[at] < nearest) {
            nearest = candidate->turns.order[at];
            *loop = candidate;
        }
    }
    if (level->is_synced)
        return nearest == NONE ? 0 : MIN(nearest - start, (*loop)->period - 1);
    const uint32_t *turns = (*loop)->turns.order;
    while (lead < turns[0] && lead + 1 < (*loop)->period &&
           tokens[turns[0] - lead - 1].key == tokens[turns[1] - lead - 1].key)
        lead++;
    return lead;
}

static struct interval_set slice_time(struct arena *arena, const struct search *search,
                                      const struct candidate *loop, uint32_t lead)
{
    struct interval_set slices = {NEW_ARRAY(arena, struct interval, loop->turns.count),
                                  loop->turns.count, loop->turns.count};
    uint32_t first = 0;

    for (uint32_t i = 0; i < loop->turns.count; i++) {
        uint32_t anchor = loop->turns.order[i], earliest = i ? loop->turns.order[i - 1] + 1 : 0;

        first = MAX(anchor - MIN(anchor, lead), earliest);
        if (i > 0)
            slices.items[i - 1].end_ns = time_of(search, first).start_ns;
        slices.items[i] = time_of(search, first);
    }
    struct interval *last = &slices.items[slices.count - 1];
    for (uint32_t i = first; i < MIN(first + loop->period, search->tokens.count); i++)
        last->end_ns = MAX(last->end_ns, time_of(search, i).end_ns);
    return slices;
}

static struct repetition find_loop(struct arena *arena, struct search *search, uint32_t process)
{
    search->by_key = groups_build(search->arena, search->tokens.count, search->keys, key_of,
                                  search->tokens.items);
    for (uint32_t key = 0; key < search->keys; key++)
        if (groups_size(&search->by_key, key) >= FEWEST_TURNS &&
            (search->tokens.count >= FEWEST_LAUNCHES || key % 2))
            consider_key(search, key);
    if (search->candidates.count == 0)
        return (struct repetition){0};
    VEC_SORT(&search->candidates, compare_candidates);
    const struct candidate *loop = choose_level(search);
    if (is_single_pass(search, loop) || is_finer_than_passes(search, process, loop))
        return (struct repetition){0};
    uint32_t lead = choose_anchor(search, &loop);
    return (struct repetition){slice_time(arena, search, loop, lead),
                               search->tokens.items[loop->turns.order[0]].key / 2};
}

struct repetition repetition_find(struct arena *arena, const struct view *view, uint32_t process)
{
    struct search search = {
        .arena = arena_child(arena), .view = view, .keys = view->trace->strings.count * 2};
    uint32_t device = busiest_device(search.arena, view, process);
    struct repetition found = {0};

    if (device != NONE) {
        list_tokens(&search, process, device);
        found = find_loop(arena, &search, process);
    }
    arena_free(search.arena);
    return found;
}
