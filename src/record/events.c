/* Ops, tensors, memory, device intervals and edges. Each log_ function says why it refuses its
 * event, or else logs it and returns NULL. */
#include "record/elements.h"
#include "record/recorder.h"

static const char *device_or_default(const gpuscope_recorder *recorder, const char *device)
{
    return device ? device : recorder->device;
}

static bool is_within(const struct span_row *span, uint64_t start_ns, uint64_t duration_ns,
                      uint64_t now_ns)
{
    uint64_t end_ns = span->is_open ? now_ns : span->end_ns;

    return start_ns >= span->start_ns && start_ns <= end_ns && duration_ns <= end_ns - start_ns;
}

static void log_dense_bytes(struct log *log, const char *key, uint64_t given, uint64_t elements,
                            const char *dtype)
{
    if (given || gsr_dense_bytes(elements, dtype, &given))
        log_count(log, key, given);
}

static const char *log_op(gpuscope_recorder *recorder, gpuscope_span span, const gpuscope_op *op)
{
    struct log *log = &recorder->log;
    const struct span_row *row = recorder_span(recorder, span);
    uint64_t elements, now_ns = trace_now_ns(recorder);
    uint64_t start_ns = op->start_ns ? op->start_ns : now_ns - op->duration_ns;
    const char *fault = gsr_count_elements(op->shape, op->rank, &elements);

    if (fault || !row)
        return fault ? fault : UNKNOWN_SPAN;
    if (!op->name || !op->dtype)
        return "it needs a name and a dtype";
    for (size_t i = 0; i < op->input_count; i++)
        if (!op->inputs || !op->inputs[i])
            return "one of its inputs is NULL";
    if (!is_within(row, start_ns, op->duration_ns, now_ns))
        return "its time does not lie within its span";
    gsr_log_begin(log, "op");
    gsr_log_number(log, TOKEN_SPAN_ID, "span_id", span);
    gsr_log_text(log, "op_name", op->name);
    gsr_log_open(log, TOKEN_LIST, "inputs");
    for (size_t i = 0; i < op->input_count; i++)
        gsr_log_text(log, NULL, op->inputs[i]);
    gsr_log_close(log, TOKEN_LIST_END);
    gsr_log_text(log, "output", op->output);
    gsr_log_shape(log, op->shape, op->rank);
    gsr_log_text(log, "dtype", op->dtype);
    gsr_log_text(log, "device", device_or_default(recorder, op->device));
    log_count(log, "duration_ns", op->duration_ns);
    log_count(log, "timestamp_ns", start_ns);
    log_dense_bytes(log, "output_dense_bytes", op->output_dense_bytes, elements, op->dtype);
    log_count(log, "input_dense_bytes", op->input_dense_bytes);
    return NULL;
}

/* An op or a tensor that is lost may have been an activation. */
static gpuscope_evidence or_activations(const gpuscope_recorder *recorder, gpuscope_evidence sort)
{
    return recorder->coverage[sort] == GPUSCOPE_COVERAGE_COMPLETE ? sort
                                                                  : GPUSCOPE_EVIDENCE_ACTIVATIONS;
}

gpuscope_record_status gpuscope_record_op_sized(gpuscope_recorder *recorder, gpuscope_span span,
                                                const gpuscope_op *op, size_t size)
{
    gpuscope_record_status status = recorder ? gsr_event_enter(recorder) : GPUSCOPE_RECORD_OK;
    gpuscope_op ours;

    if (!recorder || status)
        return status;
    bool ok = gsr_take(&ours, sizeof ours, op, size, SIZE_UP_TO(gpuscope_op, input_dense_bytes));
    return gsr_event_leave(recorder, or_activations(recorder, GPUSCOPE_EVIDENCE_OPERATIONS), "op",
                           ok ? log_op(recorder, span, &ours) : UNKNOWN_STRUCT);
}

static const char *tensor_fault(const struct span_row *row, const gpuscope_tensor *tensor,
                                uint64_t *elements)
{
    const char *fault = gsr_count_elements(tensor->shape, tensor->rank, elements);

    if (fault || !row)
        return fault ? fault : UNKNOWN_SPAN;
    if (!tensor->id || !*tensor->id || !tensor->dtype)
        return "the tensor needs an id and a dtype";
    return (unsigned)tensor->category > GPUSCOPE_CATEGORY_BY_STEP
               ? "the tensor's category is not a gpuscope_category"
               : NULL;
}

static const char *category_name(const struct span_row *row, gpuscope_category category)
{
    static const char *const names[] = {"other", "parameter", "activation", "gradient",
                                        "optimizer"};
    static const char *const by_step[] = {"activation", "activation", "gradient", "optimizer"};

    return category == GPUSCOPE_CATEGORY_BY_STEP ? by_step[row->step] : names[category];
}

