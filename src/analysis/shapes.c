#include "analysis/shapes.h"

#include "analysis/operator_cost.h"
#include "analysis/samples.h"

/* What a kernel's name says of its arithmetic. */
enum method { METHOD_KNOWN = 1, METHOD_TF32 = 2, METHOD_SHORTCUT = 4 };

struct tally {
    uint32_t inputs, device, dtype; /* the key */
    struct shaped_work work;
    int64_t main_kernel_ns;
};

struct kernel_tally {
    uint32_t tally, name; /* the key */
    uint32_t call;        /* its first launch */
    int64_t ns;
};

/* The operator whose calls the sweep is among. */
struct instance {
    uint32_t span;
    VEC(uint32_t) kernels;
    bool lost_work;
};

struct shaping {
    struct arena *arena;
    const struct view *view;
    struct operator_cost *costs; /* for each row of inputs */
    uint32_t *owners;            /* for each span: the one that its work counts for, or NONE */
    bool *is_spent;              /* for each span: it only wraps another, or has been counted */
    bool *is_doubtful;           /* for each span: its work may not be what its inputs say */
    bool *is_cut;                /* for each operation */
    uint8_t *methods;            /* for each kernel's name */
    struct instance instance;
    TABLE(struct tally) tallies;
    TABLE(struct kernel_tally) kernels;
    int64_t unusable;
};

static enum operator_family family_of(const struct shaping *shaping, uint32_t span)
{
    return shaping->costs[shaping->view->trace->shaped.items[span].detail].family;
}

/* Only one level counts. Within a family it is the innermost, whose inputs are those that ran:
 * autocast and tensor subclasses record an operator again inside itself. A convolution that is
 * done by matrix products keeps their kernels. A product that is handed to an operator that we do
 * not know, such as a sparse or a 4-bit one, is not the product that it seems. */
static void choose_owners(struct shaping *shaping)
{
    const struct span_set *spans = &shaping->view->trace->shaped;

    for (uint32_t i = 0; i < spans->count; i++) {
        uint32_t parent = spans->items[i].parent;
        uint32_t outer = parent == NONE ? NONE : shaping->owners[parent];
        enum operator_family family = family_of(shaping, i);

        if (outer == NONE) {
            shaping->owners[i] = family == FAMILY_NONE ? NONE : i;
        } else if (family == family_of(shaping, outer)) {
            shaping->owners[i] = i;
            shaping->is_spent[outer] = true;
        } else {
            shaping->owners[i] = outer;
            shaping->is_doubtful[outer] |= family_of(shaping, outer) == FAMILY_MATMUL;
        }
    }
}

/* Winograd's method, Fourier transforms and sparse kernels do less arithmetic than the shapes
 * say, and would seem to beat the hardware. */
static unsigned method_of(struct shaping *shaping, uint32_t name)
{
    static const char *const tf32[] = {"tf32", "xf32", "tensorop", "s1688", "_S_MX_", NULL};
    static const char *const shortcuts[] = {"winograd", "Sp3AsmConv", "fft",
                                            "sparse",   "csrm",       NULL};
    const char *text = trace_text(shaping->view->trace, name);

    if (shaping->methods[name])
        return shaping->methods[name];
    /* From Ampere on, efficient attention builds its FP32 products out of TF32 ones. */
    bool is_tf32 =
        text_has_any(text, tf32) || (strstr(text, "fmha_cutlass") && strstr(text, "_sm80"));
    shaping->methods[name] = METHOD_KNOWN | (is_tf32 ? METHOD_TF32 : 0) |
                             (text_has_any(text, shortcuts) ? METHOD_SHORTCUT : 0);
    return shaping->methods[name];
}

static void tally_instance(struct shaping *shaping, struct tally key, int64_t kernel_ns)
{
    const struct trace *trace = shaping->view->trace;
    const struct operator_cost *cost = &shaping->costs[key.inputs];

    key.work = (struct shaped_work){
        .operator_name = trace_text(trace, trace->inputs.items[key.inputs].name),
        .shapes = cost->shapes,
        .dtype = key.dtype,
        .device = key.device,
        .least_ns = kernel_ns,
    };
    uint32_t row = TABLE_ADD(shaping->arena, &shaping->tallies, &key,
                             offsetof(struct tally, dtype) + sizeof key.dtype);
    struct shaped_work *work = &shaping->tallies.items[row].work;
    work->instances++;
    work->kernel_ns += kernel_ns;
    work->least_ns = MIN(work->least_ns, kernel_ns);
    work->flops = cost->flops * (double)work->instances;
    work->bytes = cost->bytes * (double)work->instances;
    for (uint32_t i = 0; i < shaping->instance.kernels.count; i++) {
        const struct gpu_op *op = &trace->ops.items[shaping->instance.kernels.items[i]];
        struct kernel_tally kernel = {row, op->name, op->call, 0};
        uint32_t at = TABLE_ADD(shaping->arena, &shaping->kernels, &kernel,
                                offsetof(struct kernel_tally, call));

        shaping->kernels.items[at].ns += interval_length(op->time);
    }
}

