/* Device timing, the activation operations, and their rankings. */
#include "sections/packet_parts.h"

#define RANKED 50

static void put_busy(struct json_writer *w, const char *key, const struct packet_busy *busy,
                     bool names_span)
{
    jw_object(w, key);
    put_optional(w, "span_id", names_span ? busy->span_id : NULL);
    jw_text(w, "device", busy->device);
    jw_text(w, "clock_id", busy->clock_id);
    if (busy->backends.count) {
        jw_texts(w, "backends", busy->backends.items, busy->backends.count);
        jw_texts(w, "streams", busy->streams.items, busy->streams.count);
    }
    jw_u64(w, "interval_count", busy->interval_count);
    jw_u64(w, "busy_ns", busy->busy_ns);
    jw_end(w);
}

static void put_busy_list(struct json_writer *w, const char *key, struct packet_timings timings,
                          bool names_span)
{
    jw_array(w, key);
    for (uint32_t i = 0; i < timings.count; i++)
        put_busy(w, NULL, &timings.items[i], names_span);
    jw_end(w);
}

void put_timing(struct json_writer *w, const struct packet_timing *timing)
{
    jw_object(w, "timing");
    jw_text(w, "device_coverage", run_coverages[timing->device_coverage]);
    put_busy_list(w, "device_spans",
                  (struct packet_timings){timing->spans.items, timing->spans.count}, true);
    put_busy_list(w, "device_clocks",
                  (struct packet_timings){timing->clocks.items, timing->clocks.count}, false);
    jw_end(w);
}

static void put_wide(struct json_writer *w, const char *key, wide_count value)
{
    char digits[40] = {0}, *first = digits + sizeof digits - 1;

    do
        *--first = (char)('0' + (int)(value % 10));
    while (value /= 10);
    jw_text(w, key, first);
}

static void put_operation(struct json_writer *w, const char *key, const struct packet_operation *op)
{
    jw_object(w, key);
    jw_text(w, "id", op->id);
    jw_text(w, "span_id", op->span_id);
    jw_u64(w, "op_index", op->index);
    jw_text(w, "name", op->name);
    put_optional(w, "output_tensor_id", op->output_id);
    put_shape(w, op->shape);
    jw_text(w, "dtype", op->dtype);
    jw_text(w, "device", op->device);
    jw_u64(w, "observed_host_duration_ns", op->host_ns);
    if (op->timings.count)
        put_busy_list(w, "device_timings", op->timings, false);
    put_maybe(w, "dense_output_bytes", op->dense_bytes);
    if (op->knows_storage) {
        jw_u64(w, "logical_allocated_bytes", op->allocated_bytes);
        jw_u64(w, "logical_storage_count", op->storage_count);
    }
    if (op->knows_life) {
        jw_u64(w, "logical_storage_live_duration_ns", op->live_ns);
        put_wide(w, "logical_byte_nanoseconds", op->byte_ns);
        jw_u64(w, "logical_retained_bytes_at_measured_end", op->retained_bytes);
    }
    jw_array(w, "classification_sources");
    if (op->by_tensor)
        jw_text(w, NULL, "tensor_output");
    if (op->by_storage)
        jw_text(w, NULL, "logical_storage");
    jw_end(w);
    jw_end(w);
}

static void put_planes(struct json_writer *w, const struct packet_activations *activations)
{
    for (size_t i = 0; i < PLANES; i++)
        put_capability(w, packet_plane_names[i], &activations->planes[i]);
}

void put_activations(struct json_writer *w, const struct packet_activations *activations)
{
    jw_object(w, "activations");
    jw_text(w, "definition", activations->definition);
    put_planes(w, activations);
    jw_u64(w, "unattributed_activation_storages", activations->unattributed_storages);
    jw_array(w, "operations");
    for (uint32_t i = 0; i < activations->operations.count; i++)
        put_operation(w, NULL, &activations->operations.items[i]);
    jw_end(w);
    jw_end(w);
}

enum measure { BY_HOST, BY_DEVICE, BY_DENSE, BY_ALLOCATED, BY_BYTE_NS, MEASURES };

struct place {
    wide_count figure;
    const struct packet_operation *op;
    const struct packet_busy *timing; /* only by device */
};

struct podium {
    struct place places[RANKED + 1];
    uint32_t total;
};

static bool beats(struct place a, struct place b)
{
    return a.figure != b.figure ? a.figure > b.figure : run_compare(a.op->id, b.op->id) < 0;
}

static void offer(struct podium *podium, struct place place)
{
    uint32_t at = MIN(podium->total, RANKED);

    for (; at > 0 && beats(place, podium->places[at - 1]); at--)
        podium->places[at] = podium->places[at - 1];
    podium->places[at] = place;
    podium->total++;
}

static void put_ranking(struct json_writer *w, const char *key, const struct podium *podium)
{
    uint32_t shown = put_bounded(w, key, podium->total, RANKED);

    for (const struct place *place = podium->places; place < podium->places + shown; place++) {
        if (!place->timing) {
            put_operation(w, NULL, place->op);
            continue;
        }
        jw_object(w, NULL);
        put_operation(w, "operation", place->op);
        put_busy(w, "timing", place->timing, false);
        jw_end(w);
    }
    put_bounded_end(w);
}

void query_activations(struct json_writer *w, const struct packet_query *query)
{
    static const char *const names[MEASURES] = {
        "observed_host_duration_ns", "device_busy_ns_by_clock", "dense_output_bytes",
        "logical_allocated_bytes", "logical_byte_nanoseconds"};
    const struct packet_activations *activations = &query->source->packet->activations;
    struct podium *podiums = NEW_ARRAY(query->source->arena, struct podium, MEASURES);

    for (uint32_t i = 0; i < activations->operations.count; i++) {
        const struct packet_operation *op = &activations->operations.items[i];

        offer(&podiums[BY_HOST], (struct place){op->host_ns, op, NULL});
        for (uint32_t t = 0; t < op->timings.count; t++)
            offer(&podiums[BY_DEVICE],
                  (struct place){op->timings.items[t].busy_ns, op, &op->timings.items[t]});
        if (op->dense_bytes.is_set)
            offer(&podiums[BY_DENSE], (struct place){op->dense_bytes.value, op, NULL});
        if (op->knows_storage)
            offer(&podiums[BY_ALLOCATED], (struct place){op->allocated_bytes, op, NULL});
        if (op->knows_life)
            offer(&podiums[BY_BYTE_NS], (struct place){op->byte_ns, op, NULL});
    }
    jw_object(w, "result");
    jw_text(w, "definition", activations->definition);
    jw_u64(w, "observed_activation_operations", activations->operation_count);
    jw_u64(w, "unattributed_activation_storages", activations->unattributed_storages);
    jw_object(w, "qualifications");
    put_planes(w, activations);
    jw_end(w);
    jw_object(w, "rankings");
    for (size_t i = 0; i < MEASURES; i++)
        put_ranking(w, names[i], &podiums[i]);
    jw_end(w);
    jw_end(w);
}
