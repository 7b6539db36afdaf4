#include "read/run_events.h"

#include <math.h>

const char *const run_event_kinds[] = {"span_start",
                                       "span_end",
                                       "op",
                                       "tensor",
                                       "memory",
                                       "tensor_stats",
                                       "device_memory",
                                       "device_interval",
                                       "gradient",
                                       "edge",
                                       "meta",
                                       "terminal",
                                       NULL};

/* clang-format off */
#define TAG(key) {.name = {key, sizeof(key) - 1}, .type = FIELD_TAG}
#define FIELD(key, type, need, owner, member, detail) \
    {{key, sizeof(key) - 1}, FIELD_##type, FIELD_##need, offsetof(struct owner, member), detail}
#define LAYOUT(fields, owner) {fields, COUNT_OF(fields), sizeof(struct owner)}
/* clang-format on */

static const struct field expected_fields[] = {
    FIELD("root", TEXT, REQUIRED, run_expected_gradient, root, NULL),
    FIELD("key", TEXT, REQUIRED, run_expected_gradient, key, NULL),
    FIELD("family", TEXT, REQUIRED, run_expected_gradient, family, NULL),
};
static const struct layout expected_layout = LAYOUT(expected_fields, run_expected_gradient);

static const struct field family_fields[] = {
    FIELD("family", TEXT, REQUIRED, run_family, family, NULL),
    FIELD("expectation", CHOICE, REQUIRED, run_family, expectation, run_expectations),
    FIELD("min_present", U64, REQUIRED, run_family, min_present, NULL),
};
static const struct layout family_layout = LAYOUT(family_fields, run_family);

static const struct field gradient_contract_fields[] = {
    FIELD("manifest_sha256", TEXT, REQUIRED, run_gradient_contract, manifest_sha256, NULL),
    FIELD("expected", ROWS, REQUIRED, run_gradient_contract, expected, &expected_layout),
    FIELD("families", ROWS, REQUIRED, run_gradient_contract, families, &family_layout),
};
static const struct layout gradient_contract_layout =
    LAYOUT(gradient_contract_fields, run_gradient_contract);

static const struct field contract_fields[] = {
    FIELD("measurement_scope", CHOICE, REQUIRED, run_contract, measurement_scope, run_scopes),
    FIELD("operations", CHOICE, REQUIRED, run_contract, operations, run_coverages),
    FIELD("activations", CHOICE, DEFAULTED, run_contract, activations, run_coverages),
    FIELD("tensors", CHOICE, DEFAULTED, run_contract, tensors, run_coverages),
    FIELD("gradients", CHOICE, DEFAULTED, run_contract, gradients, run_coverages),
    FIELD("gradient_contract", POINTER, NULLABLE, run_contract, gradient_contract,
          &gradient_contract_layout),
    FIELD("logical_memory", CHOICE, REQUIRED, run_contract, logical_memory, run_coverages),
    FIELD("physical_memory", CHOICE, REQUIRED, run_contract, physical_memory, run_coverages),
    FIELD("device_timing", CHOICE, REQUIRED, run_contract, device_timing, run_coverages),
    FIELD("required_semantic_labels", LABELS, DEFAULTED, run_contract, required_labels, NULL),
    FIELD("gpu_expected_semantic_labels", LABELS, DEFAULTED, run_contract, gpu_expected_labels,
          NULL),
    FIELD("cpu_only_semantic_labels", LABELS, DEFAULTED, run_contract, cpu_only_labels, NULL),
};
static const struct layout contract_layout = LAYOUT(contract_fields, run_contract);

static const struct field identity_fields[] = {
    FIELD("implementation_id", TEXT, NULLABLE, run_identity, implementation_id, NULL),
    FIELD("workload_id", TEXT, REQUIRED, run_identity, workload_id, NULL),
    FIELD("model_id", TEXT, REQUIRED, run_identity, model_id, NULL),
    FIELD("config_id", TEXT, REQUIRED, run_identity, config_id, NULL),
    FIELD("data_id", TEXT, REQUIRED, run_identity, data_id, NULL),
    FIELD("seed_policy", TEXT, REQUIRED, run_identity, seed_policy, NULL),
    FIELD("physical_batch", U64, REQUIRED, run_identity, physical_batch, NULL),
    FIELD("accumulation_steps", U64, REQUIRED, run_identity, accumulation_steps, NULL),
    FIELD("precision", TEXT, REQUIRED, run_identity, precision, NULL),
    FIELD("device_state", TEXT, REQUIRED, run_identity, device_state, NULL),
    FIELD("pair_id", TEXT, NULLABLE, run_identity, pair_id, NULL),
};
static const struct layout identity_layout = LAYOUT(identity_fields, run_identity);

static const struct field meta_fields[] = {
    TAG("kind"),
    FIELD("schema", TEXT, REQUIRED, run_meta, schema, NULL),
    FIELD("run_id", TEXT, REQUIRED, run_meta, provenance.run_id, NULL),
    FIELD("correlation_id", TEXT, REQUIRED, run_meta, provenance.correlation_id, NULL),
    FIELD("entrypoint", TEXT, REQUIRED, run_meta, provenance.entrypoint, NULL),
    FIELD("phase", CHOICE, REQUIRED, run_meta, provenance.phase, run_phases),
    FIELD("timestamp", TEXT, REQUIRED, run_meta, provenance.timestamp, NULL),
    FIELD("capture_step", U64, REQUIRED, run_meta, provenance.capture_step, NULL),
    FIELD("warmup_steps", U64, REQUIRED, run_meta, provenance.warmup_steps, NULL),
    FIELD("device", TEXT, REQUIRED, run_meta, provenance.device, NULL),
    FIELD("measured_region_device_synchronized", BOOL, DEFAULTED, run_meta,
          provenance.is_region_synchronized, NULL),
    FIELD("timing_mode", CHOICE, REQUIRED, run_meta, provenance.timing_mode, run_timing_modes),
    FIELD("capture_contract", OBJECT, REQUIRED, run_meta, provenance.contract, &contract_layout),
    FIELD("comparison_identity", POINTER, NULLABLE, run_meta, provenance.identity,
          &identity_layout),
    FIELD("tags", TAGS, REQUIRED, run_meta, provenance.tags, NULL),
    FIELD("candle_version", TEXT, NULLABLE, run_meta, provenance.candle_version, NULL),
};
static const struct layout meta_layout = LAYOUT(meta_fields, run_meta);

static const struct field start_fields[] = {
    TAG("kind"),
    FIELD("id", ID, REQUIRED, run_span, id, NULL),
    FIELD("parent_id", ID, NULLABLE, run_span, parent_id, NULL),
    FIELD("name", ID, REQUIRED, run_span, name, NULL),
    FIELD("start_ns", U64, REQUIRED, run_span, start_ns, NULL),
    FIELD("span_kind", CHOICE, REQUIRED, run_span, kind, run_span_kinds),
    FIELD("measured", BOOL, DEFAULTED, run_span, is_measured, NULL),
    FIELD("step", CHOICE, NULLABLE, run_span, step, run_steps),
};
static const struct layout start_layout = LAYOUT(start_fields, run_span);

static const struct field end_fields[] = {
    TAG("kind"),
    FIELD("id", ID, REQUIRED, run_span, id, NULL),
    FIELD("duration_ns", U64, DEFAULTED, run_span, duration_ns, NULL),
};
static const struct layout end_layout = LAYOUT(end_fields, run_span);

static const struct field op_fields[] = {
    TAG("kind"),
    FIELD("span_id", ID, REQUIRED, run_op, span_id, NULL),
    FIELD("op_name", ID, REQUIRED, run_op, name, NULL),
    FIELD("inputs", INPUTS, DEFAULTED, run_op, inputs, NULL),
    FIELD("output", ID, NULLABLE, run_op, output, NULL),
    FIELD("shape", SHAPE, REQUIRED, run_op, shape, NULL),
    FIELD("dtype", ID, REQUIRED, run_op, dtype, NULL),
    FIELD("device", ID, REQUIRED, run_op, device, NULL),
    FIELD("duration_ns", U64, REQUIRED, run_op, duration_ns, NULL),
    FIELD("timestamp_ns", U64, DEFAULTED, run_op, timestamp_ns, NULL),
    FIELD("output_dense_bytes", MAYBE, NULLABLE, run_op, output_dense_bytes, NULL),
    FIELD("input_dense_bytes", U64, REQUIRED, run_op, input_dense_bytes, NULL),
};
static const struct layout op_layout = LAYOUT(op_fields, run_op);

static const struct field tensor_fields[] = {
    TAG("kind"),
    FIELD("span_id", ID, REQUIRED, run_tensor, span_id, NULL),
    FIELD("tensor_id", ID, REQUIRED, run_tensor, tensor_id, NULL),
    FIELD("label", ID, NULLABLE, run_tensor, label, NULL),
    FIELD("shape", SHAPE, REQUIRED, run_tensor, shape, NULL),
    FIELD("dtype", ID, REQUIRED, run_tensor, dtype, NULL),
    FIELD("device", ID, REQUIRED, run_tensor, device, NULL),
    FIELD("requires_grad", BOOL, DEFAULTED, run_tensor, requires_grad, NULL),
    FIELD("dense_bytes", MAYBE, NULLABLE, run_tensor, dense_bytes, NULL),
    FIELD("category", CHOICE, DEFAULTED, run_tensor, category, run_categories),
};
static const struct layout tensor_layout = LAYOUT(tensor_fields, run_tensor);

static const struct field stats_fields[] = {
    TAG("kind"),
    FIELD("span_id", ID, REQUIRED, run_stats, span_id, NULL),
    FIELD("label", ID, REQUIRED, run_stats, label, NULL),
    FIELD("shape", SHAPE, REQUIRED, run_stats, shape, NULL),
    FIELD("dtype", ID, REQUIRED, run_stats, dtype, NULL),
    FIELD("elements", U64, REQUIRED, run_stats, elements, NULL),
    FIELD("non_finite", U64, REQUIRED, run_stats, non_finite, NULL),
    FIELD("rms", REAL, REQUIRED, run_stats, rms, NULL),
    FIELD("abs_max", REAL, REQUIRED, run_stats, abs_max, NULL),
    FIELD("mean", REAL, REQUIRED, run_stats, mean, NULL),
};
static const struct layout stats_layout = LAYOUT(stats_fields, run_stats);

static const struct field memory_fields[] = {
    TAG("kind"),
    FIELD("timestamp_ns", U64, REQUIRED, run_memory, timestamp_ns, NULL),
    FIELD("storage_id", ID, REQUIRED, run_memory, storage_id, NULL),
    FIELD("tensor_id", ID, REQUIRED, run_memory, tensor_id, NULL),
    FIELD("span_id", ID, REQUIRED, run_memory, span_id, NULL),
    FIELD("op_name", ID, NULLABLE, run_memory, op_name, NULL),
    FIELD("device", ID, REQUIRED, run_memory, device, NULL),
    FIELD("bytes", U64, REQUIRED, run_memory, bytes, NULL),
    FIELD("action", CHOICE, REQUIRED, run_memory, action, run_actions),
    FIELD("shape", SHAPE, DEFAULTED, run_memory, shape, NULL),
    FIELD("dtype", ID, REQUIRED, run_memory, dtype, NULL),
    FIELD("category", CHOICE, DEFAULTED, run_memory, category, run_categories),
};
static const struct layout memory_layout = LAYOUT(memory_fields, run_memory);

static const struct field sample_fields[] = {
    TAG("kind"),
    FIELD("timestamp_ns", U64, REQUIRED, run_sample, timestamp_ns, NULL),
    FIELD("device", ID, REQUIRED, run_sample, device, NULL),
    FIELD("used_bytes", MAYBE, NULLABLE, run_sample, used_bytes, NULL),
    FIELD("free_bytes", MAYBE, NULLABLE, run_sample, free_bytes, NULL),
    FIELD("reserved_bytes", MAYBE, NULLABLE, run_sample, reserved_bytes, NULL),
    FIELD("capacity_bytes", MAYBE, NULLABLE, run_sample, capacity_bytes, NULL),
};
static const struct layout sample_layout = LAYOUT(sample_fields, run_sample);

static const struct field interval_fields[] = {
    TAG("kind"),
    FIELD("span_id", ID, REQUIRED, run_interval, span_id, NULL),
    FIELD("device", ID, REQUIRED, run_interval, device, NULL),
    FIELD("stream_id", ID, REQUIRED, run_interval, stream_id, NULL),
    FIELD("clock_id", ID, REQUIRED, run_interval, clock_id, NULL),
    FIELD("backend", ID, REQUIRED, run_interval, backend, NULL),
    FIELD("start_ns", U64, REQUIRED, run_interval, start_ns, NULL),
    FIELD("duration_ns", U64, REQUIRED, run_interval, duration_ns, NULL),
};
static const struct layout interval_layout = LAYOUT(interval_fields, run_interval);

static const struct field gradient_fields[] = {
    TAG("kind"),
    FIELD("event_id", ID, REQUIRED, run_gradient, event_id, NULL),
    FIELD("root", ID, REQUIRED, run_gradient, root, NULL),
    FIELD("key", ID, REQUIRED, run_gradient, key, NULL),
    FIELD("state", CHOICE, REQUIRED, run_gradient, state, run_states),
    FIELD("norm", REAL, NULLABLE, run_gradient, norm, NULL),
};
static const struct layout gradient_layout = LAYOUT(gradient_fields, run_gradient);

static const struct field call_fields[] = {
    TAG("kind"),
    TAG("edge_kind"),
    FIELD("from_span", ID, REQUIRED, run_edge, from, NULL),
    FIELD("to_span", ID, REQUIRED, run_edge, to, NULL),
    FIELD("host_duration_ns", U64, REQUIRED, run_edge, host_duration_ns, NULL),
};
static const struct layout call_layout = LAYOUT(call_fields, run_edge);

static const struct field data_fields[] = {
    TAG("kind"),
    TAG("edge_kind"),
    FIELD("from_tensor", ID, REQUIRED, run_edge, from, NULL),
    FIELD("to_tensor", ID, REQUIRED, run_edge, to, NULL),
};
static const struct layout data_layout = LAYOUT(data_fields, run_edge);

static const struct field terminal_fields[] = {
    TAG("kind"),
    FIELD("outcome", CHOICE, REQUIRED, run_terminal, outcome, run_outcomes),
    FIELD("timestamp_ns", U64, REQUIRED, run_terminal, timestamp_ns, NULL),
    FIELD("reason", TEXT, NULLABLE, run_terminal, reason, NULL),
};
static const struct layout terminal_layout = LAYOUT(terminal_fields, run_terminal);

/* Gives the event its defaults. NULL on failure. */
static const struct layout *prepare(struct fields_reader *reader, const char *line,
                                    struct run_event *event)
{
    switch (event->kind) {
    case EVENT_SPAN_START:
    case EVENT_SPAN_END:
        event->span = (struct run_span){.parent_id = NONE, .step = RUN_NO_STEP};
        return event->kind == EVENT_SPAN_START ? &start_layout : &end_layout;
    case EVENT_OP:
        event->op = (struct run_op){.output = NONE};
        return &op_layout;
    case EVENT_TENSOR:
        event->tensor = (struct run_tensor){.label = NONE, .category = RUN_OTHER};
        return &tensor_layout;
    case EVENT_MEMORY:
        event->memory = (struct run_memory){.op_name = NONE, .category = RUN_OTHER};
        return &memory_layout;
    case EVENT_TENSOR_STATS:
        return &stats_layout;
    case EVENT_DEVICE_MEMORY:
        event->sample = (struct run_sample){0};
        return &sample_layout;
    case EVENT_DEVICE_INTERVAL:
        return &interval_layout;
    case EVENT_GRADIENT:
        event->gradient = (struct run_gradient){.norm = NAN};
        return &gradient_layout;
    case EVENT_META:
        event->meta = (struct run_meta){0};
        return &meta_layout;
    case EVENT_TERMINAL:
        event->terminal = (struct run_terminal){0};
        return &terminal_layout;
    default:
        break;
    }
    uint32_t kind = fields_choose(reader, line, "edge_kind", run_edge_kinds);
    event->edge = (struct run_edge){.kind = (uint8_t)kind};
    return kind == NONE ? NULL : kind == RUN_CALL ? &call_layout : &data_layout;
}

bool run_event_read(struct fields_reader *reader, struct slice line, struct run_event *event)
{
    uint32_t kind = fields_choose(reader, line.at, "kind", run_event_kinds);

    if (kind == NONE)
        return false;
    event->kind = kind;
    const struct layout *layout = prepare(reader, line.at, event);
    return layout && fields_read(reader, line.at, layout, &event->span) == line.at + line.size;
}