static const char *log_tensor(gpuscope_recorder *recorder, gpuscope_span span,
                              const gpuscope_tensor *tensor)
{
    struct log *log = &recorder->log;
    const struct span_row *row = recorder_span(recorder, span);
    uint64_t elements;
    const char *fault = tensor_fault(row, tensor, &elements);

    if (fault)
        return fault;
    gsr_log_begin(log, "tensor");
    gsr_log_number(log, TOKEN_SPAN_ID, "span_id", span);
    gsr_log_text(log, "tensor_id", tensor->id);
    gsr_log_text(log, "label", tensor->label);
    gsr_log_shape(log, tensor->shape, tensor->rank);
    gsr_log_text(log, "dtype", tensor->dtype);
    gsr_log_text(log, "device", device_or_default(recorder, tensor->device));
    gsr_log_number(log, TOKEN_FLAG, "requires_grad", tensor->requires_grad);
    log_dense_bytes(log, "dense_bytes", tensor->dense_bytes, elements, tensor->dtype);
    gsr_log_text(log, "category", category_name(row, tensor->category));
    return NULL;
}

gpuscope_record_status gpuscope_record_tensor_sized(gpuscope_recorder *recorder, gpuscope_span span,
                                                    const gpuscope_tensor *tensor, size_t size)
{
    gpuscope_record_status status = recorder ? gsr_event_enter(recorder) : GPUSCOPE_RECORD_OK;
    gpuscope_tensor ours;

    if (!recorder || status)
        return status;
    bool ok = gsr_take(&ours, sizeof ours, tensor, size, SIZE_UP_TO(gpuscope_tensor, dense_bytes));
    return gsr_event_leave(recorder, or_activations(recorder, GPUSCOPE_EVIDENCE_TENSORS), "tensor",
                           ok ? log_tensor(recorder, span, &ours) : UNKNOWN_STRUCT);
}

static const char *log_memory(gpuscope_recorder *recorder, gpuscope_span span,
                              const gpuscope_tensor *tensor, const gpuscope_memory *memory)
{
    struct log *log = &recorder->log;
    const struct span_row *row = recorder_span(recorder, span);
    uint64_t elements, now_ns = trace_now_ns(recorder);
    uint64_t at_ns = memory->timestamp_ns ? memory->timestamp_ns : now_ns;
    const char *fault = tensor_fault(row, tensor, &elements);

    if (fault)
        return fault;
    if ((unsigned)memory->action > GPUSCOPE_MEMORY_FREE)
        return "its action is not a gpuscope_memory_action";
    if (!is_within(row, at_ns, 0, now_ns))
        return "its time does not lie within its span";
    gsr_log_begin(log, "memory");
    log_count(log, "timestamp_ns", at_ns);
    gsr_log_text(log, "storage_id", tensor->storage_id ? tensor->storage_id : tensor->id);
    gsr_log_text(log, "tensor_id", tensor->id);
    gsr_log_number(log, TOKEN_SPAN_ID, "span_id", span);
    gsr_log_text(log, "op_name", memory->op_name);
    gsr_log_text(log, "device", device_or_default(recorder, tensor->device));
    log_count(log, "bytes", memory->bytes);
    gsr_log_text(log, "action", memory->action == GPUSCOPE_MEMORY_FREE ? "free" : "alloc");
    gsr_log_shape(log, tensor->shape, tensor->rank);
    gsr_log_text(log, "dtype", tensor->dtype);
    gsr_log_text(log, "category", category_name(row, tensor->category));
    return NULL;
}

gpuscope_record_status gpuscope_record_memory_sized(gpuscope_recorder *recorder, gpuscope_span span,
                                                    const gpuscope_tensor *tensor,
                                                    size_t tensor_size,
                                                    const gpuscope_memory *memory,
                                                    size_t memory_size)
{
    gpuscope_record_status status = recorder ? gsr_event_enter(recorder) : GPUSCOPE_RECORD_OK;
    gpuscope_tensor our_tensor;
    gpuscope_memory ours;

    if (!recorder || status)
        return status;
    bool ok = gsr_take(&our_tensor, sizeof our_tensor, tensor, tensor_size,
                       SIZE_UP_TO(gpuscope_tensor, dense_bytes)) &&
              gsr_take(&ours, sizeof ours, memory, memory_size,
                       SIZE_UP_TO(gpuscope_memory, timestamp_ns));
    return gsr_event_leave(recorder, GPUSCOPE_EVIDENCE_LOGICAL_MEMORY, "memory event",
                           ok ? log_memory(recorder, span, &our_tensor, &ours) : UNKNOWN_STRUCT);
}

static const char *log_sample(gpuscope_recorder *recorder, const gpuscope_device_memory *sample)
{
    static const char *const keys[] = {"used_bytes", "free_bytes", "reserved_bytes",
                                       "capacity_bytes"};
    const uint64_t *figures[] = {sample->used_bytes, sample->free_bytes, sample->reserved_bytes,
                                 sample->capacity_bytes};
    struct log *log = &recorder->log;
    uint64_t now_ns = trace_now_ns(recorder);

    if (!figures[0] && !figures[1] && !figures[2] && !figures[3])
        return "it has no figure";
    if (sample->timestamp_ns > now_ns)
        return "its time is in the future";
    gsr_log_begin(log, "device_memory");
    log_count(log, "timestamp_ns", sample->timestamp_ns ? sample->timestamp_ns : now_ns);
    gsr_log_text(log, "device", device_or_default(recorder, sample->device));
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (figures[i])
            log_count(log, keys[i], *figures[i]);
    return NULL;
}

