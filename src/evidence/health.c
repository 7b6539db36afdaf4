/* The rules that a run trace must keep, checked in the order in which they are reported. */
#include <inttypes.h>

#include "evidence/derivation.h"

void health_add(struct derivation *d, bool is_error, const char *code, const char *format, ...)
{
    struct packet_health *health = &d->packet->health;
    va_list args;

    va_start(args, format);
    const char *message = text_vformat(d->arena, format, args);
    va_end(args);
    *VEC_PUSH(d->arena, &health->issues) = (struct packet_issue){is_error, code, message};
    health->error_count += is_error;
}

static const char *named(const struct derivation *d, uint32_t id)
{
    return derived_quote(d, run_text(d->run, id));
}

static void count_events(const struct run_trace *run, uint64_t *counts)
{
    counts[COUNT_SPANS] = run->spans.count;
    counts[COUNT_OPERATIONS] = run->ops.count;
    counts[COUNT_TENSORS] = run->tensors.count;
    counts[COUNT_MEMORY_EVENTS] = run->memory.count;
    counts[COUNT_SAMPLES] = run->samples.count;
    counts[COUNT_INTERVALS] = run->intervals.count;
    counts[COUNT_GRADIENTS] = run->gradients.count;
    for (uint32_t i = 0; i < run->spans.count; i++) {
        const struct run_span *span = &run->spans.items[i];

        counts[COUNT_CLOSED_SPANS] += span->is_closed;
        counts[COUNT_ROOT_SPANS] += span->parent_id == NONE;
        counts[COUNT_MEASURED_SPANS] += span->is_measured;
        if (span->step != RUN_NO_STEP)
            counts[COUNT_FORWARD_SPANS + span->step]++;
    }
    for (uint32_t i = 0; i < run->edges.count; i++)
        counts[run->edges.items[i].kind == RUN_CALL ? COUNT_CALL_EDGES : COUNT_DATA_EDGES]++;
}

static const char *first_blank(struct arena *arena, const struct run_tag *texts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (texts[i].value && run_is_blank(texts[i].value))
            return text_format(arena, "%s is blank", texts[i].key);
    return NULL;
}

const char *health_identity_fault(struct arena *arena, const struct run_identity *who)
{
    const struct run_tag texts[] = {
        {"implementation_id", who->implementation_id},
        {"workload_id", who->workload_id},
        {"model_id", who->model_id},
        {"config_id", who->config_id},
        {"data_id", who->data_id},
        {"seed_policy", who->seed_policy},
        {"precision", who->precision},
        {"device_state", who->device_state},
        {"pair_id", who->pair_id},
    };
    const char *blank = first_blank(arena, texts, COUNT_OF(texts));

    return blank                          ? blank
           : who->physical_batch == 0     ? "physical_batch is 0"
           : who->accumulation_steps == 0 ? "accumulation_steps is 0"
                                          : NULL;
}

/* NULL if it is valid. */
static const char *provenance_fault(struct arena *arena, const struct run_provenance *p)
{
    const struct run_tag texts[] = {
        {"run_id", p->run_id},         {"correlation_id", p->correlation_id},
        {"entrypoint", p->entrypoint}, {"timestamp", p->timestamp},
        {"device", p->device},
    };
    const char *blank = first_blank(arena, texts, COUNT_OF(texts));

    return blank                                ? blank
           : p->capture_step == 0               ? "capture_step is 0, but calls count from 1"
           : p->warmup_steps >= p->capture_step ? "warmup_steps is not below capture_step"
           : p->identity                        ? health_identity_fault(arena, p->identity)
                                                : NULL;
}

static void check_run(struct derivation *d)
{
    const struct packet_health *health = &d->packet->health;
    const char *fault = provenance_fault(d->scratch, &d->run->provenance);

    if (fault)
        health_add(d, true, "run_provenance_invalid", "in the meta event, %s", fault);
    if (!health->is_complete)
        health_add(d, false, "capture_failed", "%s", d->run->terminal.reason);
    if (health->coverage[COUNT_ROOT_SPANS] != 1)
        health_add(d, true, "root_count", "%" PRIu64 " spans have no parent; exactly one must",
                   health->coverage[COUNT_ROOT_SPANS]);
    if (health->is_complete && health->coverage[COUNT_MEASURED_SPANS] != 1)
        health_add(d, true, "measurement_count",
                   "%" PRIu64 " spans are marked as measured; exactly one must be",
                   health->coverage[COUNT_MEASURED_SPANS]);
}

