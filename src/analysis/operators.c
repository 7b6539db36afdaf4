#include "analysis/operators.h"

/* Operators nest a few deep; a damaged file must not make the walk up them quadratic. */
#define DEEPEST 64

struct line_tally {
    uint32_t name, line;
    int64_t gpu_ns;
};

struct start {
    int64_t id;
    int64_t end; /* its row among the flow ends */
};

struct attribution {
    struct arena *arena;
    const struct view *view;
    struct operator_row *by_name;
    uint32_t *forward_of; /* for a backward operator, the forward one; else NONE */
    TABLE(struct line_tally) lines;
};

static uint32_t operator_at(const struct trace *trace, const struct flow_end *end)
{
    uint32_t hint = 0;

    return span_around(&trace->operators, end->thread, (struct interval){end->at_ns, end->at_ns},
                       &hint);
}

static void link_backward_operators(struct attribution *attribution)
{
    const struct trace *trace = attribution->view->trace;
    TABLE(struct start) starts = {0};

    attribution->forward_of = arena_indexes(attribution->arena, trace->operators.count);
    for (uint32_t i = 0; i < trace->flow_ends.count && trace->frames.count > 0; i++) {
        struct start start = {trace->flow_ends.items[i].id, i};

        if (trace->flow_ends.items[i].is_start)
            TABLE_ADD(attribution->arena, &starts, &start, sizeof start.id);
    }
    for (uint32_t i = 0; i < trace->flow_ends.count && starts.count > 0; i++) {
        const struct flow_end *end = &trace->flow_ends.items[i];
        uint32_t start = end->is_start ? NONE : TABLE_FIND(&starts, &end->id, sizeof end->id);
        uint32_t backward = start == NONE ? NONE : operator_at(trace, end);

        if (backward != NONE)
            attribution->forward_of[backward] =
                operator_at(trace, &trace->flow_ends.items[starts.items[start].end]);
    }
}

static uint32_t frame_around(const struct trace *trace, uint32_t thread, struct interval time)
{
    uint32_t hint = 0;
    uint32_t frame = trace->frames.count ? span_around(&trace->frames, thread, time, &hint) : NONE;

    return frame == NONE ? 0 : trace->frames.items[frame].name;
}

/* A backward operator has no Python of its own, and takes the line of its forward one. */
static uint32_t python_line(const struct attribution *attribution, uint32_t index)
{
    const struct trace *trace = attribution->view->trace;
    const struct span *operators = trace->operators.items;
    uint32_t line = frame_around(trace, operators[index].thread, operators[index].time);

    for (int depth = 0; !line && index != NONE && depth < DEEPEST; depth++) {
        uint32_t forward = attribution->forward_of[index];

        line = forward == NONE
                   ? operators[index].detail
                   : frame_around(trace, operators[forward].thread, operators[forward].time);
        index = operators[index].parent;
    }
    return line;
}

static void attribute_thread(struct attribution *attribution, uint32_t thread)
{
    const struct trace *trace = attribution->view->trace;
    struct timeline calls = thread_calls(trace, thread);
    uint32_t hint = 0;

    for (uint32_t i = 0; i < calls.count; i++) {
        struct work work = NO_WORK;

        work_add_call(&work, attribution->view, calls.order[i]);
        /* Microsecond stamps can put a call's end just past its operator's; its middle is safe. */
        struct interval time = timeline_time(&calls, i);
        time.start_ns = time.end_ns = time.start_ns + interval_length(time) / 2;
        uint32_t index = work.ops ? span_around(&trace->operators, thread, time, &hint) : NONE;
        if (index == NONE)
            continue;
        struct line_tally key = {trace->operators.items[index].name,
                                 python_line(attribution, index), 0};
        work_add(&attribution->by_name[key.name].work, &work);
        if (key.line) {
            uint32_t row = TABLE_ADD(attribution->arena, &attribution->lines, &key,
                                     offsetof(struct line_tally, gpu_ns));

            attribution->lines.items[row].gpu_ns += work.gpu_ns;
        }
    }
}

static void choose_lines(struct attribution *attribution)
{
    for (uint32_t i = 0; i < attribution->lines.count; i++) {
        const struct line_tally *tally = &attribution->lines.items[i];
        struct operator_row *row = &attribution->by_name[tally->name];
        const char *line = trace_text(attribution->view->trace, tally->line);

        if (!row->python_line ||
            rank_by_time(tally->gpu_ns, line, row->python_line_ns, row->python_line) < 0) {
            row->python_line = line;
            row->python_line_ns = tally->gpu_ns;
        }
    }
}

static int compare_rows(const void *a, const void *b)
{
    const struct operator_row *x = a, *y = b;

    return rank_by_time(x->work.gpu_ns, x->name, y->work.gpu_ns, y->name);
}

struct operator_table operators_analyze(struct arena *arena, const struct view *view)
{
    const struct trace *trace = view->trace;
    struct operator_table table = {0};

    if (trace->operators.count == 0)
        return table;
    struct attribution attribution = {.arena = arena_child(arena), .view = view};
    attribution.by_name = NEW_ARRAY(attribution.arena, struct operator_row, trace->strings.count);
    for (uint32_t i = 0; i < trace->operators.count; i++) {
        const struct span *span = &trace->operators.items[i];
        struct operator_row *row = &attribution.by_name[span->name];

        if (!row->name)
            *row = (struct operator_row){.name = trace_text(trace, span->name), .work = NO_WORK};
        if (view_has_span(view, span)) {
            row->calls++;
            row->host_ns += interval_length(span->time);
        }
    }
    link_backward_operators(&attribution);
    for (uint32_t thread = 0; thread < trace->threads.count; thread++)
        attribute_thread(&attribution, thread);
    choose_lines(&attribution);
    for (uint32_t name = 0; name < trace->strings.count; name++) {
        if (attribution.by_name[name].work.ops > 0)
            *VEC_PUSH(arena, &table.rows) = attribution.by_name[name];
        table.attributed_ns += attribution.by_name[name].work.gpu_ns;
    }
    VEC_SORT(&table.rows, compare_rows);
    arena_free(attribution.arena);
    return table;
}

struct code_place code_place_of(const struct trace *trace, uint32_t thread, struct interval time)
{
    uint32_t hint = 0, range = span_around(&trace->ranges, thread, time, &hint);
    struct code_place place = {.python_line = frame_around(trace, thread, time),
                               .range = range == NONE ? 0 : trace->ranges.items[range].name};

    for (uint32_t index = span_around(&trace->operators, thread, time, &hint); index != NONE;
         index = trace->operators.items[index].parent) {
        place.operator_name = trace->operators.items[index].name;
        if (!place.python_line)
            place.python_line = trace->operators.items[index].detail;
    }
    return place;
}
