#include "trace/merge.h"

struct merging {
    struct trace *trace;
    const struct trace *piece;
};

static uint32_t string(struct merging merging, uint32_t id)
{
    return trace_string(merging.trace, merging.piece->strings.items[id]);
}

/* Where neither file tells processes apart they are one. Otherwise their recordings match. */
static uint32_t process(struct merging merging, uint32_t index)
{
    const struct process *own = &merging.piece->processes.items[index];

    for (uint32_t i = 0; i < merging.trace->processes.count; i++)
        if (merging.trace->processes.items[i].recording == own->recording)
            return i;
    if (merging.trace->processes.count == 1 && merging.piece->processes.count == 1)
        return 0;
    return trace_process(merging.trace, own->recording, own->pid);
}

static uint32_t thread(struct merging merging, uint32_t index)
{
    const struct thread *own = &merging.piece->threads.items[index];

    return trace_thread(merging.trace, process(merging, own->process), own->tid, own->scope);
}

static uint32_t launch(struct merging merging, uint32_t index)
{
    return TABLE_INTERN(merging.trace->arena, &merging.trace->launches,
                        &merging.piece->launches.items[index]);
}

static uint32_t metric(struct merging merging, uint32_t index)
{
    const struct metric *own = &merging.piece->metrics.items[index];

    return trace_metric(merging.trace, merging.piece->strings.items[own->name],
                        merging.piece->strings.items[own->unit]);
}

static struct gpu_info gpu_info(struct merging merging, struct gpu_info info)
{
    info.name = string(merging, info.name);
    info.architecture = string(merging, info.architecture);
    return info;
}

static void merge_op(struct merging merging, struct gpu_op op)
{
    struct trace *trace = merging.trace;
    struct stream stream = *op_stream(merging.piece, &op);
    const struct device *device = &merging.piece->devices.items[stream.device];

    stream.process = process(merging, stream.process);
    stream.device = trace_device(trace, device->node, device->id);
    op.stream = trace_stream(trace, stream);
    op.name = string(merging, op.name);
    if (op.kind == OP_KERNEL)
        op.detail = launch(merging, op.detail);
    else if (op.kind != OP_GRAPH)
        op.detail = trace_transfer(trace, *op_transfer(merging.piece, &op));
    op.links = NONE;
    trace_add_op(trace, op);
}

static void merge_spans(struct merging merging, struct span_set *set, const struct span_set *more)
{
    for (uint32_t i = 0; i < more->count; i++) {
        struct span span = more->items[i];

        span.name = string(merging, span.name);
        span.detail = string(merging, span.detail);
        span.thread = thread(merging, span.thread);
        trace_add_span(merging.trace, set, span);
    }
}

void trace_merge_timeline(struct trace *trace, const struct trace *piece)
{
    struct merging merging = {trace, piece};

    for (uint32_t i = 0; i < piece->ops.count; i++)
        merge_op(merging, piece->ops.items[i]);
    for (uint32_t i = 0; i < piece->calls.count; i++) {
        struct call call = piece->calls.items[i];

        call.name = string(merging, call.name);
        call.thread = thread(merging, call.thread);
        trace_add_call(trace, call);
    }
    merge_spans(merging, &trace->ranges, &piece->ranges);
    merge_spans(merging, &trace->operators, &piece->operators);
    for (uint32_t i = 0; i < piece->memory_events.count; i++) {
        struct memory_event event = piece->memory_events.items[i];

        event.process = process(merging, event.process);
        trace_add_memory_event(trace, event);
    }
}

static void merge_counters(struct merging merging, uint32_t source)
{
    struct trace *trace = merging.trace;
    const struct trace *piece = merging.piece;
    uint32_t first = trace->profiled.count,
             *metrics = NEW_ARRAY(piece->arena, uint32_t, piece->metrics.count);

    for (uint32_t i = 0; i < piece->metrics.count; i++)
        metrics[i] = metric(merging, i);
    for (uint32_t i = 0; i < piece->profiled.count; i++) {
        struct profiled_launch profiled = piece->profiled.items[i];

        profiled.name = string(merging, profiled.name);
        profiled.launch = launch(merging, profiled.launch);
        profiled.source = source;
        *VEC_PUSH(trace->arena, &trace->profiled) = profiled;
    }
    for (uint32_t i = 0; i < piece->readings.count; i++) {
        const struct reading *reading = &piece->readings.items[i];

        trace_add_reading(trace, first + reading->profiled, metrics[reading->metric],
                          reading->value);
    }
    for (uint32_t i = 0; i < piece->samples.count; i++) {
        struct device_sample sample = piece->samples.items[i];

        sample.gpu = string(merging, sample.gpu);
        sample.gpu_name = string(merging, sample.gpu_name);
        sample.metric = metrics[sample.metric];
        *VEC_PUSH(trace->arena, &trace->samples) = sample;
    }
}

static void merge_hardware(struct merging merging)
{
    struct trace *trace = merging.trace;
    const struct trace *piece = merging.piece;

    for (uint32_t i = 0; i < piece->listed_gpus.count; i++) {
        struct listed_gpu gpu = piece->listed_gpus.items[i];

        gpu.info = gpu_info(merging, gpu.info);
        *VEC_PUSH(trace->arena, &trace->listed_gpus) = gpu;
    }
    for (uint32_t i = 0; i < piece->roofs.count; i++) {
        struct measured_roof roof = piece->roofs.items[i];

        roof.name = string(merging, roof.name);
        *VEC_PUSH(trace->arena, &trace->roofs) = roof;
    }
}

void trace_merge_measures(struct trace *trace, const struct trace *piece, uint32_t source,
                          unsigned kinds)
{
    struct merging merging = {trace, piece};

    for (uint32_t i = 0; i < piece->totals.count; i++) {
        struct total total = piece->totals.items[i];

        total.name = string(merging, total.name);
        total.domain = string(merging, total.domain);
        if (kinds & total_bit(&total))
            trace_add_total(trace, total);
    }
    for (uint32_t i = 0; i < piece->instructions.count; i++) {
        struct instruction instruction = piece->instructions.items[i];

        instruction.source = source;
        instruction.kernel = string(merging, instruction.kernel);
        instruction.text = string(merging, instruction.text);
        instruction.source_line = string(merging, instruction.source_line);
        instruction.reason = string(merging, instruction.reason);
        *VEC_PUSH(trace->arena, &trace->instructions) = instruction;
    }
    trace->lists_instructions |= piece->lists_instructions;
    merge_counters(merging, source);
    merge_hardware(merging);
}