static bool sticks_out(const struct run_trace *run, uint32_t span, uint64_t start_ns,
                       uint64_t duration_ns)
{
    const struct run_span *outer = span == NONE ? NULL : &run->spans.items[span];

    return outer && outer->is_closed &&
           (start_ns < outer->start_ns || run_add(start_ns, duration_ns) > run_span_end(outer));
}

static void check_spans(struct derivation *d)
{
    const struct run_trace *run = d->run;
    bool *has_top = NEW_ARRAY(d->scratch, bool, run->spans.count);

    for (uint32_t i = 0; i < d->descent_count; i++)
        has_top[d->descent[i]] = true;
    for (uint32_t i = 0; i < run->spans.count; i++) {
        const struct run_span *span = &run->spans.items[i];

        if (!span->is_closed)
            health_add(d, d->packet->health.is_complete, "open_span", "span %s never ends",
                       named(d, span->id));
        if (span->parent_id != NONE && d->parent[i] == NONE)
            health_add(d, true, "unknown_parent", "span %s has the parent %s, which is no span",
                       named(d, span->id), named(d, span->parent_id));
        if (span->is_closed && sticks_out(run, d->parent[i], span->start_ns, span->duration_ns))
            health_add(d, true, "child_outside_parent", "span %s is not inside its parent %s",
                       named(d, span->id), named(d, span->parent_id));
        if (!has_top[i])
            health_add(d, true, "span_cycle", "the parents of span %s go round in a circle",
                       named(d, span->id));
    }
}

static void check_span_id(struct derivation *d, const char *kind, uint32_t index, uint32_t id)
{
    if (run_find_span(d->run, id) == NONE)
        health_add(d, true, "unknown_span", "%s event %" PRIu32 " is in %s, which is no span", kind,
                   index + 1, named(d, id));
}

static void check_span_ids(struct derivation *d)
{
    const struct run_trace *run = d->run;

    for (uint32_t i = 0; i < run->ops.count; i++)
        check_span_id(d, "op", i, run->ops.items[i].span_id);
    for (uint32_t i = 0; i < run->tensors.count; i++)
        check_span_id(d, "tensor", i, run->tensors.items[i].span_id);
    for (uint32_t i = 0; i < run->stats.count; i++)
        check_span_id(d, "tensor_stats", i, run->stats.items[i].span_id);
    for (uint32_t i = 0; i < run->memory.count; i++)
        check_span_id(d, "memory", i, run->memory.items[i].span_id);
    for (uint32_t i = 0; i < run->intervals.count; i++)
        check_span_id(d, "device_interval", i, run->intervals.items[i].span_id);
}

static void check_events(struct derivation *d)
{
    const struct run_trace *run = d->run;

    for (uint32_t i = 0; i < run->intervals.count; i++)
        if (run->intervals.items[i].duration_ns == 0)
            health_add(d, true, "empty_device_interval", "a device interval of span %s lasts 0 ns",
                       named(d, run->intervals.items[i].span_id));
    for (uint32_t i = 0; i < run->ops.count; i++) {
        const struct run_op *op = &run->ops.items[i];

        if (sticks_out(run, run_find_span(run, op->span_id), op->timestamp_ns, op->duration_ns))
            health_add(d, true, "operation_outside_span",
                       "op %s at %" PRIu64 " ns is not inside its span %s", named(d, op->name),
                       op->timestamp_ns, named(d, op->span_id));
    }
    for (uint32_t i = 0; i < run->memory.count; i++) {
        const struct run_memory *event = &run->memory.items[i];

        if (sticks_out(run, run_find_span(run, event->span_id), event->timestamp_ns, 0))
            health_add(d, true, "memory_outside_span",
                       "the %s of storage %s at %" PRIu64 " ns is not inside its span %s",
                       run_actions[event->action], named(d, event->storage_id), event->timestamp_ns,
                       named(d, event->span_id));
    }
    for (uint32_t i = 0; i < run->samples.count; i++) {
        const struct run_sample *s = &run->samples.items[i];

        if (!s->used_bytes.is_set && !s->free_bytes.is_set && !s->reserved_bytes.is_set &&
            !s->capacity_bytes.is_set)
            health_add(d, true, "empty_device_memory_sample",
                       "the memory sample of %s at %" PRIu64 " ns has no figure",
                       named(d, s->device), s->timestamp_ns);
    }
}