static void count_instance(struct shaping *shaping)
{
    const struct trace *trace = shaping->view->trace;
    const struct instance *instance = &shaping->instance;
    struct tally key = {.inputs = trace->shaped.items[instance->span].detail, .device = NONE};
    const struct operator_cost *cost = &shaping->costs[key.inputs];
    bool is_usable = cost->shapes && !instance->lost_work && !shaping->is_doubtful[instance->span];
    unsigned methods = 0;
    int64_t kernel_ns = 0;

    for (uint32_t i = 0; i < instance->kernels.count; i++) {
        uint32_t index = instance->kernels.items[i];
        const struct gpu_op *op = &trace->ops.items[index];
        uint32_t device = op_stream(trace, op)->device;

        if (!view_has_op(shaping->view, index))
            return;
        is_usable &= op->kind == OP_KERNEL && !(op->flags & OP_UNTIMED) &&
                     !shaping->is_cut[index] && (i == 0 || device == key.device);
        key.device = device;
        methods |= method_of(shaping, op->name);
        kernel_ns += interval_length(op->time);
    }
    key.dtype = cost->dtype == DTYPE_FP32 && (methods & METHOD_TF32) ? DTYPE_TF32 : cost->dtype;
    if (is_usable && kernel_ns > 0 && !(methods & METHOD_SHORTCUT))
        tally_instance(shaping, key, kernel_ns);
    else
        shaping->unusable++;
}

static void move_to_instance(struct shaping *shaping, uint32_t span)
{
    struct instance *instance = &shaping->instance;

    if (span == instance->span)
        return;
    if (instance->span != NONE && instance->kernels.count && !shaping->is_spent[instance->span]) {
        count_instance(shaping);
        shaping->is_spent[instance->span] = true;
    }
    instance->span = span;
    instance->kernels.count = 0;
    instance->lost_work = false;
}

/* Microsecond stamps can put a call's end just past its operator's; its middle is safe. */
static uint32_t span_of_call(const struct span_set *set, const struct call *call, uint32_t *hint)
{
    int64_t middle_ns = call->time.start_ns + interval_length(call->time) / 2;

    return span_around(set, call->thread, (struct interval){middle_ns, middle_ns}, hint);
}

/* Takes the kernels of one call and of the calls inside it, such as the driver's. Returns the
 * position after those. */
static uint32_t take_call(struct shaping *shaping, const struct timeline *calls, uint32_t first)
{
    const struct trace *trace = shaping->view->trace;
    const struct groups *ops = &trace->ops_by_call;
    const struct call *outer = timeline_row(calls, first);
    bool has_work = false, launches = false;
    uint32_t next = first;

    do {
        uint32_t call = calls->order[next++];
        enum call_kind kind = call_kind(trace, &trace->calls.items[call]);

        launches |= kind == CALL_LAUNCH || kind == CALL_GRAPH_LAUNCH;
        has_work |= groups_size(ops, call) > 0;
        for (uint32_t at = ops->first[call]; at < ops->first[call + 1]; at++)
            if (op_runs_code(&trace->ops.items[ops->members[at]]))
                *VEC_PUSH(shaping->arena, &shaping->instance.kernels) = ops->members[at];
    } while (next < calls->count && timeline_time(calls, next).start_ns < outer->time.end_ns &&
             timeline_time(calls, next).end_ns <= outer->time.end_ns);
    shaping->instance.lost_work |= launches && !has_work;
    return next;
}

static void sweep_thread(struct shaping *shaping, uint32_t thread)
{
    const struct trace *trace = shaping->view->trace;
    struct timeline calls = thread_calls(trace, thread);
    uint32_t hint = 0;

    for (uint32_t i = 0; i < calls.count;) {
        uint32_t span = span_of_call(&trace->shaped, timeline_row(&calls, i), &hint);

        move_to_instance(shaping, span == NONE ? NONE : shaping->owners[span]);
        i = shaping->instance.span == NONE ? i + 1 : take_call(shaping, &calls, i);
    }
    move_to_instance(shaping, NONE);
}

static void choose_main_kernels(struct shaping *shaping)
{
    const struct trace *trace = shaping->view->trace;

    for (uint32_t i = 0; i < shaping->kernels.count; i++) {
        const struct kernel_tally *kernel = &shaping->kernels.items[i];
        struct tally *tally = &shaping->tallies.items[kernel->tally];
        const char *name = trace_text(trace, kernel->name);
        uint32_t hint = 0;

        if (tally->work.kernel &&
            rank_by_time(kernel->ns, name, tally->main_kernel_ns, tally->work.kernel) > 0)
            continue;
        uint32_t span = span_of_call(&trace->operators, &trace->calls.items[kernel->call], &hint);
        tally->main_kernel_ns = kernel->ns;
        tally->work.kernel = name;
        tally->work.launcher = span == NONE ? tally->work.operator_name
                                            : trace_text(trace, trace->operators.items[span].name);
    }
}

