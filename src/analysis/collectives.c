#include "analysis/collectives.h"

#include "analysis/roofline.h"

#define MOST_MESSAGE_BYTES (INT64_C(1) << 50)
#define MOST_GROUPED_CALLS 4096

struct collecting {
    struct arena *arena;
    const struct view *view;
    const struct trace *trace;
    int64_t job_ranks; /* or UNKNOWN */
    uint32_t hint;
};

static const struct collective *described_by(const struct trace *trace, uint32_t span)
{
    return &trace->collectives.items[trace->messages.items[span].detail];
}

static enum collective_type type_of(const struct trace *trace, const struct collective *collective)
{
    return collective_of_call(trace_text(trace, collective->operation));
}

/* A recorded group makes a description the fullest, then a size, then a name. */
static int fullness(const struct trace *trace, const struct collective *collective)
{
    bool has_size = collective->elements >= 0 && collective->element_bytes > 0;

    return type_of(trace, collective) == COLLECTIVE_UNKNOWN
               ? collective->group_size > 0 && has_size && collective->elements > 0
               : 1 + has_size + 2 * (collective->group_size > 0);
}

/* Grouped calls launch nothing until the group ends. Their kernel has a size only if one call
 * made it. */
static struct collective describe_group(const struct trace *trace, uint32_t end)
{
    const struct span_set *set = &trace->messages;
    struct timeline line =
        groups_timeline(&set->by_thread, set->items[end].thread, set->items, sizeof *set->items);
    uint32_t at = timeline_rank(&line, set->items[end].time.start_ns - 1, 0), sized = 0;
    struct collective found = collective_named(0);

    for (uint32_t seen = 0; at-- > 0 && seen < MOST_GROUPED_CALLS; seen++) {
        const struct collective *call = described_by(trace, line.order[at]);
        const char *name = trace_text(trace, call->operation);

        /* The calls of a group inside this one go into the same kernel. */
        if (strcmp(name, "ncclGroupEnd") == 0 && sized > 0)
            sized++;
        if (text_starts(name, "ncclGroup"))
            break;
        if (found.operation && type_of(trace, call) != type_of(trace, &found))
            return collective_named(0);
        sized += call->elements != UNKNOWN;
        found = fullness(trace, call) > fullness(trace, &found) ? *call : found;
    }
    if (type_of(trace, &found) == POINT_TO_POINT && sized != 1)
        return collective_named(0);
    return sized > 1 ? collective_named(found.operation) : found;
}

static struct collective describe(struct collecting *c, const struct gpu_op *op)
{
    const struct trace *trace = c->trace;
    struct collective best = collective_named(0);

    if (op->links != NONE && trace->links.items[op->links].collective != NONE)
        return trace->collectives.items[trace->links.items[op->links].collective];
    if (op->call == NONE || (op->flags & OP_IN_GRAPH))
        return best;
    const struct call *call = &trace->calls.items[op->call];
    for (uint32_t span = span_around(&trace->messages, call->thread, call->time, &c->hint);
         span != NONE; span = trace->messages.items[span].parent) {
        struct collective outer = *described_by(trace, span);

        if (strcmp(trace_text(trace, outer.operation), "ncclGroupEnd") == 0)
            outer = describe_group(trace, span);
        /* A framework's all-to-all is made of sends and receives. */
        if (fullness(trace, &outer) > fullness(trace, &best) ||
            (type_of(trace, &outer) == ALL_TO_ALL && type_of(trace, &best) == POINT_TO_POINT))
            best = outer;
    }
    return best;
}

static int64_t message_bytes(const struct collective *collective, int64_t ranks)
{
    int64_t times = collective->is_per_rank ? ranks : 1, bytes;

    if (collective->elements < 0 || collective->element_bytes <= 0 || times == UNKNOWN ||
        __builtin_mul_overflow(collective->elements, collective->element_bytes, &bytes) ||
        __builtin_mul_overflow(bytes, times, &bytes))
        return UNKNOWN;
    return bytes <= MOST_MESSAGE_BYTES ? bytes : UNKNOWN;
}

static struct collective_run make_run(struct collecting *c, uint32_t index)
{
    const struct gpu_op *op = &c->trace->ops.items[index];
    struct collective collective = describe(c, op);
    enum collective_type type = type_of(c->trace, &collective);
    int64_t ranks = collective.group_size > 0 ? collective.group_size : c->job_ranks;
    /* A job of several nodes nearly always has smaller groups too. */
    bool is_guess = collective.group_size <= 0 && ranks > GPUS_IN_A_NODE;

    return (struct collective_run){
        .time = op->time,
        .op = index,
        .type = type ? type : collective_of_kernel(trace_text(c->trace, op->name)),
        .bytes = message_bytes(&collective, is_guess ? UNKNOWN : ranks),
        .ranks = ranks,
        .sequence = collective.sequence < 0 ? UNKNOWN : collective.sequence,
        .ranks_are_assumed = collective.group_size <= 0 && ranks != UNKNOWN,
        .group = collective.group,
        .members = collective.members,
    };
}

static int64_t ranks_of_job(struct arena *arena, const struct view *view)
{
    const struct trace *trace = view->trace;
    bool *communicates = NEW_ARRAY(arena, bool, trace->devices.count);
    int64_t devices = 0;

    if (trace->world_size > 0)
        return trace->world_size;
    for (uint32_t i = 0; i < trace->ops.count; i++) {
        uint32_t device = op_stream(trace, &trace->ops.items[i])->device;

        if (view_is_communication(view, &trace->ops.items[i]) && !communicates[device]) {
            communicates[device] = true;
            devices++;
        }
    }
    return devices > 1 ? devices : UNKNOWN;
}

