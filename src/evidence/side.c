#include "evidence/side.h"

#define GRAPHS_NAME "(graph replays, recorded whole)"

static const struct step_series *steady_series(const struct device_time *device)
{
    const struct steady *window = &device->window;
    bool is_stepped = window->basis == STEADY_STEPS || window->basis == STEADY_GIVEN;

    return is_stepped && window->series && window->series->duration.count > 0 ? window->series
                                                                              : NULL;
}

/* By the rule that gave the steps their work: its launch where there is one, else its start. */
static bool is_in_steady_step(const struct side *side, const struct gpu_op *op)
{
    const struct trace *trace = side->analysis->trace;
    const struct step_series *series = side->series;
    bool by_launch = series->source != STEPS_INFERRED && trace->calls.count > 0;
    uint32_t low = 0, high = series->steps.count;

    if (op_stream(trace, op)->process != series->process ||
        (by_launch ? op->call == NONE : op->flags & OP_UNTIMED))
        return false;
    int64_t at_ns = by_launch ? trace->calls.items[op->call].time.start_ns : op->time.start_ns;
    while (high - low > 1) {
        uint32_t middle = low + (high - low) / 2;

        *(series->steps.items[middle].host.start_ns <= at_ns ? &low : &high) = middle;
    }
    const struct step *step = &series->steps.items[low];
    return at_ns >= step->host.start_ns && at_ns < step->host.end_ns && step_is_steady(step);
}

static bool is_in_scope(const struct side *side, enum scope scope, const struct gpu_op *op)
{
    struct interval steady = side->device->window.time;

    if (scope == SCOPE_STEPS)
        return is_in_steady_step(side, op);
    return scope == SCOPE_WHOLE ||
           (!(op->flags & OP_UNTIMED) && op->time.start_ns >= steady.start_ns &&
            op->time.start_ns < steady.end_ns);
}

static void add_copy(struct copy_usage *traffic, const struct gpu_op *op, int64_t bytes)
{
    traffic->count++;
    traffic->ns += interval_length(op->time);
    traffic->bytes =
        traffic->bytes == UNKNOWN || bytes == UNKNOWN ? UNKNOWN : traffic->bytes + bytes;
}

/* The whole scope's kernels and copies are in the analysis, which leaves it only the graphs. */
static void sweep(struct arena *arena, struct side *side, enum scope scope)
{
    const struct trace *trace = side->analysis->trace;
    struct arena *scratch = arena_child(arena);
    struct samples *durations = NEW_ARRAY(scratch, struct samples, side->kernels.count);
    uint32_t *row_of = arena_indexes(scratch, trace->strings.count);

    for (uint32_t i = 0; i < side->kernels.count && scope != SCOPE_WHOLE; i++)
        if (side->kernels.items[i].kernel)
            row_of[side->kernels.items[i].kernel->string] = i;
    for (uint32_t i = 0; i < trace->ops.count; i++) {
        const struct gpu_op *op = &trace->ops.items[i];

        if (!view_has_op(&side->analysis->view, i) || !is_in_scope(side, scope, op))
            continue;
        if (op->kind == OP_COPY && scope != SCOPE_WHOLE)
            add_copy(&side->copies[scope][op_transfer(trace, op)->direction], op,
                     op_transfer(trace, op)->bytes);
        uint32_t row = op->kind == OP_GRAPH    ? side->kernels.count - 1
                       : op->kind == OP_KERNEL ? row_of[op->name]
                                               : NONE;
        if (row >= side->kernels.count)
            continue;
        side->kernels.items[row].usage[scope].calls++;
        if (!(op->flags & OP_UNTIMED))
            *VEC_PUSH(scratch, &durations[row]) = interval_length(op->time);
    }
    for (uint32_t i = 0; i < side->kernels.count; i++)
        if (durations[i].count > 0)
            side->kernels.items[i].usage[scope].time =
                stats_of(durations[i].items, durations[i].count);
    arena_free(scratch);
}

static void list_kernels(struct arena *arena, struct side *side)
{
    const struct kernel_table *table = &side->analysis->kernels;
    struct usage none = {0, stats_of(NULL, 0)};

    for (uint32_t i = 0; i < table->all.count; i++) {
        const struct kernel *kernel = &table->all.items[i];

        *VEC_PUSH(arena, &side->kernels) = (struct side_kernel){
            kernel->name, kernel->label, kernel, {{kernel->calls, kernel->time}, none, none}};
    }
    if (table->graphs > 0)
        *VEC_PUSH(arena, &side->kernels) =
            (struct side_kernel){GRAPHS_NAME, GRAPHS_NAME, NULL, {none, none, none}};
}

static void list_copies(struct side *side)
{
    const struct copy_table *copies = &side->analysis->copies;

    side->knows_copies = copies->all.count > 0 || (side->device && side_explains_idle(side) &&
                                                   copies->calls_only.count == 0);
    for (uint32_t i = 0; i < copies->rows.count; i++) {
        const struct copy_row *row = &copies->rows.items[i];

        side->copies[SCOPE_WHOLE][row->direction] =
            (struct copy_usage){row->all.count, row->timed > 0 ? row->all.total_ns : UNKNOWN,
                             row->all.sized == row->all.count ? row->all.bytes : UNKNOWN};
    }
}

static void add_up(struct side *side, enum scope scope)
{
    int64_t timed = 0, ns = 0;

    for (uint32_t i = 0; i < side->kernels.count; i++) {
        const struct usage *usage = &side->kernels.items[i].usage[scope];

        side->launches[scope] += usage->calls;
        timed += usage->time.count;
        ns += usage->time.total;
    }
    side->kernel_ns[scope] = timed > 0 ? ns : UNKNOWN;
}

struct side side_measure(struct arena *arena, const struct analysis *analysis,
                         const struct quality *quality)
{
    struct side side = {.analysis = analysis, .quality = quality};

    /* Copies alone beside a summary of the kernels are no timeline of the run. */
    if (analysis->devices.rows.count > 0 && analysis->kernels.basis == BASIS_TIMELINE) {
        side.device = devices_busiest(&analysis->devices);
        side.series = steady_series(side.device);
    }
    list_kernels(arena, &side);
    list_copies(&side);
    if (side.device && analysis->kernels.graphs > 0)
        sweep(arena, &side, SCOPE_WHOLE);
    if (side.device)
        sweep(arena, &side, SCOPE_STEADY);
    if (side.series)
        sweep(arena, &side, SCOPE_STEPS);
    for (enum scope scope = 0; scope < SCOPES; scope++)
        add_up(&side, scope);
    return side;
}

const char *side_gpu(const struct side *side)
{
    const struct trace *trace = side->analysis->trace;
    uint32_t device = side->device ? side->device->device : 0;

    return device < trace->devices.count
               ? trace_text_or_null(trace, trace->devices.items[device].info.name)
               : NULL;
}
