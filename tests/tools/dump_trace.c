/* Prints each row of a file's trace on a line, with tabs between the values and with names in
 * place of indexes, so that two readers can be compared. Usage: dump_trace FILE */
#include <inttypes.h>
#include <stdio.h>

#include "workflow/analyze.h"

#define NUMBERS(...)                                                                               \
    put_numbers((const int64_t[]){__VA_ARGS__},                                                    \
                sizeof((const int64_t[]){__VA_ARGS__}) / sizeof(int64_t))

static void put_numbers(const int64_t *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (numbers[i] == UNKNOWN)
            printf("\t");
        else
            printf("\t%" PRId64, numbers[i]);
    }
}

static void begin_row(const char *table, const char *name)
{
    printf("\n%s\t%s", table, name);
}

static int64_t pid_of(const struct trace *trace, uint32_t process)
{
    return trace->processes.items[process].pid;
}

static void put_thread(const struct trace *trace, uint32_t thread)
{
    NUMBERS(pid_of(trace, thread_process(trace, thread)), trace->threads.items[thread].tid);
}

static void put_op(const struct trace *trace, const struct gpu_op *op)
{
    static const char *const kinds[] = {"kernel", "copy", "memset", "graph"};
    const struct stream *stream = op_stream(trace, op);
    struct op_links links = {UNKNOWN, UNKNOWN, NONE, 0};

    if (op->links != NONE)
        links = trace->links.items[op->links];
    begin_row(kinds[op->kind], trace_text(trace, op->name));
    NUMBERS(op->time.start_ns, op->time.end_ns, (int64_t)op->correlation, stream->id,
            pid_of(trace, stream->process), trace->devices.items[stream->device].id, links.graph,
            links.node, op->flags, op->call == NONE ? UNKNOWN : op->call);
    if (op->detail != NONE && op->kind == OP_KERNEL) {
        const struct launch *launch = &trace->launches.items[op->detail];

        NUMBERS(launch->grid[0], launch->grid[1], launch->grid[2], launch->block[0],
                launch->block[1], launch->block[2], launch->registers, launch->shared_bytes,
                launch->scratch_bytes, launch->carveout_bytes);
    } else if (op->detail != NONE) {
        const struct transfer *transfer = op_transfer(trace, op);

        NUMBERS(transfer->bytes, transfer->host_memory, transfer->migration_cause);
        if (op->flags & OP_MIGRATION)
            NUMBERS(transfer->address);
    }
}

static void put_spans(const struct trace *trace, const char *table, const struct span_set *set)
{
    for (uint32_t i = 0; i < set->count; i++) {
        const struct span *span = &set->items[i];

        begin_row(table, trace_text(trace, span->name));
        NUMBERS(span->time.start_ns, span->time.end_ns);
        put_thread(trace, span->thread);
        printf("\t%s", trace_text(trace, span->detail));
    }
}

static void put_host(const struct trace *trace)
{
    for (uint32_t i = 0; i < trace->calls.count; i++) {
        const struct call *call = &trace->calls.items[i];

        begin_row("call", trace_text(trace, call->name));
        NUMBERS(call->time.start_ns, call->time.end_ns, (int64_t)call->correlation);
        put_thread(trace, call->thread);
    }
    put_spans(trace, "range", &trace->ranges);
    put_spans(trace, "operator", &trace->operators);
    for (uint32_t i = 0; i < trace->profiler_overhead.count; i++) {
        begin_row("overhead", "");
        NUMBERS(trace->profiler_overhead.items[i].start_ns,
                trace->profiler_overhead.items[i].end_ns);
    }
}

/* Those that say more than their name. */
static void put_messages(const struct trace *trace)
{
    for (uint32_t i = 0; i < trace->messages.count; i++) {
        const struct span *span = &trace->messages.items[i];
        const struct collective *collective = &trace->collectives.items[span->detail];

        if (collective->elements == UNKNOWN)
            continue;
        begin_row("message", trace_text(trace, collective->operation));
        NUMBERS(collective->elements, collective->element_bytes, collective->is_per_rank,
                collective->group_size);
        printf("\t%s", trace_text(trace, collective->group));
    }
}

static void put_events(const struct trace *trace)
{
    for (uint32_t i = 0; i < trace->waits.count; i++) {
        const struct wait *wait = &trace->waits.items[i];

        begin_row("wait", "");
        NUMBERS((int64_t)wait->correlation, wait->stream_id, wait->event, wait->event_use,
                pid_of(trace, wait->process), wait->kind);
    }
    for (uint32_t i = 0; i < trace->event_records.count; i++) {
        const struct event_record *record = &trace->event_records.items[i];

        begin_row("record", "");
        NUMBERS((int64_t)record->correlation, record->stream_id, record->event, record->event_use,
                pid_of(trace, record->process));
    }
    for (uint32_t i = 0; i < trace->memory_events.count; i++) {
        const struct memory_event *event = &trace->memory_events.items[i];

        begin_row("memory", event->is_free ? "free" : "allocate");
        NUMBERS(event->time.start_ns, event->bytes, event->address, event->device_id,
                pid_of(trace, event->process));
    }
    for (uint32_t i = 0; i < trace->page_events.count; i++) {
        const struct page_event *event = &trace->page_events.items[i];

        begin_row("page", "");
        NUMBERS(event->kind, event->time.start_ns, event->time.end_ns, event->faults,
                pid_of(trace, event->process),
                event->device == NONE ? UNKNOWN : trace->devices.items[event->device].id);
    }
}

static void put_devices(const struct trace *trace)
{
    for (uint32_t i = 0; i < trace->devices.count; i++) {
        const struct device *device = &trace->devices.items[i];
        const struct gpu_info *info = &device->info;

        begin_row("device", trace_text(trace, info->name));
        printf("\t%s", trace_text(trace, info->architecture));
        NUMBERS(device->id, device->number, info->units, info->memory_bytes, info->waves_per_unit,
                info->blocks_per_unit, info->registers_per_unit, info->shared_bytes_per_unit);
    }
}

static bool dump(void *arg, struct error *err)
{
    void **args = arg;
    struct control control = {0};
    const struct inputs inputs = {.items = (const char **)&args[1], .count = 1};
    const struct trace *trace =
        workflow_load(args[0], &inputs, knowledge_load(args[0]), &control, err);

    if (!trace)
        return false;
    printf("start\t");
    NUMBERS(trace->base_time_ns);
    begin_row("notes", "");
    put_numbers(trace->notes, NOTES);
    put_devices(trace);
    for (uint32_t i = 0; i < trace->ops.count; i++)
        put_op(trace, &trace->ops.items[i]);
    put_host(trace);
    put_messages(trace);
    put_events(trace);
    printf("\n");
    return true;
}

int main(int count, char **words)
{
    struct error err = {.message = "usage: dump_trace FILE"};
    struct arena *arena = arena_new(NULL);
    bool ok = arena && count == 2 && arena_try(arena, dump, (void *[]){arena, words[1]}, &err);

    if (!ok)
        fprintf(stderr, "%s\n", err.message);
    arena_free(arena);
    return !ok;
}