/* Where each link leads to another peer, a small group has only some of them. */
static double link_gbps(const struct peaks *peaks, const struct collective_run *run)
{
    double all_gbps = peaks->link.per_second / 1e9;
    int64_t peers = run->type == POINT_TO_POINT ? 1 : run->ranks == UNKNOWN ? 0 : run->ranks - 1;

    if (peaks->link.source == PEAK_GIVEN)
        return all_gbps;
    if (peers <= 0 || run->ranks > GPUS_IN_A_NODE)
        return NAN;
    return peaks->link_peers > 0
               ? all_gbps * (double)MIN(peers, peaks->link_peers) / (double)peaks->link_peers
               : all_gbps;
}

static void add_device(struct collecting *c, uint32_t device, struct collective_table *table)
{
    struct arena *scratch = arena_child(c->arena);
    struct timeline line = view_device_ops(c->view, device);
    struct interval_set compute = {0};
    uint32_t first = table->runs.count;

    for (uint32_t i = 0; i < line.count; i++) {
        const struct gpu_op *op = timeline_row(&line, i);

        if (view_is_communication(c->view, op))
            *VEC_PUSH(c->arena, &table->runs) = make_run(c, line.order[i]);
        else if (op_runs_code(op))
            interval_set_add(scratch, &compute, op->time);
    }
    struct peaks peaks = peaks_of_device(scratch, c->view, device);
    for (uint32_t i = first; i < table->runs.count; i++) {
        struct collective_run *run = &table->runs.items[i];

        run->hidden_ns = interval_set_overlap(&compute, run->time);
        run->peak_gbps = link_gbps(&peaks, run);
    }
    arena_free(scratch);
}

double bus_gbps(enum collective_type type, int64_t bytes, int64_t ranks, int64_t duration_ns)
{
    return bytes == UNKNOWN || duration_ns <= 0
               ? NAN
               : (double)bytes * collective_bus_factor(type, ranks) / (double)duration_ns;
}

static void add_to_class(struct collective_class *class, const struct collective_run *run)
{
    int64_t ns = interval_length(run->time);
    double gbps = collective_gbps(run);

    if (class->count++ == 0) {
        class->least_bytes = class->most_bytes = class->ranks = UNKNOWN;
        class->best_gbps = NAN;
    }
    class->type = run->type;
    class->ranks = MAX(class->ranks, run->ranks);
    class->total_ns += ns;
    class->hidden_ns += run->hidden_ns;
    class->most_bytes = MAX(class->most_bytes, run->bytes);
    if (run->bytes != UNKNOWN && (class->least_bytes == UNKNOWN || run->bytes < class->least_bytes))
        class->least_bytes = run->bytes;
    if (isnan(gbps))
        return;
    class->rated_ns += ns;
    class->bus_bytes += gbps * (double)ns;
    class->best_gbps = fmax(class->best_gbps, gbps);
    if (isnan(run->peak_gbps))
        return;
    class->judged_ns += ns;
    class->judged_bytes += gbps * (double)ns;
    class->peak_bytes += run->peak_gbps * (double)ns;
}

static int compare_classes(const void *a, const void *b)
{
    const struct collective_class *x = a, *y = b;

    if (x->total_ns != y->total_ns)
        return COMPARE(y->total_ns, x->total_ns);
    if (x->type != y->type)
        return COMPARE(x->type, y->type);
    return x->ranks != y->ranks ? COMPARE(x->ranks, y->ranks)
                                : COMPARE(x->most_bytes, y->most_bytes);
}

struct class_key {
    int64_t type, ranks, regime;
};

static void summarize(struct arena *arena, struct collective_table *table)
{
    TABLE(struct class_key) keys = {0};
    int64_t type_ns[COLLECTIVE_TYPES] = {0};

    for (uint32_t i = 0; i < table->runs.count; i++) {
        const struct collective_run *run = &table->runs.items[i];
        struct class_key key = {run->type, run->ranks, message_regime(run->bytes)};
        uint32_t row = TABLE_INTERN(arena, &keys, &key);

        if (row >= table->classes.count)
            *VEC_PUSH(arena, &table->classes) = (struct collective_class){0};
        add_to_class(&table->classes.items[row], run);
        add_to_class(&table->all, run);
        type_ns[run->type] += interval_length(run->time);
        table->unsized += run->bytes == UNKNOWN;
        table->assumed += run->ranks_are_assumed;
    }
    for (enum collective_type type = 0; type < COLLECTIVE_TYPES; type++)
        if (type_ns[type] > type_ns[table->all.type])
            table->all.type = type;
    VEC_SORT(&table->classes, compare_classes);
}

struct collective_table collectives_analyze(struct arena *arena, const struct view *view)
{
    const struct trace *trace = view->trace;
    struct collective_table table = {0};
    unsigned traits = 0;

    for (uint32_t i = 0; i < trace->strings.count; i++)
        traits |= view->traits[i];
    if (!(traits & KERNEL_COMMUNICATION))
        return table;
    struct collecting c = {arena, view, trace, ranks_of_job(arena, view), 0};
    for (uint32_t device = 0; device < trace->devices.count; device++)
        add_device(&c, device, &table);
    VEC_SORT_BY_TIME(arena, &table.runs);
    summarize(arena, &table);
    return table;
}
