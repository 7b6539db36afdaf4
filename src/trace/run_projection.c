#include "trace/run_projection.h"

/* Far above any real figure, and far enough below 2^63 for sums. */
#define LARGEST_TIME_NS (UINT64_C(1) << 61)
#define LARGEST_BYTES (UINT64_C(1) << 50)

struct projector {
    struct arena *scratch;
    const struct run_trace *run;
    struct trace *trace;
    struct run_projection *result;
    uint32_t process;
    int64_t host_end_ns;
};

bool run_interval_of(uint64_t start_ns, uint64_t duration_ns, struct interval *time)
{
    if (start_ns > LARGEST_TIME_NS || duration_ns > LARGEST_TIME_NS)
        return false;
    *time = (struct interval){(int64_t)start_ns, (int64_t)(start_ns + duration_ns)};
    return trace_time_is_sound(*time);
}

bool run_device_is_host(const char *device)
{
    return text_starts(device, "cpu") || text_starts(device, "Cpu") || text_starts(device, "CPU");
}

static int64_t device_number(const char *device)
{
    const char *colon = strrchr(device, ':');

    return colon ? MAX(slice_integer(slice_of(colon + 1)), 0) : 0;
}

static uint32_t string_of(const struct projector *p, uint32_t text)
{
    return trace_string(p->trace, p->run->texts.items[text]);
}

static void add_host_row(struct projector *p, struct span_set *set, uint32_t thread, uint32_t name,
                         uint64_t start_ns, uint64_t duration_ns)
{
    struct span row = {.name = string_of(p, name), .thread = thread, .parent = NONE};

    if (!run_interval_of(start_ns, duration_ns, &row.time)) {
        p->trace->notes[NOTE_SKIPPED]++;
        return;
    }
    p->host_end_ns = MAX(p->host_end_ns, row.time.end_ns);
    trace_add_span(p->trace, set, row);
}

/* The format has no threads. An open span has no duration, and health reports it. */
static void add_spans_and_ops(struct projector *p)
{
    uint32_t thread = trace_thread(p->trace, p->process, 0, 0);

    for (uint32_t i = 0; i < p->run->spans.count; i++) {
        const struct run_span *span = &p->run->spans.items[i];

        if (span->is_closed)
            add_host_row(p, &p->trace->ranges, thread, span->name, span->start_ns,
                         span->duration_ns);
    }
    for (uint32_t i = 0; i < p->run->ops.count; i++) {
        const struct run_op *op = &p->run->ops.items[i];

        if (run_find_span(p->run, op->span_id) != NONE)
            add_host_row(p, &p->trace->operators, thread, op->name, op->timestamp_ns,
                         op->duration_ns);
    }
}

struct timed_memory {
    struct interval time;
    const struct run_memory *event;
};

struct storage {
    uint32_t device, id; /* the key */
    int64_t bytes;
    bool is_live;
};

static void follow_storage(struct projector *p, const struct timed_memory *timed,
                           struct storage *storage, uint32_t address)
{
    const char *device = run_text(p->run, storage->device);
    bool is_free = timed->event->action == RUN_FREE;
    struct run_peak blank = {.device = storage->device};

    /* An alias allocates nothing, and an unpaired free frees nothing. */
    if (is_free != storage->is_live)
        return;
    uint32_t row = TABLE_ADD(p->trace->arena, &p->result->peaks, &blank, sizeof blank.device);
    struct run_peak *peak = &p->result->peaks.items[row];

    storage->is_live = !is_free;
    storage->bytes = is_free ? storage->bytes : (int64_t)timed->event->bytes;
    peak->live_bytes += is_free ? -storage->bytes : storage->bytes;
    peak->allocations += !is_free;
    if (peak->live_bytes > peak->bytes) {
        peak->bytes = peak->live_bytes;
        peak->at_ns = timed->time.start_ns;
    }
    if (!run_device_is_host(device))
        trace_add_memory_event(p->trace, (struct memory_event){.time = timed->time,
                                                               .bytes = storage->bytes,
                                                               .address = address,
                                                               .allocated_bytes = UNKNOWN,
                                                               .reserved_bytes = UNKNOWN,
                                                               .device_id = device_number(device),
                                                               .process = p->process,
                                                               .is_free = is_free});
}

