#include "evidence/packet_json.h"

#include "evidence/nsight_json.h"

struct maybe restore_maybe(struct json_value object, const char *key)
{
    struct json_value value = jv_member(object, key);

    return jv_is_given(value) ? SOME(jv_number(value)) : (struct maybe){0};
}

/* 0 for a list that is not given. */
static uint32_t length_of(struct json_value list)
{
    uint32_t count = 0;

    if (jv_is_given(list))
        JV_EACH (item, list)
            count++;
    return count;
}

struct run_shape restore_shape(struct json_value object)
{
    struct json_value list = jv_member(object, "shape");
    uint32_t rank = length_of(list), i = 0;
    uint64_t *sizes = NEW_ARRAY(list.parser->arena, uint64_t, rank);

    if (rank)
        JV_EACH (size, list)
            sizes[i++] = jv_number(size);
    return (struct run_shape){sizes, i};
}

struct run_labels restore_labels(struct json_value object, const char *key)
{
    struct json_value list = jv_member(object, key);
    uint32_t count = length_of(list);
    struct run_labels labels = {NEW_ARRAY(list.parser->arena, const char *, count), 0};

    if (count)
        JV_EACH (label, list)
            labels.items[labels.count++] = jv_text(label);
    return labels;
}

static struct packet_busy restore_busy(struct json_value row)
{
    return (struct packet_busy){
        .span_id = any_text_in(row, "span_id"),
        .device = text_in(row, "device"),
        .clock_id = text_in(row, "clock_id"),
        .backends = restore_labels(row, "backends"),
        .streams = restore_labels(row, "streams"),
        .interval_count = restore_maybe(row, "interval_count").value,
        .busy_ns = number_in(row, "busy_ns"),
    };
}

struct packet_timings restore_node_timings(struct json_value object)
{
    struct json_value list = jv_member(object, "device_timings");
    uint32_t count = length_of(list), i = 0;
    struct packet_busy *items = NEW_ARRAY(list.parser->arena, struct packet_busy, count);

    if (count)
        JV_EACH (row, list)
            items[i++] = restore_busy(row);
    return (struct packet_timings){items, i};
}

static void restore_timing(struct json_value object, struct packet_timing *timing)
{
    struct arena *arena = object.parser->arena;

    timing->device_coverage = choice_in(object, "device_coverage", run_coverages);
    JV_EACH (row, jv_member(object, "device_spans")) {
        jv_text(jv_member(row, "span_id"));
        *VEC_PUSH(arena, &timing->spans) = restore_busy(row);
    }
    JV_EACH (row, jv_member(object, "device_clocks"))
        *VEC_PUSH(arena, &timing->clocks) = restore_busy(row);
}

static void restore_health(struct json_value object, struct packet_health *health)
{
    static const char *const severities[] = {"warning", "error", NULL};
    struct json_value coverage = jv_member(object, "coverage");

    health->is_valid = jv_flag(jv_member(object, "structurally_valid"));
    health->is_complete = jv_flag(jv_member(object, "capture_complete"));
    JV_EACH (row, jv_member(object, "issues")) {
        struct packet_issue issue = {choice_in(row, "severity", severities), text_in(row, "code"),
                                     text_in(row, "message")};

        health->error_count += issue.is_error;
        *VEC_PUSH(object.parser->arena, &health->issues) = issue;
    }
    for (size_t i = 0; i < PACKET_COUNTS; i++)
        health->coverage[i] = number_in(coverage, packet_count_names[i]);
}

static struct capability restore_capability(struct json_value object)
{
    return (struct capability){jv_choice(jv_member(object, "level"), level_names, LEVELS),
                               text_in(object, "source"), text_in(object, "reason")};
}

static struct packet_finding restore_finding(struct json_value row)
{
    struct packet_finding finding = {
        .code = text_in(row, "code"),
        .summary = text_in(row, "summary"),
        .source = text_in(row, "source"),
        .qualification = jv_choice(jv_member(row, "qualification"), level_names, LEVELS),
    };

    JV_EACH (need, jv_member(row, "requires"))
        if (jv_expect(need, finding.need_count < COUNT_OF(finding.needs), "a shorter list"))
            finding.needs[finding.need_count++] = jv_choice(need, capability_names, CAPABILITIES);
    return finding;
}

static struct packet_fact restore_fact(struct json_value row)
{
    struct json_value typed = jv_member(row, "value"), value = jv_member(typed, "value");
    bool is_text = value.at && *value.at == '"';

    return (struct packet_fact){
        .code = text_in(row, "code"),
        .label = text_in(row, "label"),
        .source = text_in(row, "source"),
        .kind = text_in(typed, "kind"),
        .text = is_text ? jv_text(value) : NULL,
        .number = is_text ? 0 : jv_number(value),
        .capability = jv_choice(jv_member(row, "capability"), capability_names, CAPABILITIES),
    };
}

static void restore_stats(struct json_value list, struct packet *packet)
{
    JV_EACH (row, list) {
        struct packet_stats stats = {
            .span_id = text_in(row, "span_id"),
            .label = text_in(row, "label"),
            .dtype = text_in(row, "dtype"),
            .shape = restore_shape(row),
            .elements = number_in(row, "elements"),
            .non_finite = number_in(row, "non_finite"),
            .rms = jv_real(jv_member(row, "rms")),
            .abs_max = jv_real(jv_member(row, "abs_max")),
            .mean = jv_real(jv_member(row, "mean")),
        };

        packet->stats_count++;
        packet->non_finite_stats_count += stats.non_finite > 0;
        *VEC_PUSH(list.parser->arena, &packet->stats) = stats;
    }
}