static void refuse_edge(struct derivation *d, const struct run_edge *edge, const char *code,
                        const char *fault)
{
    health_add(d, true, code, "the %s edge from %s to %s %s", run_edge_kinds[edge->kind],
               named(d, edge->from), named(d, edge->to), fault);
}

static void check_edge(struct derivation *d, const struct run_edge *edge)
{
    const struct run_trace *run = d->run;
    uint32_t from = run_find_span(run, edge->from), to = run_find_span(run, edge->to);

    if (edge->kind == RUN_DATA) {
        if (!*run_text(run, edge->from) || !*run_text(run, edge->to))
            refuse_edge(d, edge, "empty_data_edge_endpoint", "has an empty end");
        else if (!d->is_tensor[edge->from] || !d->is_tensor[edge->to])
            refuse_edge(d, edge, "unknown_data_edge_tensor", "has an end that is no tensor");
        return;
    }
    if (from == NONE || to == NONE) {
        refuse_edge(d, edge, "unknown_call_edge_span", "has an end that is no span");
        return;
    }
    if (d->parent[to] != from)
        refuse_edge(d, edge, "call_edge_hierarchy_mismatch", "does not lead from parent to child");
    if (run->spans.items[to].is_closed &&
        run->spans.items[to].duration_ns != edge->host_duration_ns)
        refuse_edge(d, edge, "call_edge_duration_mismatch",
                    "does not last as long as the span called");
}

static void check_storages(struct derivation *d)
{
    static const struct run_tag faults[] = {
        [STORAGE_OTHER_SIZE] = {"allocation_size_mismatch", "gives another size than is live"},
        [STORAGE_REPEATED] = {"duplicate_allocation", "repeats a tensor that it holds already"},
        [STORAGE_NOT_LIVE] = {"unpaired_free", "finds nothing live"},
    };
    uint32_t retained = 0;

    for (uint32_t i = 0; i < d->run->memory.count; i++) {
        const struct run_memory *event = &d->run->memory.items[d->steps[i].event];
        enum storage_fault fault = d->steps[i].fault;

        if (fault != STORAGE_FINE)
            health_add(d, true, faults[fault].key,
                       "the %s of storage %s on %s at %" PRIu64 " ns %s",
                       run_actions[event->action], named(d, event->storage_id),
                       named(d, event->device), event->timestamp_ns, faults[fault].value);
    }
    for (uint32_t i = 0; i < d->storages.count; i++)
        retained += d->storages.items[i].free == NONE;
    if (retained)
        health_add(d, false, "retained_allocations", "%" PRIu32 " %s not freed by the end",
                   retained, retained == 1 ? "storage was" : "storages were");
}

static void check_absences(struct derivation *d)
{
    static const struct {
        enum packet_count count;
        bool only_in_training;
        const char *code, *what;
    } absences[] = {
        {COUNT_OPERATIONS, false, "operations_absent", "op event"},
        {COUNT_TENSORS, false, "tensors_absent", "tensor event"},
        {COUNT_MEMORY_EVENTS, false, "logical_memory_absent", "memory event"},
        {COUNT_SAMPLES, false, "physical_memory_absent", "device_memory sample"},
        {COUNT_INTERVALS, false, "device_timing_absent", "device interval"},
        {COUNT_GRADIENTS, true, "gradients_absent", "gradient event"},
        {COUNT_FORWARD_SPANS, true, "forward_absent", "span of the forward step"},
        {COUNT_BACKWARD_SPANS, true, "backward_absent", "span of the backward step"},
        {COUNT_OPTIMIZER_SPANS, true, "optimizer_absent", "span of the optimizer step"},
    };

    for (size_t i = 0; i < COUNT_OF(absences); i++)
        if (d->packet->health.coverage[absences[i].count] == 0 &&
            (!absences[i].only_in_training || d->run->provenance.phase == RUN_TRAIN))
            health_add(d, false, absences[i].code, "the trace has no %s", absences[i].what);
}

void derive_health(struct derivation *d)
{
    struct packet_health *health = &d->packet->health;

    health->is_complete = d->run->terminal.outcome == RUN_COMPLETE;
    count_events(d->run, health->coverage);
    check_run(d);
    check_spans(d);
    check_span_ids(d);
    check_events(d);
    for (uint32_t i = 0; i < d->run->edges.count; i++)
        check_edge(d, &d->run->edges.items[i]);
    check_storages(d);
    health_check_gradients(d);
    check_absences(d);
    health_check_labels(d);
    health->is_valid = health->error_count == 0;
}