static void add_memory(struct projector *p)
{
    VEC(struct timed_memory) events = {0};
    TABLE(struct storage) storages = {0};

    for (uint32_t i = 0; i < p->run->memory.count; i++) {
        struct timed_memory timed = {.event = &p->run->memory.items[i]};

        if (timed.event->bytes <= LARGEST_BYTES &&
            run_interval_of(timed.event->timestamp_ns, 0, &timed.time))
            *VEC_PUSH(p->scratch, &events) = timed;
        else
            p->trace->notes[NOTE_SKIPPED]++;
    }
    VEC_SORT_BY_TIME(p->scratch, &events);
    for (uint32_t i = 0; i < events.count; i++) {
        const struct run_memory *event = events.items[i].event;
        struct storage key = {.device = event->device, .id = event->storage_id};
        uint32_t row = TABLE_ADD(p->scratch, &storages, &key, offsetof(struct storage, bytes));

        follow_storage(p, &events.items[i], &storages.items[row], row);
    }
}

static bool is_usable(const struct run_trace *run, const struct run_interval *interval,
                      struct interval *time)
{
    return interval->duration_ns > 0 && run_find_span(run, interval->span_id) != NONE &&
           run_interval_of(interval->start_ns, interval->duration_ns, time);
}

static int compare_clocks(const void *a, const void *b)
{
    const struct run_clock *x = a, *y = b;

    return x->busy_ns != y->busy_ns ? COMPARE(y->busy_ns, x->busy_ns)
           : x->device != y->device ? COMPARE(x->device, y->device)
                                    : COMPARE(x->clock_id, y->clock_id);
}

static void find_clocks(struct projector *p)
{
    struct arena *arena = p->trace->arena;
    TABLE(struct run_clock) clocks = {0};

    for (uint32_t i = 0; i < p->run->intervals.count; i++) {
        const struct run_interval *interval = &p->run->intervals.items[i];
        struct run_clock key = {.device = interval->device, .clock_id = interval->clock_id};
        struct interval time;

        if (!is_usable(p->run, interval, &time)) {
            p->trace->notes[NOTE_SKIPPED]++;
            continue;
        }
        uint32_t row = TABLE_ADD(p->scratch, &clocks, &key, offsetof(struct run_clock, intervals));

        clocks.items[row].intervals++;
        *VEC_PUSH(arena, &clocks.items[row].busy) = time;
    }
    for (uint32_t i = 0; i < clocks.count; i++) {
        interval_set_normalize(arena, &clocks.items[i].busy);
        clocks.items[i].busy_ns = interval_set_length(&clocks.items[i].busy);
        *VEC_PUSH(arena, &p->result->clocks) = clocks.items[i];
    }
    VEC_SORT(&p->result->clocks, compare_clocks);
}

static void add_device_work(struct projector *p, const struct run_clock *clock)
{
    struct trace *trace = p->trace;
    struct launch unrecorded = LAUNCH_UNRECORDED;
    uint32_t launch = TABLE_INTERN(trace->arena, &trace->launches, &unrecorded);
    uint32_t device = trace_device(trace, 0, device_number(run_text(p->run, clock->device)));
    int64_t shift_ns = p->host_end_ns + SECOND - clock->busy.items[0].start_ns;
    struct strings streams = {0};

    for (uint32_t i = 0; i < p->run->intervals.count; i++) {
        const struct run_interval *interval = &p->run->intervals.items[i];
        struct interval time;

        if (interval->device != clock->device || interval->clock_id != clock->clock_id ||
            !is_usable(p->run, interval, &time))
            continue;
        uint32_t stream =
            strings_add(p->scratch, &streams, p->run->texts.items[interval->stream_id]);
        uint32_t span = run_find_span(p->run, interval->span_id);

        trace_add_op(
            trace, (struct gpu_op){.time = {time.start_ns + shift_ns, time.end_ns + shift_ns},
                                   .name = string_of(p, p->run->spans.items[span].name),
                                   .stream = trace_stream(
                                       trace, (struct stream){stream, UNKNOWN, p->process, device}),
                                   .call = NONE,
                                   .detail = launch,
                                   .links = NONE,
                                   .kind = OP_KERNEL});
    }
}

void run_project(struct arena *scratch, const struct run_trace *run, struct trace *trace)
{
    struct projector p = {.scratch = scratch,
                          .run = run,
                          .trace = trace,
                          .result = NEW(trace->arena, struct run_projection),
                          .process = trace_process(trace, 0, 0)};

    p.result->whole = run;
    trace->run = p.result;
    add_spans_and_ops(&p);
    add_memory(&p);
    find_clocks(&p);
    if (p.result->clocks.count > 0)
        add_device_work(&p, p.result->clocks.items);
}