static int compare_labels(const void *a, const void *b)
{
    const struct shaped_work *x = a, *y = b;
    int order = strcmp(x->launcher, y->launcher);

    order = order ? order : strcmp(x->shapes, y->shapes);
    return order ? order : COMPARE(x->dtype, y->dtype);
}

static int compare_times(const void *a, const void *b)
{
    const struct shaped_work *x = a, *y = b;
    int order = rank_by_time(x->kernel_ns, x->operator_name, y->kernel_ns, y->operator_name);

    order = order ? order : compare_labels(a, b);
    order = order ? order : COMPARE(x->device, y->device);
    order = order ? order : COMPARE(x->flops, y->flops);
    return order ? order : COMPARE(x->bytes, y->bytes);
}

static int compare_launchers(const void *a, const void *b)
{
    const struct shaped_work *x = a, *y = b;
    int order = strcmp(x->launcher, y->launcher);

    return order ? order : compare_times(a, b);
}

static void sum_by_launcher(struct shape_table *table)
{
    struct shaped_work *rows = table->by_launcher.items;
    uint32_t kept = 0;

    VEC_SORT(&table->by_launcher, compare_labels);
    for (uint32_t i = 0; i < table->by_launcher.count; i++) {
        if (kept == 0 || compare_labels(&rows[kept - 1], &rows[i]) != 0) {
            rows[kept++] = rows[i];
            continue;
        }
        struct shaped_work *sum = &rows[kept - 1];
        sum->instances += rows[i].instances;
        sum->kernel_ns += rows[i].kernel_ns;
        sum->least_ns = MIN(sum->least_ns, rows[i].least_ns);
        sum->flops += rows[i].flops;
        sum->bytes += rows[i].bytes;
    }
    table->by_launcher.count = kept;
    VEC_SORT(&table->by_launcher, compare_launchers);
}

static struct shaping start_shaping(struct arena *arena, const struct view *view)
{
    const struct trace *trace = view->trace;
    struct shaping shaping = {
        .arena = arena,
        .view = view,
        .costs = NEW_ARRAY(arena, struct operator_cost, trace->inputs.count),
        .owners = NEW_ARRAY(arena, uint32_t, trace->shaped.count),
        .is_spent = NEW_ARRAY(arena, bool, trace->shaped.count),
        .is_doubtful = NEW_ARRAY(arena, bool, trace->shaped.count),
        .is_cut = NEW_ARRAY(arena, bool, trace->ops.count),
        .methods = NEW_ARRAY(arena, uint8_t, trace->strings.count),
        .instance = {.span = NONE},
    };

    for (uint32_t i = 0; i < trace->inputs.count; i++)
        shaping.costs[i] = operator_cost(arena, trace, &trace->inputs.items[i]);
    for (uint32_t i = 0; i < trace->cuts.count; i++)
        shaping.is_cut[trace->cuts.items[i].op] = true;
    return shaping;
}

struct shape_table shapes_analyze(struct arena *arena, const struct view *view)
{
    struct shape_table table = {0};

    if (view->trace->shaped.count == 0)
        return table;
    struct shaping shaping = start_shaping(arena_child(arena), view);
    choose_owners(&shaping);
    for (uint32_t thread = 0; thread < view->trace->threads.count; thread++)
        sweep_thread(&shaping, thread);
    choose_main_kernels(&shaping);
    for (uint32_t i = 0; i < shaping.tallies.count; i++) {
        struct shaped_work work = shaping.tallies.items[i].work;

        work.shapes = text_copy(arena, slice_of(work.shapes));
        *VEC_PUSH(arena, &table.rows) = work;
        *VEC_PUSH(arena, &table.by_launcher) = work;
    }
    table.unusable = shaping.unusable;
    arena_free(shaping.arena);
    VEC_SORT(&table.rows, compare_times);
    sum_by_launcher(&table);
    return table;
}

const struct shaped_work *shapes_launched_by(const struct shape_table *table, const char *launcher,
                                             uint32_t *count)
{
    const struct shaped_work *rows = table->by_launcher.items;
    uint32_t first = 0, end = table->by_launcher.count;

    while (first < end) {
        uint32_t middle = first + (end - first) / 2;

        if (strcmp(rows[middle].launcher, launcher) < 0)
            first = middle + 1;
        else
            end = middle;
    }
    while (end < table->by_launcher.count && strcmp(rows[end].launcher, launcher) == 0)
        end++;
    *count = end - first;
    return *count ? &rows[first] : NULL;
}