gpuscope_record_status gpuscope_record_device_memory_sized(gpuscope_recorder *recorder,
                                                           const gpuscope_device_memory *sample,
                                                           size_t size)
{
    gpuscope_record_status status = recorder ? gsr_event_enter(recorder) : GPUSCOPE_RECORD_OK;
    gpuscope_device_memory ours;

    if (!recorder || status)
        return status;
    bool ok = gsr_take(&ours, sizeof ours, sample, size,
                       SIZE_UP_TO(gpuscope_device_memory, timestamp_ns));
    return gsr_event_leave(recorder, GPUSCOPE_EVIDENCE_PHYSICAL_MEMORY, "device memory sample",
                           ok ? log_sample(recorder, &ours) : UNKNOWN_STRUCT);
}

static const char *log_interval(gpuscope_recorder *recorder, gpuscope_span span,
                                const gpuscope_device_interval *interval)
{
    struct log *log = &recorder->log;

    if (!recorder_span(recorder, span))
        return UNKNOWN_SPAN;
    if (!interval->stream_id || !interval->clock_id || !interval->backend)
        return "it needs a stream_id, a clock_id and a backend";
    if (interval->duration_ns == 0)
        return "its duration is 0";
    gsr_log_begin(log, "device_interval");
    gsr_log_number(log, TOKEN_SPAN_ID, "span_id", span);
    gsr_log_text(log, "device", device_or_default(recorder, interval->device));
    gsr_log_text(log, "stream_id", interval->stream_id);
    gsr_log_text(log, "clock_id", interval->clock_id);
    gsr_log_text(log, "backend", interval->backend);
    log_count(log, "start_ns", interval->start_ns);
    log_count(log, "duration_ns", interval->duration_ns);
    return NULL;
}

gpuscope_record_status
gpuscope_record_device_interval_sized(gpuscope_recorder *recorder, gpuscope_span span,
                                      const gpuscope_device_interval *interval, size_t size)
{
    gpuscope_record_status status = recorder ? gsr_event_enter(recorder) : GPUSCOPE_RECORD_OK;
    gpuscope_device_interval ours;

    if (!recorder || status)
        return status;
    bool ok = gsr_take(&ours, sizeof ours, interval, size,
                       SIZE_UP_TO(gpuscope_device_interval, duration_ns));
    return gsr_event_leave(recorder, GPUSCOPE_EVIDENCE_DEVICE_TIMING, "device interval",
                           ok ? log_interval(recorder, span, &ours) : UNKNOWN_STRUCT);
}

static const char *log_call_edge(gpuscope_recorder *recorder, gpuscope_span from, gpuscope_span to,
                                 uint64_t duration_ns)
{
    struct log *log = &recorder->log;
    const struct span_row *row = recorder_span(recorder, to);

    if (!row || !recorder_span(recorder, from))
        return UNKNOWN_SPAN;
    if (row->parent != from)
        return "it does not lead from a parent to its child";
    if (row->is_open)
        return "the span that it leads to has not ended";
    if (duration_ns && duration_ns != row->end_ns - row->start_ns)
        return "its duration is not that of the span that it leads to";
    gsr_log_begin(log, "edge");
    gsr_log_text(log, "edge_kind", "call");
    gsr_log_number(log, TOKEN_SPAN_ID, "from_span", from);
    gsr_log_number(log, TOKEN_SPAN_ID, "to_span", to);
    log_count(log, "host_duration_ns", row->end_ns - row->start_ns);
    return NULL;
}

gpuscope_record_status gpuscope_record_call_edge(gpuscope_recorder *recorder, gpuscope_span from,
                                                 gpuscope_span to, uint64_t duration_ns)
{
    gpuscope_record_status status = recorder ? gsr_event_enter(recorder) : GPUSCOPE_RECORD_OK;

    if (!recorder || status)
        return status;
    return gsr_event_leave(recorder, NO_EVIDENCE, "call edge",
                           log_call_edge(recorder, from, to, duration_ns));
}

static const char *log_data_edge(struct log *log, const char *from, const char *to)
{
    if (!from || !*from || !to || !*to)
        return "it needs two tensor ids";
    gsr_log_begin(log, "edge");
    gsr_log_text(log, "edge_kind", "data");
    gsr_log_text(log, "from_tensor", from);
    gsr_log_text(log, "to_tensor", to);
    return NULL;
}

gpuscope_record_status gpuscope_record_data_edge(gpuscope_recorder *recorder,
                                                 const char *from_tensor, const char *to_tensor)
{
    gpuscope_record_status status = recorder ? gsr_event_enter(recorder) : GPUSCOPE_RECORD_OK;

    if (!recorder || status)
        return status;
    return gsr_event_leave(recorder, NO_EVIDENCE, "data edge",
                           log_data_edge(&recorder->log, from_tensor, to_tensor));
}
