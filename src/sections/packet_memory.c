#include "sections/packet_parts.h"

static void put_point(struct json_writer *w, const struct packet_point *point)
{
    static const enum run_category by_name[] = {RUN_ACTIVATION, RUN_GRADIENT, RUN_OPTIMIZER_STATE,
                                                RUN_OTHER, RUN_PARAMETER};

    jw_u64(w, "timestamp_ns", point->timestamp_ns);
    jw_u64(w, "live_bytes", point->live_bytes);
    jw_object(w, "live_bytes_by_device");
    for (uint32_t i = 0; i < point->device_count; i++)
        jw_u64(w, point->devices[i].device, point->devices[i].bytes);
    jw_end(w);
    jw_object(w, "live_bytes_by_category");
    for (size_t i = 0; i < COUNT_OF(by_name); i++)
        if (point->live_categories >> by_name[i] & 1)
            jw_u64(w, run_categories[by_name[i]], point->category_bytes[by_name[i]]);
    jw_end(w);
}

static void put_lifetimes(struct json_writer *w, const char *key,
                          const struct packet_lifetimes *lifetimes)
{
    jw_array(w, key);
    for (uint32_t i = 0; i < lifetimes->count; i++) {
        const struct packet_lifetime *life = &lifetimes->items[i];

        jw_object(w, NULL);
        jw_text(w, "device", life->device);
        jw_text(w, "storage_id", life->storage_id);
        jw_texts(w, "tensor_ids", life->tensor_ids.items, life->tensor_ids.count);
        jw_text(w, "allocation_span_id", life->span_id);
        jw_text(w, "op_name", life->op_name);
        jw_u64(w, "bytes", life->bytes);
        put_shape(w, life->shape);
        jw_text(w, "dtype", life->dtype);
        jw_text(w, "category", run_categories[life->category]);
        jw_u64(w, "start_timestamp_ns", life->start_ns);
        put_maybe(w, "end_timestamp_ns", life->end_ns);
        jw_end(w);
    }
    jw_end(w);
}

void put_totals(struct json_writer *w, const struct packet_totals *totals)
{
    jw_u64(w, "storage_allocation_count", totals->allocation_count);
    jw_u64(w, "matched_storage_free_count", totals->free_count);
    jw_u64(w, "total_allocated_bytes", totals->allocated_bytes);
}

static void put_logical(struct json_writer *w, const struct packet_logical *logical)
{
    jw_object(w, "logical");
    put_totals(w, &logical->totals);
    if (logical->totals.peak_live_bytes.is_set) {
        jw_object(w, "peak");
        put_point(w, &logical->peak);
        put_lifetimes(w, "live_allocations", &logical->live_at_peak);
        jw_end(w);
    }
    jw_array(w, "timeline");
    for (uint32_t i = 0; i < logical->timeline.count; i++) {
        jw_object(w, NULL);
        put_point(w, &logical->timeline.items[i]);
        jw_end(w);
    }
    jw_end(w);
    put_lifetimes(w, "lifetimes", &logical->lifetimes);
    jw_array(w, "by_device");
    for (uint32_t i = 0; i < logical->devices.count; i++) {
        const struct packet_totals *device = &logical->devices.items[i];

        jw_object(w, NULL);
        jw_text(w, "device", device->device);
        put_totals(w, device);
        put_maybe(w, "peak_live_bytes", device->peak_live_bytes);
        put_maybe(w, "peak_timestamp_ns", device->peak_timestamp_ns);
        jw_end(w);
    }
    jw_end(w);
    jw_end(w);
}

static void put_sampled_device(struct json_writer *w, const struct packet_sampled_device *device)
{
    static const char *const counts[GAUGES] = {"used_sample_count", "free_sample_count",
                                               "reserved_sample_count", "capacity_sample_count"};

    jw_object(w, NULL);
    jw_text(w, "device", device->device);
    jw_u64(w, "sample_count", device->sample_count);
    for (size_t i = 0; i < GAUGES; i++)
        jw_u64(w, counts[i], device->gauge_counts[i]);
    put_maybe(w, "peak_used_bytes", device->extreme_bytes[GAUGE_USED]);
    put_maybe(w, "peak_used_timestamp_ns", device->extreme_ns[GAUGE_USED]);
    put_maybe(w, "peak_reserved_bytes", device->extreme_bytes[GAUGE_RESERVED]);
    put_maybe(w, "peak_reserved_timestamp_ns", device->extreme_ns[GAUGE_RESERVED]);
    put_maybe(w, "minimum_free_bytes", device->extreme_bytes[GAUGE_FREE]);
    put_maybe(w, "minimum_free_timestamp_ns", device->extreme_ns[GAUGE_FREE]);
    put_maybe(w, "maximum_observed_capacity_bytes", device->extreme_bytes[GAUGE_CAPACITY]);
    jw_end(w);
}

static void put_physical(struct json_writer *w, const struct packet_physical *physical)
{
    jw_object(w, "physical");
    jw_array(w, "timeline");
    for (uint32_t i = 0; i < physical->timeline.count; i++) {
        const struct packet_sample *sample = &physical->timeline.items[i];

        jw_object(w, NULL);
        jw_u64(w, "timestamp_ns", sample->timestamp_ns);
        jw_text(w, "device", sample->device);
        for (size_t gauge = 0; gauge < GAUGES; gauge++)
            put_maybe(w, packet_gauge_names[gauge], sample->bytes[gauge]);
        jw_end(w);
    }
    jw_end(w);
    jw_array(w, "by_device");
    for (uint32_t i = 0; i < physical->devices.count; i++)
        put_sampled_device(w, &physical->devices.items[i]);
    jw_end(w);
    jw_end(w);
}

void put_memory(struct json_writer *w, const char *key, const struct packet *packet)
{
    jw_object(w, key);
    if (packet->logical)
        put_logical(w, packet->logical);
    if (packet->physical)
        put_physical(w, packet->physical);
    jw_end(w);
}