static wide_count restore_wide(struct json_value value)
{
    const wide_count most = ~(wide_count)0;
    wide_count sum = 0;

    for (const char *at = jv_text(value); *at; at++) {
        unsigned digit = (unsigned)(*at - '0');

        if (!jv_expect(value, is_digit(*at) && sum <= (most - digit) / 10,
                       "the digits of a number below 2^128"))
            break;
        sum = sum * 10 + digit;
    }
    return sum;
}

static struct packet_operation restore_operation(struct json_value row)
{
    static const char *const sources[] = {"tensor_output", "logical_storage", NULL};
    struct json_value byte_ns = jv_member(row, "logical_byte_nanoseconds");
    struct packet_operation op = {
        .id = text_in(row, "id"),
        .span_id = text_in(row, "span_id"),
        .name = text_in(row, "name"),
        .output_id = any_text_in(row, "output_tensor_id"),
        .dtype = text_in(row, "dtype"),
        .device = text_in(row, "device"),
        .index = number_in(row, "op_index"),
        .host_ns = number_in(row, "observed_host_duration_ns"),
        .shape = restore_shape(row),
        .timings = restore_node_timings(row),
        .dense_bytes = restore_maybe(row, "dense_output_bytes"),
        .knows_storage = jv_is_given(jv_member(row, "logical_allocated_bytes")),
        .knows_life = jv_is_given(byte_ns),
    };

    if (op.knows_storage) {
        op.allocated_bytes = number_in(row, "logical_allocated_bytes");
        op.storage_count = number_in(row, "logical_storage_count");
    }
    if (op.knows_life) {
        op.live_ns = number_in(row, "logical_storage_live_duration_ns");
        op.retained_bytes = number_in(row, "logical_retained_bytes_at_measured_end");
        op.byte_ns = restore_wide(byte_ns);
    }
    JV_EACH (source, jv_member(row, "classification_sources"))
        *(jv_choice(source, sources, UINT32_MAX) ? &op.by_storage : &op.by_tensor) = true;
    return op;
}

static bool beats(const struct packet_operation *a, uint64_t a_figure,
                  const struct packet_operation *b, uint64_t b_figure)
{
    return a_figure != b_figure ? a_figure > b_figure : run_compare(a->id, b->id) < 0;
}

static void restore_activations(struct json_value object, struct packet_activations *out)
{
    out->definition = text_in(object, "definition");
    for (size_t i = 0; i < PLANES; i++)
        out->planes[i] = restore_capability(jv_member(object, packet_plane_names[i]));
    out->unattributed_storages = number_in(object, "unattributed_activation_storages");
    JV_EACH (row, jv_member(object, "operations"))
        *VEC_PUSH(object.parser->arena, &out->operations) = restore_operation(row);
    out->operation_count = out->operations.count;
    for (uint32_t i = 0; i < out->operations.count; i++) {
        const struct packet_operation *op = &out->operations.items[i];

        if (!out->slowest || beats(op, op->host_ns, out->slowest, out->slowest->host_ns))
            out->slowest = op;
        if (op->dense_bytes.is_set &&
            (!out->largest ||
             beats(op, op->dense_bytes.value, out->largest, out->largest->dense_bytes.value)))
            out->largest = op;
    }
}

struct packet *packet_restore(struct json_value document, unsigned parts)
{
    struct json_parser *parser = document.parser;
    struct arena *arena = parser->arena;
    struct packet *packet = NEW(arena, struct packet);
    struct json_value capabilities = jv_member(document, "capabilities"),
                      graph = jv_member(document, "graph"),
                      stats = jv_member(document, "tensor_stats");

    packet->parts = parts | (parts & PACKET_EDGES ? PACKET_NODES : 0) | PACKET_HEAVIEST |
                    PACKET_STREAMS | PACKET_OPERATIONS;
    restore_health(jv_member(document, "health"), &packet->health);
    for (size_t i = 0; i < CAPABILITIES; i++)
        packet->capabilities[i] = restore_capability(jv_member(capabilities, capability_keys[i]));
    JV_EACH (row, jv_member(document, "findings"))
        *VEC_PUSH(arena, &packet->findings) = restore_finding(row);
    JV_EACH (row, jv_member(document, "facts"))
        *VEC_PUSH(arena, &packet->facts) = restore_fact(row);
    JV_EACH (gap, jv_member(document, "gaps"))
        *VEC_PUSH(arena, &packet->gaps) = jv_text(gap);
    jv_expect(graph, jv_is_given(graph) == (packet->health.is_valid && packet->health.is_complete),
              "there exactly if the capture is valid and complete");
    if (jv_is_given(graph))
        packet->graph = restore_graph(graph, packet->parts);
    if (jv_is_given(stats))
        restore_stats(stats, packet);
    restore_timing(jv_member(document, "timing"), &packet->timing);
    restore_memory(jv_member(document, "memory"), packet);
    restore_activations(jv_member(document, "activations"), &packet->activations);
    if (!parser->failed)
        packet->gpu =
            nsight_restore(arena, jv_member(document, "gpu").at, parser->name, parser->err);
    return packet->gpu ? packet : NULL;
}
